"""The three signals of friction, followed together through a conversation."""

from __future__ import annotations

from knomit_hooks.claude.settings import MARKERS_ONLY, REGREP_THRESHOLD, REREAD_THRESHOLD
from knomit_hooks.signals.corrections import Corrections
from knomit_hooks.signals.finding import CORRECTION, REGREP, REREAD, Finding
from knomit_hooks.signals.rereads import Rereads
from knomit_hooks.signals.searches import Searches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from knomit_hooks.claude.events import Event
    from knomit_hooks.claude.settings import Settings


class Detectors:
    """Given what an earlier one `saved`, this goes on as if it had seen the same events.

    Paths under `root` are reported relative to it. `thresholds` holds how many rows make a
    finding of each signal.
    """

    def __init__(
        self,
        conversation: str,
        settings: Settings,
        root: str | None,
        saved: dict[str, Any] | None = None,
    ) -> None:
        saved = saved or {CORRECTION: {}, REREAD: {}, REGREP: {}}
        self.thresholds = {
            CORRECTION: 1,
            REREAD: settings.threshold(REREAD_THRESHOLD),
            REGREP: settings.threshold(REGREP_THRESHOLD),
        }
        markers_only = settings.is_on(MARKERS_ONLY)
        self._corrections = Corrections(conversation, markers_only, saved[CORRECTION])
        self._rereads = Rereads(conversation, self.thresholds[REREAD], root, saved[REREAD])
        self._searches = Searches(conversation, self.thresholds[REGREP], saved[REGREP])
        self._found: dict[str, Finding] = {}

    def observe(self, event: Event) -> Finding | None:
        """Take in one event. Return the correction that it brings to light, if any."""
        if repeats := self._rereads.observe(event) or self._searches.observe(event):
            self.add(repeats)
        if correction := self._corrections.observe(event):
            self._found[correction.key] = correction
        return correction

    def add(self, findings: Iterable[Finding]) -> None:
        """Take in findings, keeping the highest count and all the evidence for each key."""
        for finding in findings:
            known = self._found.setdefault(finding.key, Finding(**vars(finding)))
            known.count = max(known.count, finding.count)
            latest = known.evidence[-len(finding.evidence) :]
            known.evidence += [row for row in finding.evidence if row not in latest]

    def saved(self) -> dict[str, Any]:
        return {
            CORRECTION: self._corrections.saved(),
            REREAD: self._rereads.saved(),
            REGREP: self._searches.saved(),
        }

    def finish(self) -> list[Finding]:
        """Return what was found, oldest first. Call `saved` before this, not after."""
        self.add(self._rereads.unanswered())
        # Spaces and control characters leave no text to show.
        return [finding for finding in self._found.values() if finding.text]
