"""Gathering a live conversation's findings into the queue. Each turn costs only its own bytes."""

from __future__ import annotations

import os
import time

from knomit_hooks.agents.events import Transcript
from knomit_hooks.base import reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.state import code_stamp
from knomit_hooks.lessons.leftovers import file_leftovers, keep_leftovers
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.finding import Finding
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import MARKERS_ONLY, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.agents.api import Workspace
    from knomit_hooks.lessons.filing import Filed

_NAME = "progress"
_SETTINGS = (MARKERS_ONLY, *(signal.threshold for signal in SIGNALS.values()))
_DETECTING_CODE = ("agents", "base", "lessons/signals")
_MOST_REMEMBERED = 500
# Well inside each registered timeout, so that a huge transcript is read over several turns.
_READING_SECONDS = 7.0
_READING_SECONDS_AT_END = 2.5
_COUNTED_BYTES_AT_END = 4_000_000
_LONG_AGO = 3 * 60 * 60
_TO_THE_HOUR = len("2026-03-01T09")


class Gathered:
    """What one turn's reading came to.

    `has_filed` says whether the queue gained or updated a finding. `to_review` is the path of the
    conversation's file, if this turn began it and the person should hear of it. `problem` says why
    part of the work was not done.
    """

    def __init__(self, has_filed: bool, to_review: str, problem: KnomitError | None) -> None:
        self.has_filed = has_filed
        self.to_review = to_review
        self.problem = problem


def gather(
    workspace: Workspace, conversation: str, transcript: Transcript, *, is_ending: bool
) -> Gathered:
    """Read what is new in a transcript, file its findings, and withdraw those taken back."""
    project = workspace.project
    progress = _Progress(project, workspace.settings, conversation)
    progress.advance(transcript, _READING_SECONDS_AT_END if is_ending else _READING_SECONDS)
    try:
        filed = progress.file() if progress.unfiled else None
        if progress.taken_back:
            progress.withdraw()
    finally:
        unsaved = progress.save(is_ending)
    file_leftovers(project)
    if is_ending and progress.filed:
        _count_for_next_session(project)
    # At the end of a session there is nobody left to tell.
    to_review = _to_review(project, filed) if filed and filed.began_file and not is_ending else ""
    return Gathered(filed is not None, to_review, unsaved or transcript.damage())


class _Progress:
    """The reading of one conversation, which starts again if the detectors or settings change.

    This is a cache. Without it the transcript is read again, and filing ignores what it has had.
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
        self._newest_row_at = ""
        self.unfiled: list[Finding] = []
        filed = saved.get("filed")
        self.filed: list[str] = list(map(str, filed)) if isinstance(filed, list) else []
        self.taken_back: set[str] = set()
        self._thresholds: dict[str, int] = {}

    def advance(self, transcript: Transcript, seconds: float) -> None:
        """Read on from where the last run stopped, for at most `seconds`."""
        try:
            self._read(transcript, self._resume(transcript), seconds)
        except (LookupError, TypeError, ValueError, AttributeError):
            # Nothing was saved, or it has a shape that this build does not write.
            transcript.offset = 0
            self._read(transcript, self._detectors(transcript, None), seconds)

    def file(self) -> Filed | None:
        """File the unfiled findings. Return None if that changed nothing in the queue."""
        # Most turns find nothing, and are spared these imports.
        from knomit_hooks.lessons.filing import file_findings
        from knomit_hooks.lessons.folder import ProposalFolder, timestamp

        now = time.time()
        for finding in self.unfiled:
            finding.at = timestamp(_moment_to_record(finding.at, self._newest_row_at, now))
        filed = file_findings(
            ProposalFolder(self._project),
            self._conversation,
            self.unfiled,
            thresholds=self._thresholds,
            moment=now,
            filed_before=frozenset(self.filed),
        )
        self.filed = [*self.filed, *(finding.key for finding in filed.added)][-_MOST_REMEMBERED:]
        self.unfiled = []
        return filed if filed.added or filed.updated else None

    def withdraw(self) -> None:
        """Remove what was filed before the person rewound the conversation or took back a draft."""
        from knomit_hooks.lessons.filing import withdraw_findings
        from knomit_hooks.lessons.folder import ProposalFolder

        withdraw_findings(ProposalFolder(self._project), self._conversation, self.taken_back)
        self.taken_back.clear()

    def save(self, is_ending: bool) -> KnomitError | None:
        """Save the place reached and the work that is left, or return why that failed.

        What a last turn could not file is left for another conversation.
        """
        unfiled = [vars(finding) for finding in self.unfiled]
        work = {"unfiled": unfiled, "filed": self.filed, "taken_back": sorted(self.taken_back)}
        try:
            if self._has_moved:
                state.save(self._folder, _NAME, self._saved | work)
            if is_ending and self.unfiled:
                keep_leftovers(self._project, self._conversation, self.unfiled, self._thresholds)
        except OSError as error:
            message = f"{error}; until that is fixed, every turn reads the whole transcript"
            return KnomitError(reasons.UNWRITABLE_STATE, message)
        return None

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
            self._newest_row_at = event.origin.at or self._newest_row_at
        self._saved = {
            "rules": self._rules,
            "offset": transcript.offset,
            "bookmark": transcript.bookmark(transcript.offset),
            "detectors": detectors.saved(),
        }
        self.unfiled = detectors.finish()
        self._thresholds = detectors.thresholds
        self.taken_back = set(detectors.taken_back)
        self._has_moved = transcript.offset != start or bool(self.unfiled or self.taken_back)


def _moment_to_record(row_at: str, newest_row_at: str, now: float) -> float:
    """Return the time to file a finding under: `now`, unless its row is hours old.

    Decisions are timed by our clock too, so `now` leaves their order in no doubt. But what a
    resumed conversation held long ago is no recurrence, and keeps its own time.
    """
    from knomit_hooks.lessons.folder import moment_of

    if row_at[:_TO_THE_HOUR] == newest_row_at[:_TO_THE_HOUR]:
        return now
    newest = moment_of(newest_row_at) or 0
    happened = moment_of(row_at) or newest
    return min(happened, now) if happened < newest - _LONG_AGO else now


def _count_for_next_session(project: Project) -> None:
    """Count the queue now, while nobody is waiting, so that session start need not."""
    import contextlib

    from knomit_hooks.lessons.count import quick_count

    with contextlib.suppress(KnomitError, OSError):
        quick_count(project, _COUNTED_BYTES_AT_END)


def _to_review(project: Project, filed: Filed) -> str:
    """Return the path of a new proposal file, or "" if earlier decisions cover all of it."""
    from knomit_hooks.lessons.folder import DISPOSITIONS, ProposalFolder

    folder = ProposalFolder(project)
    if os.path.exists(folder.path_of(DISPOSITIONS)):
        from knomit_hooks.lessons.queue import would_wait

        if not would_wait(folder, filed.added):
            return ""
    return folder.path_of(filed.name).removeprefix(os.path.join(project.shared_root, ""))
