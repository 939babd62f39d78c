"""At the start of a conversation, and after compaction: what the team already knows."""

import contextlib
from collections.abc import Callable, Sequence

from knomit_hooks.agents.api import DEADLINE, Call, Response, SessionStarted
from knomit_hooks.base import reasons, state, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, describe
from knomit_hooks.facts.verdict import STALE, advice_on, left_out_in_words
from knomit_hooks.lessons.count import Count, quick_count
from knomit_hooks.lessons.leftovers import file_leftovers
from knomit_hooks.memory.briefing import Briefing, brief
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.freshness import start_refresh_unless_done
from knomit_hooks.memory.watch.changes import FileWatch, working_top
from knomit_hooks.memory.watch.stock import take_stock
from knomit_hooks.project import activity
from knomit_hooks.project.binding import Binding, needs_a_person

_HELD, _BLOCK, _FACTS = "held", "block", "facts"
_MOST_AREAS = 30
_AREA_LENGTH = 40
_MOST_MARKS = 3
_ROOM_FOR_CANDIDATES = 4000
_SECONDS_FOR_STOCK = 0.5
_SECONDS_FOR_THE_QUEUE = 1.0
# The queue is counted even after a store has used up the whole deadline.
_LEAST_SECONDS_FOR_THE_QUEUE = 0.3


def respond(call: Call, event: SessionStarted) -> Response:
    """Brief the agent on the facts, on what a compaction buried, and on the proposals that wait."""
    is_compacted = event.is_compacted
    _begin_conversation(call, is_compacted)
    # The facts come first, so that nothing else can use up their time.
    binding, briefing, notice = None, None, ""
    problems: list[KnomitError] = []
    try:
        binding = call.binding()
        briefing = _brief(call, binding)
        problems += filter(None, [briefing.unchecked])
        if not is_compacted:
            _take_stock(call, binding)
    except KnomitError as failure:
        problems.append(failure)
        notice = _notice(failure) if event.is_new and needs_a_person(failure, binding) else ""
    steps = [_candidates, _queue_line] if is_compacted else [_queue_line]
    held = _still_held(call, event)
    block = "" if _BLOCK in held else call.agent.instructions(call.project)
    if _FACTS in held:
        briefing, steps = None, []
    ending = text.paragraphs(*(_attempt(step, call, problems) for step in steps))
    room = call.agent.room.after(f"{block}\n\n\n\n{ending}")
    opening, told = _describe(call, briefing, room) if briefing else (notice, {})
    _note_held(call, [_BLOCK, _FACTS] if briefing else [_BLOCK, *held])
    with contextlib.suppress(OSError):
        state.prune()
    cause = _most_serious([*problems, *filter(None, [call.partial_failure])])
    return Response(text.paragraphs(block, opening, ending), cause=cause, told=told)


def _still_held(call: Call, event: SessionStarted) -> list[str]:
    """List the parts of an earlier start that a resumed agent still has in its context."""
    if event.is_new or event.is_compacted or not call.agent.keeps_briefing_on_resume:
        return []
    return Conversation(call.project, event).recall(_HELD) or []


def _note_held(call: Call, parts: list[str]) -> None:
    if call.agent.keeps_briefing_on_resume:
        with contextlib.suppress(OSError):
            Conversation(call.project, call.event).remember(_HELD, sorted(set(parts)))


def _begin_conversation(call: Call, is_compacted: bool) -> None:
    conversation = Conversation(call.project, call.event)
    if is_compacted:
        conversation.forget_mentions()
    # With no state to write to there can be no nudges, but the briefing is still worth having.
    with contextlib.suppress(OSError):
        conversation.begin()
        FileWatch(conversation, working_top(call.project, call.event.cwd), call.started_at).begin()


def _take_stock(call: Call, binding: Binding) -> None:
    """Where this fails, an old match in a file that is not committed is told of once."""
    conversation = Conversation(call.project, call.event)
    top = working_top(call.project, call.event.cwd)
    with contextlib.suppress(OSError, KnomitError):
        take_stock(top, binding, conversation, call.deadline.at_most(_SECONDS_FOR_STOCK))


def _brief(call: Call, binding: Binding) -> Briefing:
    def to_be_shown(briefing: Briefing) -> list[Fact]:
        heading, facts = _leading(briefing)
        lines = [describe(fact.path, fact.title) for fact in facts]
        return [*facts[: call.agent.room.how_many_fit(heading, lines)], *briefing.recent]

    try:
        return brief(call.project, binding, call.deadline, DEADLINE, to_be_shown)
    finally:
        # Only now, so that it does not compete with our own requests.
        with contextlib.suppress(OSError, KnomitError):
            start_refresh_unless_done(binding, since=call.started_at)


def _describe(call: Call, briefing: Briefing, room: text.Room) -> tuple[str, dict[str, int]]:
    """Word the briefing within `room`, and remember and count what it tells."""
    introduction = (
        "knomit: titles from the team's shared memory "
        f"(repo {text.one_line(briefing.repo, 80)}). "
        "Run /knomit-recall for the facts on an area before you work in it."
    )
    ending = text.paragraphs(left_out_in_words(briefing.unreadable), _areas_line(briefing.areas))
    recent, shown = _section("Newest facts:", briefing.recent, briefing, room.of(room.size // 3))
    most_advice = advice_on(map(briefing.verdict_on, [*_leading(briefing)[1], *shown]))
    room = room.after(text.paragraphs(introduction, recent, ending, most_advice))
    leading, shown_first = _section(*_leading(briefing), briefing, room)
    shown += shown_first
    Conversation(call.project, call.event).note_briefing([fact.path for fact in shown])
    verdicts = list(map(briefing.verdict_on, shown))
    stale = sum(bool(verdict.marks(STALE)) for verdict in verdicts)
    words = text.paragraphs(introduction, leading, recent, advice_on(verdicts), ending)
    told = {activity.FACTS_BRIEFED: len(shown), activity.STALE_MARKED: stale}
    return words, told | {activity.BRIEFINGS: 1}


def _leading(briefing: Briefing) -> tuple[str, Sequence[Fact]]:
    if briefing.principles:
        return "Principles, which apply to all work here:", briefing.principles
    return "Invariants of highest confidence:", briefing.invariants


def _section(
    heading: str, facts: Sequence[Fact], briefing: Briefing, room: text.Room
) -> tuple[str, list[Fact]]:
    """Return the list of `facts` as text, and those of them that fitted in `room`."""
    if not facts:
        return "", []
    lines = [describe(fact.path, fact.title) + _note(fact, briefing) for fact in facts]
    return room.bulleted(heading, lines), list(facts[: room.how_many_fit(heading, lines)])


def _note(fact: Fact, briefing: Briefing) -> str:
    words = briefing.verdict_on(fact).in_words(_MOST_MARKS)
    return f" [{words}]" if words else ""


def _areas_line(areas: Sequence[str]) -> str:
    named = [text.one_line(area, _AREA_LENGTH) for area in areas[:_MOST_AREAS]]
    return f"Areas that have facts: {_with_the_rest(named, len(areas))}." if areas else ""


def _with_the_rest(named: list[str], total: int) -> str:
    return ", ".join(named) + (f" and {total - len(named)} more" if total > len(named) else "")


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
    waiting = Deadline(seconds).run(count, too_slow)
    if not waiting.number:
        return ""
    amount = ("" if waiting.is_exact else "about ") + text.counted(waiting.number, "proposal")
    return f"knomit: {amount} waiting for review; the user can run /octopus:review-proposals."
