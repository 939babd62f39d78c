"""The facts that session start gives: fetching them in time, marking the stale ones, wording it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from knomit_hooks.agents.api import DEADLINE, Call
from knomit_hooks.base import reasons, text
from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, describe
from knomit_hooks.project import activity
from knomit_hooks.project.binding import Binding, missed_deadline
from knomit_hooks.stores.api import Briefing, Store, open_store
from knomit_hooks.stores.index import Index, with_index

if TYPE_CHECKING:
    from knomit_hooks.anchors.marks import Mark

_ABOUT_STALE = (
    "Code that a stale fact cites has changed since, so read that code before you rely on the "
    "fact. /knomit-update brings it up to date."
)
_MOST_AREAS = 30
_AREA_LENGTH = 40
_MOST_MARKS = 3
# The check for stale facts stops this many seconds early, to hand over what it has found.
_MARGIN = 0.1


class Briefer:
    """Holds as much of a briefing as was ready by the hook's deadline."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._briefing: Briefing | None = None
        self._marks: dict[str, list[Mark]] = {}

    def gather(self, binding: Binding) -> None:
        """Fetch the facts, then mark them. On a KnomitError, what was gathered so far stands."""
        too_late = missed_deadline(binding)
        try:
            within(self._call.deadline.seconds_left(), lambda: self._fetch(binding), too_late)
        except KnomitError as failure:
            if self._briefing is None:
                raise
            raise _unchecked(None if failure is too_late else failure) from failure

    def describe(self, room: text.Room) -> tuple[str, dict[str, int]]:
        """Word the briefing within `room`, and count what it tells."""
        # A fetch that missed the deadline may still be running, and set these at any moment.
        briefing, marks = self._briefing, self._marks
        if briefing is None:
            return "", {}
        introduction = (
            "knomit: titles from the team's shared memory "
            f"(repo {text.one_line(briefing.repo, 80)}). "
            "Run /knomit-recall for the facts on an area before you work in it."
        )
        areas = _areas_line(briefing.areas)
        recent, shown = _section("Newest facts:", briefing.recent, marks, room.of(room.size // 3))
        room = room.after(text.paragraphs(introduction, recent, areas, _ABOUT_STALE))
        heading, facts = _leading(briefing)
        leading, shown_first = _section(heading, facts, marks, room)
        shown += shown_first
        stale = sum(fact.path in marks for fact in shown)
        words = text.paragraphs(introduction, leading, recent, _ABOUT_STALE if stale else "", areas)
        told = {activity.FACTS_BRIEFED: len(shown), activity.STALE_MARKED: stale}
        return words, told | {activity.BRIEFINGS: 1}

    def _fetch(self, binding: Binding) -> None:
        with open_store(binding, DEADLINE) as store:
            briefing = store.brief()
            if not (briefing.principles or briefing.invariants or briefing.recent):
                raise KnomitError(reasons.NO_FACTS, f'repo "{briefing.repo}" holds no facts yet')
            self._briefing = briefing
            if self._call.project.checkout:
                self._mark(binding, store, briefing)

    def _mark(self, binding: Binding, store: Store, briefing: Briefing) -> None:
        heading, leading = _leading(briefing)
        _, could_fit = _section(heading, leading, {}, self._call.agent.room)
        facts = [f for f in _with_refs(binding, store, could_fit + briefing.recent) if f.refs]
        if not facts:
            return
        from knomit_hooks.anchors.marks import stale_marks

        self._marks = stale_marks(
            self._call.project, facts, self._call.deadline.seconds_left() - _MARGIN
        )
        if self._call.deadline.seconds_left() <= _MARGIN:
            self._call.partial_failure = _unchecked(None)


def _with_refs(binding: Binding, store: Store, facts: list[Fact]) -> list[Fact]:
    """Give `facts` their refs: from the index where it has them, since a store may be far away."""

    def complete(index: Index) -> list[Fact]:
        known = [fact for fact in facts if not fact.refs and index.holds_refs_of(fact)]
        for fact in known:
            fact.refs, _ = index.anchors_of(fact.path)
        return known

    try:
        known = with_index(binding, complete)
    except (KnomitError, OSError):
        known = []
    return known + store.with_refs([fact for fact in facts if fact not in known])


def _unchecked(cause: KnomitError | None) -> KnomitError:
    why = cause or "time ran out"
    return KnomitError(reasons.STALE_UNCHECKED, f"some stale facts may be unmarked: {why}")


def _leading(briefing: Briefing) -> tuple[str, list[Fact]]:
    if briefing.principles:
        return "Principles, which apply to all work here:", briefing.principles
    return "Invariants of highest confidence:", briefing.invariants


def _section(
    heading: str, facts: list[Fact], marks: dict[str, list[Mark]], room: text.Room
) -> tuple[str, list[Fact]]:
    """Return the list of `facts` as text, and those of them that fitted in `room`."""
    if not facts:
        return "", []
    lines = [describe(fact.path, fact.title) + _mark_of(marks.get(fact.path, [])) for fact in facts]
    fitting = room.how_many_fit(heading, lines)
    return room.bulleted(heading, lines), facts[:fitting]


def _mark_of(marks: list[Mark]) -> str:
    named = [f"{text.one_line(mark.file, 200)} {mark.status}" for mark in marks[:_MOST_MARKS]]
    return f" [stale: {_with_the_rest(named, len(marks))}]" if marks else ""


def _areas_line(areas: Sequence[str]) -> str:
    named = [text.one_line(area, _AREA_LENGTH) for area in areas[:_MOST_AREAS]]
    return f"Areas that have facts: {_with_the_rest(named, len(areas))}." if areas else ""


def _with_the_rest(named: list[str], total: int) -> str:
    return ", ".join(named) + (f" and {total - len(named)} more" if total > len(named) else "")
