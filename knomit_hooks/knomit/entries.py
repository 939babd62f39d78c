"""Recognising knomit's entries among the servers of a .mcp.json."""

from __future__ import annotations

import re

from knomit_hooks.base import jsondata, schema
from knomit_hooks.knomit.arguments import parse_arguments
from knomit_hooks.knomit.scope import Scope, scope_from_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.claude.settings import Settings

BRIDGE = "knomit-bridge"
KB = "kb"
INVALID = "invalid_mcp_json"

_MCP_ROUTE = r"(.+)/api/v1/(?:repos/([^/]+)/branches/.+|lenses/([^/]+))/mcp/?"
_VARIABLE = r"\$\{(\w+)(?::-([^{}]*))?\}"
_SCHEMES = ("http://", "https://", "unix://")


class Entry:
    """One connection to knomit, with its variables expanded. `program` is "" for HTTP."""

    __slots__ = ("env", "key", "program", "scope", "url")

    def __init__(
        self, key: str, program: str, scope: Scope | None, url: str | None, env: dict[str, str]
    ) -> None:
        self.key = key
        self.program = program
        self.scope = scope
        self.url = url
        self.env = env


def read_entries(path: str, settings: Settings) -> list[Entry]:
    # A blank file may be one whose writer was cut off, and that named another repo.
    return find_entries(jsondata.read(path, INVALID, may_be_blank=False), path, settings)


def find_entries(config: Any, source: str, settings: Settings) -> list[Entry]:
    """Return the entries that are surely knomit's or, failing those, the ones named like it."""
    schema.validate(config, schema.load("mcp"), source, INVALID)
    servers = {
        key: expand(server, settings)
        for key, server in config.get("mcpServers", {}).items()
        if isinstance(server, dict)
    }
    keys = [key for key, server in servers.items() if _is_surely_knomit(key, server)]
    keys = keys or [key for key in servers if is_knomit_key(key)]
    for key in keys:
        schema.validate(servers[key], schema.load("mcp", "entry"), f'{source}, "{key}"', INVALID)
    return [_read_entry(key, servers[key]) for key in keys]


def program_name(command: str) -> str:
    """Reduce `C:\\bin\\kb.exe` or `/usr/bin/kb` to `kb`."""
    return command.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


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
    return key == "knomit" or key.startswith("knomit-")


def _is_surely_knomit(key: str, server: dict[str, Any]) -> bool:
    program = program_name(str(server.get("command", "")))
    if program == KB:
        # Other tools have this name too.
        arguments = server.get("args")
        words = [str(word) for word in arguments] if isinstance(arguments, list) else []
        return is_knomit_key(key) or scope_from_flags(parse_arguments(words).flags) is not None
    return program == BRIDGE or _mcp_route(server) is not None


def _mcp_route(server: dict[str, Any]) -> re.Match[str] | None:
    url = str(server.get("url", "")).partition("?")[0]
    if server.get("type") != "http" or not url.rstrip("/").endswith("/mcp") or len(url) > 2048:
        return None
    return re.fullmatch(_MCP_ROUTE, url)


def _read_entry(key: str, server: dict[str, Any]) -> Entry:
    if route := _mcp_route(server):
        url, repo, lens = route.groups()
        return Entry(key, "", Scope("lens", lens) if lens else Scope("repo", repo), url, {})
    program = program_name(server.get("command", ""))
    arguments = parse_arguments(server.get("args", []))
    words = arguments.words
    if program not in (BRIDGE, KB):
        # A wrapper has words of its own, as in `go run ./bridge`.
        words = [word for word in words if word.startswith(_SCHEMES)]
    url = words[-1] if words else None
    return Entry(key, program, scope_from_flags(arguments.flags), url, server.get("env", {}))
