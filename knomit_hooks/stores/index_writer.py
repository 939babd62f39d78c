"""Filling the fact index. The hooks that only ask it are spared these imports."""

import json
import time
from collections.abc import Iterable

from knomit_hooks.base import text
from knomit_hooks.facts.checks import FORBIDS, as_data, places_of
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.prefilter import needed_words
from knomit_hooks.facts.refs import (
    SCHEME,
    files_named,
    is_file_ref,
    parse_ref,
    patterns_of,
)
from knomit_hooks.facts.retirement import retires_at, retiring_keys
from knomit_hooks.stores.index import Index, file_key


class IndexWriter:
    """The changes that a refresh makes to an open index, and what it has yet to do."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._db = index.connection

    def lacking_digests(self, limit: int) -> dict[str, list[str]]:
        """Map up to `limit` facts that have no digests, and were not tried, to their refs."""
        rows = self._db.execute(
            "SELECT path, refs FROM facts"
            " WHERE derived_digests IS NULL AND digests = '{}' AND refs != '[]' LIMIT ?",
            (limit,),
        )
        return {path: json.loads(refs) for path, refs in rows}

    def store_derived_digests(self, refs_of: dict[str, list[str]], digests: dict[str, str]) -> None:
        """Store what was worked out for the facts that `lacking_digests` gave."""
        rows = (
            (json.dumps({ref: digests[ref] for ref in refs if ref in digests}), path)
            for path, refs in refs_of.items()
        )
        with self._db:
            self._db.executemany("UPDATE facts SET derived_digests = ? WHERE path = ?", rows)

    def unfinished(self) -> list[tuple[str, float, float]]:
        """List (path, committed_at, listed_at) of the facts still to fetch, newest first."""
        return self._db.execute(
            "SELECT path, committed_at, listed_at FROM facts WHERE NOT is_final AND NOT expired"
            " ORDER BY committed_at DESC"
        ).fetchall()

    def record_start(self, repo: str) -> None:
        """Note that a refresh has begun. Another repo's facts go, as a lens can be repointed."""
        if self._index.status().repo != repo:
            self.keep_only(set())
        with self._db:
            self._db.execute("UPDATE status SET repo = ?, is_underway = 1, reason = NULL", (repo,))
        self.record_commit("")

    def record_commit(self, commit: str) -> None:
        """Note that the index has all that was written up to a server's `commit`."""
        with self._db:
            self._db.execute("UPDATE synced SET server_commit = ?", (commit,))

    def is_at(self, commit: str) -> bool:
        """Say whether `commit` is the one that was last recorded."""
        return bool(commit) and self._db.execute("SELECT * FROM synced").fetchone() == (commit,)

    def store_listed(self, facts: Iterable[Fact]) -> None:
        """Store facts from a listing, which has no refs."""
        with self._db:
            for fact in facts:
                if self._upsert(fact):
                    self._link(fact.path)

    def store_refs(self, fetched: Iterable[tuple[str, list[str], bool]]) -> None:
        """Store (path, refs, whether they are final)."""
        with self._db:
            for path, refs, is_final in fetched:
                self._db.execute(
                    "UPDATE facts SET refs = ?, is_final = ?, derived_digests = NULL"
                    " WHERE path = ?",
                    (_source_refs(refs), is_final, path),
                )
                self._link(path)

    def store_checks(self, fetched: Iterable[Fact]) -> None:
        """Store the types and checks of facts that were listed without them."""
        with self._db:
            for fact in fetched:
                self._store_checks(fact)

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
                self._store_checks(fact)
                self._store_standing(fact)

    def store_left_out(self, files: Iterable[tuple[str, int, str]]) -> None:
        """Store what `left_out` is to give."""
        if (rows := sorted(files)) != self._index.left_out():
            with self._db:
                self._db.execute("UPDATE left_out SET files = ?", (json.dumps(rows),))

    def redate(self, dates: Iterable[tuple[str, float]]) -> None:
        """Store (path, committed_at) for facts that have not changed otherwise."""
        with self._db:
            rows = ((date, path) for path, date in dates)
            self._db.executemany("UPDATE facts SET committed_at = ? WHERE path = ?", rows)

    def keep_only(self, paths: set[str]) -> None:
        """Forget every fact but those at `paths`."""
        self.drop([path for (path,) in self._db.execute("SELECT path FROM facts")], unless=paths)

    def drop(self, paths: Iterable[str], unless: Iterable[str] = ()) -> None:
        """Forget the facts at `paths`, except for those in `unless`."""
        with self._db:
            self._delete(set(paths).difference(unless))

    def _delete(self, paths: Iterable[str]) -> None:
        rows = [(path,) for path in paths]
        self._db.executemany("DELETE FROM facts WHERE path = ?", rows)
        self._db.executemany("DELETE FROM scopes WHERE fact = ?", rows)
        self._unlink(rows)

    def _unlink(self, paths: list[tuple[str]]) -> None:
        self._db.executemany("DELETE FROM mentions WHERE fact = ?", paths)
        self._db.executemany("DELETE FROM patterns WHERE fact = ?", paths)
        if paths:
            self._db.execute("UPDATE revision SET number = number + 1")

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

    def _store_checks(self, fact: Fact) -> None:
        self._db.execute(
            "UPDATE facts SET type = ?, checks = ? WHERE path = ?",
            (fact.type, json.dumps(as_data(fact.checks)), fact.path),
        )
        self._db.execute("DELETE FROM scopes WHERE fact = ?", (fact.path,))
        rows = [
            (file_key(folder), file_key(glob), fact.path, word)
            for check in fact.checks
            for word in (check.kind == FORBIDS and needed_words(check.pattern)) or [""]
            for folder, glob in places_of(check.within)
        ]
        self._db.executemany("INSERT OR IGNORE INTO scopes VALUES (?, ?, ?, ?)", rows)

    def _store_standing(self, fact: Fact) -> None:
        """Store what can unseat a fact while its code stays as it is."""
        if cites := [r for r in fact.refs if r.startswith(f"{ROOT}/") and r not in fact.digests]:
            self._db.execute(
                "UPDATE facts SET cites = ? WHERE path = ?", (json.dumps(cites), fact.path)
            )
        if keys := retiring_keys(fact.written):
            self._db.execute(
                "UPDATE facts SET retiring = ?, retires_at = ? WHERE path = ?",
                (json.dumps(keys), retires_at(keys), fact.path),
            )

    def _link(self, path: str) -> None:
        """Work out again which files a fact is about."""
        row = self._db.execute(
            "SELECT entities, refs FROM facts WHERE path = ?", (path,)
        ).fetchone()
        entities, refs = map(json.loads, row) if row else ([], [])
        names = entities + refs
        self._unlink([(path,)])
        self._db.executemany(
            "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)",
            [(file_key(file), path, source) for n in names for file, source in files_named(n)],
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO patterns VALUES (?, ?, ?, ?)",
            [
                (file_key(folder), file_key(glob), path, _source_id(entity))
                for entity in entities + list(filter(is_file_ref, refs))
                for folder, glob in patterns_of(entity)
            ],
        )


def _source_id(entity: str) -> str:
    ref = parse_ref(entity)
    return ref.source_id if ref else ""


def _source_refs(refs: list[str]) -> str:
    return json.dumps([ref for ref in refs if ref.startswith(SCHEME) or is_file_ref(ref)])
