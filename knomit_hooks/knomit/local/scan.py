"""Listing the fact files without opening any. post-edit does this too, so it imports little."""

from __future__ import annotations

import os
import re

from knomit_hooks.knomit.address import LOCAL_FOLDER
from knomit_hooks.knomit.facts import ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.knomit.index import Index

LINK = "this is a link, which the store never follows; put the real thing here"

_UNSAFE_NAME = re.compile(r"[\0-\x1f\\\ud800-\udfff]" + ("|:" if os.name == "nt" else ""))


class Scan:
    """The files below `home`/.knomit/kb.

    `stamps` maps each fact's path to a number that changes whenever its file does. `skipped` maps
    each path that could not be taken to the reason.
    """

    def __init__(self, home: str) -> None:
        self.stamps: dict[str, int] = {}
        self.skipped: dict[str, str] = {}
        self._waiting = [ROOT]
        while self._waiting:
            folder = self._waiting.pop()
            try:
                self._list(f"{home}/{LOCAL_FOLDER}/{folder}", folder)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.skipped[folder] = f"cannot list it: {error.strerror}"

    def _list(self, place: str, folder: str) -> None:
        # Through a descriptor, no `stat` has to walk the whole path again.
        descriptor = os.open(place, os.O_RDONLY) if os.scandir in os.supports_fd else None
        try:
            with os.scandir(place if descriptor is None else descriptor) as children:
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


def indexed_stamps(index: Index) -> dict[str, int]:
    """Return the stamp that each file had when the catalog last read it."""
    return dict(index.connection.execute("SELECT path, stamp FROM files").fetchall())


def is_allowed_name(name: str) -> bool:
    return bool(name) and not name.startswith(".") and not _UNSAFE_NAME.search(name)


def is_fact_name(name: str) -> bool:
    name = name.lower()
    return name.endswith(".md") and name != "readme.md"


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
