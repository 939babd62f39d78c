"""The fact index: which facts name which files, in one SQLite file that can be rebuilt.

A server cannot filter by ref, and a hook has no time to read every file. Either store fills it,
through `index_writer`.
"""

from __future__ import annotations

import json
import os
import time

from knomit_hooks.base import files, reasons, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import (
    composed,
    covers,
    folders_above,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    from knomit_hooks.project.binding import Binding

    T = TypeVar("T")
else:
    # The same module as sqlite3, less the adapters for dates, whose import would slow every edit.
    import _sqlite3 as sqlite3

_IN_A_FOLDER = "instr(file, x'2f')"

# Raise this with any change to the tables or to what they mean: the index is then rebuilt.
VERSION = 12
TABLES = f"""
BEGIN;
CREATE TABLE status (id, repo, is_underway, ended_at, reason, message);
INSERT INTO status VALUES (hex(randomblob(8)), NULL, 0, 0, NULL, NULL);
CREATE TABLE revision (number);
INSERT INTO revision VALUES (0);
CREATE TABLE synced (server_commit);  -- where the branch was before the last refresh, if that ended
INSERT INTO synced VALUES ('');
CREATE TABLE facts (
    path PRIMARY KEY, title, entities, expired, committed_at,
    listed_at,          -- when the columns above were first seen to have these values
    refs DEFAULT '[]',
    type DEFAULT 'observation',
    checks DEFAULT '[]',
    retiring DEFAULT '{{}}',  -- the keys of its file that can retire it
    cites DEFAULT '[]',      -- the facts that it may rest on
    retires_at,              -- when they do, or NULL
    digests DEFAULT '{{}}',
    derived_digests,    -- worked out here for refs that came with none; NULL until then
    is_final DEFAULT 0  -- whether refs are known to be those of this very version
);
CREATE TABLE mentions (file, fact, source_id, PRIMARY KEY (file, fact, source_id)) WITHOUT ROWID;
CREATE INDEX mentions_by_fact ON mentions (fact);
CREATE INDEX mentions_in_folders ON mentions (file) WHERE {_IN_A_FOLDER};
CREATE TABLE patterns (
    folder, glob, fact, source_id, PRIMARY KEY (folder, glob, fact, source_id)
) WITHOUT ROWID;
CREATE INDEX patterns_by_fact ON patterns (fact);
CREATE TABLE scopes (
    folder, glob, fact,  -- where its checks look; with no glob, `folder` can be a file
    word,                -- unless a file holds one of these, they find nothing to say of it
    PRIMARY KEY (folder, glob, fact, word)
) WITHOUT ROWID;
CREATE INDEX scopes_by_fact ON scopes (fact);
CREATE TABLE left_out (files);  -- as JSON: each file that cannot be read, its line and problem
INSERT INTO left_out VALUES ('[]');
PRAGMA user_version = {VERSION};
COMMIT;
"""

_FACT_COLUMNS = "path, title, entities, refs, digests, committed_at, type, checks, retiring"
_IN_FORCE = "NOT expired AND ifnull(retires_at > CAST(strftime('%s') AS INTEGER), 1)"
_IS_RULE = """type = 'policy' AND instr(checks, '"forbids":')"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
# WAL needs shared memory and locks that a network file system may lack.
_NO_WAL = (
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_IOERR_SHMOPEN),
    *(sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMLOCK, sqlite3.SQLITE_IOERR_SHMMAP),
)


class Status:
    """How the last refresh went. `id` changes when the index is rebuilt."""

    def __init__(self, row: tuple[str, str | None, int, float, str | None, str]) -> None:
        self.id, self.repo, self.is_underway, self.ended_at, reason, message = row
        self.failure = KnomitError(reason, message) if reason else None


class Index:
    """An open index. `folder` is its entry in the state directory, or "" if it is in memory.

    Questions about a file's checks follow `moves`, which maps renamed paths to their new names.
    """

    def __init__(self, folder: str, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.moves: dict[str, str] = {}
        self._db = connection

    @property
    def connection(self) -> sqlite3.Connection:
        """The database, in which a store may keep tables of its own."""
        return self._db

    def status(self) -> Status:
        """Say how the last refresh went."""
        return Status(self._db.execute("SELECT * FROM status").fetchone())

    def revision(self) -> str:
        """Return a word that changes whenever the answer of `facts_naming` may."""
        return str(self._db.execute("SELECT id || number FROM status, revision").fetchone()[0])

    def facts_naming(self, file: str) -> list[tuple[str, str, str]]:
        """List (path, title, source id) for each way that a live fact is about `file`."""
        return self.facts_citing(file) + self.facts_covering(file)

    def facts_citing(self, file: str) -> list[tuple[str, str, str]]:
        """List the rows of `facts_naming` that give the file's own name."""
        return self._db.execute(
            "SELECT path, title, source_id FROM mentions JOIN facts ON path = fact"
            f" WHERE file = ? AND {_IN_FORCE} ORDER BY committed_at DESC, path",
            (file_key(file),),
        ).fetchall()

    def facts_covering(self, file: str) -> list[tuple[str, str, str]]:
        """List the rows of `facts_naming` that come from a folder or a glob, the nearest first."""
        file = composed(file)
        return [
            (path, title, source_id)
            for folder in reversed(folders_above(file))
            for path, title, source_id, glob in self._db.execute(
                "SELECT path, title, source_id, glob FROM patterns JOIN facts ON path = fact"
                f" WHERE folder = ? AND {_IN_FORCE} ORDER BY committed_at DESC, path",
                (file_key(folder),),
            ).fetchall()
            if covers(folder, glob.decode("utf-8", "surrogatepass"), file)
        ]

    def facts_checking(self, file: str) -> list[tuple[str, bool]]:
        """List the live rules whose checks look at `file`, and the facts whose checks name it.

        Each is (path, whether it names the file). A check may still make an exception of it.
        """
        own = file_key(file)
        places = [own, *map(file_key, reversed(folders_above(file)))]
        rows = self._db.execute(
            "SELECT DISTINCT path, folder, glob FROM scopes JOIN facts ON path = fact"
            f" WHERE folder IN ({', '.join('?' * len(places))}) AND {_IN_FORCE}"
            f" AND (folder = ?1 OR {_IS_RULE})"
            " ORDER BY length(folder) DESC, committed_at DESC, path",
            places,
        ).fetchall()
        return [
            (path, folder == own) for path, folder, glob in rows if _reaches(folder, glob, file)
        ]

    def rules_among(self, paths: Iterable[str]) -> set[str]:
        """Pick those of `paths` that hold a rule."""
        query = f"SELECT 1 FROM facts WHERE path = ? AND {_IS_RULE}"
        return {path for path in paths if self._db.execute(query, (path,)).fetchall()}

    def fact_at(self, path: str) -> Fact | None:
        """Return what is held of one fact."""
        query = f"SELECT {_FACT_COLUMNS} FROM facts WHERE path = ?"
        return next((_as_fact(*row) for row in self._db.execute(query, (path,)).fetchall()), None)

    def has_checks(self) -> bool:
        """Say whether any fact has a check."""
        return bool(self._db.execute("SELECT 1 FROM scopes LIMIT 1").fetchall())

    def is_checked(self, file: str) -> bool:
        """Say whether `file` is where some check looks, though that may make an exception of it."""
        return any(
            _reaches(folder, glob, name)
            for name in self._names_of(file)
            for folder, glob in self._scopes("DISTINCT folder, glob", name)
        )

    def checks_covering(self, file: str, source: str | None = None) -> list[Fact]:
        """List the live facts that have a check on `file`, each with all of its checks.

        Given the file's `source`, those that only forbid what it cannot hold are left out.
        """
        # No word holds white space, and a file's distinct words are far quicker to search.
        words = None if source is None else " ".join(set(source.casefold().split()))
        rows = (row for name in self._names_of(file) for row in self._scopes("fact, word", name))
        paths = {path for path, word in rows if words is None or word in words}
        facts = self.checks_of(sorted(paths))
        return [fact for fact in facts if any(check.covers(file) for check in fact.checks)]

    def checks_of(self, paths: Iterable[str]) -> list[Fact]:
        """Return those of the facts at `paths` that are live and have checks."""
        query = (
            f"SELECT {_FACT_COLUMNS} FROM facts WHERE path = ? AND checks != '[]' AND {_IN_FORCE}"
        )
        facts = [_as_fact(*row) for path in paths for row in self._db.execute(query, (path,))]
        for fact in facts if self.moves else ():
            fact.checks = [check.moved(self.moves) for check in fact.checks]
        return facts

    def paths_in_checks(self) -> set[str]:
        """Return the files and folders that checks look in, or make an exception of."""
        from knomit_hooks.facts.checks import globs_in, places_of

        rows = self._db.execute(
            "SELECT checks FROM facts WHERE path IN (SELECT fact FROM scopes)"
            """ AND instr(checks, '"except":')"""
        )
        # Making a Check of each would take longer than all the rest of a session's start.
        fields = (one for (data,) in rows for one in json.loads(data) if isinstance(one, dict))
        globs = {glob for one in fields for glob in globs_in(one.get("except"))}
        paths = {path for path, _ in places_of(globs)}
        within = self._db.execute("SELECT DISTINCT folder FROM scopes")
        return paths.union(os.fsdecode(folder) for (folder,) in within) - {""}

    def places(self) -> list[bytes]:
        """List in UTF-8 all that may be a folder which facts cover, or a file which checks read."""
        query = "SELECT folder FROM patterns UNION SELECT folder FROM scopes"
        named = [folder for (folder,) in self._db.execute(query).fetchall()]
        return named + list(map(file_key, self.moves.values()))

    def _names_of(self, file: str) -> list[str]:
        """List the name of `file`, and those that it had before `moves`."""
        moves = (pair for pair in self.moves.items() if f"{file}/".startswith(f"{pair[1]}/"))
        return [file, *(old + file.removeprefix(new) for old, new in moves)]

    def _scopes(self, columns: str, file: str) -> list[Any]:
        places = [file_key(place) for place in (*folders_above(file), file)]
        query = f"SELECT {columns} FROM scopes WHERE folder IN ({', '.join('?' * len(places))})"
        return self._db.execute(query, places).fetchall()

    def facts_with_checks(self) -> list[Fact]:
        """List those of `facts` that have checks."""
        query = f"SELECT {_FACT_COLUMNS} FROM facts WHERE {_IN_FORCE} AND checks != '[]'"
        return [_as_fact(*row) for row in self._db.execute(f"{query} ORDER BY path")]

    def left_out(self) -> list[tuple[str, int, str]]:
        """List (file, line, problem) for the fact files that the last refresh could not read."""
        (noted,) = self._db.execute("SELECT files FROM left_out").fetchone()
        return [(file, line, problem) for file, line, problem in json.loads(noted)]

    def citing_the_absent(self, paths: Iterable[str]) -> list[Fact]:
        """Pick the facts that may rest on one which the index does not hold."""
        query = f"SELECT cites, {_FACT_COLUMNS} FROM facts WHERE path = ? AND cites != '[]'"
        rows = [row for path in paths for row in self._db.execute(query, (path,))]
        return [
            _as_fact(*row) for cites, *row in rows if not all(map(self._holds, json.loads(cites)))
        ]

    def nested_files(self) -> list[bytes]:
        """List in UTF-8 every name that facts give which has a folder in it.

        The others are mostly identifiers, so for those it is quicker to ask of each real file.
        """
        query = f"SELECT DISTINCT file FROM mentions WHERE {_IN_A_FOLDER}"
        return [file for (file,) in self._db.execute(query).fetchall()]

    def anchors_of(self, path: str) -> tuple[list[str], dict[str, str]]:
        """Return a fact's source refs, and every digest that is known of them."""
        query = "SELECT refs, digests, ifnull(derived_digests, '{}') FROM facts WHERE path = ?"
        for row in self._db.execute(query, (path,)).fetchall():
            refs, digests, derived = map(json.loads, row)
            return refs, derived | digests
        return [], {}

    def digested(self, path: str) -> list[str]:
        """List the refs that a fact's own store keeps a digest of."""
        rows = self._db.execute("SELECT digests FROM facts WHERE path = ?", (path,)).fetchall()
        return [ref for (digests,) in rows for ref in json.loads(digests)]

    def completed(self, listed: Fact) -> Fact:
        """Give a fact from a listing the refs, type and checks that are held for it."""
        if held := self.fact_at(listed.path):
            return listed.replace(refs=held.refs, type=held.type, checks=held.checks)
        return listed

    def holds_refs_of(self, fact: Fact) -> bool:
        """Say whether `anchors_of` is known to give the refs of this very version of a fact."""
        query = "SELECT 1 FROM facts WHERE path = ? AND committed_at = ? AND is_final"
        return bool(self._db.execute(query, (fact.path, float(fact.committed_at))).fetchall())

    def facts(self) -> list[Fact]:
        """List the live facts, newest first, with their entities, anchors and checks."""
        rows = self._db.execute(
            f"SELECT {_FACT_COLUMNS} FROM facts WHERE NOT expired ORDER BY committed_at DESC, path"
        )
        return [_as_fact(*row) for row in rows]

    def record_end(self, failure: KnomitError | None) -> None:
        """Note that a refresh has ended, and how."""
        outcome = (failure.reason, text.one_line(str(failure))) if failure else (None, None)
        with self._db:
            self._db.execute(
                "UPDATE status SET is_underway = 0, ended_at = ?, reason = ?, message = ?",
                (time.time(), *outcome),
            )
        # The folder's age is what pruning goes by.
        if self.folder:
            os.utime(self.folder)

    def _holds(self, path: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM facts WHERE path = ?", (path,)).fetchall())


def index_folder(binding: Binding) -> str:
    """Name the folder in the state directory that holds the binding's index."""
    place = binding.address.folder or binding.address.url
    return state.entry("indexes", place, binding.scope.kind, binding.scope.name)


def with_index(binding: Binding, use: Callable[[Index], T]) -> T:
    """Call `use` with the binding's index; if that proves damaged, once more with a new one."""
    folder = state.ensure(index_folder(binding))
    path = os.path.join(folder, "index.sqlite")
    try:
        try:
            return _open_and_use(path, use, "WAL")
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
            lacks_wal = code in _NO_WAL and os.access(folder, os.W_OK)
            if code & 0xFF not in _DAMAGE and not lacks_wal:
                raise
        with state.lock(folder, "create"):
            _delete(path)
        return _open_and_use(path, use, "DELETE" if lacks_wal else "WAL")
    except sqlite3.Error as error:
        raise KnomitError(reasons.INDEX_UNUSABLE, f"cannot use {path}: {error}") from error


def with_any_index(binding: Binding, use: Callable[[Index], T]) -> T:
    """Do as `with_index` does but, where the disk cannot hold one, with an empty one in memory."""
    try:
        return with_index(binding, use)
    except KnomitError as error:
        if error.reason != reasons.INDEX_UNUSABLE:
            raise
    except OSError:
        pass
    connection = sqlite3.connect(":memory:")
    try:
        connection.executescript(TABLES)
        return use(Index("", connection))
    finally:
        connection.close()


def _reaches(folder: bytes, glob: bytes, file: str) -> bool:
    """Say whether a row of `scopes` for one of the folders above `file` covers it."""
    above, below = (part.decode("utf-8", "surrogatepass") for part in (folder, glob))
    return not below or covers(above, below, composed(file))


def _as_fact(
    path: str,
    title: str,
    entities: str,
    refs: str,
    digests: str,
    date: float,
    type: str,
    checks: str,
    retiring: str,
) -> Fact:
    fact = Fact(path, title, type=type, committed_at=date, is_whole=False)
    fact.entities, fact.refs, fact.digests = map(json.loads, (entities, refs, digests))
    if retiring != "{}":
        fact.written = json.loads(retiring)
    if checks != "[]":
        from knomit_hooks.facts.checks import read_checks

        fact.checks = read_checks(json.loads(checks))
    return fact


def file_key(file: str) -> bytes:
    """Return a file's name as the tables hold it."""
    return composed(file).encode("utf-8", "surrogatepass")


def _open_and_use(path: str, use: Callable[[Index], T], journal: str) -> T:
    if not os.path.exists(path):
        _create(path, journal)
    connection = sqlite3.connect(path, timeout=1)
    try:
        if connection.execute("PRAGMA user_version").fetchone() != (VERSION,):
            raise sqlite3.DatabaseError("it was made by another version")
        connection.execute("PRAGMA synchronous = OFF")
        return use(Index(os.path.dirname(path), connection))
    finally:
        connection.close()


def _create(path: str, journal: str) -> None:
    """Build the index aside, so that no other process ever opens half of one."""
    with state.lock(os.path.dirname(path), "create"):
        if os.path.exists(path):
            return
        draft = f"{path}.new"
        for leftover in (path, draft):
            _delete(leftover)
        files.write_atomically(draft, b"")
        connection = sqlite3.connect(draft)
        try:
            connection.executescript(f"PRAGMA synchronous = OFF; {TABLES}")
            _try_journal(connection, journal)
        finally:
            connection.close()
        os.replace(draft, path)


def _try_journal(connection: sqlite3.Connection, journal: str) -> None:
    """Ask for a journal mode. Where WAL fails, SQLite's usual journal is only slower."""
    try:
        connection.execute(f"PRAGMA journal_mode = {journal}")
    except sqlite3.OperationalError:
        return


def _delete(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        files.remove_if_present(path + suffix)
