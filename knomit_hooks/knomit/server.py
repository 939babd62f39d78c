"""The REST routes that the product reads."""

from __future__ import annotations

from typing import Any, NamedTuple, Self
from urllib.parse import quote

import httpx

from knomit_hooks.base import jsondata, limits, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit import transport
from knomit_hooks.knomit.address import Address
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.failures import unresolved_lens
from knomit_hooks.knomit.scope import Scope

PAGE_SIZE = 500


class Page(NamedTuple):
    facts: list[Fact]
    total: int


class About(NamedTuple):
    version: str
    is_read_only: bool


class Server:
    def __init__(self, address: Address, timeout: float) -> None:
        self.address = address
        self.clients = transport.Clients(address, timeout)
        self._source = f"the reply from {address}"
        self._shapes = schema.load("server")["$defs"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clients.close()

    def get(self, route: str, shape: str, **query: str | float) -> Any:
        """Return the reply to `route`, once it is known to have that `shape`."""
        try:
            with (
                self.clients.borrow() as client,
                client.stream("GET", route, params=query or None) as response,
            ):
                body = transport.read_body(response, limits.REST_REPLY_BYTES)
        except httpx.HTTPError as error:
            raise transport.connection_failure(self.address, error) from error
        if body is None:
            raise KnomitError("too_large", limits.too_large(self._source, limits.REST_REPLY_BYTES))
        if response.status_code != httpx.codes.OK:
            raise transport.status_failure(self.address, response.status_code, body)
        return self.checked(jsondata.parse(body, self._source, "reply_not_json"), shape)

    def checked(self, reply: Any, shape: str) -> Any:
        schema.validate(reply, self._shapes[shape], self._source, "unexpected_reply")
        return reply

    def about(self) -> About:
        reply = self.get("/version", "version")
        return About(reply["version"], reply.get("read_only", False))

    def repo(self, name: str) -> Repo:
        """Facts are on the agent branch, which has no alias and so must be looked up."""
        route = f"/repos/{quote(name, safe='')}"
        branch = self.get(route, "repo")["agent_branch"].replace("/", ":")
        return Repo(self, name, f"{route}/branches/{quote(branch, safe=':')}")

    def write_repo(self, scope: Scope) -> Repo:
        """Return the repo that hooks read: for a lens, the one that it writes to."""
        if not scope.is_lens:
            return self.repo(scope.name)
        try:
            write = self.get(_lens_route(scope), "lens")["write"]
        except KnomitError as error:
            raise unresolved_lens(scope, error) from error
        # Before 0.5.3 the server sent a bare name.
        return self.repo(write if isinstance(write, str) else write["name"])

    def mcp_route(self, scope: Scope) -> str:
        """Return the scope's MCP endpoint, for one of `clients` to post to."""
        return f"{_lens_route(scope) if scope.is_lens else self.repo(scope.name).route}/mcp"


class Repo:
    """One repo's agent branch."""

    def __init__(self, server: Server, name: str, route: str) -> None:
        self.server = server
        self.name = name
        self.route = route

    def page(self, offset: int = 0, limit: int = PAGE_SIZE, **filters: str) -> Page:
        """List facts, newest first."""
        reply = self.server.get(
            f"{self.route}/facts", "facts", limit=limit, offset=offset, **filters
        )
        return Page(self._facts(reply["_embedded"]["facts"]), int(reply["count"]))

    def search(self, **filters: str | float) -> list[Fact]:
        """Filter facts. Unlike `page` this gives confidence, but at most PAGE_SIZE rows."""
        reply = self.server.get(f"{self.route}/search", "search", limit=PAGE_SIZE, **filters)
        return self._facts(reply["_embedded"]["results"])

    def topics(self) -> set[str]:
        """Name the topics that hold at least one fact."""
        reply = self.server.get(f"{self.route}/topics", "topics")
        return {topic["name"] for topic in reply["_embedded"]["topics"] or []}

    def fact(self, path: str) -> Fact | None:
        """Fetch one fact with its refs, or None if it has been retracted."""
        try:
            return Fact(self.server.get(f"{self.route}/facts/{quote(path)}", "fact"))
        except KnomitError as error:
            if error.reason == "fact_not_found":
                return None
            raise

    def _facts(self, rows: list[object] | None) -> list[Fact]:
        return [Fact(self.server.checked(row, "fact")) for row in rows or []]


def _lens_route(scope: Scope) -> str:
    return f"/lenses/{quote(scope.name, safe='')}"
