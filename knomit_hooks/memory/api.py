"""`Memory`: everything that a command or a tool can do with a project's facts.

Its methods return data and never print. Each imports its use case when it is called, so that
nobody waits for the libraries of another. Hooks have less time still, and call theirs directly.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from typing import TYPE_CHECKING

from knomit_hooks.stores.api import no_progress
from knomit_hooks.stores.open import new_store

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
    from typing import Any

    from knomit_hooks.agents.api import Agent
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.memory.audit.gate import GateReport
    from knomit_hooks.memory.audit.impact import Impact
    from knomit_hooks.memory.audit.stale import StaleReport
    from knomit_hooks.memory.audit.status import Section
    from knomit_hooks.memory.audit.survey import Survey
    from knomit_hooks.memory.checks import Matches
    from knomit_hooks.memory.confirm import Confirmation, Confirmer
    from knomit_hooks.memory.explain import Explanation
    from knomit_hooks.memory.recall import Dated, Marked, Sync
    from knomit_hooks.memory.recollection import Recollection
    from knomit_hooks.memory.review import Focus, Review, Syntheses
    from knomit_hooks.memory.save import Retracted, Saved, Updated
    from knomit_hooks.memory.transfer.ends import Transfer
    from knomit_hooks.memory.transfer.sides import StagedProgress
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.api import (
        Embedded,
        Health,
        Hit,
        Progress,
        Query,
        Receipt,
        SearchHealth,
        Store,
        Unreadable,
    )

    # Called when every fact is about to be read. Its value hears how far that has got.
    Watch = Callable[[], contextlib.AbstractContextManager[Progress]]

_REQUEST_SECONDS = 10


class Memory:
    """A project's facts, in whichever store it is bound to. Use it in a `with` block.

    The binding is found, and the store opened, on first use: `status`, `push` and `pull` also
    serve a project that is bound to nothing. `timeout` bounds each request to the store.
    """

    def __init__(
        self,
        project: Project,
        find_binding: Callable[[], Binding],
        timeout: float = _REQUEST_SECONDS,
        watch: Watch | None = None,
    ) -> None:
        self.project = project
        self.ignored_settings: Sequence[str] = ()
        self._find_binding = find_binding
        self._timeout = timeout
        self._watch = watch or _unwatched
        self._opened: Store | None = None
        self._opening = threading.Lock()

    @classmethod
    def open(
        cls,
        agent: Agent,
        cwd: str | None = None,
        timeout: float = _REQUEST_SECONDS,
        watch: Watch | None = None,
    ) -> Memory:
        """Open the memory of the project that holds `cwd`, as the agent's settings bind it."""
        workspace = agent.workspace(cwd)
        memory = cls(workspace.project, workspace.binding, timeout, watch)
        memory.ignored_settings = workspace.settings.ignored
        return memory

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store, if it was opened."""
        if self._opened:
            self._opened.close()

    @functools.cached_property
    def binding(self) -> Binding:
        """Which repo the project uses, and where it is kept."""
        return self._find_binding()

    @property
    def repo(self) -> str:
        """The name of the repo that facts are saved to."""
        return self._store.name

    @property
    def place(self) -> str:
        """The folder or the address that holds the facts."""
        return self._store.place

    # Reading

    def facts(self, seconds: float | None = None) -> list[Fact]:
        """List every fact, newest first and without its body. Raise if that takes `seconds`."""
        from knomit_hooks.memory import recall

        if seconds is not None:
            return recall.current_facts_within(self.binding, self._store, seconds)
        with self._watch() as progress:
            return recall.current_facts(self.binding, self._store, progress)

    def mark(self, facts: Sequence[Fact], deadline: Deadline | None = None) -> list[Marked]:
        """Give facts the verdicts that they are shown with. Return by `deadline`."""
        from knomit_hooks.memory import recall

        return recall.mark(self.project, self._store, facts, deadline)

    def mark_briefly(self, facts: Sequence[Fact]) -> list[Marked]:
        """Do as `mark` does, in the time that a tool can spare."""
        from knomit_hooks.memory import recall

        return recall.mark_briefly(self.project, self._store, facts)

    def listing(self) -> list[Marked]:
        """List every fact by path, without its body."""
        return self.mark(sorted(self.facts(), key=lambda fact: fact.path))

    def about_files(self, names: Sequence[str]) -> list[Marked]:
        """List by path the facts that cover any of these files, or folders that end with `/`."""
        facts = self._about(names, self._store.sync)
        return self.mark(sorted(facts, key=lambda fact: fact.path))

    def search(self, words: str, limit: int) -> list[Marked]:
        """Return the facts that best match `words`, the best first."""
        return self.mark(self._store.search(words, limit))

    def search_warnings(self) -> list[str]:
        """Say what kept the last search, or look for similar facts, from going by meaning."""
        return self._store.search_warnings()

    def recall(self, words: str, names: Sequence[str]) -> Recollection:
        """Gather what is known of a subject and of some files, which need not exist yet."""
        from knomit_hooks.memory.recollection import MATCHES, recollect

        store = self._store
        # Each fact that is shown is read afresh, which tells whether it has expired.
        about = self._about(names, store.sync_writes) if names else []
        matches = self.search(words, MATCHES) if words else []
        return recollect(store, self.mark_briefly, words, matches, names, about)

    def get(self, name: str) -> Marked:
        """Return the fact that a person names: by its path, its file, or the end of either."""
        return self.mark([self._named(name)])[0]

    def find(self, query: Query, limit: int | None = None) -> list[Hit]:
        """List the paths and scores of the facts that match, for `read` to fetch page by page."""
        return self._store.find(query, limit)

    def read(self, paths: Iterable[str]) -> list[Dated]:
        """Return facts with their latest versions, leaving out any that has gone or is broken."""
        from knomit_hooks.memory import recall

        return recall.date_and_mark(self.project, self._store, self._store.readable(paths))

    def as_saved(self, path: str) -> Fact | None:
        """Return the fact at exactly `path`, without judging it, or None."""
        return None if path.startswith("kb://") else self._store.read(path)

    def readable(self, paths: Iterable[str]) -> list[Fact]:
        """Return facts without judging them, leaving out any that has gone or is broken."""
        return self._store.readable(paths)

    def explain(self, path: str, commit: str = "") -> Explanation:
        """Return a fact, as it is or as it was at `commit`, with its history and its sources."""
        from knomit_hooks.memory.explain import explain

        return explain(self.project, self._store, path, commit)

    def similar(self, fact: Fact) -> list[Marked]:
        """Return the few other facts that say much the same, or the opposite."""
        return self.mark_briefly(self._store.similar(fact))

    # Search by meaning

    @property
    def can_embed(self) -> bool:
        """Whether the store keeps vectors on this machine. The next two methods need that."""
        return self._store.traits.can_embed

    def fetch_model(self) -> None:
        """Download the embedding model, unless it is there."""
        self._store.fetch_model()

    def embed(self, progress: Progress) -> Embedded:
        """Give a vector to each fact that has none."""
        self.facts()
        return self._store.embed(progress)

    def search_health(self) -> SearchHealth | None:
        """Look over the model and the vectors, if the store has a use for them."""
        return self._store.examine_search()

    # Writing

    def save(self, drafts: Sequence[Fact]) -> Saved:
        """Save new facts, but for those that repeat a saved one. One refusal saves none."""
        from knomit_hooks.memory import save

        return save.save(self.project, self._store, drafts, self.try_out)

    def update(self, path: str, fields: Mapping[str, Any]) -> Updated:
        """Change the given fields of one fact."""
        from knomit_hooks.memory import save

        return save.update(self.project, self._store, path, fields, self.try_out)

    def try_out(self, fact: Fact, before: Fact | None = None) -> Matches | None:
        """Raise unless a fact's checks pass. For a rule, return the code that breaks it now.

        Checks that mean what they did `before` are not tried, so a contradicted fact can be edited.
        """
        is_same = before and (before.checks, before.is_rule) == (fact.checks, fact.is_rule)
        if is_same or not fact.checks:
            return None
        from knomit_hooks.memory.checks import try_out

        return try_out(self.project, fact)

    def has_indexed_checks(self) -> bool:
        """Say whether any fact had checks at the last refresh, without asking the store."""
        from knomit_hooks.stores.index import with_any_index

        return with_any_index(self.binding, lambda index: bool(index.facts_with_checks()))

    def checked_in(self, folders: Iterable[str]) -> list[Fact]:
        """Read the facts that have checks in these folders, such as `gotchas/billing`."""
        from knomit_hooks.memory import heirs

        return heirs.checked_in(self._store, folders)

    def heirs(self, before: Sequence[Fact]) -> list[tuple[str, Fact]]:
        """Pair each fact of an earlier listing that has lost checks with their new path."""
        from knomit_hooks.memory import heirs

        return heirs.heirs(self._store, before, self.facts())

    def keep_checks(self, path: str, source: Fact) -> None:
        """See that the fact at `path` has the checks of `source`, which was merged into it."""
        from knomit_hooks.memory import heirs

        heirs.keep_checks(self._store, path, source)

    def reindex(self, path: str) -> None:
        """Have the hooks know at once of a fact that a server's own tool wrote or retracted."""
        self._store.reindex(path)

    def retract(self, path: str) -> Retracted:
        """Delete a fact, and list those that cite it."""
        from knomit_hooks.memory import save

        return save.retract(self._store, path)

    def sharing_warnings(self, receipt: Receipt) -> list[str]:
        """Say what would keep the facts that were just written from teammates."""
        return self._store.sharing_warnings(list(receipt.written)) if receipt.written else []

    def confirm(self, names: Sequence[str]) -> Iterator[Confirmation]:
        """Renew the anchors of the named facts, or anchor the files of those that have no mark."""
        confirmer = self._confirmer()
        # All are read first, so that a mistyped path changes nothing.
        facts = {fact.path: fact for fact in map(self._named, names)}
        return confirmer.confirm(list(facts.values()))

    def confirm_cosmetic(self) -> Iterator[Confirmation]:
        """Renew every anchor where only comments or layout changed."""
        return self._confirmer().confirm_cosmetic(self.facts())

    def confirm_holding(self) -> Iterator[Confirmation]:
        """Renew every stale fact whose checks all pass."""
        return self._confirmer().confirm_holding(self.facts())

    # Reviewing

    def review(self, focus: Focus, *, again: bool = False) -> Review:
        """Start a review of related facts. With `again`, groups that have not changed are due."""
        from knomit_hooks.memory.review import Review

        return Review(self._store, focus, again=again)

    def syntheses(self, focus: Focus) -> Syntheses:
        """Start a walk through the synthesis facts, to draw predictions from them."""
        from knomit_hooks.memory.review import Syntheses

        return Syntheses(self._store, focus)

    # Reporting

    def unreadable(self) -> list[Unreadable]:
        """List the fact files that the last search or listing had to leave out."""
        return self._store.unreadable()

    def health(self) -> Health:
        """Look the store over: where it is, what it holds, and what is wrong with it."""
        return self._store.check()

    def stale(self, since: str | None = None, *, with_diffs: bool = False) -> StaleReport:
        """Check every anchor against the code, or those that this branch changed `since` then."""
        from knomit_hooks.memory.audit.stale import check_staleness

        return check_staleness(self.project, self._contents, since, with_diffs, self._unsound)

    def check(
        self, paths: Sequence[str] = (), since: str | None = None, *, staged: bool = False
    ) -> GateReport:
        """Find broken rules and contradicted facts: all, or those of a branch or a commit."""
        from knomit_hooks.memory.audit.gate import run_gate
        from knomit_hooks.memory.recall import facts_with_checks

        def read_store() -> tuple[list[Fact], Health]:
            with self._watch() as progress:
                facts = facts_with_checks(self.binding, self._store, progress)
            return facts, self._store.check(after_sync=True)

        return run_gate(self.project, read_store, paths, since, staged)

    def impact(self, since: str | None = None) -> Impact:
        """Say what this branch did to the memory `since` then, or else all that is wrong now."""
        from knomit_hooks.memory.audit.impact import weigh

        return weigh(self.project, self._store, self._contents, since)

    def survey(self) -> Survey:
        """Return every fact, whole, with its verdict, checks and history; and the busy folders."""
        from knomit_hooks.memory.audit.survey import take_survey

        return take_survey(self.project, self._store)

    def status(self) -> dict[str, Section]:
        """Return the sections of the status by name. One that fails holds its failure."""
        from knomit_hooks.memory.audit.status import gather_status

        return gather_status(self.project, self._contents, self.mark)

    # Moving between stores

    def push(
        self, url: str, repo: str | None, progress: StagedProgress, *, force: bool, dry_run: bool
    ) -> Transfer:
        """Copy the local store's facts to the server at `url`: to `repo`, or the project's."""
        from knomit_hooks.memory.transfer.ends import Ends

        ends = Ends(self.project, self._find_binding, url, repo, self._timeout)
        return ends.push(progress, force=force, dry_run=dry_run)

    def pull(
        self, url: str, repo: str | None, progress: StagedProgress, *, force: bool, dry_run: bool
    ) -> Transfer:
        """Copy the facts of `repo`, or the project's, from the server at `url` to local files."""
        from knomit_hooks.memory.transfer.ends import Ends

        ends = Ends(self.project, self._find_binding, url, repo, self._timeout)
        return ends.pull(progress, force=force, dry_run=dry_run)

    @property
    def _store(self) -> Store:
        # The relay calls tools from several threads, which must share one store.
        with self._opening:
            self._opened = self._opened or new_store(self.binding, self._timeout)
            return self._opened

    def _about(self, names: Sequence[str], sync: Sync) -> list[Fact]:
        from knomit_hooks.memory import recall

        with self._watch() as progress:
            return recall.about_files(self.project, self.binding, sync, progress, names)

    def _named(self, name: str) -> Fact:
        from knomit_hooks.memory import recall

        return recall.fact_named(self._store, name, self.facts)

    def _confirmer(self) -> Confirmer:
        from knomit_hooks.memory.confirm import Confirmer

        return Confirmer(self.project, self.binding, self._store)

    def _unsound(self, facts: Sequence[Fact]) -> list[Marked]:
        from knomit_hooks.memory import recall

        return recall.unsound(self._store, facts)

    def _contents(self) -> tuple[list[Fact], Health]:
        return self.facts(), self._store.check(after_sync=True)


def _unwatched() -> contextlib.AbstractContextManager[Progress]:
    return contextlib.nullcontext(no_progress)
