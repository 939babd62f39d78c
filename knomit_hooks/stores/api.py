"""The interface in front of the two stores: a knomit server, and fact files in the project."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.facts.renewal import Renewal
    from knomit_hooks.stores.index import Index

T = TypeVar("T")
# Called with how many facts are done, and how many there are.
Progress = Callable[[int, int], None]

# The types of Group, and the fewest facts that make one of each.
PRUNE, DISTILL = "prune", "distill"
FEWEST = {PRUNE: 2, DISTILL: 3}


def no_progress(done: int, total: int) -> None:
    """Report progress to nobody."""


class Store(ABC):
    """Where a project's facts are kept. Every failure is a KnomitError.

    `place` is the folder or the address that holds the facts, and `state` a folder on this
    machine for notes about them. What `traits` rules out fails with the reason `unsupported`.
    """

    traits: Traits
    place: str
    state: str

    @property
    @abstractmethod
    def name(self) -> str:
        """The repo's name: for a lens, that of the repo which it writes to."""

    @abstractmethod
    def root(self) -> str:
        """Name the folder that the paths of facts start with."""

    @abstractmethod
    def find(self, query: Query, limit: int | None = None) -> list[Hit]:
        """List the facts that match, the best first: by text if it has one, else by confidence.

        Unless they are sorted by date, a server gives at most 500.
        """

    def search(self, words: str, limit: int) -> list[Fact]:
        """Return the whole facts that best match `words`, the best first."""
        hits = self.find(Query(words), limit) if words.strip() else []
        return self.readable(hit.path for hit in hits)

    def search_warnings(self) -> list[str]:
        """Say what kept the last search, or look for similar facts, from going by meaning."""
        return []

    def examine_search(self) -> SearchHealth | None:
        """Look over what a search by meaning needs, in a store with `traits.can_embed`."""
        return None

    def fetch_model(self) -> None:
        """Download the model, unless it is there. Needs `traits.can_embed`."""
        raise unsupported("fetch a model")

    def embed(self, progress: Progress = no_progress) -> Embedded:
        """Give a vector to each fact that has none. Needs `traits.can_embed`, and the model."""
        raise unsupported("embed facts")

    @abstractmethod
    def skim(self, use: Callable[[Listings], T]) -> T:
        """Call `use`, perhaps twice, with listings that put speed before being complete."""

    @abstractmethod
    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        """Give skimmed facts their refs. One that has gone or is broken comes back as it was."""

    @abstractmethod
    def read(self, path: str, at: str = "") -> Fact | None:
        """Return the fact at `path`, or None. `at` is a commit, and needs `traits.has_history`."""

    @abstractmethod
    def readable(self, paths: Iterable[str]) -> list[Fact]:
        """Read several facts, leaving out any that has gone or is broken."""

    @abstractmethod
    def everything(self) -> tuple[list[Fact], list[Unreadable]]:
        """Read every fact whole, without waiting for an index, and list what was left out.

        `committed_at` is when each was last written: for a file, on this disk.
        """

    @abstractmethod
    def worded_like(self, fact: Fact) -> list[Fact]:
        """Return the saved facts that have the same `duplicate_key` as `fact`."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Changes]:
        """Collect changes, and make them unless the block raises. See `traits.is_atomic`."""

    def write(self, changes: Iterable[Change]) -> Receipt:
        """Make `changes`, or none of them if any fact is no longer as its writer read it."""
        with self.transaction() as collected:
            for change in changes:
                if collected.read(change.path) != change.old:
                    raise changed_meanwhile(change.path)
                if change.new:
                    collected.put(change.new)
                else:
                    collected.delete(change.path)
        return collected.receipt

    def renew(self, old: Fact, new: Fact, renewal: Renewal) -> None:
        """Save a confirmed fact. `renewal` is the part of the change that its anchors underwent."""
        self.write([Change(old, new)])

    def placed(self, draft: Fact) -> Fact:
        """Return a new fact as this store keeps it, below its own root."""
        return draft.replace(path=self.root() + draft.path.removeprefix(ROOT))

    def sharing_warnings(self, paths: list[str]) -> list[str]:
        """Say what would keep the facts at or below `paths` from teammates."""
        return []

    def history(self, path: str, most: int, start: str = "") -> list[Commit]:
        """List a fact's versions from commit `start` back. Needs `traits.has_history`.

        With no `start`, text that is not committed yet comes first.
        """
        raise unsupported("list the history of a fact")

    @abstractmethod
    def histories(self, paths: Sequence[str]) -> dict[str, list[Commit]]:
        """Map facts to their versions, newest first. The first of `paths` are wanted most."""

    def changes_since(self, commit: str) -> list[Change]:
        """List how the facts differ from those of a commit. Needs `traits.has_history`."""
        raise unsupported("compare the facts with a commit's")

    def last_changes(self, paths: Iterable[str]) -> dict[str, Commit]:
        """Map each path to its fact's latest version. Needs `traits.has_history`."""
        raise unsupported("name the commit of a fact")

    def citing(self, path: str) -> list[str]:
        """List the facts that have `path` among their refs. Needs `traits.can_relate`."""
        raise unsupported("list the facts that cite another")

    def dangling_refs(self, facts: Sequence[Fact]) -> list[tuple[str, str]]:
        """List (path, cited path) where one of `facts` is known to cite a fact that is absent."""
        return []

    def departure(self, path: str) -> Departure:
        """Say what became of a fact that `dangling_refs` gave as absent."""
        raise unsupported("trace a fact that has gone")

    def unreadable(self) -> list[Unreadable]:
        """List the fact files that the last reading of the store had to leave out."""
        return []

    def similar(self, fact: Fact) -> list[Fact]:
        """Return the few facts that say much the same. Needs `traits.can_relate`."""
        raise unsupported("list similar facts")

    def groups(self, paths: Iterable[str]) -> list[Group]:
        """Group facts for a review, the likeliest duplicates first. Needs `traits.can_relate`."""
        raise unsupported("group facts for a review")

    @abstractmethod
    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        """Bring `index` up to date, and record there how that went."""

    def sync_writes(self, index: Index, progress: Progress = no_progress) -> None:
        """Do as `sync` does, but perhaps without noting which facts have expired since the last."""
        self.sync(index, progress)

    def reindex(self, path: str) -> None:
        """Have the hooks know at once of a fact that was written behind this object's back."""
        return

    @abstractmethod
    def check(self, *, after_sync: bool = False) -> Health:
        """Look the store over.

        Straight `after_sync`, what that found can serve.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of any connection."""


