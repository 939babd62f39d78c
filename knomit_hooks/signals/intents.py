"""Moments of a conversation that are worth capturing as knowledge."""

from knomit_hooks.claude import events
from knomit_hooks.signals import redaction
from knomit_hooks.signals.answers import is_decision
from knomit_hooks.signals.finding import TEXT_LENGTH, Finding
from knomit_hooks.signals.insights import insights_in
from knomit_hooks.signals.timeline import Timeline

USER = "user"
ASSISTANT = "assistant"

_LONGEST_TYPED = 2000
_TOOL_EVENTS = (events.ToolCall, events.ToolResult)


class Intent:
    """One such moment, with its `text` redacted.

    `kind` is discovery, decision, fix-bug, gotcha, or the name of a signal such as correction.
    `context` is what a correction was a reply to.
    """

    def __init__(self, uuid: str, role: str, kind: str, text: str, context: str = "") -> None:
        self.uuid = uuid
        self.role = role
        self.kind = kind
        self.text = text
        self.context = context


class Intents:
    """Gather the intents in a stream of events, leaving out what the person took back."""

    def __init__(self) -> None:
        self._found: dict[str, Intent] = {}
        self._timeline = Timeline()

    def observe(self, event: events.Event, correction: Finding | None) -> None:
        """Take in one event, with the correction that it brought to light."""
        self.observe_with(event, [correction] if correction else [])

    def observe_with(self, event: events.Event, quotations: list[Finding]) -> None:
        """Take in one event, with all the quotations that it brought to light."""
        if not quotations and isinstance(event, _TOOL_EVENTS):
            return
        event, uuid = self._timeline.follow(event), event.origin.uuid
        for quoted in quotations:
            context = quoted.said or quoted.did
            self._keep(quoted.key, Intent(quoted.uuid, USER, quoted.signal, quoted.text, context))
        if isinstance(event, events.Reply):
            for kind, passage in insights_in(event.text):
                self._keep(f"{uuid} {passage}", Intent(uuid, ASSISTANT, kind, passage))
        elif isinstance(event, events.Message) and not quotations and _is_typed(event.text):
            for kind, passage in insights_in(event.text, named_only=True):
                # Keyed by its words alone, since a queued message can come twice.
                self._keep(f"{USER} {passage}", Intent(uuid, USER, kind, passage))
        elif isinstance(event, events.Answer) and is_decision(event.answer, event.options):
            choice = redaction.excerpt(f"{event.question} → {event.answer}", TEXT_LENGTH)
            self._keep(f"{uuid} {choice}", Intent(uuid, USER, "decision", choice))

    def found(self) -> list[Intent]:
        """Return the intents, oldest first."""
        taken_back = self._timeline.taken_back
        return [each for key, each in self._found.items() if each.text and key not in taken_back]

    def _keep(self, key: str, intent: Intent) -> None:
        self._found[key] = intent
        self._timeline.tie(key)


def _is_typed(message: str) -> bool:
    """Say whether a message is short enough to have been typed rather than pasted."""
    return len(message) <= _LONGEST_TYPED
