"""A knomit server as a store."""

from __future__ import annotations

import contextlib
import functools
import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from knomit_hooks.base import state, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact, duplicate_key
from knomit_hooks.project.binding import Binding, timed_out
from knomit_hooks.stores.api import (
    Changes,
    Commit,
    Health,
    Hit,
    Listings,
    Progress,
    Query,
    Store,
    Traits,
    Unreadable,
    no_progress,
    unsupported,
)
from knomit_hooks.stores.index import Index
from knomit_hooks.stores.server.rest import (
    MOST_PAGES,
    PAGE_SIZE,
    Page,
    Repo,
    Server,
    endless,
    in_parallel,
    kept_changing,
    list_facts,
    or_its_fault,
)

T = TypeVar("T")

_FIRST_PAGE_SIZE = 25
_LIKELY_REPEATS = 10
_QUERY_CHARACTERS = 2000
_JUST_ABOVE = 1e-6
_MOST_SEARCHES = 50
# Counting domains reads every fact, so it can take a large repo much longer than this.
_DOMAINS_SECONDS = 0.2


class ServerStore(Store):
    """The repo that a binding names or, for a lens, the one that it writes to.

    Session start only skims, so what handles whole facts is imported where it is used.
    """

    traits = Traits()

    def __init__(self, binding: Binding, timeout: float) -> None:
        self._binding = binding
        self._timeout = timeout
        self._server = Server(binding.address, timeout)

    @functools.cached_property
    def place(self) -> str:  # type: ignore[override]
        return str(self._binding.address)

    @functools.cached_property
    def state(self) -> str:  # type: ignore[override]
        return state.entry("stores", self.place, str(self._binding.scope))

    @property
    def name(self) -> str:
        return self._repo.name

    def root(self) -> str:
        return self._known_root or ROOT

    def find(self, query: Query, limit: int | None = None) -> list[Hit]:
        return self.skim(lambda listings: [Hit(f.path) for f in listings.facts(query, limit)])

    def skim(self, use: Callable[[Listings], T]) -> T:
        return self._repo.while_indexed(lambda: use(_Listings(self._repo)))

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        fetched = in_parallel(or_its_fault(self._repo.fact), [fact.path for fact in facts])
        return [
            again.replace(committed_at=fact.committed_at) if isinstance(again, Fact) else fact
            for fact, again in zip(facts, fetched, strict=True)
        ]

    def read(self, path: str, at: str = "") -> Fact | None:
        from knomit_hooks.stores.server.facts import read_fact

        if at:
            raise unsupported("read an earlier version of a fact")
        return read_fact(self._repo, path)

    def readable(self, paths: Iterable[str]) -> list[Fact]:
        fetched = in_parallel(or_its_fault(self.read), paths)
        return [fact for fact in fetched if isinstance(fact, Fact)]

    def everything(self) -> tuple[list[Fact], list[Unreadable]]:
        listed, is_whole = list_facts(self._repo)
        if not is_whole:
            raise kept_changing(self._repo)
        paths = [path for path, fact in listed.items() if not fact.expired]
        facts, unreadable = [], []
        for path, reply in zip(paths, in_parallel(or_its_fault(self.read), paths), strict=True):
            if isinstance(reply, Fact):
                facts.append(reply.replace(committed_at=listed[path].committed_at))
            elif reply:
                unreadable.append(Unreadable(path, 1, str(reply)))
        return facts, unreadable

    def histories(self, paths: Sequence[str]) -> dict[str, list[Commit]]:
        from knomit_hooks.stores.server.revisions import histories

        return histories(self._repo, paths)

    def worded_like(self, fact: Fact) -> list[Fact]:
        found = self.search(fact.title, _LIKELY_REPEATS)
        return [other for other in found if duplicate_key(other) == duplicate_key(fact)]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Changes]:
        from knomit_hooks.stores.server.facts import ServerChanges

        transaction = ServerChanges(self._repo, lambda: self._known_root)
        yield transaction
        transaction.apply()
        if transaction.with_checks:
            from knomit_hooks.stores.server.sync import store_ahead

            store_ahead(self._binding, transaction.with_checks)

    def reindex(self, path: str) -> None:
        from knomit_hooks.stores.server.sync import store_ahead

        with contextlib.suppress(KnomitError):
            store_ahead(self._binding, {path: self.read(path)})

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        from knomit_hooks.stores.server.sync import sync

        sync(index, self._binding, self._timeout, progress)

    def sync_writes(self, index: Index, progress: Progress = no_progress) -> None:
        from knomit_hooks.stores.server.sync import sync

        sync(index, self._binding, self._timeout, progress, if_written=True)

    def check(self, *, after_sync: bool = False) -> Health:
        address, about = self._binding.address, self._server.about()
        repo = self._repo
        total = repo.while_indexed(lambda: repo.page(limit=1)).total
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

        paths = [fact.path for fact in self._repo.page(limit=_FIRST_PAGE_SIZE).facts]
        return self._repo.root_among(paths) if paths else root_of_empty_repo(self._repo)


