"""Gemini CLI as an `Agent`. Its paths may be relative, and a tool that failed runs hooks too."""

from __future__ import annotations

import os
import re

from knomit_hooks.agents import api
from knomit_hooks.agents.gemini.triggers import SHELL_TOOL, TRIGGERS
from knomit_hooks.agents.guest import REVIEW, GuestAgent, failed_tool
from knomit_hooks.agents.protocol import as_object, file_at, text_in
from knomit_hooks.base import files, jsondata, reasons, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

SETTINGS = os.path.join(".gemini", "settings.json")
_STRING_OR_COMMENT = r'("(?:[^"\\]++|\\.)*+")|//[^\n]*+|/\*(?s:.*?)\*/'


def gemini_home() -> str:
    """Return the folder that holds the user's own .gemini."""
    return os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")


class GeminiCli(GuestAgent):
    """The adapter for Gemini CLI."""

    name = "gemini"
    title = "Gemini CLI"
    triggers = TRIGGERS
    skill_form = "the {} skill"
    review_form = REVIEW
    folder_variable = "GEMINI_PROJECT_DIR"

    def length(self, text: str) -> int:
        return super().length(text.replace("<", "&lt;").replace(">", "&gt;"))

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        asked, result = as_object(payload["tool_input"]), as_object(payload.get("tool_response"))
        if payload["tool_name"] == SHELL_TOOL:
            if folder := text_in(asked, "dir_path"):
                common["cwd"] = file_at(common["cwd"], folder)
            return api.CommandRan(text_in(asked, "command") or "", [], **common)
        if result.get("error"):
            raise failed_tool()
        shown = as_object(result.get("returnDisplay"))
        # Gemini finds the file that a wrong relative path was meant for, and says which.
        path = file_at(common["cwd"], text_in(shown | asked, "filePath", "file_path"))
        before, after = text_in(shown, "originalContent"), text_in(shown, "newContent")
        change = (text_in(asked, "old_string") or "", text_in(asked, "new_string") or "")
        edit = api.ReportedEdit(path, before, after, replacements=[change])
        return api.FilesEdited([edit], **common)

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.project.entries import entries_from

        paths = (os.path.join(folder, SETTINGS) for folder in (project.root, gemini_home()))
        found = (entries_from(path, _servers_in(path), settings) for path in paths)
        return next(filter(None, found), [])


AGENT = GeminiCli()


def _servers_in(path: str) -> Payload:
    """Read the servers of a settings file, which may have comments, in the form of .mcp.json."""
    content = text.decode(files.read_bytes(path) or b"")
    if "mcpServers" not in content:
        return {}
    if "/*" in content or "//" in content.replace("://", ""):
        content = re.sub(_STRING_OR_COMMENT, lambda m: m[1] or "\n" * m[0].count("\n"), content)
    config = as_object(jsondata.parse(content, path, reasons.INVALID_MCP_JSON))
    servers = as_object(config.get("mcpServers"))
    return {key: _in_usual_form(as_object(server)) for key, server in servers.items()}


def _in_usual_form(server: Payload) -> Payload:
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
