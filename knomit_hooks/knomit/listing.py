"""Reading a server's facts in bulk: pages that shift, and a request for each fact."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.server import MOST_PAGES, Page, Repo

T = TypeVar("T")
R = TypeVar("R")

_CONNECTIONS = 8
_ATTEMPTS = 5
_FAULTS_OF_ONE_FACT = (
    *("server_error", "unexpected_reply", "unexpected_status"),
    *("too_large", "invalid_path", "fact_refused"),
)


def list_facts(
    repo: Repo, on_page: Callable[[list[Fact]], None] = lambda facts: None
) -> tuple[dict[str, Fact], bool]:
    """Map each path to its fact, and say whether the listing is known to be whole.

    Pages go by offset, so a write between two of them can hide a fact from both. Only a listing
    that nothing disturbed shows that a fact is absent.
    """
    for _ in range(_ATTEMPTS):
        pages = []
        for page in _pages(repo):
            on_page(page.facts)
            pages.append(page)
        listed = {fact.path: fact for page in pages for fact in page.facts}
        adds_up = all(page.total == len(listed) for page in pages)
        # Every write moves a fact to the front, so the first page shows whether there was one.
        if adds_up and (len(pages) == 1 or _versions(repo.page()) == _versions(pages[0])):
            return listed, True
    return listed, False


def kept_changing(repo: Repo) -> KnomitError:
    """Return the failure for a listing that never came out whole."""
    return KnomitError(
        "facts_changing",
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
