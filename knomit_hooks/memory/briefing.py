"""Choosing the facts that a conversation starts with, and marking the stale ones, in time."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from knomit_hooks.base import reasons
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import SCHEME
from knomit_hooks.facts.verdict import NOT_CHECKED, OUT_OF_TIME, Mark, Verdict
from knomit_hooks.project.binding import Binding, missed_deadline
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Listings, Query, Store, Unreadable
from knomit_hooks.stores.index import Index, with_index
from knomit_hooks.stores.open import open_store

BRIEFING_FACTS = 5

_NEWEST = Query(sort="recent")
_GLOBAL_PRINCIPLES = _NEWEST._replace(entities=["designer"], domain=["global"], domain_exact=True)
# The check for stale facts stops this many seconds early, to hand over what it has found.
_MARGIN = 0.1
# Any other key of a fact's file may hold a check, or retire it.
_USUAL_KEYS = {"kind", "type", "domain", "confidence", "sources", "origin", "entities", "refs"}
_NOT_FETCHED = "the store did not give its refs"


class Briefing(NamedTuple):
    """The facts that a conversation starts with. They may lack their bodies and refs.

    `invariants` stand in for `principles`, and so are empty when there are any of those.
    `areas` are the top-level domains that have facts, the fullest first. `verdicts` are those
    reached, by path, and `unchecked` says why any other fact has none.
    """

    repo: str
    principles: Sequence[Fact] = ()
    invariants: Sequence[Fact] = ()
    recent: Sequence[Fact] = ()
    areas: Sequence[str] = ()
    verdicts: Mapping[str, Verdict] = {}
    unchecked: KnomitError | None = None
    unreadable: Sequence[Unreadable] = ()

    def verdict_on(self, fact: Fact) -> Verdict:
        """Return a fact's verdict. One that was never judged was not checked, if it may need it."""
        if fact.path in self.verdicts:
            return self.verdicts[fact.path]
        if fact.is_whole and not _gives_something_to_check(fact):
            return Verdict([])
        cause = (self.unchecked.__cause__ or OUT_OF_TIME) if self.unchecked else _NOT_FETCHED
        return Verdict([Mark(NOT_CHECKED, "", str(cause))])


def brief(
    project: Project,
    binding: Binding,
    deadline: Deadline,
    timeout: float,
    to_be_shown: Callable[[Briefing], list[Fact]],
) -> Briefing:
    """Choose the facts, and mark those that `to_be_shown` picks. Return by `deadline`.

    It raises only if there is no fact to give. Facts that could not be checked say so.
    `timeout` is the store's.
    """
    # Work that misses the deadline goes on in its thread, so what stands by then is left here.
    chosen: list[Briefing] = []

    def choose_and_mark() -> Briefing:
        with open_store(binding, timeout) as store:
            briefing = choose(store)._replace(unreadable=store.unreadable())
            has_facts = briefing.principles or briefing.invariants or briefing.recent
            if not (has_facts or briefing.unreadable):
                raise KnomitError(reasons.NO_FACTS, f'repo "{briefing.repo}" holds no facts yet')
            chosen.append(briefing)
            facts = _with_refs(binding, store, to_be_shown(briefing))
            return _marked(briefing, project, store, facts, deadline.earlier_by(_MARGIN))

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
    """Give facts their refs and checks, if those can be had. The index is nearest."""

    def from_index(index: Index) -> dict[str, Fact]:
        held = (fact for fact in facts if not fact.refs and index.holds_refs_of(fact))
        return {fact.path: index.completed(fact) for fact in held if not fact.is_whole}

    try:
        known = with_index(binding, from_index)
    except (KnomitError, OSError):
        known = {}
    fetched = store.with_refs([fact for fact in facts if fact.path not in known])
    # What a store cannot fetch comes back as it was listed, and so cannot be judged.
    return [
        *known.values(),
        *(fact for fact in fetched if fact.is_whole or fact.refs or fact.checks),
    ]


def _marked(
    briefing: Briefing, project: Project, store: Store, facts: list[Fact], deadline: Deadline
) -> Briefing:
    verdicts = {fact.path: Verdict([]) for fact in facts}
    # A briefing that gives nothing to check is spared what checks it.
    if to_check := [fact for fact in facts if _gives_something_to_check(fact)]:
        from knomit_hooks.memory.recall import mark

        verdicts |= {fact.path: v for fact, v in mark(project, store, to_check, deadline)}
    causes = {mark.detail for verdict in verdicts.values() for mark in verdict.marks(NOT_CHECKED)}
    unchecked = _unchecked(None) if OUT_OF_TIME in causes else None
    return briefing._replace(verdicts=verdicts, unchecked=unchecked)


def _gives_something_to_check(fact: Fact) -> bool:
    is_pinned = any(entity.startswith(SCHEME) for entity in fact.entities)
    return bool(fact.refs or fact.checks or is_pinned or fact.written.keys() - _USUAL_KEYS)


def _unchecked(cause: KnomitError | None) -> KnomitError:
    failure = KnomitError(
        reasons.STALE_UNCHECKED, f"some facts were not checked: {cause or OUT_OF_TIME}"
    )
    failure.__cause__ = cause
    return failure
