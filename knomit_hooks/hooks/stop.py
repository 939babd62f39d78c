"""After each turn, and when a conversation ends: file its friction for a person to review."""

from __future__ import annotations

import os
import time

from knomit_hooks.agents.api import Call, Response, SessionEnded, TurnEnded, failed, skipped
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.leftovers import file_leftovers, keep_leftovers
from knomit_hooks.lessons.progress import Progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.lessons.filing import Filed

# Well inside each registered timeout, so that a huge transcript is read over several turns.
_READING_SECONDS = 7.0
_READING_SECONDS_AT_END = 2.5
_COUNTED_BYTES_AT_END = 4_000_000
_LONG_AGO = 3 * 60 * 60
_TO_THE_HOUR = len("2026-03-01T09")


def respond(call: Call, event: TurnEnded | SessionEnded) -> Response:
    """Read what is new in the transcript, and file any findings."""
    conversation = event.conversation or call.agent.conversation_of(event.transcript)
    is_ending = isinstance(event, SessionEnded)
    with call.open_transcript() as transcript:
        progress = Progress(call.project, call.settings, conversation)
        progress.advance(transcript, _READING_SECONDS_AT_END if is_ending else _READING_SECONDS)
    call.partial_failure = transcript.damage()
    try:
        filed = _file(call, conversation, progress) if progress.unfiled else None
        if progress.taken_back:
            _withdraw(call, conversation, progress)
    finally:
        _save(call, conversation, progress, is_ending)
    file_leftovers(call.project)
    if is_ending and progress.filed:
        _count_for_next_session(call)
    if filed:
        # At the end of a session there is nobody left to tell.
        notice = _announce(call, filed) if filed.began_file and not is_ending else ""
        return Response(for_user=notice, cause=call.partial_failure)
    if call.partial_failure:
        return failed(call.partial_failure)
    return skipped(reasons.NO_FINDINGS, "nothing new met a threshold")


def _file(call: Call, conversation: str, progress: Progress) -> Filed | None:
    # Most turns find nothing, and are spared these imports.
    from knomit_hooks.lessons.filing import file_findings
    from knomit_hooks.lessons.folder import ProposalFolder, timestamp

    now = time.time()
    for finding in progress.unfiled:
        finding.at = timestamp(_moment_to_record(finding.at, progress.newest_row_at, now))
    filed = file_findings(
        ProposalFolder(call.project),
        conversation,
        progress.unfiled,
        thresholds=progress.thresholds,
        moment=now,
        filed_before=frozenset(progress.filed),
    )
    progress.mark_filed(filed.added)
    return filed if filed.added or filed.updated else None


def _withdraw(call: Call, conversation: str, progress: Progress) -> None:
    """Remove what was filed before the person rewound the conversation or took back a draft."""
    from knomit_hooks.lessons.filing import withdraw_findings
    from knomit_hooks.lessons.folder import ProposalFolder

    withdraw_findings(ProposalFolder(call.project), conversation, progress.taken_back)
    progress.taken_back.clear()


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


def _save(call: Call, conversation: str, progress: Progress, is_ending: bool) -> None:
    """Save the progress. What a last turn could not file is left for another conversation."""
    try:
        progress.save()
        if is_ending and progress.unfiled:
            keep_leftovers(call.project, conversation, progress.unfiled, progress.thresholds)
    except OSError as error:
        message = f"{error}; until that is fixed, every turn reads the whole transcript"
        call.partial_failure = KnomitError(reasons.UNWRITABLE_STATE, message)


def _count_for_next_session(call: Call) -> None:
    """Count the queue now, while nobody is waiting, so that session start need not."""
    import contextlib

    from knomit_hooks.lessons.count import quick_count

    with contextlib.suppress(KnomitError, OSError):
        quick_count(call.project, _COUNTED_BYTES_AT_END)


def _announce(call: Call, filed: Filed) -> str:
    """Return the line that tells the person of a new proposal, unless it needs no review."""
    from knomit_hooks.lessons.folder import DISPOSITIONS, ProposalFolder

    folder = ProposalFolder(call.project)
    if os.path.exists(folder.path_of(DISPOSITIONS)):
        from knomit_hooks.lessons.queue import would_wait

        if not would_wait(folder, filed.added):
            return ""
    path = folder.path_of(filed.name).removeprefix(os.path.join(call.project.shared_root, ""))
    return (
        f"knomit: this conversation may hold a lesson ({path}). "
        "Review it with /octopus:review-proposals."
    )
