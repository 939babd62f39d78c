"""A client for the REST routes of a knomit server, and reading its facts in bulk."""

from __future__ import annotations

import contextlib
import functools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote

from knomit_hooks.base import jsondata, reasons, schema, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks_block import split_block
from knomit_hooks.facts.fact import ROOT, TOPICS, Fact, root_of
from knomit_hooks.project.address import Address
from knomit_hooks.project.binding import unresolved_lens
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.server import transport

T = TypeVar("T")
R = TypeVar("R")

PAGE_SIZE = 500
MOST_PAGES = 1000

_READY = "ready"
_CREATION_POLL = 0.2
# Go leaves these unescaped in a path. Its routers may not decode a path that is spelt otherwise.
_PLAIN_IN_A_PATH = "/$&+,:;=@"
_CONNECTIONS = 8
_ATTEMPTS = 5
_FAULTS_OF_ONE_FACT = (
    *("server_error", "unexpected_reply", "unexpected_status"),
    *("too_large", "invalid_path", "fact_refused", "fact_not_found"),
)


class Page(NamedTuple):
    """Some rows of a listing, which has `total` rows in all."""

    facts: list[Fact]
    total: int


class About(NamedTuple):
    """What a server says of itself."""

    version: str
    is_read_only: bool


class Server:
    """One server. `timeout` is the longest silence within a request. Safe between threads."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.address = address
        self.clients = transport.Clients(address, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clients.close()

    def send(self, method: str, route: str, **options: Any) -> transport.HttpReply:
        """Send a request, with any `query` or `data` in `options`, and raise unless it succeeds."""
        reply = self.clients.request(method, route, **options)
        if not 200 <= reply.status < 300:
            raise transport.status_failure(self.address, reply.status, reply.body)
        return reply

    def get(self, route: str, shape: str, **query: str | float) -> Any:
        """Return the reply to `route`, once it is known to have that `shape`."""
        return self.checked(self.parse(self.send("GET", route, query=query).body), shape)

    def parse(self, body: bytes) -> Any:
        """Read the body of a reply as JSON."""
        return jsondata.parse(body, self._source, "reply_not_json")

    def checked(self, reply: Any, shape: str) -> Any:
        """Return `reply` if it meets that definition in schemas/server.schema.json."""
        schema.validate(reply, _shapes()[shape], self._source, "unexpected_reply")
        return reply

    def unexpected(self, problem: str) -> KnomitError:
        """Return the failure for a reply that no healthy knomit server gives."""
        return KnomitError(reasons.UNEXPECTED_REPLY, f"{self._source}: {problem}")

    def about(self) -> About:
        """Ask for the server's version, and whether it takes writes."""
        reply = self.get("/version", "version")
        return About(reply["version"], reply.get("read_only", False))

    def repo(self, name: str) -> Repo:
        """Look up the branch that holds a repo's facts.

        That is its agent branch, which has no alias. A repo that a newer server only follows
        has a read branch instead.
        """
        route = f"/repos/{quote(name, safe='')}"
        reply = self.get(route, "repo")
        branch = reply.get("agent_branch") or reply.get("read_branch")
        if not branch:
            raise self.unexpected("the repo has neither an agent_branch nor a read_branch")
        route += f"/branches/{quote(branch.replace('/', ':'), safe=':')}"
        return Repo(self, name, route, reply.get("id", ""), bool(reply.get("agent_branch")))

    def find_repo(self, name: str) -> Repo | None:
        """Look a repo up, or return None if the server has none of that name."""
        try:
            return self.repo(name)
        except KnomitError as error:
            if error.reason == reasons.REPO_NOT_FOUND:
                return None
            raise

    def create_repo(self, name: str) -> Repo:
        """Create a repo with the `code` preset, unless someone else just has, and wait for it."""
        wanted = {"name": name, "mode": "preset", "ontology_preset": "code"}
        reply = self.clients.request("POST", "/repos", data=wanted)
        if reply.status not in (200, 201, 202, 409):
            raise transport.status_failure(self.address, reply.status, reply.body)
        # 0.5.3 streams its progress, and a failure is the last line. Later ones start a job.
        give_up = time.monotonic() + (transport.REQUEST_SECONDS if reply.status == 202 else 0)
        while (repo := self.find_repo(name)) is None:
            if time.monotonic() >= give_up:
                said = text.one_line(text.decode(reply.body).strip().rpartition("\n")[2], 300)
                raise KnomitError(
                    "repo_not_created",
                    f'the knomit server at {self.address} has not created repo "{name}"; '
                    f"its last word was {said}",
                )
            time.sleep(_CREATION_POLL)
        return repo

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

    @functools.cached_property
    def _source(self) -> str:
        return f"the reply from {self.address}"


