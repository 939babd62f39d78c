"""The local store: facts as files in .knomit/kb, with git for their history."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from knomit_hooks.base import reasons, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.refs import is_hash
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.root import Project, find_checkout
from knomit_hooks.stores.api import (
    Change,
    Commit,
    Departure,
    Embedded,
    Group,
    Health,
    Hit,
    Listings,
    Progress,
    Query,
    SearchHealth,
    Store,
    Traits,
    Unreadable,
    changed_meanwhile,
    no_progress,
)
from knomit_hooks.stores.index import Index, with_any_index
from knomit_hooks.stores.local.catalog import NO_SEARCH, Catalog, sync
from knomit_hooks.stores.local.folder import FactFolder, fact_in
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.search import find

if TYPE_CHECKING:
    from knomit_hooks.facts.renewal import Renewal
    from knomit_hooks.stores.local.meaning.vectors import FactVectors
    from knomit_hooks.stores.local.writing import Transaction

T = TypeVar("T")

_ALL_IGNORED = (
    "git ignores .knomit/kb, so teammates will get no fact; "
    "`git check-ignore -v .knomit/kb/x.md` names the rule"
)
_LOCK_WAIT = 30
# A store that stays open looks for changed files again once this many times its last look has
# passed: at once where that is cheap, and always within _LONGEST_TRUST seconds.
_TRUST_FACTOR = 20
_LONGEST_TRUST = 20


class LocalStore(Store):
    """Safe to share between threads. What a briefing does not need is imported where it is used."""

    def __init__(self, binding: Binding, timeout: float = math.inf) -> None:
        home = binding.address.folder
        self.folder = FactFolder(home)
        self._project = Project(home, home, find_checkout(home))
        self.place = self.folder.top
        self.state = state.entry("stores", home)
        self.traits = Traits(
            is_atomic=True,
            can_delete=True,
            has_history=True,
            can_relate=True,
            can_embed=True,
            source_name=binding.scope.name,
        )
        self._binding = binding
        self._timeout = timeout
        self._git = FactHistory(home)
        self._syncing = threading.Lock()
        self._synced_index = ""
        self._trusted_until = 0.0

    @property
    def name(self) -> str:
        return self._binding.scope.name

    def root(self) -> str:
        return ROOT

    def find(self, query: Query, limit: int | None = None) -> list[Hit]:
        if not query.text.strip():
            return self._consult(lambda catalog: find(catalog, query, limit))
        from knomit_hooks.stores.local.ranking import find_by_text

        return self._consult(lambda catalog: find_by_text(catalog, self._vectors, query, limit))

    def search_warnings(self) -> list[str]:
        return self._vectors.warnings()

    def examine_search(self) -> SearchHealth:
        return self._vectors.examine(set(self._consult(Catalog.paths_by_key)))

    def fetch_model(self) -> None:
        from knomit_hooks.stores.local.meaning.model import fetch

        fetch()

    def embed(self, progress: Progress = no_progress) -> Embedded:
        return self._vectors.complete(self._consult(Catalog.paths_by_key), progress)

    def skim(self, use: Callable[[Listings], T]) -> T:
        def sync_and_use(catalog: Catalog) -> T:
            if not self._trusts(catalog):
                # The other half of the time is for whoever has to use the listings.
                sync(catalog, self.folder, seconds=self._timeout / 2)
            return use(_Listings(self, catalog))

        return self._with_catalog(sync_and_use)

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        return facts

    def read(self, path: str, at: str = "") -> Fact | None:
        if at:
            return self._read_committed(path, at)
        self.folder.check_usable()
        return fact_in(self.folder.load(path))

    def readable(self, paths: Iterable[str]) -> list[Fact]:
        files = filter(None, map(self.folder.load_listed, paths))
        return [file.content for file in files if isinstance(file.content, Fact)]

    def everything(self) -> tuple[list[Fact], list[Unreadable]]:
        listing = self.folder.scan()
        facts, unreadable = [], list(listing.skipped)
        for file in filter(None, map(self.folder.load_listed, sorted(listing.stamps))):
            if isinstance(file.content, Fact):
                facts.append(file.content.replace(committed_at=file.modified_at))
            else:
                unreadable.append(file.content)
        return facts, unreadable

    def worded_like(self, fact: Fact) -> list[Fact]:
        return self.readable(self._consult(lambda catalog: catalog.worded_like(fact)))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        from knomit_hooks.base.cancellation import stop_if_cancelled
        from knomit_hooks.stores.local.writing import Transaction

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
            transaction = Transaction(self.folder, self._project)
            yield transaction
            if transaction.paths:
                stop_if_cancelled()
                transaction.apply()
                self._reindex(transaction.paths)
        if written := transaction.receipt.written:
            self._vectors.add(self.readable(written))

    def placed(self, draft: Fact) -> Fact:
        from knomit_hooks.stores.local.ignoring import clear_of_ignore_rules
        from knomit_hooks.stores.local.reading import with_relative_paths

        fact = draft.replace(path=clear_of_ignore_rules(self.folder.home, draft.path))
        return with_relative_paths(self.folder.home, fact)

    def renew(self, old: Fact, new: Fact, renewal: Renewal) -> None:
        with self.transaction() as changes:
            if changes.read(old.path) != old:
                raise changed_meanwhile(old.path)
            changes.renew(new, renewal)

    def sharing_warnings(self, paths: list[str]) -> list[str]:
        """Warn if git ignores facts at or below `paths`."""
        if not (ignored := self._git.ignored(paths) if paths else []):
            return []
        return [
            f"git ignores {text.counted(len(ignored), 'fact')}, so teammates will not get "
            f"{'it' if len(ignored) == 1 else 'them'}; `git check-ignore -v` on "
            f".knomit/{text.one_line(ignored[0])} names the rule"
        ]

    def history(self, path: str, most: int, start: str = "") -> list[Commit]:
        file = self.folder.load(path)
        commits = self._git.revisions(path, most, _commit_id(start) if start else "HEAD")
        if file and not start and not self._git.holds(path, file.data):
            commits.insert(0, Commit("", file.modified_at, "not committed yet"))
        return commits[:most]

    def histories(self, paths: Sequence[str]) -> dict[str, list[Commit]]:
        from knomit_hooks.stores.local.chronicle import histories

        return histories(self.folder.home) if self._git.head() else {}

    def changes_since(self, commit: str) -> list[Change]:
        from knomit_hooks.stores.local.chronicle import changes_since

        return changes_since(self.folder, _commit_id(commit))

    def last_changes(self, paths: Iterable[str]) -> dict[str, Commit]:
        wanted = list(paths)
        return self._consult(lambda catalog: {path: catalog.last_change(path) for path in wanted})

    def citing(self, path: str) -> list[str]:
        return self._consult(lambda catalog: catalog.citing(path))

    def dangling_refs(self, facts: Sequence[Fact]) -> list[tuple[str, str]]:
        cited = [(fact.path, ref) for fact in facts if fact.is_whole for ref in fact.refs]
        # These came from the index, which is therefore up to date.
        if listed := {fact.path for fact in facts if not fact.is_whole}:
            cited += [row for row in self._recollect(Catalog.dangling_refs) if row[0] in listed]
        return [(path, ref) for path, ref in cited if self.folder.lacks(ref)]

    def departure(self, path: str) -> Departure:
        from knomit_hooks.stores.local.departures import departure

        citing, titles = self._consult(lambda catalog: (catalog.citing(path), catalog.titles()))
        return departure(self.folder, path, self.readable(citing), titles)

    def unreadable(self) -> list[Unreadable]:
        return self._recollect(Catalog.unreadable)

    def similar(self, fact: Fact) -> list[Fact]:
        from knomit_hooks.stores.local.ranking import most_similar

        paths = self._consult(lambda catalog: most_similar(catalog, self._vectors, fact))
        return self.readable(paths)

    def groups(self, paths: Iterable[str]) -> list[Group]:
        from knomit_hooks.stores.local.groups import find_groups

        wanted = list(paths)
        return self._consult(lambda catalog: find_groups(catalog, self._vectors, wanted))

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        self._sync(Catalog(index, self.name), progress)

    def check(self, *, after_sync: bool = False) -> Health:
        def examine(catalog: Catalog) -> Health:
            if not (after_sync and self._trusts(catalog)):
                sync(catalog, self.folder)
            return Health(
                f"the local store in {text.one_line(self.place)}",
                self.name,
                catalog.count(),
                catalog.unreadable(),
                list(self._warnings(catalog)),
            )

        return self._with_catalog(examine)

    def close(self) -> None:
        """Do nothing: the index is opened for each use."""

    @functools.cached_property
    def _vectors(self) -> FactVectors:
        from knomit_hooks.stores.local.meaning.vectors import FactVectors

        checkout = self._project.checkout
        repository = checkout.repository if checkout else self.folder.home
        return FactVectors(self.folder, repository, self.name)

    def _warnings(self, catalog: Catalog) -> Iterator[str]:
        if self._git.ignores_new_facts():
            yield _ALL_IGNORED
        else:
            yield from self.sharing_warnings([ROOT])
        if not catalog.has_fts5():
            yield NO_SEARCH
        for file, problem in catalog.bad_confirmations():
            yield text.one_line(f"the confirmation {file} does not count: {problem}")
        for path in catalog.untold_principles():
            yield (
                f"{text.one_line(path, 300)} is never told as a principle; give it the entity "
                "`designer`, and as its domain `global` or the areas that it rules"
            )

    def _consult(self, use: Callable[[Catalog], T]) -> T:
        """Call `use` with a catalog that is up to date. It may be called twice."""

        def sync_and_use(catalog: Catalog) -> T:
            with self._syncing:
                if not self._trusts(catalog):
                    self._sync(catalog)
            return use(catalog)

        return self._with_catalog(sync_and_use)

    def _sync(self, catalog: Catalog, progress: Progress = no_progress) -> None:
        index_id, started = catalog.index.status().id, time.monotonic()
        sync(catalog, self.folder, progress)
        trust = min(_TRUST_FACTOR * (time.monotonic() - started), _LONGEST_TRUST)
        self._synced_index, self._trusted_until = index_id, time.monotonic() + trust

    def _trusts(self, catalog: Catalog) -> bool:
        """Say whether the files were looked at lately enough for that not to be done again."""
        is_same = catalog.index.status().id == self._synced_index
        return is_same and time.monotonic() < self._trusted_until

    def _recollect(self, use: Callable[[Catalog], T]) -> T:
        """Call `use` with the catalog as its last sync left it. One in memory has had none."""

        def fill_and_use(catalog: Catalog) -> T:
            if not catalog.index.folder:
                sync(catalog, self.folder, seconds=self._timeout / 2)
            return use(catalog)

        return self._with_catalog(fill_and_use)

    def _read_committed(self, path: str, commit: str) -> Fact | None:
        from knomit_hooks.facts.file import parse_fact

        self.folder.locate(path)
        data = self._git.content(path, _commit_id(commit))
        return parse_fact(path, data) if data else None

    def _reindex(self, paths: list[str]) -> None:
        """Index the written files. On failure, the next sync does."""
        try:
            self._with_catalog(lambda catalog: catalog.reload(self.folder, paths))
        except (KnomitError, OSError):
            self._trusted_until = 0

    def _with_catalog(self, use: Callable[[Catalog], T]) -> T:
        return with_any_index(self._binding, lambda index: use(Catalog(index, self.name)))


class _Listings:
    """The facts that a catalog holds, however far its sync got."""

    def __init__(self, store: LocalStore, catalog: Catalog) -> None:
        self._store = store
        self._catalog = catalog

    def root(self) -> str:
        return ROOT

    def facts(self, query: Query, limit: int | None = None) -> Iterator[Fact]:
        for hit in find(self._catalog, query, limit):
            for fact in self._store.readable([hit.path]):
                yield fact.replace(committed_at=self._catalog.last_change(fact.path).time)

    def domains(self) -> Mapping[str, float]:
        return self._catalog.domains()


def _commit_id(given: str) -> str:
    """Return `given` if it is a hash. Git would take other text for an option or a range."""
    if not is_hash(given):
        raise KnomitError("invalid_commit", "`commit` must be a commit's hexadecimal id")
    return given
