"""After each turn, and when a conversation ends: file its friction for a person to review."""

from __future__ import annotations

import os
import time

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import output
from knomit_hooks.claude.transcript import Transcript, conversation_of, transcript_path
from knomit_hooks.hooks.call import Call
from knomit_hooks.hooks.outcome import Outcome, failed, skipped
from knomit_hooks.proposals.progress import Progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.proposals.filing import Filed

# Well inside each registered timeout, so that a huge transcript is read over several turns.
_READING_SECONDS = 7.0
_READING_SECONDS_AT_END = 2.5
_LONG_AGO = 3 * 60 * 60
_TO_THE_HOUR = len("2026-03-01T09")


def respond(call: Call) -> Outcome:
    """Read what is new in the transcript, and file any findings."""
    path = transcript_path(call.payload)
    conversation = call.payload.get("session_id") or conversation_of(path)
    progress = Progress(call.project, call.settings, conversation)
    is_ending = call.payload.get("hook_event_name") == "SessionEnd"
    with Transcript(path) as transcript:
        progress.advance(transcript, _READING_SECONDS_AT_END if is_ending else _READING_SECONDS)
    call.shortfall = transcript.damage()
    try:
        filed = _file(call, conversation, progress) if progress.unfiled else None
    finally:
        _save(call, progress)
    if is_ending and progress.filed:
        _count_for_next_session(call)
    if filed:
        # At the end of a session there is nobody left to tell.
        notice = _announce(call, filed) if filed.began_file and not is_ending else ""
        return Outcome(notice, call.shortfall)
    if call.shortfall:
        return failed(call.shortfall)
    return skipped(reasons.NO_FINDINGS, "nothing new met a threshold")


def run(call: Call) -> str:
    """Return what `respond` would print, or raise its reason for printing nothing."""
    return respond(call).unwrap(call)


def _file(call: Call, conversation: str, progress: Progress) -> Filed | None:
    # Most turns find nothing, and are spared these imports.
    from knomit_hooks.proposals.filing import file_findings
    from knomit_hooks.proposals.folder import ProposalFolder, timestamp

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


def _moment_to_record(row_at: str, newest_row_at: str, now: float) -> float:
    """Decisions are timed by our clock too, so `now` leaves their order in no doubt.

    But what a resumed conversation held long ago is no recurrence, and keeps its own time.
    """
    from knomit_hooks.proposals.folder import moment_of

    if row_at[:_TO_THE_HOUR] == newest_row_at[:_TO_THE_HOUR]:
        return now
    newest = moment_of(newest_row_at) or 0
    happened = moment_of(row_at) or newest
    return min(happened, now) if happened < newest - _LONG_AGO else now


def _save(call: Call, progress: Progress) -> None:
    try:
        progress.save()
    except OSError as error:
        message = f"{error}; until that is mended, every turn reads the whole transcript"
        call.shortfall = KnomitError(reasons.UNWRITABLE_STATE, message)


def _count_for_next_session(call: Call) -> None:
    """Counting a long queue takes a moment, better spent now than when someone is waiting."""
    from knomit_hooks.proposals.queue import waiting_count

    waiting_count(call.project)


def _announce(call: Call, filed: Filed) -> str:
    from knomit_hooks.proposals.folder import DISPOSITIONS, RELATIVE_PATH, ProposalFolder

    folder = ProposalFolder(call.project)
    if os.path.exists(folder.path_of(DISPOSITIONS)):
        from knomit_hooks.proposals.queue import would_wait

        if not would_wait(folder, filed.added):
            return ""
    return output.user_message(
        f"knomit: this conversation may hold a lesson ({os.path.join(RELATIVE_PATH, filed.name)}). "
        "Review it with /octopus:review-proposals."
    )
