"""Bringing the fact index up to date. Progress is saved as it is made, so a kill costs little."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.index import Index
from knomit_hooks.knomit.server import Page, Repo, Server

Progress = Callable[[int, int], None]

_CONNECTIONS = 8
_BATCH = 64
_LISTING_ATTEMPTS = 5
_LONGER_THAN_A_STAMP = 1.5
_FAULTS_OF_ONE_FACT = ("server_error", "unexpected_reply", "unexpected_status", "too_large")


def refresh(
    index: Index, binding: Binding, timeout: float, progress: Progress = lambda done, total: None
) -> None:
    """Refresh the index and record how that went. The caller holds the refresh lock."""
    try:
        with Server(binding.address, timeout) as server, ThreadPoolExecutor(_CONNECTIONS) as pool:
            repo = server.write_repo(binding.scope)
            index.record_start(repo.name)
            listed, is_whole = _store_listing(index, repo, pool)
            newest = max((fact.committed_at for fact in listed.values()), default=0)
            _fetch_refs(index, repo, pool, newest, progress)
        if not is_whole:
            raise KnomitError(
                "facts_changing",
                f"the facts at {binding.address} kept changing while they were listed; try again",
            )
    except KnomitError as failure:
        index.record_end(failure)
        raise
    index.record_end(None)


def _store_listing(index: Index, repo: Repo, pool: Executor) -> tuple[dict[str, Fact], bool]:
    """Pages go by offset, so a write between two of them can hide a fact from both.

    Only a listing that nothing disturbed may be taken to show what was retracted.
    """
    for _ in range(_LISTING_ATTEMPTS):
        pages = _store_pages(index, repo, pool)
        listed = {fact.path: fact for page in pages for fact in page.facts}
        adds_up = all(page.total == len(listed) for page in pages)
        # Every write moves a fact to the front, so the first page shows whether there was one.
        if adds_up and (len(pages) == 1 or _versions(repo.page()) == _versions(pages[0])):
            index.keep_only(set(listed))
            return listed, True
    return listed, False


def _store_pages(index: Index, repo: Repo, pool: Executor) -> list[Page]:
    pages = [repo.page()]
    index.store_listed(pages[0].facts)
    size = len(pages[0].facts)
    offsets = range(size, pages[0].total, size) if size else range(0)
    # Asking a few at a time keeps a wrong count from costing more than a few requests.
    while offsets and pages[-1].facts:
        for page in pool.map(repo.page, offsets[:_CONNECTIONS]):
            index.store_listed(page.facts)
            pages.append(page)
        offsets = offsets[_CONNECTIONS:]
    return pages


def _versions(page: Page) -> tuple[int, list[tuple[str, float]]]:
    return page.total, [(fact.path, fact.committed_at) for fact in page.facts]


def _fetch_refs(
    index: Index, repo: Repo, pool: Executor, newest: float, progress: Progress
) -> None:
    """Stamps are whole seconds, so a fact can change again and keep its stamp.

    Its refs are final only if fetched once that second is over: when a later stamp exists,
    or when we have known the stamp for longer than a second. Neither compares two clocks.
    """
    unfinished = index.unfinished()
    failures: list[KnomitError] = []
    for start in range(0, len(unfinished), _BATCH):
        progress(start, len(unfinished))
        now = time.time()
        is_final = {
            path: committed_at < newest or now - listed_at > _LONGER_THAN_A_STAMP
            for path, committed_at, listed_at in unfinished[start : start + _BATCH]
        }
        failures += _fetch_batch(index, repo, pool, is_final)
        if len(failures) >= _BATCH:
            break
    if failures:
        raise failures[0]


def _fetch_batch(
    index: Index, repo: Repo, pool: Executor, is_final: dict[str, bool]
) -> list[KnomitError]:
    """Store what can be fetched, so that one broken fact does not keep the others out."""
    replies = dict(zip(is_final, pool.map(lambda path: _fetch(repo, path), is_final), strict=True))
    index.store_refs(
        (path, fact.refs, is_final[path])
        for path, fact in replies.items()
        if isinstance(fact, Fact)
    )
    index.drop(path for path, fact in replies.items() if fact is None)
    return [reply for reply in replies.values() if isinstance(reply, KnomitError)]


def _fetch(repo: Repo, path: str) -> Fact | KnomitError | None:
    try:
        return repo.fact(path)
    except KnomitError as error:
        if error.reason in _FAULTS_OF_ONE_FACT:
            return error
        raise
