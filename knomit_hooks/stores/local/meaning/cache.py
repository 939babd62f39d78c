"""The vectors that have been worked out, by the content that each stands for."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from knomit_hooks.base import files, state
from knomit_hooks.stores.local.meaning import model

T = TypeVar("T")

# Raise this with any change to the table, or to how a fact becomes a vector.
_VERSION = "1"
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB, checksum)"
_KEYS_AT_ONCE = 500
_WAIT_SECONDS = 5
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class VectorCache:
    """One file in the state directory, which all the worktrees of `repository` share.

    No failure gets out: what cannot be read is missing. `was_damaged` is set when damage is met,
    which is cleared away unless the cache is only `looked_at`. `failure` says why it could not be
    used the last time, if so.
    """

    def __init__(self, repository: str, *, looked_at: bool = False) -> None:
        self.folder = state.entry("vectors", repository, model.WEIGHTS.sha256, _VERSION)
        self.file = os.path.join(self.folder, "vectors.sqlite")
        self.was_damaged = False
        self.failure = ""
        self._mends = not looked_at

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Return the vectors that it has of `keys`."""
        wanted = sorted(keys)

        def read(db: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for start in range(0, len(wanted), _KEYS_AT_ONCE):
                some = wanted[start : start + _KEYS_AT_ONCE]
                query = f"SELECT * FROM vectors WHERE key IN ({', '.join('?' * len(some))})"
                for key, vector, checksum in db.execute(query, some).fetchall():
                    if isinstance(vector, bytes) and zlib.crc32(vector) == checksum:
                        found[key] = vector
                    else:
                        raise sqlite3.DatabaseError("a vector has the wrong checksum")
            return found

        return (self._use(read) if wanted else None) or {}

    def put(self, vectors: Mapping[str, bytes]) -> None:
        """Keep vectors for later."""
        rows = [(key, vector, zlib.crc32(vector)) for key, vector in vectors.items()]
        self._use(lambda db: db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows))

    def _use(self, use: Callable[[sqlite3.Connection], T]) -> T | None:
        self.failure = ""
        try:
            # The folder's age is what pruning goes by.
            os.utime(state.ensure(self.folder))
            with contextlib.closing(sqlite3.connect(self.file, _WAIT_SECONDS)) as db, db:
                db.execute(_TABLE)
                return use(db)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in _DAMAGE:
                self._discard()
            else:
                self.failure = str(error)
        except OSError as error:
            self.failure = error.strerror or str(error)
        return None

    def _discard(self) -> None:
        self.was_damaged = True
        if self._mends:
            with contextlib.suppress(OSError):
                files.remove_if_present(f"{self.file}-journal")
                files.remove_if_present(self.file)
