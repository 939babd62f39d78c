"""What the hook protocols of Claude Code, Codex, Gemini CLI and Copilot CLI have in common.

They name the conversation, the folder and the tool alike, and differ in what a tool reports.
"""

from __future__ import annotations

import json
import os
from abc import abstractmethod

from knomit_hooks.agents import api
from knomit_hooks.base import reasons, schema
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Payload = dict[str, Any]

_COPILOT_LOG = "events.jsonl"
_SOURCE = "the payload"


def sender_of(payload: object) -> str:
    """Name the agent that ran a hook of Claude Code's. Inherited variables cannot tell."""
    fields = as_object(payload)
    if "cursor_version" in fields or "workspace_roots" in fields:
        return "cursor"
    if "sessionId" in fields or "tool_result" in fields:
        return "copilot"
    # Claude Code names its transcript in every payload, and never after this fashion.
    is_foreign = (text_in(fields, "transcript_path") or _COPILOT_LOG).endswith(_COPILOT_LOG)
    return "copilot" if "timestamp" in fields and is_foreign else api.DEFAULT_AGENT


def mcp_client_named(client: str) -> str:
    """Name the agent that gives an MCP server this name for itself."""
    return next(
        (name for name in api.ADAPTERS if client.lower().startswith(name)), api.DEFAULT_AGENT
    )


class JsonAgent(api.Agent):
    """An agent that sends its hooks a JSON object of the usual form."""

    def tool_in(self, payload: object) -> str | None:
        fields = as_object(payload)
        return str(fields["tool_name"]) if "tool_name" in fields else None

    def cwd_in(self, payload: object) -> str | None:
        cwd = text_in(as_object(payload), "cwd")
        return cwd if cwd and "\0" not in cwd else None

    def parse(self, hook: str, payload: object) -> api.HookEvent:
        form = schema.load(self.schema_for(hook))
        schema.validate(payload, form, _SOURCE, reasons.INVALID_PAYLOAD)
        fields = as_object(payload)
        transcript = text_in(fields, "transcript_path") or ""
        common = {
            "conversation": text_in(fields, "session_id") or "",
            "subagent": text_in(fields, "agent_id") or "",
            "cwd": self.cwd_in(fields) or "",
            "transcript": transcript if "\0" in transcript else os.path.expanduser(transcript),
        }
        if parser := _PARSERS.get(hook):
            return parser(fields, **common)
        return self.parse_tool_use(hook, fields, **common)

    def schema_for(self, hook: str) -> str:
        """Name the schema that the payload of `hook` must meet."""
        return hook

    @abstractmethod
    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        """Turn the valid payload of a hook that follows a tool call into an event."""


def as_reply(event_name: str, for_model: str, for_user: str) -> str:
    """Write the usual output. A client drops context that names another event than its own."""
    reply: dict[str, object] = {}
    if for_model:
        reply["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": for_model}
    if for_user:
        # At the end of a turn, this is the only output that does not restart the model.
        reply["systemMessage"] = for_user
    return json.dumps(reply, ensure_ascii=False) if reply else ""


def file_at(cwd: str, path: str | None) -> str:
    """Return the whole path of a file that a tool named, or raise an error if it can be none."""
    if not path:
        raise KnomitError(reasons.INVALID_PAYLOAD, f"{_SOURCE}: the tool's input names no file")
    if "\0" in path:
        message = f"{_SOURCE}: the file's path holds a NUL character"
        raise KnomitError(reasons.INVALID_PAYLOAD, message)
    return os.path.join(cwd, path)


def utf16_length(text: str) -> int:
    """Count as a client in JavaScript does: an emoji is two."""
    return len(text) + (0 if text.isascii() else sum(char > "\uffff" for char in text))


def as_object(value: object) -> Payload:
    """Return `value` if it is a JSON object, and else an empty one."""
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    """Return `value` if it is a list, and else an empty one."""
    return value if isinstance(value, list) else []


def as_count(value: object) -> int:
    """Return `value` if it is a whole number above zero, and else zero."""
    return value if type(value) is int and value > 0 else 0


def text_in(holder: Payload, *keys: str) -> str | None:
    """Return the first of these fields that is a string."""
    return next((value for key in keys if isinstance(value := holder.get(key), str)), None)


def _session_start(payload: Payload, **common: str) -> api.HookEvent:
    source = payload.get("source")
    is_new = source not in ("compact", "resume", "fork")
    return api.SessionStarted(is_new=is_new, is_compacted=source == "compact", **common)


def _compaction(payload: Payload, **common: str) -> api.HookEvent:
    return api.Compacting(**common)


def _stop(payload: Payload, **common: str) -> api.HookEvent:
    is_ending = payload.get("hook_event_name") == "SessionEnd"
    return api.SessionEnded(**common) if is_ending else api.TurnEnded(**common)


_PARSERS = {
    "session-start": _session_start,
    "pre-compact": _compaction,
    "propose-knowledge-update": _stop,
}
