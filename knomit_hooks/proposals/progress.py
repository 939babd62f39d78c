"""How far a conversation has been read, so that each turn costs only its own bytes.

This is a cache. Without it the transcript is read again, and filing ignores what it has had.
"""

from __future__ import annotations

from knomit_hooks import __version__
from knomit_hooks.base import state
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.claude.transcript import Transcript
from knomit_hooks.signals.detectors import Detectors
from knomit_hooks.signals.finding import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAME = "progress"
_MOST_REMEMBERED = 500


class Progress:
    """`unfiled` holds the findings that are still to be filed, and `filed` the latest that were."""

    def __init__(self, project: Project, settings: Settings, conversation: str) -> None:
        self._project = project
        self._settings = settings
        self._conversation = conversation
        self._folder = state.entry("scans", project.shared_root, conversation)
        saved = state.load(self._folder, _NAME)
        self._saved = saved if saved.get("version") == __version__ else {}
        self._has_moved = False
        self.newest_row_at = ""
        self.unfiled: list[Finding] = []
        filed = self._saved.get("filed")
        self.filed: list[str] = list(map(str, filed)) if isinstance(filed, list) else []
        self.thresholds: dict[str, int] = {}

    def advance(self, transcript: Transcript, seconds: float) -> None:
        """Read on from where the last run stopped, for at most `seconds`."""
        try:
            self._read(transcript, self._resume(transcript), seconds)
        except (LookupError, TypeError, ValueError, AttributeError):
            # Nothing was saved, or it has a shape that this build does not write.
            transcript.offset = 0
            self._read(transcript, self._detectors(None), seconds)

    def mark_filed(self, added: list[Finding]) -> None:
        self.filed = [*self.filed, *(finding.key for finding in added)][-_MOST_REMEMBERED:]
        self.unfiled = []

    def save(self) -> None:
        if self._has_moved:
            unfiled = [vars(finding) for finding in self.unfiled]
            state.save(self._folder, _NAME, self._saved | {"unfiled": unfiled, "filed": self.filed})

    def _resume(self, transcript: Transcript) -> Detectors:
        saved = self._saved
        if saved["bookmark"] != transcript.bookmark(saved["offset"]):
            return self._detectors(None)
        detectors = self._detectors(saved["detectors"])
        detectors.add(Finding(**fields) for fields in saved["unfiled"])
        transcript.offset = saved["offset"]
        return detectors

    def _detectors(self, saved: dict[str, Any] | None) -> Detectors:
        return Detectors(self._conversation, self._settings, self._project.root, saved)

    def _read(self, transcript: Transcript, detectors: Detectors, seconds: float) -> None:
        start = transcript.offset
        for event in transcript.events(seconds):
            detectors.observe(event)
            self.newest_row_at = event.origin.at or self.newest_row_at
        self._saved = {
            "version": __version__,
            "offset": transcript.offset,
            "bookmark": transcript.bookmark(transcript.offset),
            "detectors": detectors.saved(),
        }
        self.unfiled = detectors.finish()
        self.thresholds = detectors.thresholds
        self._has_moved = transcript.offset != start or bool(self.unfiled)
