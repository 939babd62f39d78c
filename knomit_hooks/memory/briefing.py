"""Choosing the facts that a conversation starts with, and marking the stale ones, in time."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.base import reasons
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.project.binding import Binding, missed_deadline
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Listings, Query, Store
from knomit_hooks.stores.index import Index, with_index
from knomit_hooks.stores.open import open_store

if TYPE_CHECKING:
    from knomit_hooks.anchors.marks import Mark

BRIEFING_FACTS = 5

_NEWEST = Query(sort="recent")
_GLOBAL_PRINCIPLES = _NEWEST._replace(entities=["designer"], domain=["global"], domain_exact=True)
# The check for stale facts stops this many seconds early, to hand over what it has found.
_MARGIN = 0.1


class Briefing(NamedTuple):
    """The facts that a conversation starts with. They may lack their bodies and refs.

    `invariants` stand in for `principles`, and so are empty when there are any of those.
    `areas` are the top-level domains that have facts, the fullest first. `marks` are those of
    the stale facts, by path, and `unchecked` says why some may be missing.
    """

    repo: str
    principles: Sequence[Fact] = ()
    invariants: Sequence[Fact] = ()
    recent: Sequence[Fact] = ()
    areas: Sequence[str] = ()
    marks: Mapping[str, Sequence[Mark]] = {}
    unchecked: KnomitError | None = None


def brief(
    project: Project,
    binding: Binding,
    deadline: Deadline,
    timeout: float,
    to_be_shown: Callable[[Briefing], list[Fact]],
) -> Briefing:
    """Choose the facts, and mark those that `to_be_shown` picks. Return by `deadline`.

    It raises only if there is no fact to give. Facts that could not be checked come unmarked.
    `timeout` is the store's.
    """
    # Work that misses the deadline goes on in its thread, so what stands by then is left here.
    chosen: list[Briefing] = []

    def choose_and_mark() -> Briefing:
        with open_store(binding, timeout) as store:
            briefing = choose(store)
            if not (briefing.principles or briefing.invariants or briefing.recent):
                raise KnomitError(reasons.NO_FACTS, f'repo "{briefing.repo}" holds no facts yet')
            chosen.append(briefing)
            facts = _with_refs(binding, store, to_be_shown(briefing)) if project.checkout else []
        return _marked(briefing, project, facts, deadline.earlier_by(_MARGIN))

    too_late = missed_deadline(binding)
    try:
        return deadline.run(choose_and_mark, too_late)
    except KnomitError as failure:
        if not chosen:
            raise
        return chosen[0]._replace(unchecked=_unchecked(None if failure is too_late else failure))


def choose(store: Store) -> Briefing:
    """Pick the global principles or else the surest invariants, the newest others, and areas."""
    return store.skim(lambda listings: _choose_from(listings, store.name))


def _choose_from(listings: Listings, repo: str) -> Briefing:
    if not any(listings.facts(_NEWEST, BRIEFING_FACTS)):
        return Briefing(repo)
    root = listings.root()
    principles = list(listings.facts(_GLOBAL_PRINCIPLES._replace(path=f"{root}/principles/")))
    surest = Query(path=f"{root}/invariants/")
    invariants = [] if principles else list(listings.facts(surest, BRIEFING_FACTS))
    leading = {fact.path for fact in principles + invariants}
    newest = listings.facts(_NEWEST, len(leading) + BRIEFING_FACTS)
    recent = list(itertools.islice((f for f in newest if f.path not in leading), BRIEFING_FACTS))
    if (domains := listings.domains()) is None:
        domains = Counter(name for fact in principles + invariants + recent for name in fact.domain)
    return Briefing(repo, principles, invariants, recent, _areas(domains))


def _areas(domains: Mapping[str, float]) -> list[str]:
    """List the top-level domains but `global`, the fullest first."""
    counts: Counter[str] = Counter()
    for domain, facts in domains.items():
        counts[domain.lower().partition("/")[0]] += int(facts)
    return sorted(counts.keys() - {"global", ""}, key=lambda area: (-counts[area], area))


def _with_refs(binding: Binding, store: Store, facts: list[Fact]) -> list[Fact]:
    """Return those of `facts` that have refs, with them. The index is nearer than any store."""

    def from_index(index: Index) -> dict[str, Fact]:
        held = (fact for fact in facts if not fact.refs and index.holds_refs_of(fact))
        return {fact.path: fact.replace(refs=index.anchors_of(fact.path)[0]) for fact in held}

    try:
        known = with_index(binding, from_index)
    except (KnomitError, OSError):
        known = {}
    fetched = store.with_refs([fact for fact in facts if fact.path not in known])
    return [fact for fact in [*known.values(), *fetched] if fact.refs]


def _marked(
    briefing: Briefing, project: Project, facts: list[Fact], deadline: Deadline
) -> Briefing:
    if not facts:
        return briefing
    # A briefing that cites no code is spared what checks it.
    from knomit_hooks.memory.recall import mark

    marks = {each.fact.path: each.stale for each in mark(project, facts, deadline) if each.stale}
    unchecked = _unchecked(None) if deadline.has_passed() else None
    return briefing._replace(marks=marks, unchecked=unchecked)


def _unchecked(cause: KnomitError | None) -> KnomitError:
    why = cause or "time ran out"
    return KnomitError(reasons.STALE_UNCHECKED, f"some stale facts may be unmarked: {why}")
