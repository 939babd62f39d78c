"""Codex's config.toml files, the project's over the user's, and what they make it load.

Importing tomllib would add a fifth to a hook, so what a file holds for knomit is kept in the state
directory until the file changes.
"""

from __future__ import annotations

import os

from knomit_hooks.agents.protocol import as_count, as_list, as_object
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

_DOCS = "project_doc"
FALLBACKS, _MOST_BYTES = f"{_DOCS}_fallback_filenames", f"{_DOCS}_max_bytes"
_MOST_BYTES_BY_DEFAULT = 32 * 1024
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
    """Say whether the instructions that Codex reads, started in `start`, have the block.

    It takes the first file of each folder that says anything, from the top down, up to a limit.
    """
    from knomit_hooks.agents import instructions

    own, users = map(_extract, _config_files(project))
    chosen = as_object(users.get(_DOCS)) | as_object(own.get(_DOCS))
    usual = ["AGENTS.override.md", "AGENTS.md"]
    names = [*usual, *chosen.get(FALLBACKS, ())]

    def first_in(folder: str, names: list[str]) -> str:
        texts = (instructions.read(os.path.join(folder, name)) for name in names)
        return next(filter(str.strip, texts), "")

    folders = reversed(instructions.folders_read(project, start))
    whole = text.encode("".join(first_in(folder, names) for folder in folders))
    kept = whole[: chosen.get(_MOST_BYTES, _MOST_BYTES_BY_DEFAULT)]
    return instructions.holds_block(first_in(codex_home(), usual) + kept.decode(errors="ignore"))


def _config_files(project: Project) -> list[str]:
    folders = (os.path.join(project.root, ".codex"), codex_home())
    return [os.path.join(folder, "config.toml") for folder in folders]


def _extract(path: str) -> dict[str, Any]:
    """Return what a file holds for knomit, from the state directory if it has not changed."""
    content = files.read_bytes(path) or b""
    if b"mcp_servers" not in content and _DOCS.encode() not in content:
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
    docs: dict[str, object] = {}
    if FALLBACKS in config:
        docs[FALLBACKS] = list(map(str, as_list(config[FALLBACKS])))
    if _MOST_BYTES in config:
        docs[_MOST_BYTES] = as_count(config[_MOST_BYTES])
    ours = find_entries({SERVERS: servers}, path, Settings({}))
    return {SERVERS: {entry.key: entry.definition for entry in ours}, _DOCS: docs}


def _in_usual_form(server: dict[str, Any]) -> dict[str, Any]:
    if "url" in server:
        return {"type": "http", "url": server["url"]}
    return {field: server[field] for field in ("command", "args", "env") if field in server}
