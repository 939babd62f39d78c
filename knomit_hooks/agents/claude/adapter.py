"""Claude Code as an `Agent`: its hook payloads in, and the output that it accepts out.

Its transcripts and its MCP servers are imported on first use, so that no hook pays for both.
"""

from __future__ import annotations

import json
import os

from knomit_hooks.agents import api
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.agents.claude.triggers import (
    AFTER_FAILED_TOOL,
    AFTER_TOOL,
    SESSION_END,
    SHELL_TOOLS,
    TRIGGERS,
    WORKTREE_TOOLS,
)
from knomit_hooks.base import reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import Room

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from knomit_hooks.agents.claude.transcript import ClaudeTranscript
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

    Payload = dict[str, Any]

# Over 10,000 characters, the model is given only a preview.
_MOST_OUTPUT = 9_900
_SOURCE = "the payload"


def length(text: str) -> int:
    """Count as Claude Code does, in UTF-16 units: an emoji is two."""
    return len(text) + (0 if text.isascii() else sum(char > "\uffff" for char in text))


class ClaudeCode(api.Agent):
    """The adapter for Claude Code."""

    room = Room(_MOST_OUTPUT, length)

    def tools_for(self, hook: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(tool for trigger in TRIGGERS[hook] for tool in trigger.tools))

    def tool_in(self, payload: object) -> str | None:
        fields = _object(payload)
        return str(fields["tool_name"]) if "tool_name" in fields else None

    def cwd_in(self, payload: object) -> str | None:
        cwd = _text(_object(payload), "cwd")
        return cwd if cwd and "\0" not in cwd else None

    def parse(self, hook: str, payload: object) -> api.HookEvent:
        schema.validate(payload, schema.load(hook), _SOURCE, reasons.INVALID_PAYLOAD)
        fields = _object(payload)
        event = _PARSERS[hook](
            fields,
            conversation=_text(fields, "session_id") or "",
            subagent=_text(fields, "agent_id") or "",
            cwd=self.cwd_in(fields) or "",
            transcript=_transcript_path(fields),
        )
        if isinstance(event, api.ToolUsed):
            event.has_failed = fields.get("hook_event_name") == AFTER_FAILED_TOOL
            event.seconds = _seconds(fields.get("duration_ms"))
        return event

    def render(self, event: api.HookEvent, response: api.Response) -> str:
        reply: dict[str, object] = {}
        if response.for_model and isinstance(event, (api.SessionStarted, api.Compacting)):
            # The summariser reads only plain text, which leaves no place for `for_user`.
            return response.for_model
        if response.for_model and isinstance(event, api.ToolUsed):
            # Claude Code drops context that names another event.
            name = AFTER_FAILED_TOOL if event.has_failed else AFTER_TOOL
            context = {"hookEventName": name, "additionalContext": response.for_model}
            reply["hookSpecificOutput"] = context
        if response.for_user:
            # On Stop, this is the only output that does not restart the model.
            reply["systemMessage"] = response.for_user
        return json.dumps(reply, ensure_ascii=False) if reply else ""

    def transcripts(self, project: Project) -> list[str]:
        from knomit_hooks.agents.claude.history import transcripts_of

        return transcripts_of(project)

    def history_folder(self) -> str:
        from knomit_hooks.agents.claude.history import history_folder

        return history_folder()

    def open_transcript(self, path: str, *, batch_bytes: int = 0) -> ClaudeTranscript:
        from knomit_hooks.agents.claude.transcript import ClaudeTranscript

        return ClaudeTranscript(path, batch_bytes=batch_bytes)

    def conversation_of(self, path: str) -> str:
        return os.path.basename(path).removesuffix(".jsonl")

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


def _session_start(payload: Payload, **common: str) -> api.HookEvent:
    source = payload.get("source")
    is_new = source not in ("compact", "resume", "fork")
    return api.SessionStarted(is_new=is_new, is_compacted=source == "compact", **common)


