"""Moments of a conversation that are worth capturing as knowledge."""

from knomit_hooks.claude import events
from knomit_hooks.signals import redaction
from knomit_hooks.signals.finding import CORRECTION, TEXT_LENGTH, Finding
from knomit_hooks.signals.insights import insights_in

USER = "user"
ASSISTANT = "assistant"

_LONGEST_TYPED = 2000


class Intent:
    """`kind` is correction, discovery, decision, fix-bug or gotcha. `text` is redacted.

    `context` is what a correction was a reply to.
    """

    def __init__(self, uuid: str, role: str, kind: str, text: str, context: str = "") -> None:
        self.uuid = uuid
        self.role = role
        self.kind = kind
        self.text = text
        self.context = context


class Intents:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Intent] = {}

    def observe(self, event: events.Event, correction: Finding | None) -> None:
        """Take in one event, with the correction that it brought to light."""
        uuid = event.origin.uuid
        if correction:
            context = correction.said or correction.did
            intent = Intent(correction.uuid, USER, CORRECTION, correction.text, context)
            self._found[correction.key, ""] = intent
        if isinstance(event, events.Reply):
            for kind, passage in insights_in(event.text):
                self._found[uuid, passage] = Intent(uuid, ASSISTANT, kind, passage)
        elif isinstance(event, events.Message) and not correction and _is_typed(event.text):
            for kind, passage in insights_in(event.text, named_only=True):
                # Keyed by its words alone, since a queued message can come twice.
                self._found[USER, passage] = Intent(uuid, USER, kind, passage)
        elif isinstance(event, events.Answer):
            choice = redaction.excerpt(f"{event.question} → {event.answer}", TEXT_LENGTH)
            self._found[uuid, choice] = Intent(uuid, USER, "decision", choice)

    def found(self) -> list[Intent]:
        """Return the intents, oldest first."""
        return [intent for intent in self._found.values() if intent.text]


def _is_typed(message: str) -> bool:
    """A longer message is mostly something that the person pasted."""
    return len(message) <= _LONGEST_TYPED
