"""Fetching from a server the facts that a conversation starts with."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.failures import timed_out
from knomit_hooks.knomit.listing import endless
from knomit_hooks.knomit.server import MOST_PAGES, PAGE_SIZE, Repo
from knomit_hooks.knomit.store import BRIEFING_FACTS, Briefing

_NEWEST_PAGE_SIZE = 25
_JUST_ABOVE = 1e-6
_MOST_SEARCHES = 50
# Counting domains reads every fact. After this wait, the briefing's own facts give the areas.
_AREAS_SECONDS = 0.2


def briefing_of(repo: Repo) -> Briefing:
    """Fetch a repo's global principles or else its top invariants, its newest facts and areas."""
    newest_first = _live_facts(repo, _NEWEST_PAGE_SIZE)
    newest = list(itertools.islice(newest_first, BRIEFING_FACTS))
    if not newest:
        return Briefing(repo.name, [], [], [])
    root = repo.root_among([fact.path for fact in newest])
    principles = _global_principles(repo, root)
    invariants = [] if principles else _top_invariants(repo, root)
    shown = {fact.path for fact in principles + invariants}
    others = (fact for fact in itertools.chain(newest, newest_first) if fact.path not in shown)
    recent = list(itertools.islice(others, BRIEFING_FACTS))
    domains: Mapping[str, float]
    try:
        domains = within(_AREAS_SECONDS, repo.domains, timed_out(repo.server.address))
    except KnomitError:
        domains = Counter(
            name for fact in principles + invariants + recent for name in fact.domains
        )
    return Briefing(repo.name, principles, invariants, recent, _areas(domains))


def _areas(domains: Mapping[str, float]) -> list[str]:
    """List the top-level domains but `global`, the fullest first."""
    counts: Counter[str] = Counter()
    for domain, facts in domains.items():
        counts[domain.lower().partition("/")[0]] += int(facts)
    return sorted(counts.keys() - {"global", ""}, key=lambda area: (-counts[area], area))


def _live_facts(repo: Repo, page_size: int, **filters: str) -> Iterator[Fact]:
    """Yield the facts that have not expired, newest first, fetching a page only when needed."""
    offset = 0
    seen: set[str] = set()
    for _ in range(MOST_PAGES):
        page = repo.page(offset, page_size, **filters)
        unseen = [fact for fact in page.facts if fact.path not in seen]
        yield from (fact for fact in unseen if not fact.expired)
        seen.update(fact.path for fact in unseen)
        offset += len(page.facts)
        if not unseen or offset >= page.total:
            return
        page_size = PAGE_SIZE
    raise endless(repo)


def _global_principles(repo: Repo, root: str) -> list[Fact]:
    filters = {"path": f"{root}/principles/", "entity": "designer", "domain": "global"}
    # The server's domain filter lets `global-shipping` through as well.
    return [
        fact
        for fact in _live_facts(repo, PAGE_SIZE, **filters)
        if "global" in (domain.lower() for domain in fact.domains)
    ]


def _top_invariants(repo: Repo, root: str) -> list[Fact]:
    """Return the invariants of highest confidence.

    A search neither sorts nor pages, so a full one is repeated with a higher floor.
    """
    best: dict[str, Fact] = {}
    floor: dict[str, float] = {}
    for _ in range(_MOST_SEARCHES):
        found = repo.search(path=f"{root}/invariants/", **floor)
        new = {fact.path: fact for fact in found if not fact.expired and fact.path not in best}
        best |= new
        top = heapq.nlargest(BRIEFING_FACTS, best.values(), key=lambda fact: fact.confidence)
        if len(found) < PAGE_SIZE or not new or top[-1].confidence >= 1:
            break
        floor = {"min_confidence": top[-1].confidence + _JUST_ABOVE}
    return top
