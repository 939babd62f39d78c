"""Run the detectors of all signals together over a conversation."""

from __future__ import annotations

from knomit_hooks.signals import registry
from knomit_hooks.signals.declaration import Watch
from knomit_hooks.signals.finding import Finding
from knomit_hooks.signals.timeline import Timeline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from knomit_hooks.claude.events import Event
    from knomit_hooks.claude.settings import Settings
    from knomit_hooks.claude.transcript import Transcript

_TIMELINE = "the timeline"


class Detectors:
    """Gather the findings in a stream of events. Can be saved and resumed.

    Paths under `root` are reported relative to it. `thresholds` holds how many rows make a
    finding of each signal. `quotations_only` leaves out the signals that count repeats. Giving the
    open `transcript` makes `saved` much faster; it must then be given on resuming too.
    """

    def __init__(
        self,
        conversation: str,
        settings: Settings,
        root: str | None,
        saved: dict[str, Any] | None = None,
        *,
        quotations_only: bool = False,
        transcript: Transcript | None = None,
    ) -> None:
        signals = [s for s in registry.SIGNALS.values() if s.is_quotation or not quotations_only]
        saved = saved or {name: {} for name in (_TIMELINE, *registry.SIGNALS)}
        self.thresholds = {
            s.name: settings.threshold(s.threshold) if s.threshold else 1 for s in signals
        }
        self._detectors = {
            name: registry.SIGNALS[name].detector(
                Watch(conversation, root, settings, threshold, saved[name], transcript)
            )
            for name, threshold in self.thresholds.items()
        }
        self._observers = [detector.observe for detector in self._detectors.values()]
        self._timeline = Timeline(saved[_TIMELINE])
        self._found: dict[str, Finding] = {}

    @property
    def taken_back(self) -> set[str]:
        """The keys of findings whose words the person took back, in the events seen here."""
        return self._timeline.taken_back

    def observe(self, event: Event) -> Finding | None:
        """Take in one event. Return the first quotation that it brings to light, if any."""
        quotations = self.quotations_from(event)
        return quotations[0] if quotations else None

    def quotations_from(self, event: Event) -> list[Finding]:
        """Take in one event. Return the quotations, such as corrections, that it reveals."""
        event, quotations = self._timeline.follow(event), []
        for observe in self._observers:
            for finding in observe(event):
                if registry.SIGNALS[finding.signal].is_quotation:
                    self._found[finding.key] = finding
                    self._timeline.tie(finding.key)
                    quotations.append(finding)
                else:
                    self.add([finding])
        return quotations

    def add(self, findings: Iterable[Finding]) -> None:
        """Take in findings, keeping the highest count and all the evidence for each key."""
        for finding in findings:
            known = self._found.setdefault(finding.key, Finding(**vars(finding)))
            known.count = max(known.count, finding.count)
            latest = known.evidence[-len(finding.evidence) :]
            known.evidence += [row for row in finding.evidence if row not in latest]

    def saved(self) -> dict[str, Any]:
        """Return the state as JSON data."""
        states = {name: detector.saved() for name, detector in self._detectors.items()}
        return states | {_TIMELINE: self._timeline.saved()}

    def finish(self) -> list[Finding]:
        """Return what was found, oldest first. Call `saved` before this, not after."""
        for detector in self._detectors.values():
            self.add(detector.finish())
        # Spaces and control characters leave no text to show.
        return [f for f in self._found.values() if f.text and f.key not in self.taken_back]
