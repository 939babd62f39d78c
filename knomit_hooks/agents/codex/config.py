"""The knomit entries in Codex's config.toml files: the project's, over the user's.

Importing tomllib would add a fifth to a hook, so what a file holds for knomit is kept in the state
directory until the file changes.
"""

from __future__ import annotations

import os

from knomit_hooks.agents.protocol import as_object
from knomit_hooks.base import files, reasons, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.project.entries import SERVERS, entries_from, find_entries
from knomit_hooks.project.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project

PROJECT_CONFIG = os.path.join(".codex", "config.toml")
_RECORD = "servers"
# Codex expands no variable in an entry.
_NO_VARIABLES = Settings({})


def codex_home() -> str:
    """Return the folder of the user's own Codex settings and transcripts."""
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def own_entries(project: Project) -> list[McpEntry]:
    """List the enabled knomit entries of the project's file or, failing those, of the user's."""
    for path in (
        os.path.join(project.root, PROJECT_CONFIG),
        os.path.join(codex_home(), "config.toml"),
    ):
        if servers := _knomit_servers(path):
            return entries_from(path, servers, _NO_VARIABLES)
    return []


def _knomit_servers(path: str) -> dict[str, Any]:
    content = files.read_bytes(path) or b""
    if b"mcp_servers" not in content:
        return {}
    folder, digest = state.entry("configs", path), hex_digest(content, 12)
    record = state.load(folder, _RECORD)
    if record.get("digest") == digest:
        return as_object(record.get(SERVERS))
    servers = _parse(content, path)
    try:
        state.save(folder, _RECORD, {"digest": digest, SERVERS: servers})
    except OSError:
        # The next hook parses it again.
        return servers
    return servers


def _parse(content: bytes, path: str) -> dict[str, Any]:
    """Return knomit's servers in the form of .mcp.json. Others may hold secrets, and are left."""
    import tomllib

    try:
        config = tomllib.loads(text.decode(content))
    except (ValueError, RecursionError) as error:
        raise KnomitError(reasons.INVALID_MCP_JSON, f"{path}: not valid TOML: {error}") from None
    servers = {
        key: _in_usual_form(server)
        for key, server in as_object(config.get("mcp_servers")).items()
        if isinstance(server, dict) and server.get("enabled") is not False
    }
    ours = find_entries({SERVERS: servers}, path, _NO_VARIABLES)
    return {entry.key: entry.definition for entry in ours}


def _in_usual_form(server: dict[str, Any]) -> dict[str, Any]:
    if "url" in server:
        return {"type": "http", "url": server["url"]}
    return {field: server[field] for field in ("command", "args", "env") if field in server}
