"""The local store's tables in the index, and keeping them up to date with the fact files."""

import contextlib
import json
import math
import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, duplicate_key, is_fact_ref, topic_of
from knomit_hooks.facts.refs import files_named, is_file_ref
from knomit_hooks.stores.api import Commit, Progress, Unreadable, no_progress
from knomit_hooks.stores.index import Index
from knomit_hooks.stores.index_writer import IndexWriter
from knomit_hooks.stores.local.confirmations import facts_concerned
from knomit_hooks.stores.local.folder import FactFile, FactFolder, Listing, unreadable
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.scan import indexed_stamps, is_as_indexed, stamp_at

# Raise this with any change to the tables or to how terms are made: the index is then rebuilt.
VERSION = "5"
ENTITY, DOMAIN, CITED = "entity", "domain", "cited"
NO_SEARCH = (
    f"facts cannot be searched by text, since this Python's SQLite ({sqlite3.sqlite_version}) was "
    "built without FTS5; install knomit-claude again on another Python, as `uv tool install "
    "--managed-python --reinstall` does. Until then, list facts by entity, domain or path"
)

_WAIT_MS = 30_000
# A commit rewrites each page that it touched, and in a large index that is several for each fact.
# So batches are long, and grow with the work, unless there is a deadline to look at between them.
_BATCH = 1000
_MOST_BATCHES = 20
_TIMED_BATCH = 200
# Holds a batch's pages until its commit. SQLite's own 2 MB would spill them, and read them back.
_CACHE_KB_PER_FACT = 16
# A sync that runs out of time has at least read what a briefing leads with.
_FIRST_TOPICS = {"principles": 0, "invariants": 1}
_WORDS = "CREATE VIRTUAL TABLE {} USING fts5 (title, tags, body, near, tokenize = ascii)"
# Without FTS5 the words are still kept, since a review groups facts by them.
_PLAIN_WORDS = "CREATE TABLE {} (title, tags, body, near)"
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp, modified_at,
    date, commit_id DEFAULT '',  -- of its last commit; until then, modified_at and ''
    type, origin, confidence,
    essence,                     -- its duplicate_key
    length,                      -- how many terms it has in `words`
    line, problem                -- why it holds no fact, or NULL
);
CREATE INDEX IF NOT EXISTS files_by_date ON files (date DESC, path);
CREATE INDEX IF NOT EXISTS files_unreadable ON files (path) WHERE problem IS NOT NULL;
CREATE INDEX IF NOT EXISTS files_by_essence ON files (essence);
CREATE INDEX IF NOT EXISTS files_by_length ON files (length);
CREATE TABLE IF NOT EXISTS tags (kind, name TEXT, id, PRIMARY KEY (kind, name, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS tags_by_file ON tags (id);
{{words}};
-- The other files on which the reading of a fact rests: see `confirmations.Watched`.
CREATE TABLE IF NOT EXISTS watched (id, file, stamp, problem, PRIMARY KEY (id, file)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS commits (path TEXT PRIMARY KEY, id, time) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value);
INSERT OR IGNORE INTO notes VALUES ('version', '{VERSION}');
COMMIT;
"""


class Catalog:
    """What each fact file held when it was last read.

    It adds its tables to `index`, and changes both in one transaction.
    """

    def __init__(self, index: Index, repo: str) -> None:
        self.index = index
        self._writer = IndexWriter(index)
        self._db = index.connection
        self._db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
        if not self.rows("SELECT 1 FROM sqlite_master WHERE name = 'notes'"):
            self._writer.record_start(repo)
            words = _WORDS if self.has_fts5() else _PLAIN_WORDS
            self._db.executescript(_TABLES.format(words=words.format("IF NOT EXISTS words")))
        if self.note("version") != VERSION:
            raise sqlite3.DatabaseError("it was made by another version")
        # An FTS5 table has others behind it.
        self.can_search = bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = 'words_data'"))
        if not self.can_search and self.has_fts5():
            raise sqlite3.DatabaseError("it was made without FTS5")

    def has_fts5(self) -> bool:
        """Say whether this SQLite has the module that searches text."""
        self._db.execute("PRAGMA temp_store = MEMORY")
        try:
            self._db.execute(_WORDS.format("temp.probe"))
        except sqlite3.OperationalError as error:
            if "no such module" in str(error):
                return False
            raise
        self._db.execute("DROP TABLE temp.probe")
        return True

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run a query, and return all its rows."""
        return self._db.execute(query, values).fetchall()

    def note(self, name: str) -> str:
        """Return a value that the catalog keeps about itself, or ""."""
        found = self.rows("SELECT value FROM notes WHERE name = ?", name)
        return str(found[0][0]) if found else ""

    def stamp(self, path: str) -> int | None:
        """Return the stamp that a file had when it was last read, if it ever was."""
        found = self.rows("SELECT stamp FROM files WHERE path = ?", path)
        return int(found[0][0]) if found else None

    def count(self) -> int:
        """Count the files that hold a fact."""
        return int(self.rows("SELECT count(*) FROM files WHERE problem IS NULL")[0][0])

    def size(self) -> tuple[int, float]:
        """Return the number of facts, and their mean number of terms."""
        count, mean = self.rows("SELECT count(length), ifnull(avg(length), 0) FROM files")[0]
        return count, mean

    def keys(self) -> dict[int, str]:
        """Map each fact's id to its `duplicate_key`."""
        return dict(self.rows("SELECT id, essence FROM files WHERE essence IS NOT NULL"))

    def paths_by_key(self) -> dict[str, str]:
        """Map each `duplicate_key` to a fact that has it."""
        return dict(self.rows("SELECT essence, path FROM files WHERE essence IS NOT NULL"))

    def paths(self, ids: Iterable[int]) -> list[str]:
        """List the paths of the facts with these ids."""
        query = "SELECT path FROM files WHERE id = ?"
        return [path for id in ids for (path,) in self.rows(query, id)]

    def unreadable(self) -> list[Unreadable]:
        """List the files that hold no fact, and why."""
        return [Unreadable(*row) for row in self.index.left_out()]

    def titles(self) -> dict[str, str]:
        """Map each fact's path to its title."""
        return dict(self.rows("SELECT path, title FROM facts"))

    def dangling_refs(self) -> list[tuple[str, str]]:
        """List (path, ref) for each ref to a fact that has no file."""
        query = "SELECT path, name FROM tags JOIN files USING (id) WHERE kind = ?"
        return self.rows(f"{query} AND name NOT IN (SELECT path FROM files)", CITED)

    def last_change(self, path: str) -> Commit:
        """Return a fact's commit and date. The id is "" while its text is not committed."""
        found = self.rows("SELECT commit_id, date FROM files WHERE path = ?", path)
        return Commit(*found[0]) if found else Commit("", 0)

    def domains(self) -> dict[str, int]:
        """Count the facts of each domain."""
        return dict(self.rows("SELECT name, count(*) FROM tags WHERE kind = ? GROUP BY 1", DOMAIN))

    def worded_like(self, fact: Fact) -> list[str]:
        """List the facts that have the same `duplicate_key` as `fact`, the oldest first."""
        found = self.rows(
            "SELECT path FROM files WHERE essence = ? ORDER BY date", duplicate_key(fact)
        )
        return [path for (path,) in found]

    def citing(self, path: str) -> list[str]:
        """List the facts that have `path` among their refs."""
        query = "SELECT path FROM tags JOIN files USING (id) WHERE kind = ? AND name = ?"
        return sorted(other for (other,) in self.rows(query, CITED, path))

    def untold_principles(self) -> list[str]:
        """List the facts among the principles that lack the tags by which those are found."""
        found = self.rows(
            "SELECT path FROM files WHERE path LIKE 'kb/principles/%' AND problem IS NULL AND NOT"
            " (id IN (SELECT id FROM tags WHERE kind = ? AND name = 'designer')"
            " AND id IN (SELECT id FROM tags WHERE kind = ?)) ORDER BY path",
            *(ENTITY, DOMAIN),
        )
        return [path for (path,) in found]

    def reload(self, folder: FactFolder, paths: Iterable[str]) -> None:
        """Read these files again, and forget those that are gone."""
        # The slow part comes before the transaction, so that other writers get their turn.
        loaded = {path: _prepare(folder.load_listed(path)) for path in paths}
        with self._transaction():
            facts = []
            for path, (file, words) in loaded.items():
                if (file and file.stamp) != folder.stamp(path):
                    file, words = _prepare(folder.load_listed(path))
                self._forget(path)
                if file and isinstance(file.content, Fact):
                    self._add_fact(file, file.content, words)
                    facts.append(file.content.replace(committed_at=file.modified_at))
                elif file and isinstance(file.content, Unreadable):
                    self._add_problem(file, file.content)
            self._set_note("dated_at", "")
            self._writer.replace(loaded, facts)

    def expire_watchers(self) -> None:
        """Have each fact read again whose choice of a confirmation may have changed."""
        watched = self.rows("SELECT path, file, watched.stamp FROM watched JOIN files USING (id)")
        if paths := {path for path, file, stamp in watched if stamp_at(file) != stamp}:
            with self._transaction():
                self._expire(paths)

    def expire_confirmed(self, names: set[str]) -> None:
        """Have each fact read again that has gained or lost one of the confirmations `names`."""
        if changed := names.symmetric_difference(json.loads(self.note("confirmations") or "[]")):
            with self._transaction():
                self._expire(facts_concerned(changed, self.titles()))
                self._set_note("confirmations", json.dumps(list(names)))

    def bad_confirmations(self) -> list[tuple[str, str]]:
        """List (file, problem) for each confirmation that could not be read."""
        return self.rows("SELECT DISTINCT file, problem FROM watched WHERE problem != ''")

    def enlarge_cache(self, batch: int) -> None:
        """Let this connection keep more pages in memory, before a `batch` of files is reloaded."""
        self._db.execute(f"PRAGMA cache_size = -{_CACHE_KB_PER_FACT * max(batch, _BATCH)}")

    def store_folders(self, stamps: dict[str, int]) -> None:
        """Record the folders' stamps for `is_as_indexed`, once every file in them has been read."""
        with self._transaction():
            self._set_note("folders", json.dumps(stamps))

    def store_unreadable(self, skipped: list[Unreadable]) -> None:
        """Record in the index the files that hold no fact, and those that a scan `skipped`."""
        broken = self.rows("SELECT path, line, problem FROM files WHERE problem IS NOT NULL")
        self._writer.store_left_out([*skipped, *(unreadable(*row) for row in broken)])

    def store_commits(self, head: str, last: dict[str, Commit | None], is_whole: bool) -> None:
        """Record each fact's last commit up to `head`: for all facts, or for those that changed."""
        with self._transaction():
            if is_whole:
                self._db.execute("DELETE FROM commits")
            for path, commit in last.items():
                values = (commit.id, commit.time) if commit else (None, None)
                name = path.encode("utf-8", "replace").decode()
                self._db.execute("REPLACE INTO commits VALUES (?, ?, ?)", (name, *values))
            self._set_note("logged_to", head)

    def redate(self, head: str, edited: set[str]) -> None:
        """Give each fact the date of its last commit, unless it has been `edited` since."""
        with self._transaction():
            changes = []
            for path, modified_at, date, old_id, id, committed_at in self.rows(
                "SELECT path, modified_at, date, commit_id, commits.id, time"
                " FROM files LEFT JOIN commits USING (path)"
            ):
                now = (committed_at, id) if id and path not in edited else (modified_at, "")
                if now != (date, old_id):
                    changes.append((*now, path))
            self._db.executemany("UPDATE files SET date = ?, commit_id = ? WHERE path = ?", changes)
            self._set_note("dated_at", head)
            self._writer.redate((path, date) for date, _, path in changes)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _expire(self, paths: set[str]) -> None:
        self._db.executemany("UPDATE files SET stamp = 0 WHERE path = ?", zip(paths))

    def _set_note(self, name: str, value: str) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def _forget(self, path: str) -> None:
        for (id,) in self.rows("SELECT id FROM files WHERE path = ?", path):
            for table, key in (
                ("files", "id"),
                ("tags", "id"),
                ("watched", "id"),
                ("words", "rowid"),
            ):
                self._db.execute(f"DELETE FROM {table} WHERE {key} = ?", (id,))

    def _add_fact(self, file: FactFile, fact: Fact, words: tuple[str, ...]) -> None:
        length = sum(column.count(" ") + 1 for column in words if column)
        about = (fact.type, fact.origin, fact.confidence, duplicate_key(fact), length)
        id = self._db.execute(
            "INSERT INTO files"
            " (path, stamp, modified_at, date, type, origin, confidence, essence, length)"
            " VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8)",
            (file.path, file.stamp, file.modified_at, *about),
        ).lastrowid
        names = [*fact.entities, *filter(is_file_ref, fact.refs)]
        names += [file for name in names for file, _ in files_named(name)]
        tags = [(ENTITY, entity_key(name), id) for name in names]
        tags += [(DOMAIN, domain_key(name), id) for name in fact.domain]
        tags += [(CITED, ref, id) for ref in fact.refs if is_fact_ref(ref)]
        self._db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?, ?)", tags)
        if file.confirmed and file.confirmed.watched:
            rows = [(id, *watched) for watched in file.confirmed.watched]
            self._db.executemany("INSERT OR IGNORE INTO watched VALUES (?, ?, ?, ?)", rows)
        self._db.execute(
            "INSERT INTO words (rowid, title, tags, body, near) VALUES (?, ?, ?, ?, ?)",
            (id, *words),
        )

    def _add_problem(self, file: FactFile, problem: Unreadable) -> None:
        self._db.execute(
            "INSERT INTO files (path, stamp, line, problem) VALUES (?, ?, ?, ?)",
            (file.path, file.stamp, problem.line, problem.problem),
        )


def sync(
    catalog: Catalog,
    folder: FactFolder,
    progress: Progress = no_progress,
    seconds: float = math.inf,
) -> None:
    """Read the files that have changed.

    After `seconds` the rest is left to the next sync, so a briefing's facts are read first.
    """
    give_up = time.monotonic() + seconds
    try:
        folder.check_usable()
        catalog.expire_watchers()
        listing = None if is_as_indexed(folder.home, catalog.index) else folder.scan()
    except KnomitError as failure:
        catalog.index.record_end(failure)
        raise
    folder.clear_leftovers()
    is_read = not listing or _read_changed(catalog, folder, listing, progress, give_up)
    catalog.store_unreadable(listing.skipped if listing else [])
    if not is_read:
        return
    left = give_up - time.monotonic()
    # Without git's dates the files' own serve, until a later sync has more luck.
    with contextlib.suppress(KnomitError):
        _redate(catalog, FactHistory(folder.home, None if left == math.inf else max(left, 0.1)))
    catalog.index.record_end(None)


def entity_key(name: str) -> str:
    """Spell an entity as the catalog does."""
    return name.strip().casefold()


def domain_key(name: str) -> str:
    """Spell a domain as the catalog does."""
    return "-".join(name.casefold().split()).strip("/")


def _prepare(file: FactFile | None) -> tuple[FactFile | None, tuple[str, ...]]:
    """Return `file` with the values for its row in `words`."""
    if file is None or not isinstance(fact := file.content, Fact):
        return file, ()
    # The stemmers are slow to import, and a sync that finds no change does not need them.
    from knomit_hooks.stores.local.terms import terms_of

    category = fact.path.split("/")[2:-1]
    tags = " ".join([*fact.entities, *filter(is_file_ref, fact.refs), *fact.domain, *category])
    columns = [terms_of(column) for column in (fact.title, tags, fact.body)]
    near = " ".join(term for terms in [columns[0], *columns] for term in terms.near)
    return file, (*(" ".join(terms.exact) for terms in columns), near)


def _read_changed(
    catalog: Catalog, folder: FactFolder, listing: Listing, progress: Progress, give_up: float
) -> bool:
    """Make the catalog match `listing`, and say whether there was time for all of it."""
    catalog.expire_confirmed(folder.confirmations.names())
    known, found = indexed_stamps(catalog.index), listing.stamps
    # In order of path, the facts of a batch share pages in each table that is keyed by it.
    changed = sorted(path for path, stamp in found.items() if known.get(path) != stamp)
    changed.sort(key=lambda path: _FIRST_TOPICS.get(topic_of(path), len(_FIRST_TOPICS)))
    if gone := known.keys() - found.keys():
        catalog.reload(folder, gone)
    size = max(_BATCH, len(changed) // _MOST_BATCHES) if give_up == math.inf else _TIMED_BATCH
    if len(changed) > size:
        catalog.enlarge_cache(size)
    for start in range(0, len(changed), size):
        if start and time.monotonic() >= give_up:
            return False
        progress(start, len(changed))
        batch = changed[start : start + size]
        # Another process may be syncing too.
        catalog.reload(folder, [path for path in batch if catalog.stamp(path) != found[path]])
    if listing.folders:
        catalog.store_folders(listing.folders)
    return True


def _redate(catalog: Catalog, history: FactHistory) -> None:
    head = history.head()
    if not head or head == catalog.note("dated_at"):
        return
    logged_to = catalog.note("logged_to")
    if head != logged_to:
        since = logged_to if logged_to and history.extends(logged_to, head) else ""
        catalog.store_commits(head, history.last_commits(head, since), is_whole=not since)
    catalog.redate(head, history.edited())
