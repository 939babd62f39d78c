"""A knomit server, behind the interface that it shares with the local store."""

import functools
from typing import Any
from urllib.parse import quote

import httpx

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit import transport
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.briefing import fetch_briefing
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.index import Index
from knomit_hooks.knomit.refresh import refresh
from knomit_hooks.knomit.rules import ROOT
from knomit_hooks.knomit.server import PAGE_SIZE, Repo, Server
from knomit_hooks.knomit.store import Briefing, Health, Progress, changed_meanwhile, no_progress


class ServerStore:
    """The repo that a binding names or, for a lens, the one that it writes to."""

    def __init__(self, binding: Binding, timeout: float) -> None:
        self._binding = binding
        self._timeout = timeout
        self._server = Server(binding.address, timeout)

    def brief(self) -> Briefing:
        return fetch_briefing(self._binding, self._timeout)

    def with_refs(self, facts: list[Fact]) -> list[Fact]:
        return [self._repo.fact(fact.path) or fact for fact in facts]

    def sync(self, index: Index, progress: Progress = no_progress) -> None:
        refresh(index, self._binding, self._timeout, progress)

    def search(self, words: str, limit: int) -> list[Document]:
        route = f"{self._repo.route}/search"
        reply = self._server.get(route, "search", q=words, limit=min(limit, PAGE_SIZE))
        found = (self.read(row["path"]) for row in reply["_embedded"]["results"] or [])
        return list(filter(None, found))

    def read(self, path: str) -> Document | None:
        try:
            return _document(self._server.get(self._route(path), "fact"))
        except KnomitError as error:
            if error.reason == "fact_not_found":
                return None
            raise

    def write(self, fact: Document, replaces: Document | None = None) -> None:
        from knomit_hooks.knomit.fact_file import canonical, render_document

        if self.read(fact.path) != replaces:
            raise changed_meanwhile(fact.path)
        address, content = self._binding.address, render_document(canonical(fact)).decode()
        try:
            with self._server.clients.borrow() as client:
                reply = client.put(self._route(fact.path), json={"content": content})
        except httpx.HTTPError as error:
            raise transport.connection_failure(address, error) from error
        if not reply.is_success:
            raise transport.status_failure(address, reply.status_code, reply.content)

    def root(self) -> str:
        newest = self._repo.page(limit=1).facts
        return newest[0].path.partition("/")[0] if newest else ROOT

    def check(self) -> Health:
        address, about = self._binding.address, self._server.about()
        return Health(
            f"knomit {about.version} at {address} (from {address.origin})",
            self._repo.name,
            self._repo.page(limit=1).total,
            warnings=["it is read-only, so no skill can save a fact"] if about.is_read_only else [],
        )

    def close(self) -> None:
        self._server.clients.close()

    @functools.cached_property
    def _repo(self) -> Repo:
        return self._server.write_repo(self._binding.scope)

    def _route(self, path: str) -> str:
        return f"{self._repo.route}/facts/{quote(path)}"


def _document(row: dict[str, Any]) -> Document:
    """Read the server's JSON for one fact. Refs to facts of the same repo become bare paths."""
    refs = [ref["path"] if ref.get("kind") == "fact" else ref["raw"] for ref in row["refs"] or []]
    return Document(
        row["path"],
        row["title"],
        row.get("body", ""),
        type=row.get("type", "observation"),
        domain=row.get("domain") or [],
        confidence=row.get("confidence", 0),
        sources=row.get("sources", 0),
        origin=row.get("origin", ""),
        entities=row.get("entities") or [],
        refs=refs,
    )
