"""Messages in which the person corrects the agent, each with what it was a reply to."""

from __future__ import annotations

import os

from knomit_hooks.claude import events
from knomit_hooks.signals import markers, objections, redaction
from knomit_hooks.signals.finding import (
    CORRECTION,
    LIKELY,
    MARKER,
    TEXT_LENGTH,
    Finding,
    remember,
    short_id,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SAID_LENGTH = 400
_DID_LENGTH = 200
_MOST_QUEUED = 20
_IDENTIFYING_LENGTH = 2000


class Corrections:
    def __init__(self, conversation: str, markers_only: bool, saved: dict[str, Any]) -> None:
        self._conversation = conversation
        self._markers_only = markers_only
        # Events are kept as they are, and redacted only if they come to be shown or saved.
        self._said: events.Reply | str = saved.get("said", "")
        self._did: events.ToolCall | str = saved.get("did", "")
        self._agent_began: bool = saved.get("agent_began", False)
        self._agent_working: bool = saved.get("agent_working", False)
        self._interrupted: bool = saved.get("interrupted", False)
        # The last message, until the agent responds to it.
        self._unanswered: str = saved.get("unanswered", "")
        self._queued: dict[str, dict[str, Any]] = dict(saved.get("queued", {}))
        self._messages: int = saved.get("messages", 0)

    def saved(self) -> dict[str, Any]:
        return {
            "said": _describe_reply(self._said),
            "did": _describe_call(self._did),
            "agent_began": self._agent_began,
            "agent_working": self._agent_working,
            "interrupted": self._interrupted,
            "unanswered": self._unanswered,
            "queued": dict(self._queued),
            "messages": self._messages,
        }

    def observe(self, event: events.Event) -> Finding | None:
        if isinstance(event, (events.ToolCall, events.Reply)):
            self._follow_agent(event)
        elif isinstance(event, events.Message):
            return self._follow_person(event)
        elif isinstance(event, events.Interruption):
            self._interrupted = True
        elif isinstance(event, events.Compaction):
            self._agent_began = True
        return None

    def _follow_agent(self, event: events.ToolCall | events.Reply) -> None:
        if self._unanswered:
            self._said = self._did = self._unanswered = ""
        if isinstance(event, events.Reply):
            self._said = event
        else:
            self._did = event
        self._agent_working = event is self._did
        self._agent_began, self._interrupted = True, False

    def _follow_person(self, message: events.Message) -> Finding | None:
        self._messages += 1
        words = short_id(*message.text[:_IDENTIFYING_LENGTH].split())
        # One refusal is copied to each of the tool calls that were waiting.
        if isinstance(message, events.Feedback) and words == self._unanswered:
            return None
        if isinstance(message, events.QueuedMessage):
            return self._hold(words, self._judge(message, words))
        held = self._queued.pop(words, None)
        found = self._delivered(held, message, words) if held else self._judge(message, words)
        self._unanswered, self._interrupted = words, False
        return found

    def _hold(self, words: str, found: Finding | None) -> Finding | None:
        """Keep the verdict on a queued message, so that its delivery does not count again."""
        if found:
            remember(self._queued, words, dict(vars(found)), _MOST_QUEUED)
        return found

    def _delivered(self, held: dict[str, Any], message: events.Message, words: str) -> Finding:
        found = Finding(**held)
        found.uuid = message.origin.uuid
        found.evidence = [*found.evidence, self._identify(message, words)]
        return found

    def _judge(self, message: events.Message, words: str) -> Finding | None:
        if markers.opens_with_marker(message.text):
            rule = MARKER
        elif not self._markers_only and self._is_likely(message):
            rule = LIKELY
        else:
            return None
        key = self._identify(message, words)
        return Finding(
            CORRECTION,
            key,
            redaction.excerpt(message.text, TEXT_LENGTH),
            at=message.origin.at,
            evidence=[key],
            uuid=message.origin.uuid,
            rule=rule,
            said=_describe_reply(self._said),
            did=_describe_call(self._did),
        )

    def _is_likely(self, message: events.Message) -> bool:
        if isinstance(message, events.Feedback):
            moment = objections.ON_REFUSING
        elif not self._agent_began:
            return False
        elif self._unanswered:
            # People also stop an agent that has not yet responded, to amend their own prompt.
            moment = objections.MID_TURN if self._interrupted else objections.AFTER_REPLY
        elif self._interrupted:
            moment = objections.AFTER_STOPPING
        else:
            moment = objections.MID_TURN if self._agent_working else objections.AFTER_REPLY
        return objections.is_likely_correction(message.text, moment)

    def _identify(self, message: events.Message, words: str) -> str:
        return short_id(message.origin.uuid or f"{self._conversation} {self._messages}", words)


def _describe_reply(reply: events.Reply | str) -> str:
    return reply if isinstance(reply, str) else redaction.both_ends(reply.text, _SAID_LENGTH)


def _describe_call(call: events.ToolCall | str) -> str:
    if isinstance(call, str):
        return call
    subject = call.subject.removeprefix(os.path.join(call.origin.cwd, ""))
    written = f": {call.written}" if isinstance(call, events.FileEdit) and call.written else ""
    return redaction.excerpt(f"{call.tool} {subject}{written}", _DID_LENGTH)
