"""The figures behind `knomit-hooks status`: what the memory holds, and how it is being used."""

import contextlib
import functools
import os
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from knomit_hooks.base import files, limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.reasons import IO_ERROR
from knomit_hooks.facts.fact import Fact, topic_of
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.verdict import CONTRADICTED, GRADES, NOT_CHECKED, STALE
from knomit_hooks.lessons.folder import ProposalFolder
from knomit_hooks.lessons.queue import Queue
from knomit_hooks.lessons.sifting import may_have_history_left
from knomit_hooks.memory.audit.stale import ReadStore, committed_checkout
from knomit_hooks.memory.recall import Marked, tally
from knomit_hooks.project import activity
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Health

# With fewer, the lessons in the history are worth a look.
FEW_FACTS = 20

_DOCTOR = "knomit-hooks doctor"
_DOCUMENTS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "CONTRIBUTING.md", "README.md")
# Our own block, comments, headings and imports.
_NO_CLAIM = (
    r"(?ms)<!--\s*knomit:integration.*?/knomit:integration\s*-->|<!--.*?-->|^#[^\n]*|^@\S+\s*?$"
)


class Section(NamedTuple):
    """One part of the status: its figures or the reason for having none, and what to type next.

    `warnings` name what is wrong without stopping it, such as a file that could not be read.
    """

    figures: dict[str, Any]
    next_command: str
    warnings: tuple[str, ...] = ()
    failure: KnomitError | None = None


def gather_status(
    project: Project, read_store: ReadStore, mark: Callable[[list[Fact]], list[Marked]]
) -> dict[str, Section]:
    """Return each section by name. One that fails holds its failure, and the others still run."""
    has_few_facts = False
    try:
        facts, health = read_store()
    except (KnomitError, OSError) as error:
        sections = dict.fromkeys(("facts", "stale", "unanchored"), _failed(error))
    else:
        has_few_facts = len(facts) < FEW_FACTS
        sections = {
            "facts": _facts(project, health, facts),
            "stale": _attempt(lambda: _stale(project, mark(facts), health)),
            "unanchored": _unanchored(project, facts),
        }
    return sections | {
        "review": _attempt(functools.partial(_review, project, has_few_facts)),
        "told": _attempt(functools.partial(_told, project)),
    }


def _attempt(build: Callable[[], Section]) -> Section:
    try:
        return build()
    except (KnomitError, OSError) as error:
        return _failed(error)


def _failed(error: KnomitError | OSError) -> Section:
    failure = error if isinstance(error, KnomitError) else KnomitError(IO_ERROR, str(error))
    return Section({}, _DOCTOR, failure=failure)


def _facts(project: Project, health: Health, facts: list[Fact]) -> Section:
    topics = Counter(sorted(topic_of(fact.path) for fact in facts))
    figures = {
        "count": len(facts),
        "repo": health.repo,
        "store": health.place,
        "by_topic": dict(topics.most_common()),
    }
    next_command = "knomit-hooks facts list" if facts else _first_step(project)
    return Section(figures, next_command, (*map(str, health.unreadable), *health.warnings))


def _first_step(project: Project) -> str:
    """Suggest importing a document that says something, or else saying something."""
    for name in _DOCUMENTS:
        with contextlib.suppress(KnomitError, OSError):
            data = files.read_bytes(os.path.join(project.root, name), limits.CONFIG_BYTES)
            if re.sub(_NO_CLAIM, "", text.decode(data or b"")).strip():
                return f"/knomit-remember {name}"
    return "/knomit-remember SOMETHING THAT EVERY TEAMMATE SHOULD KNOW"


def _stale(project: Project, marked: list[Marked], health: Health) -> Section:
    """Count the stale facts and, where there are any, those of each other grade that warns."""
    if tally(marked, NOT_CHECKED) and not any(one.fact.checks for one in marked):
        # With no commit to compare with, that failure is the whole answer.
        committed_checkout(project)
    counts = {g.name: len(tally(marked, g)) for g in GRADES if g.words and g is not STALE}
    counts[NOT_CHECKED.name] += len(health.unreadable)
    causes = [marks[0].detail for marks in tally(marked, NOT_CHECKED).values()]
    causes += ["a fact file cannot be read"] * len(health.unreadable)
    stale = len(tally(marked, STALE))
    figures: dict[str, Any] = {"count": stale} | {name: n for name, n in counts.items() if n}
    if causes:
        figures["cause"] = Counter(causes).most_common(1)[0][0]
    is_due = stale or counts[CONTRADICTED.name]
    return Section(figures, "/knomit-update" if is_due else "knomit-hooks stale")


def _unanchored(project: Project, facts: list[Fact]) -> Section:
    """Count the facts with no anchor and no check, and suggest the newest that names a file."""
    in_force = (fact for fact in facts if not is_retired(fact.written))
    unanchored = [fact for fact in in_force if not (fact.checks or _is_anchored(fact))]
    suggestions = (
        f"/knomit-update {fact.path}"
        for fact in unanchored
        if any(os.path.isfile(os.path.join(project.top, entity)) for entity in fact.entities)
    )
    return Section({"count": len(unanchored)}, next(suggestions, "knomit-hooks facts list"))


def _is_anchored(fact: Fact) -> bool:
    return any(ref and ref.commit for ref in map(parse_ref, fact.refs + fact.entities))


def _review(project: Project, has_few_facts: bool) -> Section:
    queue = Queue(ProposalFolder(project))
    waiting = queue.waiting()
    lessons = sum(bool(item.lessons) for item in waiting)
    figures: dict[str, Any] = {"count": len(waiting), "lessons": lessons}
    if has_few_facts and may_have_history_left(project, queue):
        figures["history"] = "knomit-hooks proposals digest --history"
    return Section(figures, "/octopus:review-proposals", tuple(queue.warnings))


def _told(project: Project) -> Section:
    return Section({"days": activity.DAYS} | activity.told_recently(project), _DOCTOR)
