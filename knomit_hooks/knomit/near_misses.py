"""Servers that are no usable knomit entry, yet seem meant to name a repo.

While a project has one, neither its folder's name nor a personal entry may stand in for it.
"""

from __future__ import annotations

from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.arguments import parse_arguments
from knomit_hooks.knomit.entries import SERVERS, command_line
from knomit_hooks.knomit.scope import is_valid_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCRIPTS = (".sh", ".bash", ".cmd", ".bat", ".ps1", ".py", ".js", ".mjs")
_ROUTES = ("/api/v1/repos/", "/api/v1/lenses/")


def misplaced_servers(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Find the servers outside `mcpServers`, at the top or one level down, by their keys.

    Other editors list servers there, and Claude Code loads none of them.
    """
    outside = {key: value for key, value in config.items() if key != SERVERS}
    groups = [outside, *(v for v in outside.values() if isinstance(v, dict) and not _is_server(v))]
    return {key: server for group in groups for key, server in group.items() if _is_server(server)}


def find_near_miss(config: dict[str, Any], source: str) -> KnomitError | None:
    """Say which server in a parsed .mcp.json seems meant for knomit, if any does."""
    for key, server in misplaced_servers(config).items():
        if _seems_meant_for_knomit(key, server):
            return KnomitError(
                reasons.INVALID_MCP_JSON,
                f'{source} has "{text.one_line(key, 80)}" outside "{SERVERS}", where Claude Code '
                "does not look for servers; move it there",
            )
    for key, server in config.get(SERVERS, {}).items():
        if _seems_meant_for_knomit(key, server if isinstance(server, dict) else {"args": server}):
            return KnomitError(
                reasons.UNBOUND,
                f'the entry "{text.one_line(key, 80)}" in {source} may be knomit\'s, but the hooks '
                'cannot tell its repo. If it is, give it the key "knomit" and `--repo NAME`; '
                "if not, run `knomit-hooks init --merge --repo NAME`",
            )
    return None


def _is_server(value: object) -> bool:
    return isinstance(value, dict) and any(
        isinstance(value.get(field), (str, list)) for field in ("command", "url")
    )


def _seems_meant_for_knomit(key: str, server: dict[str, Any]) -> bool:
    command, *arguments = command_line(server)
    url = str(server.get("url", ""))
    if "knomit" in f"{key} {command.rpartition('/')[2]} {url}".lower():
        return True
    if "KNOMIT_" in repr(server.get("env")) or any(route in url for route in _ROUTES):
        return True
    words = " ".join([command, *arguments]).split()
    given = parse_arguments(words)
    if "lens" in given.flags or _gives_knomit_flags(words):
        return True
    # Other servers take `--repo` too, but a script of the project's may well wrap the bridge.
    is_script = command.startswith(".") or any(word.endswith(_SCRIPTS) for word in words)
    return is_script and is_valid_name(given.flags.get("repo", ""))


def _gives_knomit_flags(words: list[str]) -> bool:
    """Say whether some word names a program, package or image of knomit's, and flags follow it."""
    first = next((at for at, word in enumerate(words) if "knomit" in word.lower()), len(words))
    return any(word.startswith("-") for word in words[first + 1 :])
