"""Codex's config.toml files, the project's over the user's, and what they make it load.

Importing tomllib would add a fifth to a hook, so what a file holds for knomit is kept in the state
directory until the file changes.
"""

from __future__ import annotations

import os

from knomit_hooks.agents.protocol import as_list, as_object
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

_FALLBACKS = "project_doc_fallback_filenames"
_RECORD = "extract"


def codex_home() -> str:
    """Return the folder of the user's own Codex settings and transcripts."""
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def own_entries(project: Project, settings: Settings) -> list[McpEntry]:
    """List the enabled knomit entries of the project's file or, failing those, of the user's."""
    for path in _config_files(project):
        if servers := as_object(_extract(path).get(SERVERS)):
            return entries_from(path, servers, settings)
    return []


def reads_block(project: Project, start: str) -> bool:
    """Say whether a file of instructions that Codex reads, started in `start`, has the block."""
    from knomit_hooks.agents import instructions

    chosen = (as_list(_extract(path).get(_FALLBACKS)) for path in _config_files(project))
    names = ["AGENTS.override.md", "AGENTS.md", *next(filter(None, chosen), [])]
    for folder in (*instructions.folders_read(project, start), codex_home()):
        # Of each folder's files, it takes the first that says anything.
        texts = (instructions.read(os.path.join(folder, str(name))) for name in names)
        if instructions.holds_block(next(filter(str.strip, texts), "")):
            return True
    return False


def _config_files(project: Project) -> list[str]:
    folders = (os.path.join(project.root, ".codex"), codex_home())
    return [os.path.join(folder, "config.toml") for folder in folders]


def _extract(path: str) -> dict[str, Any]:
    """Return what a file holds for knomit, from the state directory if it has not changed."""
    content = files.read_bytes(path) or b""
    if b"mcp_servers" not in content and _FALLBACKS.encode() not in content:
        return {}
    folder, digest = state.entry("configs", path), hex_digest(content, 12)
    if (record := state.load(folder, _RECORD)).get("digest") == digest:
        return record
    record = _parse(content, path) | {"digest": digest}
    try:
        state.save(folder, _RECORD, record)
    except OSError:
        # The next hook parses it again.
        return record
    return record


def _parse(content: bytes, path: str) -> dict[str, Any]:
    """Take knomit's servers, in the form of .mcp.json. Others may hold secrets, and are left."""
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
    ours = find_entries({SERVERS: servers}, path, Settings({}))
    return {
        SERVERS: {entry.key: entry.definition for entry in ours},
        _FALLBACKS: list(map(str, as_list(config.get(_FALLBACKS)))),
    }


def _in_usual_form(server: dict[str, Any]) -> dict[str, Any]:
    if "url" in server:
        return {"type": "http", "url": server["url"]}
    return {field: server[field] for field in ("command", "args", "env") if field in server}
