"""Turning lessons into facts in a batch: trying a draft, and applying what was approved."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts import rules
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.screening import check_shareable
from knomit_hooks.lessons import review
from knomit_hooks.lessons.drafts import Proposed
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.checks import Matches
from knomit_hooks.memory.recall import Marked
from knomit_hooks.memory.save import DraftError, Saved, naming_part, refused_part

# Makes a fact of one in a draft, and anchors it to the lines that it cites.
Drafter = Callable[[Mapping[str, Any]], Fact]


class TriedFact(NamedTuple):
    """A fact that could be saved, with the code that breaks it and the facts that are like it."""

    fact: Fact
    matches: Matches | None
    similar: list[Marked]


class Adopted(NamedTuple):
    """`places` has the facts' paths, and any other place, for the id of each lesson."""

    places: dict[str, list[str]]
    saved: Saved | None


def try_lesson(memory: Memory, lesson: Proposed, drafter: Drafter) -> list[TriedFact | KnomitError]:
    """Try each fact of a lesson, and return it or its refusal. Nothing is written."""
    results: list[TriedFact | KnomitError] = []
    for given in lesson.facts:
        try:
            check_shareable(fact := drafter(given))
            rules.check_fact(fact)
            results.append(TriedFact(fact, memory.try_out(fact), memory.similar(fact)))
        except KnomitError as refusal:
            results.append(refusal)
    return results


def facts_like(memory: Memory, words: str) -> list[Marked]:
    """Return the facts that may already say what a lesson does."""
    return memory.similar(Fact(rules.new_path("conventions", "general", "lesson"), words, ""))


def adopt(memory: Memory, lessons: Sequence[Proposed], drafter: Drafter) -> Adopted:
    """Save all the lessons' facts or none, and then record every decision.

    If the decisions cannot be recorded, doing this again saves no fact twice.
    """
    owners: list[str] = []
    drafts: list[Fact] = []
    for lesson in lessons:
        with naming_part(f"lesson {lesson.item.id}"):
            if lesson.to and not review.is_destination(memory.project, lesson.to):
                problem = f"there is no file {lesson.to}; write the lesson there first"
                raise KnomitError("invalid_draft", problem)
            drafts += map(drafter, lesson.facts)
        owners += [lesson.item.id] * len(lesson.facts)
    try:
        saved = memory.save(drafts) if drafts else None
    except DraftError as error:
        raise refused_part(f"lesson {owners[error.number]}", error) from error
    places = {lesson.item.id: [lesson.to] * bool(lesson.to) for lesson in lessons}
    for owner, fact in zip(owners, saved.facts if saved else (), strict=True):
        places[owner].append(fact.path)
    choices = [(x.item.id, x.decision, next(iter(places[x.item.id]), None)) for x in lessons]
    if choices:
        review.decide_each(memory.project, choices)
    return Adopted(places, saved)
