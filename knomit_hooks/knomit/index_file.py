"""The file that holds a fact index: where it is, and how it is made and remade."""

from __future__ import annotations

import os

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.index import TABLES, VERSION, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from typing import TypeVar

    from knomit_hooks.knomit.binding import Binding

    T = TypeVar("T")
else:
    # The same module as sqlite3, less the adapters for dates, whose import would slow every edit.
    import _sqlite3 as sqlite3

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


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
            return _open_and_use(path, use)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _DAMAGE:
                raise
        with state.lock(folder, "create"):
            _delete(path)
        return _open_and_use(path, use)
    except sqlite3.Error as error:
        raise KnomitError("index_unusable", f"cannot use {path}: {error}") from error


def with_any_index(binding: Binding, use: Callable[[Index], T]) -> T:
    """Do as `with_index` does but, where the disk cannot hold one, with an empty one in memory."""
    try:
        return with_index(binding, use)
    except KnomitError as error:
        if error.reason != "index_unusable":
            raise
    except OSError:
        pass
    connection = sqlite3.connect(":memory:")
    try:
        connection.executescript(TABLES)
        return use(Index("", connection))
    finally:
        connection.close()


def _open_and_use(path: str, use: Callable[[Index], T]) -> T:
    if not os.path.exists(path):
        _create(path)
    connection = sqlite3.connect(path, timeout=1)
    try:
        if connection.execute("PRAGMA user_version").fetchone() != (VERSION,):
            raise sqlite3.DatabaseError("it was made by another version")
        connection.execute("PRAGMA synchronous = OFF")
        return use(Index(os.path.dirname(path), connection))
    finally:
        connection.close()


def _create(path: str) -> None:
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
        finally:
            connection.close()
        os.replace(draft, path)


def _delete(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        files.remove_if_present(path + suffix)
