"""What became of files that are no longer where a fact says."""

import contextlib
import functools
import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from knomit_hooks.anchors.blobs import is_safe_path
from knomit_hooks.anchors.history import diff_commits, former_files
from knomit_hooks.anchors.pins import Pin
from knomit_hooks.anchors.worktree import WorkingTree, pathspec, split_paths
from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER

# Without -l0, git gives up on renames once a commit removes and adds a thousand files.
_FIND_REMOVALS = ("-z", "--name-status", "--find-renames", "-l0", "--diff-filter=DR")

# A file that has gone, mapped to its next name or, if it was deleted, to None.
_Fates = dict[str, str | None]


class Trail(NamedTuple):
    """Where a file went.

    `names` are all that it has had, oldest first. `end` is None if it was deleted. `commit` made
    the last step, and is None if that step is not committed. Without `is_seen`, git has no record
    of the file, and it is only taken to have been here.
    """

    names: tuple[str, ...]
    end: str | None
    commit: str | None = None
    is_seen: bool = True


def trails(
    tree: WorkingTree,
    missing: Iterable[str],
    guesses: Collection[str] = (),
    likely_after: str | None = None,
) -> dict[str, Trail]:
    """Follow each path through its renames. One that this history never held is left out.

    `guesses` are paths too, though most never were files. The commits after `likely_after` are
    searched first, which usually spares a walk through the whole history.
    """
    paths = set(missing)
    if guesses:
        paths |= former_files(tree).intersection(guesses) | _in_head(tree, guesses)
    steps: dict[str, _Removal] = {}
    uncommitted = functools.cache(lambda: _uncommitted_moves(tree.top))
    walks = [["HEAD", f"^{likely_after}"], ["HEAD"]] if likely_after else [["HEAD"]]
    asked: set[str] = set()
    while unknown := {_follow(tree, steps, path).names[-1] for path in paths} - asked:
        asked |= unknown
        gone = {path for path in unknown if not tree.exists(path)}
        if just_gone := _in_head(tree, gone):
            steps |= {path: _Removal(uncommitted().get(path), None) for path in just_gone}
        for walk in walks:
            steps |= _committed_removals(tree.top, gone - steps.keys(), walk)
            # A merge repeats all that its side did, so merges are asked only about what is left.
            steps |= _committed_removals(tree.top, gone - steps.keys(), walk, "-m")
    return {path: _follow(tree, steps, path) for path in paths if path in steps}


def exact_copies(tree: WorkingTree, lost: list[Pin], is_shallow: bool) -> dict[Pin, str]:
    """Find files that moved unchanged where git sees no rename: in two steps, or out of reach."""
    holders = tree.holders({pin.blob for pin in lost})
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


class _Removal(NamedTuple):
    to: str | None
    commit: str | None


def _in_head(tree: WorkingTree, paths: Collection[str]) -> set[str]:
    """Pick the paths that are files in HEAD."""
    if not paths:
        return set()
    listing = git.run(tree.top, "ls-tree", "-z", "-r", "HEAD", *pathspec(paths))
    rows = (row.partition("\t") for row in split_paths(listing))
    return {path for details, _, path in rows if " blob " in details and path in paths}


def _follow(tree: WorkingTree, steps: dict[str, _Removal], start: str) -> Trail:
    names = [start]
    commit = None
    while names[-1] in steps and not tree.exists(names[-1]):
        to, commit = steps[names[-1]]
        if to is None or to in names or not is_safe_path(to):
            break
        names.append(to)
    return Trail(tuple(names), names[-1] if tree.exists(names[-1]) else None, commit)


def _committed_removals(
    top: str, paths: Collection[str], walk: list[str], *flags: str
) -> dict[str, _Removal]:
    """Find the commit that last removed each path, then ask what else that commit did."""
    if not paths:
        return {}
    walk = ["--full-history", *walk]
    deletions = diff_commits(top, paths, walk, "--name-status", "--diff-filter=D", *flags)
    removed_by: dict[str, str] = {}
    for commit, path in _read_removals(deletions):
        if path in paths:
            removed_by.setdefault(path, commit)
    if not removed_by:
        return {}
    commits = "".join(f"{commit}\n" for commit in set(removed_by.values())).encode()
    diffs = git.run(top, "diff-tree", "--stdin", "-r", *flags, *_FIND_REMOVALS, stdin=commits)
    fates = _read_removals(split_paths(diffs))
    return {
        path: _Removal(fates.get((commit, path)), commit) for path, commit in removed_by.items()
    }


def _uncommitted_moves(top: str) -> _Fates:
    """Map each file that has moved since HEAD to its new name.

    git sees a plain `mv` only once the new name is in the index, so a copy of the index gets it.
    """
    others = ("--others", "--exclude-standard", f"--exclude={LOCAL_FOLDER}/")
    untracked = split_paths(git.run(top, "ls-files", "-z", *others))
    if not untracked and not git.run(
        top, "diff-index", "--cached", "--diff-filter=A", "HEAD", "--"
    ):
        return {}

    import shutil
    import tempfile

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
            if untracked:
                adding = (
                    "add",
                    "--all",
                    "--intent-to-add",
                    "--ignore-errors",
                    *pathspec(untracked),
                )
                git.run(top, *adding, variables=aside)
        diff = git.run(top, "diff-index", *_FIND_REMOVALS, "HEAD", "--", variables=aside)
    return {path: fate for (_, path), fate in _read_removals(split_paths(diff)).items()}


def _read_removals(output: list[str]) -> dict[tuple[str, str], str | None]:
    """Map (commit, path) to the path's fate. A diff of the working tree has "" for a commit."""
    fates: dict[tuple[str, str], str | None] = {}
    commit = ""
    fields = iter(output)
    for field in fields:
        if field[0] in "DR":
            path = next(fields)
            # A merge has a diff for each parent, and a rename in any of them says more.
            fates[commit, path] = next(fields) if field[0] == "R" else fates.get((commit, path))
        else:
            commit = field
    return fates


def _quoted(path: str) -> str:
    """Quote a path for a list of paths, where a colon would otherwise end it."""
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
