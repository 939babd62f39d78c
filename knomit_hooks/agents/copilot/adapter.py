"""Copilot CLI as an `Agent`. It runs the hooks in Claude Code's settings, and reads .mcp.json.

Its payloads come in Claude Code's style, or in camelCase for an event registered in lower case.
"""

from __future__ import annotations

import json
import os

from knomit_hooks.agents import api
from knomit_hooks.agents.claude import triggers as claude
from knomit_hooks.agents.guest import GuestAgent, failed_tool
from knomit_hooks.agents.protocol import as_count, as_list, as_object, file_at, text_in
from knomit_hooks.base import jsondata, reasons

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

# It has nothing for the hooks that read answers and transcripts.
_HOOKS = ("session-start", "post-read", "post-edit", "pre-compact")
_FIELDS = {"sessionId": "session_id", "toolArgs": "tool_input", "toolResult": "tool_result"}
_TOOLS = {
    "view": "Read",
    "edit": "Edit",
    "str_replace_editor": "Edit",
    "apply_patch": "Edit",
    "create": "Write",
    "bash": "Bash",
    "powershell": "PowerShell",
}


class CopilotCli(GuestAgent):
    """The adapter for GitHub Copilot CLI."""

    name = "copilot"
    title = "Copilot CLI"
    folder_variable = "COPILOT_PROJECT_DIR"
    reads_mcp_json = True
    starts_after_compaction = False

    def __init__(self) -> None:
        super().__init__()
        self.triggers = {hook: row for hook, row in claude.TRIGGERS.items() if hook in _HOOKS}

    def tool_in(self, payload: object) -> str | None:
        tool = super().tool_in(payload) or text_in(as_object(payload), "toolName")
        return tool and _TOOLS.get(tool, tool)

    def parse(self, hook: str, payload: object) -> api.HookEvent:
        if isinstance(payload, dict):
            tool = {"tool_name": name} if (name := self.tool_in(payload)) else {}
            payload = {_FIELDS.get(key, key): value for key, value in payload.items()} | tool
        return super().parse(hook, payload)

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        given = payload["tool_input"]
        if isinstance(given, str) and given.startswith("{"):
            given = jsondata.parse(given, "the tool's input", reasons.INVALID_PAYLOAD)
        asked = as_object(given)
        if payload["tool_name"] in claude.SHELL_TOOLS:
            event = api.CommandRan(text_in(asked, "command") or "", [], **common)
            event.is_powershell = payload["tool_name"] == "PowerShell"
            return event
        if _has_failed(payload):
            raise failed_tool()
        if patch := given if isinstance(given, str) else text_in(asked, "input", "patch"):
            from knomit_hooks.agents.patches import patch_applied

            return patch_applied(patch, **common)
        path = file_at(common["cwd"], text_in(asked, "path"))
        if payload["tool_name"] == "Read":
            first, last, *_ = map(as_count, [*as_list(asked.get("view_range")), 0, 0])
            return api.FilesRead([api.ReportedRead(path, (first or 1, last or -1))], **common)
        if (created := text_in(asked, "file_text")) is not None:
            # It refuses to create a file that exists.
            return api.FilesEdited([api.ReportedEdit(path, "", created)], **common)
        change = (text_in(asked, "old_str") or "", text_in(asked, "new_str") or "")
        return api.FilesEdited([api.ReportedEdit(path, replacements=[change])], **common)

    def reply(self, event: api.HookEvent, for_model: str, for_user: str) -> str:
        # No output of a hook reaches the person.
        return json.dumps({"additionalContext": for_model}, ensure_ascii=False) if for_model else ""

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.project.entries import SERVERS, entries_from

        home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        path = os.path.join(home, "mcp-config.json")
        config = as_object(jsondata.read(path, reasons.INVALID_MCP_JSON))
        return entries_from(path, as_object(config.get(SERVERS)), settings)


AGENT = CopilotCli()


def _has_failed(payload: Payload) -> bool:
    outcome = text_in(as_object(payload.get("tool_result")), "result_type", "resultType")
    return "error" in payload or outcome not in (None, "success")
