"""Finding cited lines that have left their file, unchanged, for another one."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from knomit_hooks.anchors.lines import is_worded, split_lines, starts_of
from knomit_hooks.anchors.worktree import WorkingTree, split_paths
from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError

_TELLING_BYTES = 200


class RemovedCode(NamedTuple):
    """The cited `lines` of the file `path`. `commit` is where they were cited, or "" if unknown."""

    path: str
    commit: str
    lines: tuple[bytes, ...]

    @property
    def telling_line(self) -> bytes:
        """The line that is least likely to stand anywhere else."""
        return max(self.lines, key=len).strip()[:_TELLING_BYTES]


class NewHome(NamedTuple):
    """The file that has them now, all of its lines, and the commit, if any, that brought them."""

    path: str
    lines: list[bytes]
    commit: str | None


def find_new_homes(tree: WorkingTree, removals: set[RemovedCode]) -> dict[RemovedCode, NewHome]:
    """Find where each has gone: the one file of the same type that has gained those very lines."""
    wanted = list(filter(_is_recognisable, removals))
    gainers = defaultdict(list)
    for path in _files_with_a_telling_line(tree, wanted):
        git.check_time()
        lines = split_lines(tree.read(path) or b"")
        for one in wanted:
            is_akin = one.path != path and _suffix(one.path) == _suffix(path)
            if is_akin and _copies(one, lines) == 1 and not _had_a_twin(tree, one, path):
                gainers[one].append((path, lines))
    return {
        one: NewHome(path, lines, _last_to_add_or_remove(tree, one, path))
        for one, ((path, lines), *others) in gainers.items()
        if not others
    }


def _is_recognisable(removed: RemovedCode) -> bool:
    """Say whether the lines are more than one statement that any function might hold."""
    worded = list(filter(is_worded, removed.lines))
    is_enough = len(worded) > 1 or any(not line[:1].isspace() for line in worded)
    return is_enough and not any(b"\0" in line for line in removed.lines)


def _files_with_a_telling_line(tree: WorkingTree, wanted: Collection[RemovedCode]) -> list[str]:
    """Search the working tree once for all of `wanted`. git fails when it finds nothing."""
    if not wanted:
        return []
    patterns = b"".join(one.telling_line + b"\n" for one in wanted)
    search = ("grep", "-z", "-l", "-I", "-F", "--untracked", "--no-recurse-submodules", "-f", "-")
    try:
        return split_paths(git.run(tree.top, *search, stdin=patterns))
    except KnomitError:
        return []


def _had_a_twin(tree: WorkingTree, removed: RemovedCode, path: str) -> bool:
    """Say whether `path` had the lines while they still stood where they were cited."""
    commit = removed.commit or "HEAD"
    if not removed.commit and not _had(tree, removed, f"HEAD:{removed.path}"):
        removal = _last_to_add_or_remove(tree, removed, removed.path)
        if not (removal and tree.resolve([commit := f"{removal}^"], "commit")):
            return True
    return _had(tree, removed, f"{commit}:{path}")


def _had(tree: WorkingTree, removed: RemovedCode, version: str) -> bool:
    return bool(_copies(removed, split_lines(tree.read_blobs([version]).get(version, b""))))


def _last_to_add_or_remove(tree: WorkingTree, removed: RemovedCode, path: str) -> str | None:
    search = f"-S{os.fsdecode(removed.telling_line)}"
    options = ("-1", "--format=%H", "--no-textconv", "--no-patch", search)
    return git.ask(tree.top, "log", *options, "HEAD", "--", path) or None


def _copies(removed: RemovedCode, lines: list[bytes]) -> int:
    return len(starts_of(list(removed.lines), lines))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]
