"""Claude Code as an `Agent`: its hook payloads in, and the output that it accepts out.

Its transcripts and its MCP servers are imported on first use, so that no hook pays for both.
"""

from __future__ import annotations

import os

from knomit_hooks.agents import api
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.agents.claude.triggers import (
    AFTER_FAILED_TOOL,
    AFTER_TOOL,
    SHELL_TOOLS,
    TRIGGERS,
    WORKTREE_TOOLS,
)
from knomit_hooks.agents.protocol import (
    JsonAgent,
    as_count,
    as_list,
    as_object,
    as_reply,
    file_at,
    text_in,
    utf16_length,
)
from knomit_hooks.base.text import Room

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

# Over 10,000 characters, the model is given only a preview.
_MOST_OUTPUT = 9_900


class ClaudeCode(JsonAgent):
    """The adapter for Claude Code."""

    name = "claude"
    title = "Claude Code"
    triggers = TRIGGERS
    room = Room(_MOST_OUTPUT, utf16_length)

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        event = _PARSERS[hook](payload, **common)
        event.has_failed = payload.get("hook_event_name") == AFTER_FAILED_TOOL
        event.seconds = _seconds(payload.get("duration_ms"))
        return event

    def render(self, event: api.HookEvent, response: api.Response) -> str:
        if response.for_model and isinstance(event, (api.SessionStarted, api.Compacting)):
            # The summariser reads only plain text, which leaves no place for `for_user`.
            return response.for_model
        if not isinstance(event, api.ToolUsed):
            return as_reply("", "", response.for_user)
        name = AFTER_FAILED_TOOL if event.has_failed else AFTER_TOOL
        return as_reply(name, response.for_model, response.for_user)

    def settings(self, project: Project) -> Settings:
        return read_settings(project)

    def servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.agents.claude.config import ClientServers

        return ClientServers(project, settings).in_use()

    def launch_folder(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def launch_conversation(self) -> str:
        return os.environ.get("CLAUDE_CODE_SESSION_ID", "")

    def process_id(self) -> int | None:
        number = os.environ.get("CLAUDE_PID", "")
        return int(number) if number.isdecimal() else None


AGENT = ClaudeCode()


def _read(payload: Payload, **common: str) -> api.ToolUsed:
    asked, result = payload["tool_input"], as_object(payload.get("tool_response"))
    shown = as_object(result.get("file"))
    first = as_count(shown.get("startLine")) or as_count(asked.get("offset")) or 1
    count = as_count(shown.get("numLines")) or as_count(asked.get("limit"))
    lines = (first, first + count - 1 if count else -1)
    path = file_at(common["cwd"], asked["file_path"])
    return api.FilesRead([api.ReportedRead(path, lines)], **common)


def _edit_or_command(payload: Payload, **common: str) -> api.ToolUsed:
    asked, result = payload["tool_input"], as_object(payload.get("tool_response"))
    if payload.get("tool_name") in WORKTREE_TOOLS:
        return api.WorktreeSwitched(**common)
    if payload.get("tool_name") in SHELL_TOOLS:
        command = text_in(asked, "command") or ""
        event = api.CommandRan(command, _shell_edits(result, common["cwd"]), **common)
        event.is_powershell = payload["tool_name"] == "PowerShell"
        return event
    return api.FilesEdited([_tool_edit(asked, result, common["cwd"])], **common)


def _question(payload: Payload, **common: str) -> api.ToolUsed:
    from knomit_hooks.agents.claude.rows import options_offered

    asked, result = as_object(payload.get("tool_input")), as_object(payload.get("tool_response"))
    given = result.get("answers") or asked.get("answers") or {}
    pairs = ((question, _answer_text(answer)) for question, answer in given.items())
    answers = [(question, answer) for question, answer in pairs if answer.strip()]
    return api.QuestionAnswered(answers, options_offered(asked), **common)


_PARSERS: dict[str, Callable[..., api.ToolUsed]] = {
    "post-read": _read,
    "post-edit": _edit_or_command,
    "post-ask": _question,
}


def _tool_edit(asked: Payload, result: Payload, cwd: str) -> api.ReportedEdit:
    """Describe the change that an editing tool made."""
    path = file_at(cwd, asked.get("file_path") or asked["notebook_path"])
    patch = result.get("structuredPatch")
    before = (
        "" if result.get("type") == "create" else text_in(result, "originalFile", "original_file")
    )
    after = text_in(asked | result, "content", "updated_file")
    if before and after is None:
        after = _after_edit(before, asked, result)
    if after is None and not patch:
        # The file on disk may be the work of any number of edits.
        before = None
    steps = asked.get("edits")
    replacements = [
        (text_in(step, "old_string") or "", text_in(step, "new_string") or "")
        for step in map(as_object, steps if isinstance(steps, list) else [asked])
    ]
    return api.ReportedEdit(path, before, after, _hunks(patch), replacements)


def _after_edit(before: str, asked: Payload, result: Payload) -> str | None:
    """Carry out an Edit. The result has the strings as Claude Code really matched them."""
    old = text_in(asked | result, "oldString", "old_string")
    new = text_in(asked | result, "newString", "new_string")
    # When it deletes text, Claude Code may take the line's end too.
    if not (old and new and old in before):
        return None
    return before.replace(old, new, -1 if asked.get("replace_all") else 1)


def _shell_edits(result: Payload, cwd: str) -> list[api.ReportedEdit]:
    """List the files that Claude Code saw a shell command change.

    It calls `bashEditDiff` internal, so any shape that we do not know counts as silence.
    """
    diff = as_object(result.get("bashEditDiff"))
    details = map(as_object, as_list(diff.get("files")))
    patches = {text_in(file, "filePath"): file.get("hunks") for file in details}
    return [
        api.ReportedEdit(os.path.join(cwd, path), hunks=_hunks(patches.get(path)))
        for path in as_list(diff.get("changedFiles"))
        if isinstance(path, str) and "\0" not in path
    ]


def _hunks(patch: object) -> list[api.Hunk]:
    """Return all the hunks of a patch or, if one has an unknown shape, none."""
    hunks = []
    for hunk in map(as_object, as_list(patch)):
        start, rows = hunk.get("newStart"), hunk.get("lines")
        if not (isinstance(start, int) and isinstance(rows, list)):
            return []
        hunks.append((start, list(map(str, rows))))
    return hunks


def _answer_text(answer: str | list[str] | None) -> str:
    if isinstance(answer, list):
        # An SDK host sends a list where the terminal joins the labels, like this.
        return ", ".join(f'"{label}"' if "," in label else label for label in answer)
    return answer or ""


def _seconds(milliseconds: object) -> float | None:
    if isinstance(milliseconds, int) and 0 <= milliseconds < 2**31:
        return milliseconds / 1000
    return None
