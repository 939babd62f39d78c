"""The correction signal: messages that correct the agent or lay down a rule, in context."""

from __future__ import annotations

import os
from functools import partial

from knomit_hooks.agents import events
from knomit_hooks.base import secrets, text
from knomit_hooks.lessons.signals import judging
from knomit_hooks.lessons.signals.finding import (
    CORRECTION,
    LIKELY,
    MARKER,
    STANDING,
    TEXT_LENGTH,
    Detector,
    Finding,
    Signal,
    Watch,
    message_key,
    remember,
    words_id,
)
from knomit_hooks.project.settings import MARKERS_ONLY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from knomit_hooks.agents.events import Transcript

    # An event, its redacted description, or its place in the transcript.
    Remembered = events.Reply | events.ToolCall | str | dict[str, Any]

_SAID_LENGTH = 400
_DID_LENGTH = 200

_MOST_QUEUED = 20
_MOST_OPEN_CALLS = 10
_REVIEW_COMMANDS = tuple(
    f"knomit-hooks proposals {action}" for action in ("list", "digest", "review", "draft")
)


class Corrections(Detector):
    """Judge each of the person's messages by its words, its moment and the agent's reply."""

    def __init__(self, watch: Watch) -> None:
        saved = watch.saved
        self._context = _AgentContext(watch.transcript)
        self._conversation = watch.conversation
        self._markers_only = watch.settings.is_on(MARKERS_ONLY)
        self._said: Remembered = saved.get("said", "")
        self._did: Remembered = saved.get("did", "")
        # Calls with no result yet. Of several made at once, any can be the one that is refused.
        self._open_calls: dict[str, Remembered] = dict(saved.get("open_calls", {}))
        # Whether the agent has just read the queue, so that the next message is a verdict on it.
        self._is_reviewing: bool = saved.get("is_reviewing", False)
        # When a message sent now would be arriving. Empty until the agent has begun.
        self._moment: str = saved.get("moment", "")
        # The last message, until the agent responds to it.
        self._unanswered: str = saved.get("unanswered", "")
        self._queued: dict[str, dict[str, Any]] = dict(saved.get("queued", {}))
        self._messages: int = saved.get("messages", 0)
        # The score of a message that fell short, which the agent's reply may yet make up.
        self._doubtful: tuple[int, Callable[[], Finding]] | None = None
        if doubtful := saved.get("doubtful"):
            self._doubtful = (int(doubtful[0]), partial(Finding, **doubtful[1]))

    def saved(self) -> dict[str, Any]:
        """Return the state as redacted JSON data."""
        return {
            "said": self._context.saved(self._said),
            "did": self._context.saved(self._did),
            "open_calls": {id: self._context.saved(call) for id, call in self._open_calls.items()},
            "is_reviewing": self._is_reviewing,
            "moment": self._moment,
            "unanswered": self._unanswered,
            "queued": dict(self._queued),
            "messages": self._messages,
            "doubtful": self._doubtful and [self._doubtful[0], vars(self._doubtful[1]())],
        }

    def observe(self, event: events.Event) -> list[Finding]:
        """Return the correction that `event` is, or that it shows the last message to have been."""
        found = None
        if isinstance(event, events.ToolCall):
            self._follow_call(event)
        elif isinstance(event, events.ToolResult):
            if (call := self._open_calls.pop(event.call_id, None)) and event.failed:
                self._did = call
        elif isinstance(event, events.Reply):
            found = self._follow_reply(event)
        elif isinstance(event, events.Message):
            found = self._follow_person(event)
        else:
            self._follow_break(event)
        return [found] if found else []

    def _follow_break(self, event: events.Event) -> None:
        """Take in an event that breaks the flow of the conversation."""
        if isinstance(event, events.Interruption) and self._moment:
            # People also stop an agent that has not yet responded, to amend their own prompt.
            self._moment = judging.MID_TURN if self._unanswered else judging.AFTER_STOPPING
        elif isinstance(event, events.Compaction):
            self._moment = judging.AFTER_REPLY
        elif isinstance(event, events.Rewind):
            self._said = self._did = self._unanswered = ""
            self._moment, self._doubtful = judging.AFTER_REPLY, None
            self._queued.clear()
        elif isinstance(event, events.NotSent):
            self._queued.pop(words_id(event.text), None)

    def _follow_call(self, call: events.ToolCall) -> None:
        self._begin_response()
        self._did, self._moment = call, judging.MID_TURN
        remember(self._open_calls, call.call_id, call, _MOST_OPEN_CALLS)
        self._is_reviewing |= isinstance(call, events.ShellCommand) and any(
            command in call.subject for command in _REVIEW_COMMANDS
        )

    def _begin_response(self) -> None:
        if self._unanswered:
            self._said = self._did = self._unanswered = ""

    def _follow_reply(self, reply: events.Reply) -> Finding | None:
        self._begin_response()
        self._said, self._moment = reply, judging.moment_after(reply.text)
        if self._doubtful is None:
            return None
        (score, finding), self._doubtful = self._doubtful, None
        return finding() if score + judging.concession(reply.text) >= judging.ENOUGH else None

    def _follow_person(self, message: events.Message) -> Finding | None:
        self._messages += 1
        words = words_id(message.text)
        if isinstance(message, events.QueuedMessage):
            return self._hold(message, words)
        # One refusal is copied to each of the tool calls that were waiting.
        if isinstance(message, events.Feedback) and words == self._unanswered:
            return None
        found, self._doubtful = self._deliver(message, words), None
        if found is None or found.rule == STANDING:
            found = self._judge_sent(message, found)
        self._unanswered, self._moment = words, self._moment and judging.AFTER_REPLY
        self._is_reviewing = False
        return found

    def _judge_sent(self, message: events.Message, held: Finding | None) -> Finding | None:
        """Judge a message as it reaches the agent. `held` is its standing rule, if queued."""
        score, finding = self._judge(message)
        if held:
            fields: dict[str, Any] = vars(held) | {"rule": LIKELY}
            finding = partial(Finding, **fields)
        if score >= judging.ENOUGH:
            return finding()
        if score >= 0:
            self._doubtful = (score, finding)
        return held or self._standing_rule(message)

    def _standing_rule(self, message: events.Message) -> Finding | None:
        if self._markers_only or self._is_reviewing or not judging.rule_in(message.text):
            return None
        found = self._finding(message, self._identify(message), STANDING, self._said, self._did)
        if found.text.endswith("…") and not judging.rule_in(found.text):
            # The rule comes late in a long message, so the quotation starts there.
            redacted = secrets.redact(message.text)
            start = max(0, redacted.find(judging.rule_in(redacted)))
            found.text = secrets.excerpt(redacted[start:], TEXT_LENGTH)
        return found

    def _hold(self, message: events.Message, words: str) -> Finding | None:
        """Keep the verdict on a queued message, so that its delivery does not count again."""
        score, finding = self._judge(message)
        found = finding() if score >= judging.ENOUGH else self._standing_rule(message)
        if found:
            remember(self._queued, words, dict(vars(found)), _MOST_QUEUED)
        return found

    def _deliver(self, message: events.Message, words: str) -> Finding | None:
        if not (held := self._queued.pop(words, None)):
            return None
        found = Finding(**held)
        found.uuid = message.origin.uuid
        found.evidence.append(self._identify(message))
        return found

    def _judge(self, message: events.Message) -> tuple[int, Callable[[], Finding]]:
        """Return a message's score, and a way to describe it as things stand now."""
        moment = judging.ON_REFUSING if isinstance(message, events.Feedback) else self._moment
        if self._is_reviewing:
            rule, score = LIKELY, -1
        elif judging.opens_with_marker(message.text):
            rule, score = MARKER, judging.ENOUGH
        elif moment and not self._markers_only:
            rule, score = LIKELY, judging.score(message.text, moment)
        else:
            rule, score = LIKELY, -1
        key = self._identify(message)
        return score, partial(self._finding, message, key, rule, self._said, self._did)

    def _finding(
        self, message: events.Message, key: str, rule: str, said: Remembered, did: Remembered
    ) -> Finding:
        asked = self._context.describe(said)
        words = secrets.redact_answer(asked, secrets.redact(message.text))
        return Finding(
            CORRECTION,
            key,
            text.one_line(words, TEXT_LENGTH),
            at=message.origin.at,
            evidence=[key],
            uuid=message.origin.uuid,
            rule=rule,
            said=asked,
            did=self._context.describe(did),
        )

    def _identify(self, message: events.Message) -> str:
        return message_key(message, self._conversation, self._messages)


class _AgentContext:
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
            return secrets.both_ends(event.text, _SAID_LENGTH)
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
    return secrets.excerpt(f"{call.tool} {subject}{written}", _DID_LENGTH)


SIGNAL = Signal(
    CORRECTION,
    heading="Corrections",
    definition="A message of yours that corrects the agent or lays down a standing rule",
    meaning="Behaviour: how the team wants work done.",
    home="CLAUDE.md or rules/; for a decision, an ADR or a knomit fact",
    detector=Corrections,
)
