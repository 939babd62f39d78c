"""How far a conversation has been read, so that each turn costs only its own bytes.

This is a cache. Without it the transcript is read again, and filing ignores what it has had.
"""

from __future__ import annotations

from knomit_hooks.agents.claude.transcript import Transcript
from knomit_hooks.base import state
from knomit_hooks.base.state import code_stamp
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.finding import Finding
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import MARKERS_ONLY, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME = "progress"
_SETTINGS = (MARKERS_ONLY, *(signal.threshold for signal in SIGNALS.values()))
_DETECTING_CODE = ("agents", "base", "lessons/signals")
_MOST_REMEMBERED = 500


class Progress:
    """The reading of one conversation, which starts again if the detectors or settings change.

    `unfiled` holds the findings that are still to be filed, and `filed` the latest that were.
    `taken_back` holds the keys of filed findings that are still to be withdrawn.
    """

    def __init__(self, project: Project, settings: Settings, conversation: str) -> None:
        self._project = project
        self._settings = settings
        self._conversation = conversation
        self._folder = state.entry("scans", project.shared_root, conversation)
        saved = state.load(self._folder, _NAME)
        self._rules = [code_stamp(*_DETECTING_CODE), *map(settings.get, _SETTINGS)]
        self._saved = saved if saved.get("rules") == self._rules else {}
        self._has_moved = False
        self.newest_row_at = ""
        self.unfiled: list[Finding] = []
        filed = saved.get("filed")
        self.filed: list[str] = list(map(str, filed)) if isinstance(filed, list) else []
        self.taken_back: set[str] = set()
        self.thresholds: dict[str, int] = {}

    def advance(self, transcript: Transcript, seconds: float) -> None:
        """Read on from where the last run stopped, for at most `seconds`."""
        try:
            self._read(transcript, self._resume(transcript), seconds)
        except (LookupError, TypeError, ValueError, AttributeError):
            # Nothing was saved, or it has a shape that this build does not write.
            transcript.offset = 0
            self._read(transcript, self._detectors(transcript, None), seconds)

    def mark_filed(self, added: list[Finding]) -> None:
        """Note that nothing is left to file, and that `added` was new."""
        self.filed = [*self.filed, *(finding.key for finding in added)][-_MOST_REMEMBERED:]
        self.unfiled = []

    def save(self) -> None:
        """Save the place reached, and the work that is left, if either has changed."""
        if self._has_moved:
            unfiled = [vars(finding) for finding in self.unfiled]
            work = {"unfiled": unfiled, "filed": self.filed, "taken_back": sorted(self.taken_back)}
            state.save(self._folder, _NAME, self._saved | work)

    def _resume(self, transcript: Transcript) -> Detectors:
        saved = self._saved
        if saved["bookmark"] != transcript.bookmark(saved["offset"]):
            return self._detectors(transcript, None)
        detectors = self._detectors(transcript, saved["detectors"])
        detectors.add(Finding(**fields) for fields in saved["unfiled"])
        detectors.taken_back.update(saved["taken_back"])
        transcript.offset = saved["offset"]
        return detectors

    def _detectors(self, transcript: Transcript, saved: dict[str, Any] | None) -> Detectors:
        root = self._project.root
        return Detectors(self._conversation, self._settings, root, saved, transcript=transcript)

    def _read(self, transcript: Transcript, detectors: Detectors, seconds: float) -> None:
        start = transcript.offset
        for event in transcript.events(seconds):
            detectors.observe(event)
            self.newest_row_at = event.origin.at or self.newest_row_at
        self._saved = {
            "rules": self._rules,
            "offset": transcript.offset,
            "bookmark": transcript.bookmark(transcript.offset),
            "detectors": detectors.saved(),
        }
        self.unfiled = detectors.finish()
        self.thresholds = detectors.thresholds
        self.taken_back = set(detectors.taken_back)
        self._has_moved = transcript.offset != start or bool(self.unfiled or self.taken_back)