class Repo:
    """The branch of one repo that holds its facts. `id` is what `kb://` refs call the repo."""

    def __init__(
        self, server: Server, name: str, route: str, id: str = "", is_writable: bool = True
    ) -> None:
        self.server = server
        self.name = name
        self.route = route
        self.id = id
        self.is_writable = is_writable

    def check_indexed(self) -> str:
        """Raise unless the server has indexed the branch. Until then its listings lack facts.

        Return the commit that the listings show, or "" if the server does not say.
        """
        branch = self._optional(self.route, "branch")
        state = branch.get("index_state") or _READY
        if state != _READY:
            raise KnomitError(
                reasons.SERVER_INDEXING,
                f'the knomit server at {self.server.address} is still indexing repo "{self.name}" '
                f"(index_state: {text.one_line(state, 40)}), and lists only some facts until it "
                "is ready; try again then, or see its log if that never comes",
            )
        return str(branch.get("index_commit") or "")

    def while_indexed(self, read: Callable[[], T]) -> T:
        """Return `read()`, or raise if the index is not ready. Asking runs beside the reading."""
        with ThreadPoolExecutor(1) as pool:
            check = pool.submit(self.check_indexed)
            found = read()
            check.result()
        return found

    def page(self, offset: int = 0, limit: int = PAGE_SIZE, **filters: str) -> Page:
        """List facts, newest first."""
        reply = self.server.get(
            f"{self.route}/facts", "facts", limit=limit, offset=offset, **filters
        )
        return Page(self._facts(reply["_embedded"]["facts"]), int(reply["count"]))

    def search(self, **filters: str | float) -> list[Fact]:
        """Filter facts, or rank them by `q`. This gives confidence, but at most PAGE_SIZE rows."""
        query = {"limit": PAGE_SIZE} | filters
        reply = self.server.get(f"{self.route}/search", "search", **query)
        return self._facts(reply["_embedded"]["results"])

    def topics(self) -> set[str]:
        """Name the topics that hold at least one fact."""
        reply = self.server.get(f"{self.route}/topics", "topics")
        return {topic["name"] for topic in reply["_embedded"]["topics"] or []}

    def domains(self) -> dict[str, float]:
        """Count the facts of each domain."""
        return self.server.get(f"{self.route}/stats", "stats").get("domains") or {}

    def root_among(self, paths: list[str]) -> str:
        """Work out the root folder from some of the repo's paths, since no route states it."""
        if not paths or any(path.startswith(f"{ROOT}/") for path in paths):
            return ROOT
        topics = set(TOPICS)
        with contextlib.suppress(KnomitError):
            topics = self.topics() or topics
        return Counter(root_of(path, topics) for path in paths).most_common(1)[0][0]

    def fact(self, path: str) -> Fact | None:
        """Fetch one fact with its refs and checks, or None if it has been retracted."""
        row = self.fact_row(path)
        if row is None:
            return None
        checks = split_block(row.get("body", ""))[1]
        return _listed(row).replace(type=row.get("type") or "observation", checks=checks)

    def fact_row(self, path: str) -> Any:
        """Fetch the server's JSON for one fact, or None if it has no such fact."""
        try:
            return self.server.get(self.fact_route(path), "fact")
        except KnomitError as error:
            if error.reason == "fact_not_found":
                return None
            raise

    def has_history(self, path: str) -> bool:
        """Say whether any commit has touched `path`, as one has if its fact was retracted."""
        reply = self._optional(f"{self.fact_route(path)}/commits", "commits")
        return bool(reply.get("count") or any(reply.get("_embedded", {}).values()))

    def lists(self, path: str, **filters: str) -> bool:
        """Say whether a listing with these filters has the fact at `path`."""
        return any(
            fact.path == path for fact in self.page(0, PAGE_SIZE, path=path, **filters).facts
        )

    def fact_route(self, path: str) -> str:
        """Return a fact's route. A `..` in it would lead to another route, even another repo's."""
        if not {"", ".", ".."}.isdisjoint(path.split("/")) or not _is_unicode(path):
            shown = text.one_line(path, 200)
            raise KnomitError("invalid_path", f'"{shown}" is not the path of a fact')
        return f"{self.route}/facts/{quote(path, safe=_PLAIN_IN_A_PATH)}"

    def _optional(self, route: str, shape: str) -> Any:
        """Get a resource that a server may not have, in which case it is empty."""
        reply = self.server.clients.request("GET", route)
        if reply.status == HTTPStatus.NOT_FOUND:
            return {}
        if reply.status != HTTPStatus.OK:
            raise transport.status_failure(self.server.address, reply.status, reply.body)
        return self.server.checked(self.server.parse(reply.body), shape)

    def _facts(self, rows: list[object] | None) -> list[Fact]:
        return [_listed(self.server.checked(row, "fact")) for row in rows or []]


