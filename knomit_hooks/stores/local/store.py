"""The local store, behind the interface that it shares with a server."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from knomit_hooks.base import reasons, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.root import Project, find_checkout
from knomit_hooks.stores.api import (
    BRIEFING_FACTS,
    Briefing,
    Health,
    Progress,
    changed_meanwhile,
    no_progress,
)
from knomit_hooks.stores.index import Index, with_any_index
from knomit_hooks.stores.local.catalog import Catalog, sync
from knomit_hooks.stores.local.folder import FactFolder, fact_in
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.search import Hit, Query, areas, find

if TYPE_CHECKING:
    from knomit_hooks.stores.local.writing import Transaction

T = TypeVar("T")

_PRINCIPLES = Query(
    path=f"{ROOT}/principles/",
    entities=["designer"],
    domain=["global"],
    domain_exact=True,
    sort="recent",
)
_ALL_IGNORED = (
    "git ignores .knomit/kb, so teammates will get no fact; "
    "`git check-ignore -v .knomit/kb/x.md` names the rule"
)
_LOCK_WAIT = 30
# A store that stays open looks for changed files again once this many times its last look has
# passed: at once where that is cheap, and always within _LONGEST_TRUST seconds.
_TRUST_FACTOR = 20
_LONGEST_TRUST = 20


class LocalStore:
    """Facts as files in .knomit/kb. Safe to share between threads."""

    def __init__(self, binding: Binding, timeout: float = math.inf) -> None:
        home = binding.address.folder
        self.name = binding.scope.name
        self.folder = FactFolder(home)
        self.history = FactHistory(home)
        self.project = Project(home, home, find_checkout(home))
        self.state = state.entry("stores", home)
        self._binding = binding
        self._timeout = timeout
        self._syncing = threading.Lock()
        self._synced_index = ""
        self._trusted_until = 0.0

    def brief(self) -> Briefing:
        def gather(catalog: Catalog) -> Briefing:
            # The other half of the time is for whoever has to use the briefing.
            sync(catalog, self.folder, seconds=self._timeout / 2)
            principles = find(catalog, _PRINCIPLES)
            invariants = find(catalog, Query(path=f"{ROOT}/invariants/"), BRIEFING_FACTS)
            leading = principles or invariants
            newest = find(catalog, Query(sort="recent"), len(leading) + BRIEFING_FACTS)
            recent = [hit for hit in newest if hit not in leading][:BRIEFING_FACTS]
            groups = (principles, [] if principles else invariants, recent)
            first, second, third = (self._listed(catalog, hits) for hits in groups)
            return Briefing(self.name, first, second, third, areas(catalog))

        return self._with_catalog(gather)

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        return facts

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        sync(Catalog(index, self.name), self.folder, progress)

    def search(self, words: str, limit: int) -> list[Fact]:
        if not words.strip():
            return []
        hits = self.consult(lambda catalog: find(catalog, Query(words), limit))
        return self.readable(hit.path for hit in hits)

    def read(self, path: str) -> Fact | None:
        self.folder.check_usable()
        return fact_in(self.folder.load(path))

    def write(self, fact: Fact, replaces: Fact | None = None) -> None:
        with self.transaction() as changes:
            if changes.read(fact.path) != replaces:
                raise changed_meanwhile(fact.path)
            changes.put(fact)

    def root(self) -> str:
        return ROOT

    def check(self) -> Health:
        def examine(catalog: Catalog) -> Health:
            skipped = sync(catalog, self.folder)
            return Health(
                f"the local store in {text.one_line(self.folder.top)}",
                self.name,
                catalog.count(),
                sorted(skipped + catalog.unreadable()),
                [_ALL_IGNORED]
                if self.history.ignores_new_facts()
                else self.sharing_warnings([ROOT]),
            )

        return self._with_catalog(examine)

    def close(self) -> None:
        """Do nothing: the index is opened for each use."""

    def consult(self, use: Callable[[Catalog], T]) -> T:
        """Call `use` with a catalog that is up to date. It may be called twice."""

        def sync_and_use(catalog: Catalog) -> T:
            with self._syncing:
                index_id, started = catalog.index.status().id, time.monotonic()
                if index_id != self._synced_index or started >= self._trusted_until:
                    sync(catalog, self.folder)
                    trust = min(_TRUST_FACTOR * (time.monotonic() - started), _LONGEST_TRUST)
                    self._synced_index, self._trusted_until = index_id, time.monotonic() + trust
            return use(catalog)

        return self._with_catalog(sync_and_use)

    def readable(self, paths: Iterable[str]) -> list[Fact]:
        """Read facts from their files, leaving out any that has gone or broken since the sync."""
        files = filter(None, map(self.folder.load_listed, paths))
        return [file.content for file in files if isinstance(file.content, Fact)]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Lock the store, and make the collected changes unless the block raises."""
        from knomit_hooks.stores.local.writing import Transaction, apply

        self.folder.check_usable()
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(state.lock(self.state, "write", _LOCK_WAIT))
            except OSError as error:
                raise KnomitError(
                    reasons.UNWRITABLE_STATE,
                    f"cannot lock the store in {state.root()}: {error.strerror}; make that folder "
                    "writable, or set XDG_STATE_HOME",
                ) from error
            transaction = Transaction(self.folder, self.project)
            yield transaction
            if changes := transaction.changes:
                transaction.saved = apply(self.folder, list(changes.values()))
                self._announce(list(changes))

    def sharing_warnings(self, paths: list[str]) -> list[str]:
        """Warn if git ignores facts at or below `paths`, as `build/` does a category so named."""
        if not (ignored := self.history.ignored(paths)):
            return []
        return [
            f"git ignores {text.counted(len(ignored), 'fact')}, so teammates will not get "
            f"{'it' if len(ignored) == 1 else 'them'}; `git check-ignore -v` on "
            f".knomit/{text.one_line(ignored[0])} names the rule"
        ]

    def _announce(self, paths: list[str]) -> None:
        """Show a write to hooks and queries. If that fails it stands, and a sync finds it."""
        try:
            self._with_catalog(lambda catalog: catalog.reload(self.folder, paths))
        except (KnomitError, OSError):
            self._trusted_until = 0

    def _listed(self, catalog: Catalog, hits: list[Hit]) -> list[Fact]:
        facts = self.readable(hit.path for hit in hits)
        return [fact.replace(committed_at=catalog.last_change(fact.path).time) for fact in facts]

    def _with_catalog(self, use: Callable[[Catalog], T]) -> T:
        return with_any_index(self._binding, lambda index: use(Catalog(index, self.name)))
