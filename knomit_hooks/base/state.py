"""The user's state directory. All that is in it can be rebuilt, so it is safe to delete."""

from __future__ import annotations

import json
import os
import time

from knomit_hooks import __version__
from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEEP_DAYS = 30
_DAY = 24 * 60 * 60
_README = (
    "knomit-claude keeps caches and the record of its last hook runs here.\n"
    f"Deleting this folder loses nothing. What goes unused for {KEEP_DAYS} days is pruned.\n"
)


def user_state_home() -> str:
    """Return the folder where all of the user's programs keep their state."""
    chosen = os.environ.get("XDG_STATE_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.expanduser("~/.local/state")


def root() -> str:
    """Return our own state directory."""
    return os.path.join(user_state_home(), "knomit-claude")


def entry(kind: str, *identity: str) -> str:
    """Name the folder of one project, conversation or index. Nothing is created."""
    return os.path.join(root(), kind, fingerprint(*identity))


def fingerprint(*parts: str) -> str:
    """Return a file name that stands for `parts`: 24 hexadecimal digits of their hash."""
    return hex_digest(json.dumps(parts).encode(), 12)


def ensure(folder: str) -> str:
    """Create an entry's folder, private to the user, and return it."""
    if not os.path.isdir(folder):
        if not os.path.isdir(root()):
            os.makedirs(root(), files.PRIVATE_FOLDER, exist_ok=True)
            files.write_atomically(os.path.join(root(), "README"), _README.encode())
        for level in (os.path.dirname(folder), folder):
            os.makedirs(level, files.PRIVATE_FOLDER, exist_ok=True)
    return folder


def lock(folder: str, name: str, wait: float = 2.0) -> files.Lock:
    """Return the lock called `name` in an entry's folder, which is created if need be."""
    return files.Lock(os.path.join(ensure(folder), f"{name}.lock"), wait)


def load(folder: str, name: str) -> dict[str, Any]:
    """Return a saved record. One that is missing or damaged reads as empty."""
    try:
        with open(os.path.join(folder, f"{name}.json"), "rb") as file:
            record = json.loads(file.read())
    except (OSError, ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def save(folder: str, name: str, record: dict[str, Any]) -> None:
    """Replace a record, whole or not at all."""
    path = os.path.join(ensure(folder), f"{name}.json")
    files.write_atomically(path, _encode(record))


def save_locked(folder: str, name: str, record: dict[str, Any]) -> None:
    """Replace a record that is only ever read under its lock, which the caller holds.

    Renaming a draft over a file makes ext4 write it out, which takes ten times as long as writing
    in place. So the file is given room to grow, and is replaced only when that runs out.
    """
    path, data = os.path.join(folder, f"{name}.json"), _encode(record)
    if files.overwrite(path, data):
        # The folder's age is what pruning goes by.
        os.utime(folder)
    else:
        files.write_atomically(path, data.ljust(2 * len(data)))


def save_in_place(folder: str, name: str, record: dict[str, Any], wait: float = 2.0) -> None:
    """Take a record's lock and `save_locked` it. It is to be read with `load_settled`."""
    with lock(folder, name, wait):
        save_locked(folder, name, record)


def load_settled(folder: str, name: str) -> dict[str, Any]:
    """Return a record that is written in place, once no write of it is under way."""
    if not os.path.exists(os.path.join(folder, f"{name}.json")):
        return {}
    try:
        with lock(folder, name):
            return load(folder, name)
    except (OSError, KnomitError):
        # What cannot be locked, as on a read-only disk, may still be whole.
        return load(folder, name)


def prune() -> None:
    """Delete the entries that nothing has written to for KEEP_DAYS. Looks at most once a day."""
    housekeeping = entry("housekeeping")
    now = time.time()
    if os.path.isdir(housekeeping) and 0 <= now - os.stat(housekeeping).st_mtime < _DAY:
        return
    save(housekeeping, "pruned", {"at": now})
    import shutil

    for kind in _folders_in(root()):
        for folder in _folders_in(kind.path):
            if now - folder.stat().st_mtime > KEEP_DAYS * _DAY:
                shutil.rmtree(folder.path, ignore_errors=True)


def code_stamp(*packages: str) -> str:
    """Return a string that changes with any file of these packages, data files included.

    It keeps a cache from being trusted by code that did not fill it. The version is not enough,
    since an install from git can change without it.
    """
    size = changed = 0
    folders = [os.path.join(files.PACKAGE, name) for name in packages]
    while folders:
        with os.scandir(folders.pop()) as children:
            for child in children:
                if not child.is_dir():
                    facts = child.stat()
                    size, changed = size + facts.st_size, changed + facts.st_mtime_ns
                elif child.name != "__pycache__":
                    folders.append(child.path)
    return f"{__version__} {size} {changed}"


def _encode(record: dict[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode()


def _folders_in(parent: str) -> list[os.DirEntry[str]]:
    with os.scandir(parent) as children:
        return [child for child in children if child.is_dir(follow_symlinks=False)]
