"""Listing the fact files without opening any. post-edit does this too, so it imports little."""

from __future__ import annotations

import json
import os
import re
import time

from knomit_hooks.facts.fact import ROOT
from knomit_hooks.project.address import LOCAL_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.stores.index import Index

# The folder of confirmations, beside ROOT.
CONFIRMED = "confirmed"
LINK = "this is a link, which the store never follows; put the real thing here"

_UNSAFE_NAME = re.compile(r"[\0-\x1f\\\ud800-\udfff]" + ("|:" if os.name == "nt" else ""))
# Notes on the folder, what a fact may link to, and what editors and systems leave behind.
_NOT_FOR_READING = (
    r"(?i)^(?:readme|licen[cs]e|owners|codeowners|thumbs\.db|desktop\.ini)(?:\.\w+)?$|[~#]$"
    r"|\.(?:png|jpe?g|gif|svg|webp|avif|pdf|drawio|excalidraw|mp4|mov|orig|rej|bak|swp|tmp)$"
)
# In seconds: the coarsest clock that a file system stamps with. Two changes within one tick leave
# a folder with the same stamp.
_TICK = 2


class Scan:
    """The files below `home`/.knomit/kb.

    `stamps` maps each fact's path to a number that changes whenever its file does. `skipped` maps
    each path that could not be taken to the reason. `folders` holds the folders' stamps.
    """

    def __init__(self, home: str) -> None:
        self.stamps: dict[str, int] = {}
        self.skipped: dict[str, str] = {}
        self.folders: dict[str, int] = {}
        self._began = time.time()
        self._last_change = 0.0
        confirmed = f"{home}/{LOCAL_FOLDER}/{CONFIRMED}"
        self.folders[CONFIRMED] = stamp_at(confirmed) or 0
        if not has_settled(confirmed):
            self._last_change = self._began
        self._waiting = [ROOT]
        while self._waiting:
            folder = self._waiting.pop()
            try:
                self._list(f"{home}/{LOCAL_FOLDER}/{folder}", folder)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.skipped[folder] = f"cannot list it: {error.strerror}"

    @property
    def is_settled(self) -> bool:
        """Whether it took everything, and any later change to a listing must show in `folders`."""
        return not self.skipped and self._last_change < self._began - _TICK

    def _list(self, place: str, folder: str) -> None:
        # Through a descriptor, no `stat` has to walk the whole path again.
        descriptor = os.open(place, os.O_RDONLY) if os.scandir in os.supports_fd else None
        try:
            opened = place if descriptor is None else descriptor
            status = os.stat(opened)
            self.folders[folder] = stamp_of(status)
            self._last_change = max(self._last_change, status.st_ctime, status.st_mtime)
            with os.scandir(opened) as children:
                for child in children:
                    self._take(child, f"{folder}/{child.name}")
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def _take(self, child: os.DirEntry[str], path: str) -> None:
        name = child.name
        if name[0] == ".":
            return
        if child.is_symlink():
            self.skipped[path] = LINK
        elif _UNSAFE_NAME.search(name):
            self.skipped[path] = "not every system allows this name; rename it"
        elif child.is_dir():
            self._waiting.append(path)
        elif is_fact_name(name):
            try:
                self.stamps[path] = stamp_of(child.stat())
            except FileNotFoundError:
                return
        elif not re.search(_NOT_FOR_READING, name):
            self.skipped[path] = "only a file that ends in .md holds a fact; rename or move it"


def is_as_indexed(home: str, index: Index) -> bool:
    """Say whether the store is sure to be as the index has it, without listing any folder.

    A folder whose stamp has not changed holds the same names, and listing costs more than a stamp.
    """
    noted = index.connection.execute("SELECT value FROM notes WHERE name = 'folders'").fetchall()
    if not (folders := json.loads(noted[0][0]) if noted else {}):
        return False
    top = f"{home}/{LOCAL_FOLDER}/"
    if folders.pop(CONFIRMED, None) != (stamp_at(top + CONFIRMED) or 0):
        return False

    def are_current(stamps: dict[str, int]) -> bool:
        return all(stamp_of(os.lstat(top + path)) == stamp for path, stamp in stamps.items())

    try:
        return bool(folders) and are_current(folders) and are_current(indexed_stamps(index))
    except OSError:
        return False


def indexed_stamps(index: Index) -> dict[str, int]:
    """Return the stamp that each file had when the catalog last read it."""
    return dict(index.connection.execute("SELECT path, stamp FROM files").fetchall())


def is_allowed_name(name: str) -> bool:
    """Say whether `name` can be part of a fact's path: not hidden, and safe on every system."""
    return bool(name) and not name.startswith(".") and not _UNSAFE_NAME.search(name)


def is_fact_name(name: str) -> bool:
    """Say whether a file of this name holds a fact."""
    name = name.lower()
    return name.endswith(".md") and name != "readme.md"


def stamp_at(place: str) -> int | None:
    """Return the stamp of a file or folder, or None if there is none."""
    try:
        return stamp_of(os.lstat(place))
    except (OSError, ValueError):
        return None


def has_settled(place: str) -> bool:
    """Say whether any later change to a folder must show in its stamp."""
    try:
        return os.lstat(place).st_ctime < time.time() - _TICK
    except OSError:
        return True


def stamp_of(status: os.stat_result) -> int:
    """Return a number that changes whenever the file or folder does."""
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