def _edit_or_command(payload: Payload, **common: str) -> api.HookEvent:
    asked, result = payload["tool_input"], _object(payload.get("tool_response"))
    if payload.get("tool_name") in WORKTREE_TOOLS:
        return api.WorktreeSwitched(**common)
    if payload.get("tool_name") in SHELL_TOOLS:
        command = _text(asked, "command") or ""
        return api.CommandRan(command, _shell_edits(result, common["cwd"]), **common)
    return api.FilesEdited([_tool_edit(asked, result, common["cwd"])], **common)


def _question(payload: Payload, **common: str) -> api.HookEvent:
    from knomit_hooks.agents.claude.rows import options_offered

    asked, result = _object(payload.get("tool_input")), _object(payload.get("tool_response"))
    given = result.get("answers") or asked.get("answers") or {}
    pairs = ((question, _answer_text(answer)) for question, answer in given.items())
    answers = [(question, answer) for question, answer in pairs if answer.strip()]
    return api.QuestionAnswered(answers, options_offered(asked), **common)


def _compaction(payload: Payload, **common: str) -> api.HookEvent:
    return api.Compacting(**common)


def _stop(payload: Payload, **common: str) -> api.HookEvent:
    is_ending = payload.get("hook_event_name") == SESSION_END
    return api.SessionEnded(**common) if is_ending else api.TurnEnded(**common)


_PARSERS: dict[str, Callable[..., api.HookEvent]] = {
    "session-start": _session_start,
    "post-edit": _edit_or_command,
    "post-ask": _question,
    "pre-compact": _compaction,
    "propose-knowledge-update": _stop,
}


def _tool_edit(asked: Payload, result: Payload, cwd: str) -> api.ReportedEdit:
    """Describe the change that an editing tool made."""
    path = asked.get("file_path") or asked["notebook_path"]
    if "\0" in path:
        message = f"{_SOURCE}: the file's path holds a NUL character"
        raise KnomitError(reasons.INVALID_PAYLOAD, message)
    patch = result.get("structuredPatch")
    before = (
        "" if result.get("type") == "create" else _text(result, "originalFile", "original_file")
    )
    after = _text(asked | result, "content", "updated_file")
    if before and after is None:
        after = _after_edit(before, asked, result)
    if after is None and not patch:
        # The file on disk may be the work of any number of edits.
        before = None
    steps = asked.get("edits")
    replacements = [
        (_text(step, "old_string") or "", _text(step, "new_string") or "")
        for step in map(_object, steps if isinstance(steps, list) else [asked])
    ]
    return api.ReportedEdit(os.path.join(cwd, path), before, after, _hunks(patch), replacements)


def _after_edit(before: str, asked: Payload, result: Payload) -> str | None:
    """Carry out an Edit. The result has the strings as Claude Code really matched them."""
    old = _text(asked | result, "oldString", "old_string")
    new = _text(asked | result, "newString", "new_string")
    # When it deletes text, Claude Code may take the line's end too.
    if not (old and new and old in before):
        return None
    return before.replace(old, new, -1 if asked.get("replace_all") else 1)


def _shell_edits(result: Payload, cwd: str) -> list[api.ReportedEdit]:
    """List the files that Claude Code saw a shell command change.

    It calls `bashEditDiff` internal, so any shape that we do not know counts as silence.
    """
    diff = _object(result.get("bashEditDiff"))
    details = map(_object, _list(diff.get("files")))
    patches = {_text(file, "filePath"): file.get("hunks") for file in details}
    return [
        api.ReportedEdit(os.path.join(cwd, path), hunks=_hunks(patches.get(path)))
        for path in _list(diff.get("changedFiles"))
        if isinstance(path, str) and "\0" not in path
    ]


def _hunks(patch: object) -> list[api.Hunk]:
    """Return all the hunks of a patch or, if one has an unknown shape, none."""
    hunks = []
    for hunk in map(_object, _list(patch)):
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


def _transcript_path(payload: Payload) -> str:
    path = _text(payload, "transcript_path") or ""
    return path if "\0" in path else os.path.expanduser(path)


def _seconds(milliseconds: object) -> float | None:
    if isinstance(milliseconds, int) and 0 <= milliseconds < 2**31:
        return milliseconds / 1000
    return None


def _object(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _text(holder: Payload, *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := holder.get(key), str)), None)
