"""The fact index: which facts name which files, in SQLite.

Either store fills it. A server cannot filter by ref, and a hook has no time to read every file.
"""

from __future__ import annotations

import json
import os
import time

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.refs import SCHEME, files_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable

# Raise this with any change to the tables or to what they mean: the index is then rebuilt.
VERSION = 2
TABLES = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE status (id, repo, is_underway, ended_at, reason, message);
INSERT INTO status VALUES (hex(randomblob(8)), NULL, 0, 0, NULL, NULL);
CREATE TABLE facts (
    path PRIMARY KEY, title, entities, expired, committed_at,
    listed_at,          -- when the columns above were first seen to have these values
    refs DEFAULT '[]',
    digests DEFAULT '{{}}',
    is_final DEFAULT 0  -- whether refs are known to be those of this very version
);
CREATE TABLE mentions (file, fact, source_id, PRIMARY KEY (file, fact, source_id)) WITHOUT ROWID;
CREATE INDEX mentions_by_fact ON mentions (fact);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Status:
    """How the last refresh went. `id` changes when the index is rebuilt."""

    def __init__(self, row: tuple[str, str | None, int, float, str | None, str]) -> None:
        self.id, self.repo, self.is_underway, self.ended_at, reason, message = row
        self.failure = KnomitError(reason, message) if reason else None


class Index:
    def __init__(self, folder: str, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = connection

    @property
    def connection(self) -> sqlite3.Connection:
        """The database, in which a store may keep tables of its own."""
        return self._db

    def status(self) -> Status:
        return Status(self._db.execute("SELECT * FROM status").fetchone())

    def facts_naming(self, file: str) -> list[tuple[str, str, str]]:
        """List (path, title, source id) for each way that a live fact names `file`."""
        return self._db.execute(
            "SELECT path, title, source_id FROM mentions JOIN facts ON path = fact"
            " WHERE file = ? AND NOT expired ORDER BY committed_at DESC, path",
            (_file_key(file),),
        ).fetchall()

    def live_facts(self) -> list[tuple[str, str, list[str], list[str]]]:
        """List (path, title, entities, refs)."""
        rows = self._db.execute("SELECT path, title, entities, refs FROM facts WHERE NOT expired")
        return [(path, title, json.loads(e), json.loads(r)) for path, title, e, r in rows]

    def facts(self) -> list[Fact]:
        """List the live facts, newest first, with their entities, source refs and digests."""
        rows = self._db.execute(
            "SELECT path, title, entities, refs, digests, committed_at FROM facts"
            " WHERE NOT expired ORDER BY committed_at DESC, path"
        )
        return [_as_fact(*row) for row in rows]

    def unfinished(self) -> list[tuple[str, float, float]]:
        """List (path, committed_at, listed_at) of the facts still to fetch, newest first."""
        return self._db.execute(
            "SELECT path, committed_at, listed_at FROM facts WHERE NOT is_final AND NOT expired"
            " ORDER BY committed_at DESC"
        ).fetchall()

    def record_start(self, repo: str) -> None:
        """A lens can be given another write repo, and then none of the old facts may remain."""
        if self.status().repo != repo:
            self.keep_only(set())
        with self._db:
            self._db.execute("UPDATE status SET repo = ?, is_underway = 1, reason = NULL", (repo,))

    def store_listed(self, facts: Iterable[Fact]) -> None:
        with self._db:
            for fact in facts:
                if self._upsert(fact):
                    self._link(fact.path)

    def store_refs(self, fetched: Iterable[tuple[str, list[str], bool]]) -> None:
        """Store (path, refs, whether they are final)."""
        with self._db:
            for path, refs, is_final in fetched:
                self._db.execute(
                    "UPDATE facts SET refs = ?, is_final = ? WHERE path = ?",
                    (_source_refs(refs), is_final, path),
                )
                self._link(path)

    def replace(self, paths: Iterable[str], facts: Iterable[Fact]) -> None:
        """Forget `paths`, and store `facts`, which come with their refs. Commits once."""
        with self._db:
            self._delete(paths)
            for fact in facts:
                self._upsert(fact)
                self._db.execute(
                    "UPDATE facts SET refs = ?, digests = ?, is_final = 1 WHERE path = ?",
                    (_source_refs(fact.refs), json.dumps(fact.digests), fact.path),
                )
                self._link(fact.path)

    def redate(self, dates: Iterable[tuple[str, float]]) -> None:
        """Store (path, committed_at) for facts that have not changed otherwise."""
        with self._db:
            rows = ((date, path) for path, date in dates)
            self._db.executemany("UPDATE facts SET committed_at = ? WHERE path = ?", rows)

    def keep_only(self, paths: set[str]) -> None:
        self.drop([path for (path,) in self._db.execute("SELECT path FROM facts")], unless=paths)

    def drop(self, paths: Iterable[str], unless: Iterable[str] = ()) -> None:
        with self._db:
            self._delete(set(paths).difference(unless))

    def record_end(self, failure: KnomitError | None) -> None:
        outcome = (failure.reason, text.one_line(str(failure))) if failure else (None, None)
        with self._db:
            self._db.execute(
                "UPDATE status SET is_underway = 0, ended_at = ?, reason = ?, message = ?",
                (time.time(), *outcome),
            )
        # The folder's age is what pruning goes by.
        os.utime(self.folder)

    def _delete(self, paths: Iterable[str]) -> None:
        rows = [(path,) for path in paths]
        self._db.executemany("DELETE FROM facts WHERE path = ?", rows)
        self._db.executemany("DELETE FROM mentions WHERE fact = ?", rows)

    def _upsert(self, fact: Fact) -> bool:
        """Return whether the fact was new or changed. Its old refs serve until it is fetched."""
        values = (text.one_line(fact.title), json.dumps(fact.entities), fact.expired)
        cursor = self._db.execute(
            "INSERT INTO facts (path, title, entities, expired, committed_at, listed_at)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (path) DO UPDATE"
            " SET (title, entities, expired, committed_at, listed_at) = (?2, ?3, ?4, ?5, ?6),"
            " is_final = 0 WHERE (title, entities, expired, committed_at) != (?2, ?3, ?4, ?5)",
            (fact.path, *values, float(fact.committed_at), time.time()),
        )
        return cursor.rowcount > 0

    def _link(self, path: str) -> None:
        rows = self._db.execute("SELECT entities, refs FROM facts WHERE path = ?", (path,))
        names = [name for row in rows for column in row for name in json.loads(column)]
        self._db.execute("DELETE FROM mentions WHERE fact = ?", (path,))
        self._db.executemany(
            "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)",
            [(_file_key(file), path, source) for n in names for file, source in files_named(n)],
        )


def _source_refs(refs: list[str]) -> str:
    return json.dumps([ref for ref in refs if ref.startswith(SCHEME)])


def _as_fact(path: str, title: str, entities: str, refs: str, digests: str, date: float) -> Fact:
    fact = Fact({"path": path, "title": title, "committed_at": date})
    fact.entities, fact.refs, fact.digests = map(json.loads, (entities, refs, digests))
    return fact


def _file_key(file: str) -> bytes:
    if not file.isascii():
        import unicodedata

        # macOS spells an accent as two characters where a keyboard types one.
        file = unicodedata.normalize("NFC", file)
    return file.encode("utf-8", "surrogatepass")
