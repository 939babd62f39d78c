"""Patterns that the agent searches for again and again."""

from __future__ import annotations

from knomit_hooks.claude import events
from knomit_hooks.signals import grep, redaction
from knomit_hooks.signals.finding import REGREP, TEXT_LENGTH, Finding, remember, short_id

_MOST_PATTERNS = 1000


class Searches:
    def __init__(self, conversation: str, threshold: int, saved: dict[str, str]) -> None:
        self._conversation = conversation
        self._threshold = threshold
        # A count and the latest searches, in one string because that loads several times faster.
        self._tallies = dict(saved)

    def saved(self) -> dict[str, str]:
        return dict(self._tallies)

    def observe(self, event: events.Event) -> list[Finding]:
        if isinstance(event, events.Search):
            patterns = [event.subject]
        elif isinstance(event, events.ShellCommand):
            patterns = grep.patterns_in(event.subject)
        else:
            return []
        return [found for pattern in patterns if (found := self._count(pattern, event))]

    def _count(self, pattern: str, call: events.ToolCall) -> Finding | None:
        key = short_id(self._conversation, REGREP, pattern[:TEXT_LENGTH])
        before, *rows = self._tallies.get(key, "0").split()
        row = short_id(call.origin.uuid or key + before, call.call_id, pattern[:TEXT_LENGTH])
        count, rows = int(before) + 1, [*rows, row][-self._threshold :]
        remember(self._tallies, key, " ".join([str(count), *rows]), _MOST_PATTERNS)
        if count < self._threshold:
            return None
        shown = redaction.excerpt(pattern, TEXT_LENGTH)
        return Finding(REGREP, key, shown, at=call.origin.at, count=count, evidence=rows)
