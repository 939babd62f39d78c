"""Where the server is. Hooks, relay and commands all ask here, so they cannot disagree."""

import os
import re
import sys

from knomit_hooks.base import jsondata, reasons, state, text
from knomit_hooks.base.errors import KnomitError, conceal, conceal_all
from knomit_hooks.project.settings import BASE_URL, DEFAULT_SERVER, SERVER, Settings

LOCAL = "local"
LOCAL_FOLDER = ".knomit"
URL_ARGUMENT = "the URL argument"
BY_DEFAULT = "the default"
VARIABLES = (SERVER, BASE_URL)

_HTTP_URL = r"(?ai)https?://(?:[^/@\s]*@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:/[^\s?#]*)?"


class Address:
    """A checked `http://`, `https://` or `unix://` URL, or `local`, and where it was set.

    In a binding to the local store, `folder` is the one that holds LOCAL_FOLDER.
    `variables` were expanded into the URL. Use `url` to connect or compare, and str() to show.
    """

    __slots__ = ("folder", "origin", "url", "variables")

    def __init__(self, url: str, origin: str, folder: str = "") -> None:
        self.url = url
        self.origin = origin
        self.folder = folder
        self.variables: dict[str, str] = {}

    def __str__(self) -> str:
        """Show the URL with no password or secret, and with no variable's value in its path."""
        variables = os.environ | self.variables
        if self.is_local or self.socket_path:
            return conceal(self.url, variables)
        scheme, separator, rest = without_credentials(self.url).partition("://")
        host, slash, path = rest.partition("/")
        # A host name is no secret unless its variable says so, but a gateway's path often is.
        return conceal(scheme + separator + host + slash + conceal_all(path, variables), variables)

    @property
    def is_local(self) -> bool:
        return self.url == LOCAL

    @property
    def socket_path(self) -> str | None:
        return self.url.removeprefix("unix://") if self.url.startswith("unix://") else None


def without_credentials(url: str) -> str:
    """Drop a user name, a password and a query from a URL, even a malformed one."""
    scheme, separator, rest = url.partition("://") if "://" in url else ("", "", url)
    place, question_mark, _ = rest.rpartition("@")[2].partition("?")
    return scheme + separator + place + (question_mark and "?…")


def parse_address(value: str, origin: str) -> Address:
    """Check a server's URL. `origin` says where it was set, for any message about it."""
    url = value.strip().rstrip("/")
    if url.isprintable():
        if url.startswith("unix:///") and sys.platform != "win32":
            return Address(url, origin)
        if (match := re.fullmatch(_HTTP_URL, url)) and int(match[1] or 0) <= 65535:
            return Address(url.removesuffix("/api/v1"), origin)
    raise not_an_address(value, origin)


def not_an_address(value: str, origin: str) -> KnomitError:
    """Word the refusal of `value`, and say what to write."""
    shown = text.one_line(without_credentials(conceal(value)), 100)
    advice = "write it as http://HOST:PORT, https://HOST or, except on Windows, unix:///PATH"
    if value.strip().lower() == LOCAL:
        advice = "to keep facts in the project, run `knomit-hooks init --merge --server local`"
    return KnomitError(
        reasons.INVALID_ADDRESS, f'{origin} is "{shown}", which is not a server address; {advice}'
    )


def chosen_by_entry(url: str | None, entry_env: dict[str, str]) -> Address | None:
    """Return the address that an entry gives. Only its argument can be `local`, no variable."""
    if url == LOCAL:
        return Address(LOCAL, URL_ARGUMENT)
    if url:
        return parse_address(url, URL_ARGUMENT)
    return _from_variables(entry_env, "the entry's env")


def resolve_address(url: str | None, entry_env: dict[str, str], settings: Settings) -> Address:
    """Take the first address in the entry, the settings or the lockfile, or else the default.

    A malformed value is an error: going on to the next source could reach another server.
    """
    if address := chosen_by_entry(url, entry_env):
        return address
    for source, variables in settings.layers.items():
        if address := _from_variables(variables, source):
            return address
    return _from_lockfile() or Address(DEFAULT_SERVER, BY_DEFAULT)


def _from_variables(variables: dict[str, str], source: str) -> Address | None:
    for name in VARIABLES:
        if variables.get(name, "").strip():
            return parse_address(variables[name], f"{name} in {source}")
    return None


def _from_lockfile() -> Address | None:
    """Read the port that knomit's desktop app records. A crash leaves that record behind."""
    # A project that names its address never gets here.
    from knomit_hooks.base import processes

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
