"""At the start of a conversation, and after compaction: what the team already knows."""

import contextlib
import queue
import threading
from typing import TYPE_CHECKING

from knomit_hooks.base import state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import output
from knomit_hooks.hooks.call import DEADLINE, Call
from knomit_hooks.hooks.conversation import Conversation, forget_mentions
from knomit_hooks.hooks.outcome import Outcome
from knomit_hooks.knomit.binding import Binding, find_binding
from knomit_hooks.knomit.facts import Fact, describe
from knomit_hooks.knomit.failures import missed_deadline, needs_a_person
from knomit_hooks.knomit.freshness import start_refresh
from knomit_hooks.proposals.queue import waiting_count

if TYPE_CHECKING:
    from knomit_hooks.knomit.briefing import Briefing

_ROOM_FOR_CANDIDATES = 4000
_SEPARATOR = "\n\n"


def respond(call: Call) -> Outcome:
    compacted = call.payload.get("source") == "compact"
    if compacted:
        forget_mentions(call)
    ending = _join(_candidates(call) if compacted else "", _queue_line(call))
    room = output.MAX_LENGTH - output.length(ending + _SEPARATOR)
    binding = None
    try:
        binding = find_binding(call.project, call.settings)
        beginning = _describe(_briefing(call, binding), room)
    except KnomitError as failure:
        call.shortfall = failure
        beginning = _notice(call, failure) if needs_a_person(failure, binding) else ""
    with contextlib.suppress(OSError):
        state.prune()
    return Outcome(_join(beginning, ending), call.shortfall)


def run(call: Call) -> str:
    """Return what `respond` would print, or raise its reason for printing nothing."""
    return respond(call).unwrap(call)


def _briefing(call: Call, binding: Binding) -> "Briefing":
    try:
        return _fetch_by_deadline(binding, call.seconds_left())
    finally:
        # Only now, so that it does not compete with our own requests. With no state to write
        # to there can be no index, but the briefing is still worth having.
        with contextlib.suppress(OSError):
            Conversation(call).begin()
            start_refresh(binding)


def _fetch_by_deadline(binding: Binding, seconds: float) -> "Briefing":
    """A socket's timeout covers neither a name lookup nor a reply that trickles in. This does."""
    outcomes: queue.SimpleQueue[Briefing | Exception] = queue.SimpleQueue()

    def fetch() -> None:
        try:
            from knomit_hooks.knomit.briefing import fetch_briefing

            outcomes.put(fetch_briefing(binding, DEADLINE))
        except Exception as error:
            outcomes.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=seconds)
    except queue.Empty:
        raise missed_deadline(binding) from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _describe(briefing: "Briefing", room: int) -> str:
    if not (briefing.principles or briefing.invariants or briefing.recent):
        raise KnomitError("no_facts", f'repo "{briefing.repo}" holds no facts yet')
    introduction = (
        f"knomit: titles from the team's shared memory (repo {text.one_line(briefing.repo, 80)}). "
        "Run /knomit-recall for the facts on an area before you work in it."
    )
    recent = _section("Newest facts:", briefing.recent, room // 3)
    room -= output.length(introduction + recent + 2 * _SEPARATOR)
    principles = _section("Principles, which apply to all work here:", briefing.principles, room)
    invariants = _section("Invariants of highest confidence:", briefing.invariants, room)
    return _join(introduction, principles or invariants, recent)


def _section(heading: str, facts: list[Fact], room: int) -> str:
    items = [describe(fact.path, fact.title) for fact in facts]
    return output.bulleted(heading, items, room=room) if items else ""


def _notice(call: Call, failure: KnomitError) -> str:
    """Say once, when a conversation begins, what will stay broken until someone acts."""
    if call.payload.get("source") in ("compact", "resume", "fork"):
        return ""
    return (
        f"knomit: the hooks are reading no facts ({failure.reason}). Tell the user: "
        f"{text.one_line(str(failure), 1000)}"
    )


def _candidates(call: Call) -> str:
    # Only a start after compaction needs the detectors.
    from knomit_hooks.hooks.candidates import capture_candidates

    try:
        return capture_candidates(call, _ROOM_FOR_CANDIDATES)
    except KnomitError as failure:
        call.shortfall = failure
        return ""


def _queue_line(call: Call) -> str:
    try:
        waiting = waiting_count(call.project)
    except KnomitError as failure:
        call.shortfall = failure
        return ""
    if not waiting:
        return ""
    return (
        f"knomit: {text.counted(waiting, 'proposal')} waiting for review; "
        "the user can run /octopus:review-proposals."
    )


def _join(*sections: str) -> str:
    return _SEPARATOR.join(filter(None, sections))
