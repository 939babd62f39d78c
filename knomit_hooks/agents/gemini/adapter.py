"""Gemini CLI as an `Agent`. Its paths may be relative, and a tool that failed runs hooks too."""

from __future__ import annotations

from knomit_hooks.agents import api
from knomit_hooks.agents.gemini import config
from knomit_hooks.agents.gemini.triggers import PROMPT_EVENT, READ_TOOL, SHELL_TOOL, TRIGGERS
from knomit_hooks.agents.guest import REVIEW, GuestAgent, failed_tool
from knomit_hooks.agents.protocol import as_count, as_object, as_reply, file_at, text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings


class GeminiCli(GuestAgent):
    """The adapter for Gemini CLI."""

    name = "gemini"
    title = "Gemini CLI"
    triggers = TRIGGERS
    skill_form = "the {} skill"
    review_form = REVIEW
    folder_variable = "GEMINI_PROJECT_DIR"
    keeps_briefing_on_resume = True

    def length(self, text: str) -> int:
        return super().length(text.replace("<", "&lt;").replace(">", "&gt;"))

    def parse(self, hook: str, payload: object) -> api.HookEvent:
        if not isinstance(event := super().parse(hook, payload), api.SessionStarted):
            return event
        from knomit_hooks.agents.gemini import briefings

        fields = as_object(payload)
        if fields.get("hook_event_name") == PROMPT_EVENT:
            return briefings.at_prompt(event)
        return briefings.at_start(event, is_cleared=fields.get("source") == "clear")

    def reply(self, event: api.HookEvent, for_model: str, for_user: str) -> str:
        if isinstance(event, api.SessionStarted) and event.is_at_prompt:
            return as_reply(PROMPT_EVENT, for_model, for_user)
        return super().reply(event, for_model, for_user)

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
        if payload["tool_name"] == READ_TOOL:
            lines = (as_count(asked.get("start_line")) or 1, as_count(asked.get("end_line")) or -1)
            return api.FilesRead([api.ReportedRead(path, lines)], **common)
        before, after = text_in(shown, "originalContent"), text_in(shown, "newContent")
        change = (text_in(asked, "old_string") or "", text_in(asked, "new_string") or "")
        edit = api.ReportedEdit(path, before, after, replacements=[change])
        return api.FilesEdited([edit], **common)

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        return config.own_entries(project, settings)

    def has_block(self, project: Project) -> bool:
        return bool(config.files_with_block(project))


AGENT = GeminiCli()
