"""The re-grep signal: patterns that the agent searches the project for again and again."""

from __future__ import annotations

from knomit_hooks.agents import events
from knomit_hooks.agents.effects import Places, effects_of, located
from knomit_hooks.base import secrets
from knomit_hooks.lessons.signals.finding import (
    REGREP,
    TEXT_LENGTH,
    Detector,
    Finding,
    Signal,
    Watch,
    remember,
    short_id,
)
from knomit_hooks.project.settings import REGREP_THRESHOLD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_PATTERNS = 1000
_MOST_OUTPUTS = 50


class Searches(Detector):
    """Count each pattern's searches. One outside the project, or in saved output, is left out."""

    def __init__(self, watch: Watch) -> None:
        saved = watch.saved
        self._conversation = watch.conversation
        self._threshold = watch.threshold
        self._places = Places(watch.root, saved.get("first_cwd", ""))
        # A count and the latest searches, in one string because that loads several times faster.
        self._tallies: dict[str, str] = dict(saved.get("tallies", {}))
        # The hashed paths of files that hold a command's output.
        self._outputs: dict[str, bool] = dict(saved.get("outputs", {}))

    def saved(self) -> dict[str, Any]:
        return {
            "first_cwd": self._places.first_cwd,
            "tallies": dict(self._tallies),
            "outputs": dict(self._outputs),
        }

    def observe(self, event: events.Event) -> list[Finding]:
        self._places.first_cwd = self._places.first_cwd or event.origin.cwd
        if isinstance(event, events.Search):
            searches = {event.subject: [located(event.origin.cwd, event.path)]}
        elif isinstance(event, events.ShellCommand):
            effects = effects_of(event)
            for path in effects.outputs:
                remember(self._outputs, short_id(path), True, _MOST_OUTPUTS)
            searches = effects.searches
        else:
            return []
        patterns = (p for p, paths in searches.items() if any(map(self._is_in_project, paths)))
        return [found for pattern in patterns if (found := self._count(pattern, event))]

    def _is_in_project(self, path: str) -> bool:
        is_output = bool(self._outputs) and short_id(path) in self._outputs
        return not is_output and self._places.name_of(path) is not None

    def _count(self, pattern: str, call: events.ToolCall) -> Finding | None:
        key = short_id(self._conversation, REGREP, pattern[:TEXT_LENGTH])
        before, *rows = self._tallies.get(key, "0").split()
        row = short_id(call.origin.uuid or key + before, call.call_id, pattern[:TEXT_LENGTH])
        count, rows = int(before) + 1, [*rows, row][-self._threshold :]
        remember(self._tallies, key, " ".join([str(count), *rows]), _MOST_PATTERNS)
        if count < self._threshold:
            return None
        shown = secrets.excerpt(pattern, TEXT_LENGTH)
        return Finding(REGREP, key, shown, at=call.origin.at, count=count, evidence=rows)


SIGNAL = Signal(
    REGREP,
    heading="Re-greps",
    definition="The same pattern, searched for in the project again and again",
    meaning="Terminology: the agent kept searching for these patterns.",
    home="CONTEXT.md, or the description of a skill",
    detector=Searches,
    subject="pattern",
    verb="Searched for",
    threshold=REGREP_THRESHOLD,
)