class _Listings:
    """A repo's facts that have not expired. Its short first page is fetched only once."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def root(self) -> str:
        return self._repo.root_among([fact.path for fact in self._first_page.facts])

    def facts(self, query: Query, limit: int | None = None) -> Iterator[Fact]:
        filters, most = _filters(query), min(limit or PAGE_SIZE, PAGE_SIZE)
        found: Iterable[Fact]
        if query.text.strip() and "q" not in filters:
            # With no words, the server would answer with every fact.
            found = []
        elif query.sort == "recent":
            found = self._newest_first(filters)
        elif "q" in filters:
            found = self._repo.search(limit=most, **filters)
        else:
            found = self._most_confident(filters, most)
        return itertools.islice((fact for fact in found if _is_wanted(fact, query)), limit)

    def domains(self) -> Mapping[str, float] | None:
        too_late = timed_out(self._repo.server.address)
        try:
            return Deadline(_DOMAINS_SECONDS).run(self._repo.domains, too_late)
        except KnomitError:
            return None

    @functools.cached_property
    def _first_page(self) -> Page:
        return self._repo.page(0, _FIRST_PAGE_SIZE)

    def _newest_first(self, filters: dict[str, str]) -> Iterator[Fact]:
        """Yield each fact once, fetching a page only when it is needed."""
        offset = 0
        seen: set[str] = set()
        for _ in range(MOST_PAGES):
            is_first = not (offset or filters)
            page = self._first_page if is_first else self._repo.page(offset, PAGE_SIZE, **filters)
            unseen = [fact for fact in page.facts if fact.path not in seen]
            yield from unseen
            seen.update(fact.path for fact in unseen)
            offset += len(page.facts)
            if not unseen or offset >= page.total:
                return
        raise endless(self._repo)

    def _most_confident(self, filters: dict[str, str], most: int) -> list[Fact]:
        """Return the facts of highest confidence.

        A search neither sorts nor pages, so a full one is repeated with a higher floor.
        """
        best: dict[str, Fact] = {}
        for _ in range(_MOST_SEARCHES):
            found = self._repo.search(**filters)
            new = {fact.path: fact for fact in found if not fact.expired and fact.path not in best}
            best |= new
            top = heapq.nlargest(most, best.values(), key=lambda fact: fact.confidence)
            if len(found) < PAGE_SIZE or not new or top[-1].confidence >= 1:
                break
            filters = filters | {"min_confidence": str(top[-1].confidence + _JUST_ABOVE)}
        return top


def _filters(query: Query) -> dict[str, str]:
    """Spell a query as the parameters of a listing or a search."""
    if query.applies_to or any("," in name for name in (*query.entities, *query.domain)):
        raise unsupported("filter by `applies_to`, or by a name with a comma")
    filters = {
        "q": text.one_line(query.text, _QUERY_CHARACTERS),
        "path": query.path,
        "entity" if query.sort == "recent" else "entities": ",".join(query.entities),
        "domain": ",".join(query.domain),
        "type": ",".join(query.type),
        "origin": ",".join(query.origin),
        "min_confidence": str(query.min_confidence or ""),
    }
    return {name: value for name, value in filters.items() if value}


def _is_wanted(fact: Fact, query: Query) -> bool:
    """Apply what the server does not. Its filter for `global` lets `global-shipping` through."""
    exact = {name.lower() for name in query.domain if query.domain_exact}
    return not fact.expired and exact <= {name.lower() for name in fact.domain}
