"""A knomit server, behind the interface that it shares with the local store."""

from __future__ import annotations

import contextlib
import functools
import heapq
import itertools
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from knomit_hooks.base import text
from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.project.binding import Binding, timed_out
from knomit_hooks.stores.api import BRIEFING_FACTS, Briefing, Health, changed_meanwhile, no_progress
from knomit_hooks.stores.api import Progress as Progress
from knomit_hooks.stores.index import Index
from knomit_hooks.stores.server.rest import (
    MOST_PAGES,
    PAGE_SIZE,
    Repo,
    Server,
    endless,
    in_parallel,
    kept_changing,
    list_facts,
    or_its_fault,
)

if TYPE_CHECKING:
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.stores.index import Index

# Fetching from a server the facts that a conversation starts with.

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
        domains = Counter(name for fact in principles + invariants + recent for name in fact.domain)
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
        if "global" in (domain.lower() for domain in fact.domain)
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


# Updating the fact index from a server, in small steps so that a kill loses little work.

_BATCH = 64
_LONGER_THAN_A_STAMP = 1.5


def refresh(
    index: Index, binding: Binding, timeout: float, progress: Progress = no_progress
) -> None:
    """Refresh the index and record how that went. The caller holds the refresh lock."""
    try:
        with Server(binding.address, timeout) as server:
            repo = server.write_repo(binding.scope)
            index.record_start(repo.name)
            listed, is_whole = list_facts(repo, index.store_listed)
            if is_whole:
                index.keep_only(set(listed))
            newest = max((fact.committed_at for fact in listed.values()), default=0)
            _fetch_refs(index, repo, newest, progress)
        if not is_whole:
            raise kept_changing(repo)
    except KnomitError as failure:
        index.record_end(failure)
        raise
    index.record_end(None)


def _fetch_refs(index: Index, repo: Repo, newest: float, progress: Progress) -> None:
    """Fetch the refs of each fact that is new or has changed, as listings leave them out.

    Stamps are whole seconds, so a fact can change again and keep its stamp. Its refs are final
    only if fetched once that second is over: when a later stamp exists, or when we have known
    the stamp for longer than a second. Neither test compares two clocks.
    """
    unfinished = index.unfinished()
    failures: list[KnomitError] = []
    for start in range(0, len(unfinished), _BATCH):
        progress(start, len(unfinished))
        now = time.time()
        is_final = {
            path: committed_at < newest or now - listed_at > _LONGER_THAN_A_STAMP
            for path, committed_at, listed_at in unfinished[start : start + _BATCH]
        }
        failures += _fetch_batch(index, repo, is_final)
        if len(failures) >= _BATCH:
            break
    if failures:
        raise failures[0]


def _fetch_batch(index: Index, repo: Repo, is_final: dict[str, bool]) -> list[KnomitError]:
    """Store what can be fetched, so that one broken fact does not keep the others out."""
    replies = dict(zip(is_final, in_parallel(or_its_fault(repo.fact), is_final), strict=True))
    index.store_refs(
        (path, fact.refs, is_final[path])
        for path, fact in replies.items()
        if isinstance(fact, Fact)
    )
    index.drop(path for path, fact in replies.items() if fact is None)
    return [reply for reply in replies.values() if isinstance(reply, KnomitError)]


# A knomit server, behind the interface that it shares with the local store.
# Session start only briefs, so what handles whole facts is imported where it is used.

_PATHS_FOR_A_ROOT = 25
_QUERY_CHARACTERS = 2000


class ServerStore:
    """The repo that a binding names or, for a lens, the one that it writes to."""

    def __init__(self, binding: Binding, timeout: float) -> None:
        self._binding = binding
        self._timeout = timeout
        self._server = Server(binding.address, timeout)

    def brief(self) -> Briefing:
        return briefing_of(self._repo)

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        """Fetch each fact again. One that has gone or is broken comes back as it was."""
        fetched = in_parallel(or_its_fault(self._repo.fact), [fact.path for fact in facts])
        completed = []
        for fact, whole in zip(facts, fetched, strict=True):
            if isinstance(whole, Fact):
                whole.committed_at = fact.committed_at
            completed.append(whole if isinstance(whole, Fact) else fact)
        return completed

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        refresh(index, self._binding, self._timeout, progress)

    def search(self, words: str, limit: int) -> list[Fact]:
        # With no words, the server would answer with every fact.
        if not (query := text.one_line(words, _QUERY_CHARACTERS)):
            return []
        found = self._repo.search(q=query, limit=min(limit, PAGE_SIZE))
        paths = [fact.path for fact in found if not fact.expired]
        fetched = in_parallel(or_its_fault(self.read), paths)
        return [fact for fact in fetched if fact and not isinstance(fact, KnomitError)]

    def read(self, path: str) -> Fact | None:
        from knomit_hooks.stores.server.documents import read_fact

        return read_fact(self._repo, path)

    def write(self, fact: Fact, replaces: Fact | None = None) -> None:

        from knomit_hooks.stores.server.documents import (
            check_assumed_root,
            check_writable,
            put_fact,
        )
        from knomit_hooks.stores.server.mcp_client import update_fields

        check_writable(self._server, self._repo)
        if (current := self.read(fact.path)) != replaces:
            raise changed_meanwhile(fact.path)
        if current is None:
            self._check_new_path(fact.path)
            put_fact(self._repo, fact)
            if self._known_root is None:
                check_assumed_root(self._repo, fact.path)
        elif fact != current.replace(refs=fact.refs, entities=fact.entities):
            put_fact(self._repo, fact.replace(written=current.written | fact.written))
        elif fact != current:
            update_fields(self._repo, fact.path, {"refs": fact.refs, "entities": fact.entities})

    def root(self) -> str:
        return self._known_root or ROOT

    def check(self) -> Health:
        address, about = self._binding.address, self._server.about()
        repo = self._repo
        total = repo.page(limit=1).total
        topics = None
        with contextlib.suppress(KnomitError):
            topics = repo.topics()
        is_writable = repo.is_writable and not about.is_read_only
        return Health(
            f"knomit {text.one_line(about.version, 40)} at {address} (from {address.origin})",
            repo.name,
            total,
            warnings=[] if is_writable else ["it is read-only, so no skill can save a fact"],
            kind="server",
            topics=topics,
        )

    def close(self) -> None:
        self._server.clients.close()

    @functools.cached_property
    def _repo(self) -> Repo:
        return self._server.write_repo(self._binding.scope)

    @functools.cached_property
    def _known_root(self) -> str | None:
        from knomit_hooks.stores.server.mcp_client import root_of_empty_repo

        paths = [fact.path for fact in self._repo.page(limit=_PATHS_FOR_A_ROOT).facts]
        return self._repo.root_among(paths) if paths else root_of_empty_repo(self._repo)

    def _check_new_path(self, path: str) -> None:
        """Refuse a path that the server would accept, and then never list or never read."""
        below = path.removeprefix(self.root())
        if not (below[:1] == "/" and below.endswith(".md")) or "/." in below or not below.islower():
            raise KnomitError(
                "invalid_path",
                f'"{text.one_line(path, 200)}" is not the path of a fact, which looks like '
                f"{self.root()}/TOPIC/CATEGORY/NAME.md, in lower case, and has no part that "
                "starts with a dot",
            )
