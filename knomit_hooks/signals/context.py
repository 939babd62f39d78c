"""Remember what the agent last said and did, and describe it once a correction needs it."""

from __future__ import annotations

import os

from knomit_hooks.claude import events
from knomit_hooks.signals import redaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.claude.transcript import Transcript

    # An event, its redacted description, or its place in the transcript.
    Remembered = events.Reply | events.ToolCall | str | dict[str, Any]

_SAID_LENGTH = 400
_DID_LENGTH = 200


class AgentContext:
    """Save and describe the agent's replies and tool calls.

    Redacting a reply can take longer than all the rest of a turn's hook, and few are ever quoted.
    So, given the `transcript`, only an event's place is saved, and it is read again on demand.
    """

    def __init__(self, transcript: Transcript | None) -> None:
        self._transcript = transcript

    def saved(self, event: Remembered) -> str | dict[str, Any]:
        """Return JSON data that stands for `event`, and holds no secret."""
        if not isinstance(event, events.Event):
            return event
        if self._transcript is None or event.origin.offset is None:
            return self.describe(event)
        return _place_of(event)

    def describe(self, event: Remembered) -> str:
        """Return `event` as one redacted line, or "" if the transcript no longer has it."""
        if isinstance(event, dict):
            event = self._read_again(event)
        if isinstance(event, events.Reply):
            return redaction.both_ends(event.text, _SAID_LENGTH)
        return _describe_call(event) if isinstance(event, events.ToolCall) else event

    def _read_again(self, place: dict[str, Any]) -> events.Reply | events.ToolCall | str:
        on_line = self._transcript.events_at(place["offset"]) if self._transcript else []
        for event in reversed(on_line):
            if isinstance(event, (events.Reply, events.ToolCall)) and _place_of(event) == place:
                return event
        return ""


def _place_of(event: events.Reply | events.ToolCall) -> dict[str, Any]:
    call_id = event.call_id if isinstance(event, events.ToolCall) else None
    return {"offset": event.origin.offset, "uuid": event.origin.uuid, "call": call_id}


def _describe_call(call: events.ToolCall) -> str:
    subject = call.subject.removeprefix(os.path.join(call.origin.cwd, ""))
    written = f": {call.written}" if isinstance(call, events.FileEdit) and call.written else ""
    return redaction.excerpt(f"{call.tool} {subject}{written}", _DID_LENGTH)
