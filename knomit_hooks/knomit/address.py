"""Where the server is. Hooks, relay and commands all ask here, so they cannot disagree."""

import os
import re
import sys

from knomit_hooks.base import jsondata, processes, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.settings import Settings

DEFAULT = "http://localhost:19278"
LOCAL = "local"
LOCAL_FOLDER = ".knomit"
URL_ARGUMENT = "the URL argument"
VARIABLES = ("KNOMIT_SERVER", "KNOMIT_BASE_URL")

_HTTP_URL = r"(?ai)https?://(?:[^/@\s]*@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:/[^\s?#]*)?"


class Address:
    """A checked `http://`, `https://` or `unix://` URL, or `local`, and where it was set.

    In a binding to the local store, `folder` is the one that holds LOCAL_FOLDER.
    """

    __slots__ = ("folder", "origin", "url")

    def __init__(self, url: str, origin: str, folder: str = "") -> None:
        self.url = url
        self.origin = origin
        self.folder = folder

    def __str__(self) -> str:
        return self.url if self.socket_path else without_credentials(self.url)

    @property
    def is_local(self) -> bool:
        return self.url == LOCAL

    @property
    def socket_path(self) -> str | None:
        return self.url.removeprefix("unix://") if self.url.startswith("unix://") else None


def without_credentials(url: str) -> str:
    scheme, separator, rest = url.rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]


def parse_address(value: str, origin: str) -> Address:
    url = value.strip().rstrip("/")
    if url.isprintable():
        if url.startswith("unix:///"):
            return Address(url, origin)
        if (match := re.fullmatch(_HTTP_URL, url)) and int(match[1] or 0) <= 65535:
            return Address(url.removesuffix("/api/v1"), origin)
    shown = text.one_line(without_credentials(value), 100)
    raise KnomitError(
        "invalid_address",
        f'{origin} is "{shown}", which is not a server address; '
        "write it as http://HOST:PORT, https://HOST or unix:///PATH",
    )


def chosen_by_entry(url: str | None, entry_env: dict[str, str]) -> Address | None:
    """Return the address that an entry gives. Only its argument can be `local`, no variable."""
    if url == LOCAL:
        return Address(LOCAL, URL_ARGUMENT)
    if url:
        return parse_address(url, URL_ARGUMENT)
    return _from_variables(entry_env, "the entry's env in .mcp.json")


def resolve_address(url: str | None, entry_env: dict[str, str], settings: Settings) -> Address:
    """A malformed value is an error: going on to the next source could reach another server."""
    if address := chosen_by_entry(url, entry_env):
        return address
    for source, variables in settings.layers.items():
        if address := _from_variables(variables, source):
            return address
    return _from_lockfile() or Address(DEFAULT, "the default")


def _from_variables(variables: dict[str, str], source: str) -> Address | None:
    for name in VARIABLES:
        if variables.get(name, "").strip():
            return parse_address(variables[name], f"{name} in {source}")
    return None


def _from_lockfile() -> Address | None:
    """knomit's desktop app records its port, and leaves the record behind when it crashes."""
    path = os.path.join(_lockfile_home(), "knomit", "server.json")
    try:
        content = jsondata.read(path)
    except KnomitError:
        return None
    match content:
        case {"pid": int(pid), "port": int(port)} if 0 < port <= 65535 and processes.is_alive(pid):
            return Address(f"http://127.0.0.1:{port}", path)
    return None


def _lockfile_home() -> str:
    homes = {
        "darwin": os.path.expanduser("~/Library/Application Support"),
        "win32": os.environ.get("LOCALAPPDATA"),
    }
    return homes.get(sys.platform) or state.user_state_home()
