"""The interface in front of the two stores: a knomit server, and fact files in the project."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError

if TYPE_CHECKING:
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.stores.index import Index

Progress = Callable[[int, int], None]

BRIEFING_FACTS = 5


def no_progress(done: int, total: int) -> None:
    """Report progress to nobody."""


class Briefing(NamedTuple):
    """The facts that a conversation starts with.

    `invariants` stand in for `principles`, and so are empty when there are any of those.
    `areas` are the domains that have facts, the fullest first.
    """

    repo: str
    principles: list[Fact]
    invariants: list[Fact]
    recent: list[Fact]
    areas: Sequence[str] = ()


class Unreadable(NamedTuple):
    """A fact file that is left out until a person fixes it. `file` is relative to the project."""

    file: str
    line: int
    problem: str

    def __str__(self) -> str:
        return text.one_line(f"{self.file}, line {self.line}: {self.problem}")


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


class Store(Protocol):
    """Where a project's facts are kept. Every failure is a KnomitError."""

    def brief(self) -> Briefing:
        """Return the facts that a conversation starts with. They may lack their refs."""

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        """Return facts from `brief` with their refs."""

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        """Bring `index` up to date, and record there how that went."""

    def search(self, words: str, limit: int) -> list[Fact]:
        """Return the facts that best match `words`, the best first."""

    def read(self, path: str) -> Fact | None:
        """Return the fact at `path`, or None if there is none."""

    def write(self, fact: Fact, replaces: Fact | None = None) -> None:
        """Save `fact` under its own path, if what is there now is `replaces`, or nothing.

        It is never merged into another. `rules.check_fact` is the caller's to apply.
        """

    def root(self) -> str:
        """Name the folder that the paths of facts start with."""

    def check(self) -> Health:
        """Look the store over."""

    def close(self) -> None:
        """Let go of any connection."""


@contextmanager
def open_store(binding: Binding, timeout: float) -> Iterator[Store]:
    """Open the store that `binding` names. `timeout` bounds each request, and a local briefing."""
    store: Store
    # Each store imports libraries that the other would only wait for.
    if binding.address.is_local:
        from knomit_hooks.stores.local.store import LocalStore

        store = LocalStore(binding, timeout)
    else:
        from knomit_hooks.stores.server.store import ServerStore

        store = ServerStore(binding, timeout)
    with closing(store):
        yield store


def changed_meanwhile(path: str) -> KnomitError:
    """Word the refusal of a write that would replace text which its writer has not seen."""
    return KnomitError(
        "fact_changed",
        f"{text.one_line(path, 300)} has changed since it was read; read it again, and retry",
    )