def list_facts(
    repo: Repo, on_page: Callable[[list[Fact]], None] = lambda facts: None
) -> tuple[dict[str, Fact], bool]:
    """Map each path to its fact, and say whether the listing is known to be whole.

    Pages go by offset, so a write between two of them can hide a fact from both. Only a listing
    that nothing disturbed shows that a fact is absent. It raises if the server is indexing.
    """
    repo.check_indexed()
    for _ in range(_ATTEMPTS):
        pages = []
        for page in _pages(repo):
            on_page(page.facts)
            pages.append(page)
        listed = {fact.path: fact for page in pages for fact in page.facts}
        adds_up = all(page.total == len(listed) for page in pages)
        # Every write moves a fact to the front, so the first page shows whether there was one.
        if adds_up and (len(pages) == 1 or _versions(repo.page()) == _versions(pages[0])):
            # A server that has restarted meanwhile is indexing again.
            repo.check_indexed()
            return listed, True
    return listed, False


def kept_changing(repo: Repo) -> KnomitError:
    """Return the failure for a listing that never came out whole."""
    return KnomitError(
        reasons.FACTS_CHANGING,
        f"the facts at {repo.server.address} kept changing while they were listed; try again",
    )


def endless(repo: Repo) -> KnomitError:
    """Return the failure for a listing of more pages than any real repo has."""
    return repo.server.unexpected(
        f"the list of facts goes on for over {MOST_PAGES} pages; check that the server is healthy"
    )


def in_parallel(request: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `request(item)` for each item, in order, with a few under way at a time.

    Once one has failed no other starts, so a server that hangs is waited for only once.
    """
    failures: list[Exception] = []

    def unless_failed(item: T) -> R:
        if failures:
            raise failures[0]
        try:
            return request(item)
        except Exception as error:
            failures.append(error)
            raise

    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        yield from pool.map(unless_failed, items)


def or_its_fault(request: Callable[[T], R]) -> Callable[[T], R | KnomitError]:
    """Wrap a request about one fact, to return and not raise a failure that spares the others."""

    def attempt(item: T) -> R | KnomitError:
        try:
            return request(item)
        except KnomitError as error:
            if error.reason in _FAULTS_OF_ONE_FACT:
                return error
            raise

    return attempt


@functools.cache
def _shapes() -> Any:
    return schema.load("server")["$defs"]


def _pages(repo: Repo) -> Iterator[Page]:
    """Yield the pages, asking for a few at a time so that a wrong count costs few requests."""
    first = repo.page()
    yield first
    size = len(first.facts) or max(first.total, 1)
    for start in range(size, first.total, size * _CONNECTIONS):
        offsets = range(start, first.total, size)[:_CONNECTIONS]
        pages = list(in_parallel(repo.page, offsets))
        yield from pages
        if not pages[-1].facts or _paths(pages[-1]) == _paths(first):
            return
        if first.total > size * MOST_PAGES:
            raise endless(repo)


def _paths(page: Page) -> list[str]:
    return [fact.path for fact in page.facts]


def _versions(page: Page) -> tuple[int, list[tuple[str, float]]]:
    return page.total, [(fact.path, fact.committed_at) for fact in page.facts]


def _listed(row: dict[str, Any]) -> Fact:
    """Read a row. A listing has no refs or confidence, and a search no refs or date."""
    return Fact(
        row["path"],
        row["title"],
        domain=row.get("domain"),
        confidence=row.get("confidence", 0),
        entities=row.get("entities"),
        refs=[ref["raw"] for ref in row.get("refs") or []],
        committed_at=row.get("committed_at", 0),
        expired=row.get("expired", False),
        is_whole=False,
    )


def _is_unicode(path: str) -> bool:
    return path.encode(errors="ignore").decode() == path


def _lens_route(scope: Scope) -> str:
    return f"/lenses/{quote(scope.name, safe='')}"
