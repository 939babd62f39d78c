"""Gemini CLI's settings.json files, the project's over the user's, and what they make it load."""

from __future__ import annotations

import os
import re

from knomit_hooks.agents.protocol import as_list, as_object, text_in
from knomit_hooks.base import files, jsondata, reasons, text
from knomit_hooks.project.entries import SERVERS, entries_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

_FOLDER = ".gemini"
_IMPORT = r"(?<!\S)@(\S+)"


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


def reads_block(project: Project) -> bool:
    """Say whether GEMINI.md, a file named in its place, or one that they import has the block."""
    from knomit_hooks.agents import instructions

    chosen = (as_object(_setting(p, "context")).get("fileName") for p in _settings_files(project))
    names = next(filter(None, chosen), "GEMINI.md")
    folders = [
        *instructions.folders_read(project, project.root),
        os.path.join(gemini_home(), _FOLDER),
    ]
    waiting = [os.path.join(at, str(name)) for at in folders for name in as_list(names) or [names]]
    seen = set()
    while waiting:
        if (path := os.path.normpath(waiting.pop())) in seen:
            continue
        seen.add(path)
        if instructions.holds_block(content := instructions.read(path)):
            return True
        # An import in a fenced block is not followed.
        prose = " ".join(content.split("```")[::2])
        waiting += (os.path.join(os.path.dirname(path), n) for n in re.findall(_IMPORT, prose))
    return False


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
