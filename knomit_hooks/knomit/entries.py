"""Recognising knomit's entries among MCP servers, as .mcp.json and ~/.claude.json list them."""

from __future__ import annotations

import re

from knomit_hooks.base import jsondata, reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_JSON
from knomit_hooks.knomit.arguments import parse_arguments
from knomit_hooks.knomit.launchers import BRIDGE as BRIDGE
from knomit_hooks.knomit.launchers import KB as KB
from knomit_hooks.knomit.launchers import Launch, find_launch
from knomit_hooks.knomit.launchers import program_name as program_name
from knomit_hooks.knomit.scope import Scope, scope_from_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.claude.settings import Settings

INVALID = reasons.INVALID_MCP_JSON
SERVERS = "mcpServers"

_MCP_ROUTE = r"(.+)/api/v1/(?:repos/([^/]+)/branches/.+|lenses/([^/]+))/mcp/?"
_HTTP_TYPES = ("http", "streamable-http", "sse")
_VARIABLE = r"\$\{(\w+)(?::-([^{}]*))?\}"
_SCHEMES = ("http://", "https://", "unix://")


class McpEntry:
    """One connection to knomit, with its variables expanded.

    program        the bridge, even behind a launcher; else the command's name; "" for HTTP
    start          where that program's arguments begin in `args`; None if they cannot be edited
    unknown_flags  the flags that our bridge does not know
    definition     the entry as written, which is what a message may quote
    source         where it is written, in words for a message
    is_disabled    whether the user has told Claude Code not to run it
    """

    __slots__ = (
        *("definition", "env", "is_disabled", "key", "program", "scope", "source", "start"),
        *("unknown_flags", "url"),
    )

    def __init__(
        self, key: str, program: str, scope: Scope | None, url: str | None, env: dict[str, str]
    ) -> None:
        self.key = key
        self.program = program
        self.scope = scope
        self.url = url
        self.env = env
        self.start: int | None = None
        self.unknown_flags: list[str] = []
        self.definition: dict[str, Any] = {}
        self.source = MCP_JSON
        self.is_disabled = False

    def __str__(self) -> str:
        return f'the entry "{self.key}" in {self.source}'

    def variables(self, settings: Settings) -> dict[str, str]:
        """Map each variable that was expanded into this entry to its value."""
        written = repr(self.definition)
        names = [match[1] for match in re.finditer(_VARIABLE, written)] if "${" in written else []
        return {name: value for name in names if (value := settings.get(name)) is not None}

    def expanded_with(self, settings: Settings) -> McpEntry:
        """Read the entry again, with other variables."""
        return _read_entry(self.key, self.definition, expand(self.definition, settings))

    def as_written(self) -> McpEntry:
        """Read the entry again, with no variable expanded."""
        return _read_entry(self.key, self.definition, self.definition)


Entry = McpEntry


def read_config(path: str) -> Any:
    """Parse a .mcp.json. A blank one is an error: its writer may have been cut off."""
    return jsondata.read(path, INVALID, may_be_blank=False)


def read_entries(path: str, settings: Settings) -> list[McpEntry]:
    """Return knomit's entries in the .mcp.json at `path`, which need not exist."""
    return find_entries(read_config(path), path, settings)


def find_entries(config: Any, source: str, settings: Settings) -> list[McpEntry]:
    """Return the entries that are surely knomit's or, failing those, the ones named like it."""
    schema.validate(config, schema.load("mcp"), source, INVALID)
    written = config.get(SERVERS, {})
    servers = {k: expand(v, settings) for k, v in written.items() if isinstance(v, dict)}
    keys = [key for key, server in servers.items() if _is_surely_knomit(key, server)]
    keys = keys or [key for key in servers if is_knomit_key(key)]
    for key in keys:
        _validate(servers[key], f'{source}, "{key}"')
    return [_read_entry(key, written[key], servers[key]) for key in keys]


