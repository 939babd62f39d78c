"""Gemini CLI's settings.json files, the project's over the user's, and what they make it load."""

from __future__ import annotations

import os
import re

from knomit_hooks.agents.protocol import as_object, text_in
from knomit_hooks.base import files, jsondata, reasons, text
from knomit_hooks.project.entries import SERVERS, entries_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

_FOLDER = ".gemini"


def gemini_home() -> str:
    """Return the folder that holds the user's own .gemini."""
    return os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")


def own_entries(project: Project, settings: Settings) -> list[McpEntry]:
    """List the knomit entries of the project's file or, failing those, of the user's."""
    for path in _settings_files(project):
        written = as_object(_setting(path, SERVERS))
        servers = {key: _in_usual_form(as_object(server)) for key, server in written.items()}
        if entries := entries_from(path, servers, settings):
            return entries
    return []


def files_with_block(project: Project) -> list[str]:
    """List the files of instructions that Gemini reads, imports among them, that hold the block."""
    from knomit_hooks.agents import instructions

    folders = [
        *instructions.folders_read(project, project.root),
        os.path.join(gemini_home(), _FOLDER),
    ]
    names = context_files(_settings_files(project))
    found = instructions.with_imports(os.path.join(at, name) for at in folders for name in names)
    return sorted(path for path, content in found.items() if instructions.holds_block(content))


def context_files(settings_files: list[str]) -> list[str]:
    """Name the files of instructions: those that the first settings to say so add to GEMINI.md."""
    chosen = (as_object(_setting(path, "context")).get("fileName") for path in settings_files)
    added: object = next(filter(None, chosen), [])
    return [*map(str, added if isinstance(added, list) else [added]), "GEMINI.md"]


def _settings_files(project: Project) -> list[str]:
    return [os.path.join(at, _FOLDER, "settings.json") for at in (project.root, gemini_home())]


def _setting(path: str, key: str) -> object:
    """Read one value of a settings file, which may have comments."""
    content = text.decode(files.read_bytes(path) or b"")
    if f'"{key}"' not in content:
        return None
    content = jsondata.without_comments(content)
    return as_object(jsondata.parse(content, path, reasons.INVALID_MCP_JSON)).get(key)


def _in_usual_form(server: Payload) -> Payload:
    """Write a server as .mcp.json would have it."""
    if url := text_in(server, "httpUrl", "url"):
        return {"type": "http", "url": _braced(url)}
    return {field: _braced(value) for field, value in server.items()}


def _braced(value: object) -> object:
    """Write `$NAME`, which Gemini expands too, as `${NAME}`."""
    if isinstance(value, dict):
        return {key: _braced(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_braced, value))
    has_variable = isinstance(value, str) and "$" in value
    return re.sub(r"\$(\w+)", r"${\1}", str(value)) if has_variable else value
