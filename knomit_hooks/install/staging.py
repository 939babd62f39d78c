"""Where new files are written before they are renamed into place.

A staging folder is on the file system of the file's own place, and git ignores all that is in it.
So whenever a run is killed, no copy of an ignored .mcp.json is left where it could be committed.
"""

import os
from contextlib import suppress
from pathlib import Path

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import bundled
from knomit_hooks.install.agents import ADDABLE
from knomit_hooks.install.layout import (
    ALL_TARGETS,
    ANSWERS_FILES,
    RECORD,
    RETIRED,
    SAVED,
    exclude_file,
)

_FOLDER = ".knomit-new"
_IGNORE = ".gitignore"


class Staging:
    """The staging folders of one run."""

    def __init__(self) -> None:
        self._folders: set[Path] = set()
        self._count = 0

    def path_for(self, destination: Path) -> Path:
        """Return an unused path from which a file can be renamed to `destination`."""
        folder = next(parent for parent in destination.parents if parent.is_dir()) / _FOLDER
        if folder not in self._folders:
            folder.mkdir(files.PRIVATE_FOLDER)
            self._folders.add(folder)
            files.hide_from_git(folder)
        self._count += 1
        return folder / str(self._count)

    def clear(self) -> None:
        """Remove the folders, with whatever is still in them."""
        while self._folders:
            _remove(self._folders.pop())


def remove_leftovers(root: Path) -> None:
    """Remove what a run that was killed had staged in the project at `root`."""
    shared = [name for target in ALL_TARGETS for name in (target.name, target.companion)]
    names = [*shared, *bundled.owned_files(), *RETIRED, *ANSWERS_FILES, RECORD]
    for agent in ADDABLE.values():
        with suppress(KnomitError):
            names += agent.copies(root) if (root / f".{agent.name}").is_dir() else ()
    exclude = exclude_file(root)
    folders = set(exclude.parents[:2]) if exclude else set()
    for name in (*names, f"{SAVED}/{_IGNORE}"):
        path = Path(os.path.realpath(root / name))
        inside = (above for above in path.parents if files.is_inside(str(above), str(root)))
        folders |= {path.parent, *inside}
        # Release 0.1.0 staged each file beside its place.
        with suppress(OSError):
            if os.path.lexists(beside := path.with_name(f".{path.name}{_FOLDER}")):
                beside.unlink()
    for folder in folders:
        _remove(folder / _FOLDER)


def _remove(folder: Path) -> None:
    """Remove a staging folder, its .gitignore last. If that fails, the next run tries again."""
    with suppress(OSError):
        if not folder.is_symlink():
            for path in sorted(folder.iterdir(), key=lambda path: path.name == _IGNORE):
                path.unlink()
            folder.rmdir()