def expand(value: Any, settings: Settings) -> Any:
    """Expand `${VAR}` and `${VAR:-default}` as Claude Code does: one that is unset stays."""

    def substitute(match: re.Match[str]) -> str:
        choices = (settings.get(match[1]), match[2], match[0])
        return next(choice for choice in choices if choice is not None)

    if isinstance(value, dict):
        return {key: expand(child, settings) for key, child in value.items()}
    if isinstance(value, list):
        return [expand(child, settings) for child in value]
    if isinstance(value, str) and "${" in value:
        return re.sub(_VARIABLE, substitute, value)
    return value


def is_knomit_key(key: str) -> bool:
    """Say whether a server's key is one that knomit's tools or ours would give it."""
    return key == "knomit" or key.startswith("knomit-")


def command_line(server: dict[str, Any]) -> list[str]:
    """Return the command and arguments of any server, however malformed."""
    arguments = server.get("args", [])
    words = arguments if isinstance(arguments, list) else [arguments]
    return [str(word) for word in (server.get("command", ""), *words)]


def _validate(server: dict[str, Any], source: str) -> None:
    if "command" not in server and not {"type", "url"} <= server.keys():
        # The schema says so too, but its error would not name what is missing.
        raise KnomitError(INVALID, f'{source}: it needs a "command", or a "type" and a "url"')
    schema.validate(server, schema.load("mcp", "entry"), source, INVALID)


def _is_surely_knomit(key: str, server: dict[str, Any]) -> bool:
    launch = _launch(server)
    if launch is None:
        return _mcp_route(server) is not None
    if launch.program == KB:
        # Other tools have this name too.
        scope = scope_from_flags(parse_arguments(launch.arguments).flags)
        return is_knomit_key(key) or scope is not None
    return True


def _launch(server: dict[str, Any]) -> Launch | None:
    command, *arguments = command_line(server)
    return find_launch(command, arguments)


def _mcp_route(server: dict[str, Any]) -> re.Match[str] | None:
    """Find a knomit MCP URL that Claude Code connects to, or hands to a proxy like mcp-remote."""
    is_http = server.get("type") in _HTTP_TYPES
    for word in [str(server.get("url", ""))] if is_http else command_line(server):
        url = word.partition("?")[0]
        could_match = "/api/v1/" in url and url.rstrip("/").endswith("/mcp") and len(url) <= 2048
        if could_match and (route := re.fullmatch(_MCP_ROUTE, url)):
            return route
    return None


def _read_entry(key: str, written: dict[str, Any], server: dict[str, Any]) -> McpEntry:
    launch = _launch(server)
    if (route := _mcp_route(server)) and (launch is None or server.get("type") in _HTTP_TYPES):
        url, repo, lens = route.groups()
        entry = McpEntry(key, "", Scope("lens", lens) if lens else Scope("repo", repo), url, {})
    else:
        entry = _read_command(key, server, launch or _unknown_launch(server))
    entry.definition = written
    if entry.scope and written != server:
        unexpanded = entry.as_written().scope
        entry.scope.written = unexpanded.name if unexpanded else "${…}"
    return entry


def _unknown_launch(server: dict[str, Any]) -> Launch:
    """Take a command that is only named like knomit's, such as `go run ./bridge`, at its word."""
    command, *arguments = command_line(server)
    return Launch(program_name(command), arguments, 0, {})


def _read_command(key: str, server: dict[str, Any], launch: Launch) -> McpEntry:
    arguments = parse_arguments(launch.arguments)
    words = arguments.words
    if launch.program not in (BRIDGE, KB):
        # It has words of its own, which are no address.
        words = [word for word in words if word.startswith(_SCHEMES) or word == "local"]
    url = words[-1] if words else None
    env = server.get("env", {}) | launch.env
    entry = McpEntry(key, launch.program, scope_from_flags(arguments.flags), url, env)
    entry.start, entry.unknown_flags = launch.start, arguments.unknown_flags
    return entry
