"""At the start of a conversation, and after compaction: what the team already knows."""

import contextlib
from collections.abc import Callable

from knomit_hooks.agents.api import Call, Response, SessionStarted
from knomit_hooks.base import reasons, state, text
from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.count import Count, quick_count
from knomit_hooks.lessons.leftovers import file_leftovers
from knomit_hooks.memory.briefing import Briefer
from knomit_hooks.memory.conversation import Conversation, forget_mentions
from knomit_hooks.memory.freshness import start_refresh_unless_done
from knomit_hooks.memory.watch import FileWatch, working_top
from knomit_hooks.project.binding import Binding, needs_a_person

_ROOM_FOR_CANDIDATES = 4000
_SECONDS_FOR_THE_QUEUE = 1.0
# The queue is counted even after a store has used up the whole deadline.
_LEAST_SECONDS_FOR_THE_QUEUE = 0.3


def respond(call: Call, event: SessionStarted) -> Response:
    """Brief the agent on the facts, on what a compaction buried, and on the proposals that wait."""
    is_compacted = event.is_compacted
    _begin_conversation(call, is_compacted)
    # The facts come first, so that nothing else can use up their time.
    briefer, notice, problems = Briefer(call), "", []
    binding = None
    try:
        binding = call.binding()
        _gather(call, briefer, binding)
    except KnomitError as failure:
        problems.append(failure)
        notice = _notice(failure) if event.is_new and needs_a_person(failure, binding) else ""
    steps = [_candidates, _queue_line] if is_compacted else [_queue_line]
    ending = text.paragraphs(*(_attempt(step, call, problems) for step in steps))
    facts, told = briefer.describe(call.agent.room.after(f"\n\n{ending}"))
    with contextlib.suppress(OSError):
        state.prune()
    cause = _most_serious([*problems, *filter(None, [call.partial_failure])])
    return Response(text.paragraphs(facts or notice, ending), cause=cause, told=told)


def _begin_conversation(call: Call, is_compacted: bool) -> None:
    if is_compacted:
        forget_mentions(call)
    # With no state to write to there can be no nudges, but the briefing is still worth having.
    with contextlib.suppress(OSError):
        conversation = Conversation(call)
        conversation.begin()
        FileWatch(call, conversation, working_top(call)).begin()


def _gather(call: Call, briefer: Briefer, binding: Binding) -> None:
    try:
        briefer.gather(binding)
    finally:
        # Only now, so that it does not compete with our own requests.
        with contextlib.suppress(OSError, KnomitError):
            start_refresh_unless_done(binding, since=call.started_at)


def _attempt(step: Callable[[Call], str], call: Call, problems: list[KnomitError]) -> str:
    """Return the text of a step that the rest can do without, or add its failure to `problems`."""
    try:
        return step(call)
    except KnomitError as failure:
        problems.append(failure)
    except OSError as error:
        problems.append(KnomitError(reasons.IO_ERROR, str(error)))
    return ""


def _most_serious(problems: list[KnomitError]) -> KnomitError | None:
    """Return the one cause to record. Its message names any other fault too."""
    faults = [problem for problem in problems if not reasons.is_routine(problem.reason)]
    if len(faults) < 2:
        return next(iter(faults + problems), None)
    others = "".join(f". Also {fault.reason}: {fault}" for fault in faults[1:])
    return KnomitError(faults[0].reason, f"{faults[0]}{others}")


def _notice(failure: KnomitError) -> str:
    """Say once, when a conversation begins, what will stay broken until someone acts."""
    return (
        f"knomit: the hooks are reading no facts ({failure.reason}). Tell the user: "
        f"{text.one_line(str(failure), 1000)}"
    )


def _candidates(call: Call) -> str:
    # Only a start after compaction needs the detectors.
    from knomit_hooks.hooks.pre_compact import capture_candidates

    return capture_candidates(call, _ROOM_FOR_CANDIDATES)


def _queue_line(call: Call) -> str:
    def count() -> Count:
        file_leftovers(call.project)
        return quick_count(call.project)

    seconds = max(
        min(call.deadline.seconds_left(), _SECONDS_FOR_THE_QUEUE), _LEAST_SECONDS_FOR_THE_QUEUE
    )
    too_slow = KnomitError(reasons.QUEUE_UNCOUNTED, "there was no time to count the proposals")
    waiting = within(seconds, count, too_slow)
    if not waiting.number:
        return ""
    amount = ("" if waiting.is_exact else "about ") + text.counted(waiting.number, "proposal")
    return f"knomit: {amount} waiting for review; the user can run /octopus:review-proposals."
