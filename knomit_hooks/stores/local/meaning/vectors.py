"""Keeping a vector for each fact of a store, where there is a model to give one."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from knomit_hooks.base import processes, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, duplicate_key
from knomit_hooks.stores.api import Embedded, Progress, SearchHealth, no_progress
from knomit_hooks.stores.local.catalog import Catalog
from knomit_hooks.stores.local.folder import FactFolder
from knomit_hooks.stores.local.meaning import model
from knomit_hooks.stores.local.meaning.cache import VectorCache
from knomit_hooks.stores.local.meaning.encoder import Encoder
from knomit_hooks.stores.local.scan import stamp_at

if TYPE_CHECKING:
    from knomit_hooks.stores.local.meaning.space import Space

# The variables that name the store to the process which works a backlog off.
BACKLOG_HOME, BACKLOG_REPO = "_KNOMIT_BACKLOG_HOME", "_KNOMIT_BACKLOG_REPO"

# So many facts are embedded while a caller waits. Of a longer backlog, only the most urgent are.
_WHILE_WAITING = 100
_URGENT = 20
_BATCH = 64
_MOST_THREADS = 8
_SECONDS_BETWEEN_STARTS = 60


class FactVectors:
    """The vectors of the facts in `folder`, by their `duplicate_key`. Threads may share it.

    Without a model it gives none, and `warnings` says why.
    """

    def __init__(self, folder: FactFolder, repository: str, repo: str) -> None:
        self.cache = VectorCache(repository)
        self._folder, self._repository, self._repo = folder, repository, repo
        self._lock = threading.RLock()
        self._encoder: Encoder | None = None
        self._failure: KnomitError | None = None
        self._tried: object = None
        self._known: dict[str, bytes] = {}
        self._space: Space | None = None
        self._revision = ""
        self._backlog = 0
        self._next_start = 0.0

    def of_text(self, words: str) -> bytes | None:
        """Return the vector of a query, unless that would mean nothing."""
        encoder = self._loaded()
        return encoder.encode(words) if encoder and model.can_read(words) else None

    def of_fact(self, fact: Fact) -> bytes | None:
        """Do as `of_text` does for a fact, which need not be saved."""
        known = self._known.get(duplicate_key(fact))
        return known if known and model.can_read(_text_of(fact)) else self.of_text(_text_of(fact))

    def space(self, catalog: Catalog, urgent: Sequence[int] = ()) -> Space | None:
        """Return the vectors of the catalog's facts, having made up for those that it lacks.

        A long backlog is left to another process, but for the first of the facts in `urgent`.
        """
        if not (encoder := self._loaded()):
            return None
        from knomit_hooks.stores.local.meaning.space import Space

        with self._lock:
            revision = catalog.index.revision()
            if revision != self._revision or self._backlog:
                keys = catalog.keys()
                known = self._known
                self._known = {key: known[key] for key in keys.values() if key in known}
                self._catch_up(encoder, catalog, keys, urgent)
                known = self._known
                self._space = Space({id: known[key] for id, key in keys.items() if key in known})
                self._revision = revision
            return self._space

    def add(self, facts: Iterable[Fact]) -> None:
        """Embed facts that were just saved. Without a model, a later search will."""
        by_key = {duplicate_key(fact): fact for fact in facts}
        if not by_key or not os.path.exists(model.WEIGHTS.place()):
            return
        with self._lock:
            lacking = self._lacking(by_key)
            if lacking and (encoder := self._loaded()):
                self._embed(encoder, [by_key[key] for key in lacking[:_WHILE_WAITING]])
                if len(lacking) > _WHILE_WAITING:
                    self._start_on_backlog()

    def complete(self, paths: Mapping[str, str], progress: Progress = no_progress) -> Embedded:
        """Embed all that is missing, or raise why not. `paths` has a fact for each key."""
        encoder = self._encoder = self._encoder or Encoder()
        with self._lock:
            lacking, new = self._lacking(paths), 0
            for start in range(0, len(lacking), _BATCH):
                progress(start, len(lacking))
                # Another process may be at the same work.
                batch = self._lacking(lacking[start : start + _BATCH])
                new += self._embed(encoder, self._read(paths[key] for key in batch))
                if self.cache.failure:
                    raise KnomitError("vectors_not_kept", self._cannot_keep(self.cache))
        return Embedded(len(paths), new)

    def warnings(self) -> list[str]:
        """Say what kept the last search from going wholly by meaning. Damage is told once."""
        if self._failure:
            # To do without the extra is a choice, of which `doctor` is reminder enough.
            is_chosen = self._failure.reason == model.NO_EXTRA
            return [] if is_chosen else [f"search is by words alone, since {self._failure}"]
        found = []
        if self.cache.was_damaged:
            self.cache.was_damaged = False
            found.append("the vector cache was damaged, so it is being made again")
        if self.cache.failure:
            found.append(self._cannot_keep(self.cache))
        if self._backlog:
            found.append(
                f"search is by words alone for {text.counted(self._backlog, 'fact')} still to be "
                f"embedded; `{model.INDEX}` finishes that"
            )
        return found

    def examine(self, keys: set[str]) -> SearchHealth:
        """Look the model and the cache over, and mend nothing."""
        if not self._loaded() and (failure := self._failure):
            detail = f"by words alone, since {failure}"
            return SearchHealth(detail, False, is_faulty=failure.reason == model.BAD_MODEL)
        cache = VectorCache(self._repository, looked_at=True)
        lacking = len(keys) - len(cache.get(keys))
        if cache.was_damaged:
            return SearchHealth(f"{cache.file} is damaged", False, True, model.INDEX)
        if cache.failure:
            return SearchHealth(self._cannot_keep(cache), False, is_faulty=True)
        if lacking:
            detail = f"{text.counted(lacking, 'fact')} still to be embedded, as searches will do"
            return SearchHealth(detail, False, remedy=model.INDEX)
        return SearchHealth(f"by meaning and by words, with {model.NAME}", True)

    def _loaded(self) -> Encoder | None:
        """Load the model once. After a failure, try again only when its files have changed."""
        if self._encoder:
            return self._encoder
        with self._lock:
            stamps = [stamp_at(file.place()) for file in model.FILES]
            if not self._encoder and stamps != self._tried:
                self._tried = stamps
                try:
                    self._encoder, self._failure = Encoder(), None
                except KnomitError as failure:
                    self._failure = failure
            return self._encoder

    def _catch_up(
        self, encoder: Encoder, catalog: Catalog, keys: Mapping[int, str], urgent: Sequence[int]
    ) -> None:
        lacking = set(self._lacking(keys.values()))
        is_short = len(lacking) <= _WHILE_WAITING
        due = [id for id in (keys if is_short else urgent) if keys.get(id) in lacking]
        self._embed(encoder, self._read(catalog.paths(due if is_short else due[:_URGENT])))
        self._backlog = 0 if is_short else len(lacking.difference(self._known))
        if self._backlog:
            self._start_on_backlog()

    def _start_on_backlog(self) -> None:
        if time.monotonic() >= self._next_start and not self.cache.failure:
            self._next_start = time.monotonic() + _SECONDS_BETWEEN_STARTS
            store = {BACKLOG_HOME: self._folder.home, BACKLOG_REPO: self._repo}
            with contextlib.suppress(OSError):
                processes.start_detached("knomit_hooks.stores.local.backlog", store)

    def _lacking(self, keys: Iterable[str]) -> list[str]:
        """Take from the cache what it has of `keys`, and list the rest."""
        unknown = [key for key in keys if key not in self._known]
        self._known.update(self.cache.get(unknown))
        return [key for key in unknown if key not in self._known]

    def _read(self, paths: Iterable[str]) -> Iterator[Fact]:
        files = filter(None, map(self._folder.load_listed, paths))
        return (file.content for file in files if isinstance(file.content, Fact))

    def _embed(self, encoder: Encoder, facts: Iterable[Fact]) -> int:
        from concurrent.futures import ThreadPoolExecutor

        if not (texts := {duplicate_key(fact): _text_of(fact) for fact in facts}):
            return 0
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            vectors = dict(zip(texts, pool.map(encoder.encode, texts.values()), strict=True))
        self._known.update(vectors)
        self.cache.put(vectors)
        return len(vectors)

    @staticmethod
    def _cannot_keep(cache: VectorCache) -> str:
        return (
            f"cannot keep vectors in {cache.folder}: {cache.failure}; make that folder writable, "
            "or set XDG_STATE_HOME"
        )


def _text_of(fact: Fact) -> str:
    return f"{fact.title}\n{fact.body}"
