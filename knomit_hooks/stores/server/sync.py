"""Updating the fact index from a server, in small steps so that a kill loses little work."""

import contextlib
import time
from collections.abc import Mapping

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.api import Progress
from knomit_hooks.stores.index import Index, with_index
from knomit_hooks.stores.index_writer import IndexWriter
from knomit_hooks.stores.server.rest import (
    Repo,
    Server,
    in_parallel,
    kept_changing,
    list_facts,
    or_its_fault,
)

_BATCH = 64
_LONGER_THAN_A_STAMP = 1.5


def sync(
    index: Index, binding: Binding, timeout: float, progress: Progress, *, if_written: bool = False
) -> None:
    """Refresh the index and record how that went. The caller holds the refresh lock.

    With `if_written`, nothing is done while the branch is at the commit of the last refresh.
    """
    writer = IndexWriter(index)
    try:
        with Server(binding.address, timeout) as server:
            repo = server.write_repo(binding.scope)
            if if_written and writer.is_at(repo.check_indexed()):
                return
            writer.record_start(repo.name)
            commit = repo.check_indexed()
            listed, is_whole = list_facts(repo, writer.store_listed)
            if is_whole:
                writer.keep_only(set(listed))
            newest = max((fact.committed_at for fact in listed.values()), default=0)
            _fetch_refs(writer, repo, newest, progress)
        if not is_whole:
            raise kept_changing(repo)
    except KnomitError as failure:
        index.record_end(failure)
        raise
    writer.record_commit(commit)
    index.record_end(None)


def store_ahead(binding: Binding, written: Mapping[str, Fact | None]) -> None:
    """Put facts that were just written, or None for those retracted, into the index.

    So a new rule applies to the very next edit. If this fails, the next refresh makes up for it.
    """

    def store(index: Index) -> None:
        writer = IndexWriter(index)
        facts = [fact.replace(committed_at=time.time()) for fact in written.values() if fact]
        writer.drop(path for path, fact in written.items() if fact is None)
        writer.store_listed(facts)
        writer.store_checks(facts)
        writer.store_refs((fact.path, fact.refs, False) for fact in facts)

    with contextlib.suppress(KnomitError, OSError):
        with_index(binding, store)


def _fetch_refs(writer: IndexWriter, repo: Repo, newest: float, progress: Progress) -> None:
    """Fetch the refs of each fact that is new or has changed, as listings leave them out.

    Stamps are whole seconds, so a fact can change again and keep its stamp. Its refs are final
    only if fetched once that second is over: when a later stamp exists, or when we have known
    the stamp for longer than a second. Neither test compares two clocks.
    """
    unfinished = writer.unfinished()
    failures: list[KnomitError] = []
    for start in range(0, len(unfinished), _BATCH):
        progress(start, len(unfinished))
        now = time.time()
        is_final = {
            path: committed_at < newest or now - listed_at > _LONGER_THAN_A_STAMP
            for path, committed_at, listed_at in unfinished[start : start + _BATCH]
        }
        failures += _fetch_batch(writer, repo, is_final)
        if len(failures) >= _BATCH:
            break
    if failures:
        raise failures[0]


def _fetch_batch(writer: IndexWriter, repo: Repo, is_final: dict[str, bool]) -> list[KnomitError]:
    """Store what can be fetched, so that one broken fact does not keep the others out."""
    replies = dict(zip(is_final, in_parallel(or_its_fault(repo.fact), is_final), strict=True))
    # First, since storing its refs can make a fact final.
    writer.store_checks(fact for fact in replies.values() if isinstance(fact, Fact))
    writer.store_refs(
        (path, fact.refs, is_final[path])
        for path, fact in replies.items()
        if isinstance(fact, Fact)
    )
    writer.drop(path for path, fact in replies.items() if fact is None)
    return [reply for reply in replies.values() if isinstance(reply, KnomitError)]
