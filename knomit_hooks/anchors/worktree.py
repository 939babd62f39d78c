"""A checkout as anchors see it: its source ids, its files and the objects behind them.

A repository's source id is the first digits of its root commit.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property, partial

from knomit_hooks.anchors import blobs as objects
from knomit_hooks.anchors import conversions
from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import SOURCE_ID_LENGTH

_SUBMODULE = "160000"
# git matches each file against each path, and Windows limits a command line to 32,767 characters.
_MOST_PATHS = 100
_MOST_PATH_CHARACTERS = 20_000


def root_ids(top: str, timeout: float | None = None) -> list[str]:
    """List HEAD's roots. Merged histories have several; a shallow clone's may not be real."""
    roots = git.ask(top, "rev-list", "--max-parents=0", "HEAD", "--", timeout=timeout)
    return [root[:SOURCE_ID_LENGTH] for root in (roots or "").split()]


def own_id(top: str) -> str | None:
    """Return the id that new anchors get, which is the oldest root's. A shallow clone has none."""
    return None if is_shallow(top) else next(reversed(root_ids(top)), None)


def commit_named(top: str, revision: str) -> str | None:
    """Return the id of a commit, or None if git knows none by that name. Any text may be given."""
    name = f"{revision}^{{commit}}"
    return git.ask(top, "rev-parse", "--verify", "--quiet", "--end-of-options", name)


def is_shallow(top: str) -> bool:
    return git.ask(top, "rev-parse", "--is-shallow-repository") == "true"


def proven_ids(top: str, timeout: float) -> list[str]:
    """List every id that this repository has, or none when git cannot tell in time."""
    try:
        return [] if is_shallow(top) else root_ids(top, timeout=timeout)
    except KnomitError:
        return []


def is_submodule(top: str, folder: str) -> bool:
    """Say whether `folder` is a submodule of the checkout `top`, or lies within one."""
    names = os.path.relpath(folder, top).split(os.sep)
    if names[0] in (os.curdir, os.pardir):
        return False
    rows = (row.partition("\t") for row in split_paths(git.run(top, "ls-files", "-z", "--stage")))
    submodules = {path for details, _, path in rows if details.startswith(_SUBMODULE)}
    return any("/".join(names[:depth]) in submodules for depth in range(1, len(names) + 1))


def split_paths(output: bytes) -> list[str]:
    """Split what git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def pathspec(paths: Collection[str]) -> list[str]:
    """Return arguments that limit a command to `paths`, or to nothing if there are too many."""
    is_short = len(paths) <= _MOST_PATHS and sum(map(len, paths)) <= _MOST_PATH_CHARACTERS
    return ["--", *paths] if is_short else ["--"]


class WorkingTree:
    """A checkout at one moment, which git is asked about in bulk.

    With `only`, git lists just those files, which is quicker. The others are read from the disk.
    `ahead` names objects that will be wanted. They are read together with HEAD's versions of
    `only`, and if the files are still those, git need not run again.
    """

    def __init__(self, top: str, only: Collection[str] = (), ahead: Collection[str] = ()) -> None:
        self.top = top
        self._is_on_disk = cache(partial(objects.is_on_disk, top))
        wanted = [*ahead, *(f"HEAD:{path}" for path in only)] if ahead else []
        self._objects = objects.read_objects(top, wanted)
        self._objects |= {found[0]: found for found in self._objects.values()}
        self.clean_blobs = self._as_in_head(only) or self._read_clean_blobs(only)
        self._in_head: dict[str, bool] = {}

    @cached_property
    def is_shallow(self) -> bool:
        return is_shallow(self.top)

    def exists(self, path: str) -> bool:
        """Say whether there is such a file. One that a sparse checkout leaves out counts."""
        return path in self.clean_blobs or self._is_on_disk(path)

    def can_commit(self, path: str) -> bool:
        """Say whether git tracks the file, or would add it: it is not ignored."""
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", path)
        return path in self.clean_blobs or path in split_paths(git.run(self.top, *listing))

    def holds(self, path: str, blob: str) -> bool:
        """Say whether the file has that content, without needing the blob itself."""
        if path in self.clean_blobs:
            return self.clean_blobs[path].startswith(blob)
        content = self.read(path)
        return content is not None and objects.is_blob(content, blob)

    def holders(self, blobs: set[str]) -> dict[str, list[str]]:
        """Map each of `blobs` to the tracked files that are it, whatever `only` was."""
        listing = os.fsdecode(git.run(self.top, "ls-files", "-z", "--stage")) if blobs else ""
        staged = {blob: re.findall(f" {re.escape(blob)} 0\t([^\0]+)", listing) for blob in blobs}
        return {blob: [p for p in staged[blob] if self.holds(p, blob)] for blob in blobs}

    def read(self, path: str) -> bytes | None:
        """Return what git would store: for a link that is its target's name, not its content."""
        return objects.read_working_file(self.top, path)

    def read_as_stored(self, paths: Collection[str]) -> dict[str, bytes]:
        """Read files as a commit would hold them: through any filter or change of encoding."""
        contents = {path: self.read(path) or b"" for path in paths}
        for path in conversions.converted(self.top, [path for path in paths if contents[path]]):
            contents[path] = conversions.as_stored(self.top, path, contents[path])
        return contents

    def resolve(self, names: Iterable[str], kind: str) -> dict[str, str]:
        """Map those of `names` that are objects of that `kind` to their full ids."""
        names = list(names)
        found = {name: self._objects[name][:2] for name in names if name in self._objects}
        found |= objects.look_up(self.top, (name for name in names if name not in found))
        return {name: full for name, (full, its_kind) in found.items() if its_kind == kind}

    def read_blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Return the content of those of `blobs` that this clone has."""
        blobs = list(blobs)
        held = {blob: found[2] for blob in blobs if (found := self._held_blob(blob))}
        return held | objects.read_blobs(self.top, (b for b in blobs if b not in self._objects))

    def not_in_head(self, commits: set[str]) -> set[str]:
        """Pick the commits that HEAD's history lacks. All must be in this clone."""
        if unknown := commits - self._in_head.keys():
            wanted = "".join(f"{name}\n" for name in (*unknown, "^HEAD")).encode()
            lacking = set(git.run(self.top, "rev-list", "--stdin", stdin=wanted).decode().split())
            self._in_head |= {commit: commit not in lacking for commit in unknown}
        return {commit for commit in commits if not self._in_head[commit]}

    def _held_blob(self, name: str) -> tuple[str, str, bytes] | None:
        found = self._objects.get(name)
        return found if found and found[1] == "blob" else None

    def _as_in_head(self, paths: Collection[str]) -> dict[str, str]:
        """Map `paths` to their blobs if each is, byte for byte, what was read of it in HEAD."""
        blobs = {}
        for path in paths:
            found = self._held_blob(f"HEAD:{path}")
            if not found or found[2] != self.read(path):
                return {}
            blobs[path] = found[0]
        return blobs

    def _read_clean_blobs(self, only: Collection[str]) -> dict[str, str]:
        """Map each unmodified file to its blob, which git has hashed through the right filters."""
        listing = ("ls-files", "-z", "-v", "--stage", "--modified", *pathspec(only))
        blobs = {}
        for row in split_paths(git.run(self.top, *listing)):
            details, _, path = row.partition("\t")
            tag, mode, blob, stage = details.split()
            # A modified file is listed again, as "C". Other tags tell git not to look at a file.
            is_watched = tag == "H" or (tag == "S" and not self._is_on_disk(path))
            if is_watched and stage == "0" and mode != _SUBMODULE:
                blobs[path] = blob
            else:
                blobs.pop(path, None)
        return blobs
