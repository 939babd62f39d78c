"""A knomit server, behind the interface that it shares with the local store.

Session start only briefs, so what handles whole facts is imported where it is used.
"""

from __future__ import annotations

import contextlib
import functools
from typing import TYPE_CHECKING

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.briefing import briefing_of
from knomit_hooks.knomit.facts import ROOT, Fact
from knomit_hooks.knomit.listing import in_parallel, or_its_fault
from knomit_hooks.knomit.refresh import refresh
from knomit_hooks.knomit.server import PAGE_SIZE, Repo, Server
from knomit_hooks.knomit.store import Briefing, Health, Progress, changed_meanwhile, no_progress

if TYPE_CHECKING:
    from knomit_hooks.knomit.binding import Binding
    from knomit_hooks.knomit.document import Document
    from knomit_hooks.knomit.index import Index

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

    def search(self, words: str, limit: int) -> list[Document]:
        # With no words, the server would answer with every fact.
        if not (query := text.one_line(words, _QUERY_CHARACTERS)):
            return []
        found = self._repo.search(q=query, limit=min(limit, PAGE_SIZE))
        paths = [fact.path for fact in found if not fact.expired]
        fetched = in_parallel(or_its_fault(self.read), paths)
        return [fact for fact in fetched if fact and not isinstance(fact, KnomitError)]

    def read(self, path: str) -> Document | None:
        from knomit_hooks.knomit.server_documents import read_document

        return read_document(self._repo, path)

    def write(self, fact: Document, replaces: Document | None = None) -> None:
        from dataclasses import replace

        from knomit_hooks.knomit.server_documents import (
            check_assumed_root,
            check_writable,
            put_document,
        )
        from knomit_hooks.knomit.server_tools import update_fields

        check_writable(self._server, self._repo)
        if (current := self.read(fact.path)) != replaces:
            raise changed_meanwhile(fact.path)
        if current is None:
            self._check_new_path(fact.path)
            put_document(self._repo, fact)
            if self._known_root is None:
                check_assumed_root(self._repo, fact.path)
        elif fact != replace(current, refs=fact.refs, entities=fact.entities):
            put_document(self._repo, replace(fact, written=current.written | fact.written))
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
        from knomit_hooks.knomit.server_tools import root_of_empty_repo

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
