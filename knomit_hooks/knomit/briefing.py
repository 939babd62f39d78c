"""The facts that a conversation starts with."""

import heapq
import itertools
from collections.abc import Iterator

from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.server import PAGE_SIZE, Repo, Server
from knomit_hooks.knomit.store import BRIEFING_FACTS
from knomit_hooks.knomit.store import Briefing as Briefing

_NEWEST_PAGE_SIZE = 25
_JUST_ABOVE = 1e-6


def fetch_briefing(binding: Binding, timeout: float) -> Briefing:
    with Server(binding.address, timeout) as server:
        repo = server.write_repo(binding.scope)
        newest_first = _live_facts(repo, _NEWEST_PAGE_SIZE)
        newest = next(newest_first, None)
        if newest is None:
            return Briefing(repo.name, [], [], [])
        # Each server chooses its root folder, and only a fact's path tells which.
        root = newest.path.partition("/")[0]
        principles = _global_principles(repo, root)
        invariants = [] if principles else _top_invariants(repo, root)
        shown = {fact.path for fact in principles + invariants}
        others = (f for f in itertools.chain([newest], newest_first) if f.path not in shown)
        return Briefing(
            repo.name, principles, invariants, list(itertools.islice(others, BRIEFING_FACTS))
        )


def _live_facts(repo: Repo, page_size: int, **filters: str) -> Iterator[Fact]:
    offset = 0
    seen: set[str] = set()
    while True:
        page = repo.page(offset, page_size, **filters)
        yield from (fact for fact in page.facts if not fact.expired and fact.path not in seen)
        seen.update(fact.path for fact in page.facts)
        offset += len(page.facts)
        if not page.facts or offset >= page.total:
            return
        page_size = PAGE_SIZE


def _global_principles(repo: Repo, root: str) -> list[Fact]:
    filters = {"path": f"{root}/principles/", "entity": "designer", "domain": "global"}
    # The server's domain filter lets `global-shipping` through as well.
    return [
        fact
        for fact in _live_facts(repo, PAGE_SIZE, **filters)
        if "global" in (domain.lower() for domain in fact.domains)
    ]


def _top_invariants(repo: Repo, root: str) -> list[Fact]:
    """A search neither sorts nor pages, so a full one is repeated with a higher floor."""
    best: dict[str, Fact] = {}
    floor: dict[str, float] = {}
    while True:
        found = repo.search(path=f"{root}/invariants/", **floor)
        new = {fact.path: fact for fact in found if not fact.expired and fact.path not in best}
        best |= new
        top = heapq.nlargest(BRIEFING_FACTS, best.values(), key=lambda fact: fact.confidence)
        if len(found) < PAGE_SIZE or not new or top[-1].confidence >= 1:
            return top
        floor = {"min_confidence": top[-1].confidence + _JUST_ABOVE}