class Traits(NamedTuple):
    """What a store can do, for callers to ask in place of which store it is.

    With `is_atomic`, a transaction shuts other writers out and makes all its changes or none.
    `source_name` stands in an anchor for a source id that a shallow clone cannot work out; it is
    None where the store would refuse such an anchor.
    """

    is_atomic: bool = False
    can_delete: bool = False
    has_history: bool = False
    can_relate: bool = False
    can_embed: bool = False
    source_name: str | None = None


class Query(NamedTuple):
    """A fact must pass every filter that is given. `sort` is "relevance" or "recent".

    It needs all of `entities` and `domain`, but only one of `applies_to`, `type` and `origin`.
    `min_score` is the least that a `Hit` on `text` may have.
    """

    text: str = ""
    entities: Sequence[str] = ()
    domain: Sequence[str] = ()
    domain_exact: bool = False
    applies_to: Sequence[str] = ()
    path: str = ""
    type: Sequence[str] = ()
    origin: Sequence[str] = ()
    min_confidence: float = 0
    sort: str = "relevance"
    min_score: float = 0


class Hit(NamedTuple):
    """A fact that matches. A close one scores about 100, and all 0 in a store that only orders."""

    path: str
    score: float = 0


class Listings(Protocol):
    """A quick view of a store. Its facts may lack their bodies and their refs."""

    def root(self) -> str:
        """Name the folder that the paths of facts start with."""

    def facts(self, query: Query, limit: int | None = None) -> Iterator[Fact]:
        """Yield what `Store.find` would list, fetching no more than is taken."""

    def domains(self) -> Mapping[str, float] | None:
        """Count the facts of each domain, or return None if that cannot be done quickly."""


class Change(NamedTuple):
    """A fact as its writer read it, and as it is to be. None stands for no fact."""

    old: Fact | None
    new: Fact | None

    @property
    def path(self) -> str:
        if fact := self.new or self.old:
            return fact.path
        raise ValueError("a change needs an old fact or a new one")


class Changes(Protocol):
    """The changes of one transaction. `receipt` is filled in once they have been made."""

    receipt: Receipt

    @property
    def paths(self) -> list[str]:
        """The facts that are due to change so far."""

    def read(self, path: str) -> Fact | None:
        """Return the fact that is at `path` before any of the changes."""

    def put(self, fact: Fact) -> None:
        """Add or replace a fact under its own path. `rules.check_fact` is the caller's to apply."""

    def delete(self, path: str) -> None:
        """Remove a fact. Needs `traits.can_delete`."""

    def can_cite(self, path: str) -> bool:
        """Say whether a ref to `path` may be written: a fact is there, or once was."""


class Receipt(NamedTuple):
    """The paths that a write changed, and the files in which it kept text that git did not hold."""

    written: Sequence[str] = ()
    deleted: Sequence[str] = ()
    copies: Sequence[str] = ()


class Commit(NamedTuple):
    """A version of a fact. Its `id` is "" while its text is not committed."""

    id: str
    time: float
    subject: str = ""
    author: str = ""


class Departure(NamedTuple):
    """The new path of a fact that has gone, or "" if it was retracted, and what replaced it."""

    moved_to: str
    replaced_by: Collection[str]


class Group(NamedTuple):
    """Facts to review together. `key` changes when the members do, or their text."""

    type: str
    paths: list[str]
    key: str


class Health(NamedTuple):
    """What `Store.check` found. `place` says in words where the facts are kept.

    `kind` names the sort of store. `topics` are those in use, where its ontology is not known.
    """

    place: str
    repo: str
    facts: int
    unreadable: Sequence[Unreadable] = ()
    warnings: Sequence[str] = ()
    kind: str = "store"
    topics: Collection[str] | None = None


class SearchHealth(NamedTuple):
    """How text is searched: `is_whole` if by meaning throughout. `remedy` is a command, if any."""

    detail: str
    is_whole: bool
    is_faulty: bool = False
    remedy: str = ""


class Embedded(NamedTuple):
    """How many distinct facts have a vector, and how many of those got it just now."""

    facts: int
    new: int


class Unreadable(NamedTuple):
    """A fact file that is left out until a person fixes it. `file` is relative to the project."""

    file: str
    line: int
    problem: str

    def __str__(self) -> str:
        return text.one_line(f"{self.file}, line {self.line}: {self.problem}")


def changed_meanwhile(path: str) -> KnomitError:
    """Word the refusal of a write that would replace text which its writer has not seen."""
    return KnomitError(
        "fact_changed",
        f"{text.one_line(path, 300)} has changed since it was read; read it again, and retry",
    )


def not_found(path: str) -> KnomitError:
    """Word the failure for a fact that had to exist."""
    return KnomitError("fact_not_found", f"file not found: {text.one_line(path, 300)}")


def unsupported(action: str) -> KnomitError:
    """Word the refusal of something that a store's traits rule out."""
    return KnomitError("unsupported", f"knomit-hooks cannot {action} in this store")
