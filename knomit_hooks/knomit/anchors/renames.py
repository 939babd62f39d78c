"""What became of files that are no longer where a fact says."""

import collections
import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable

from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.anchors.pins import Pin
from knomit_hooks.knomit.anchors.worktree import WorkingTree, is_safe_path, split_paths

_FIND_REMOVALS = ("-z", "--name-status", "--find-renames", "--diff-filter=DR")

# A file that has gone, mapped to its next name or, if it was deleted, to None.
Fates = dict[str, str | None]


def trace(tree: WorkingTree, missing: Iterable[str]) -> Fates:
    """Follow each path through its renames. One that this history never held is left out."""
    paths = set(missing)
    if not paths:
        return {}
    steps = _uncommitted_removals(tree.top)
    asked: set[str] = set()
    while unknown := {_follow(tree, steps, path) or "" for path in paths} - asked - {""}:
        asked |= unknown
        steps = _committed_removals(tree.top, [p for p in unknown if not tree.exists(p)]) | steps
    ends = {path: _follow(tree, steps, path) for path in paths if path in steps}
    return {path: end if end and tree.exists(end) else None for path, end in ends.items()}


def exact_copies(tree: WorkingTree, lost: list[Pin], is_shallow: bool) -> dict[Pin, str]:
    """Find files that moved unchanged where git sees no rename: in two steps, or out of reach."""
    holders = collections.defaultdict(list)
    for path, blob in tree.clean_blobs.items() if lost else ():
        holders[blob].append(path)
    copies = {
        pin: holders[pin.blob][0]
        for pin in lost
        if len(holders[pin.blob]) == 1 and is_safe_path(holders[pin.blob][0])
        if pin.commit or is_shallow
    }
    # A twin that was there all along is not where the file went.
    names = {pin: f"{pin.commit}:{path}" for pin, path in copies.items() if pin.commit}
    twins = tree.resolve(names.values(), "blob")
    return {pin: path for pin, path in copies.items() if names.get(pin) not in twins}


def _follow(tree: WorkingTree, steps: Fates, start: str) -> str | None:
    path: str | None = start
    seen = set()
    while path in steps and path not in seen and not tree.exists(path):
        seen.add(path)
        path = steps[path]
    return path


def _committed_removals(top: str, paths: list[str]) -> Fates:
    """A merge repeats all that its side did, so merges are asked only about what is left."""
    fates = _removals(top, paths)
    return fates | _removals(top, [path for path in paths if path not in fates], "-m")


def _removals(top: str, paths: list[str], *flags: str) -> Fates:
    """Find the commit that last removed each path, then ask what else that commit did."""
    if not paths:
        return {}
    log = git.run(
        top,
        *("log", "--stdin", "-z", "--format=%x00%H", "--name-only", "--diff-filter=D"),
        *("--no-renames", "--no-follow", "--full-history", "--no-show-signature", *flags),
        stdin=os.fsencode("\n".join(["HEAD", "--", *paths, ""])),
    )
    removed_by: dict[str, str] = {}
    for record in os.fsdecode(log).strip("\0").split("\0\0"):
        commit, *names = record.split("\0")
        for name in names:
            removed_by.setdefault(name.removeprefix("\n"), commit)
    commits = "".join(f"{commit}\n" for commit in set(removed_by.values()))
    diffs = git.run(
        top, "diff-tree", "--stdin", "-r", *flags, *_FIND_REMOVALS, stdin=commits.encode()
    )
    fates = _read_removals(diffs)
    return {path: fates.get((commit, path)) for path, commit in removed_by.items()}


def _uncommitted_removals(top: str) -> Fates:
    """Git sees a plain `mv` only once the new name is in the index, so use a copy of the index."""
    locations = git.run(top, "rev-parse", "--git-path", "index", "--git-path", "objects")
    index, objects = (os.path.join(top, line) for line in os.fsdecode(locations).splitlines())
    with tempfile.TemporaryDirectory() as scratch:
        aside = {
            "GIT_INDEX_FILE": os.path.join(scratch, "index"),
            "GIT_OBJECT_DIRECTORY": scratch,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": _quoted(objects),
        }
        if os.path.exists(index):
            shutil.copy2(index, aside["GIT_INDEX_FILE"])
        # An empty repository within this one is an error, but the other files still go in.
        with contextlib.suppress(KnomitError):
            git.run(top, "add", "--intent-to-add", "--ignore-errors", ".", variables=aside)
        diff = git.run(top, "diff-index", *_FIND_REMOVALS, "HEAD", "--", variables=aside)
    return {path: fate for (_, path), fate in _read_removals(diff).items()}


def _read_removals(output: bytes) -> dict[tuple[str, str], str | None]:
    """Map (commit, path) to the path's fate. A diff of the working tree has "" for a commit."""
    fates: dict[tuple[str, str], str | None] = {}
    commit = ""
    fields = iter(split_paths(output))
    for field in fields:
        if field[0] in "DR":
            path = next(fields)
            # A merge has a diff for each parent, and a rename in any of them says more.
            fates[commit, path] = next(fields) if field[0] == "R" else fates.get((commit, path))
        else:
            commit = field
    return fates


def _quoted(path: str) -> str:
    """Unquoted, a colon would end the path."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
