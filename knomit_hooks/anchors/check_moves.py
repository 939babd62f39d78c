"""Following the files and folders that checks name to where git says they went."""

from __future__ import annotations

from collections import Counter

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import places_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from knomit_hooks.anchors.checked_files import Files
    from knomit_hooks.facts.checks import Check

# This many of a folder's files say where it went.
_WITNESSES = 20


def followed(files: Files, checks: Iterable[Check]) -> dict[Check, Check]:
    """Map each check that names something which was renamed to one that has the new name.

    git is asked only if something is missing, and it raises if git then fails.
    """
    named = {check: _paths(check) for check in checks if not check.problem}
    missing = {path for paths in named.values() for path in paths if not _exists(files, path)}
    moves = moves_of(files, missing) if missing else {}
    return {c: c.moved(moves) for c, paths in named.items() if not paths.isdisjoint(moves)}


def _paths(check: Check) -> set[str]:
    return {path for path, _ in places_of(check.within + check.excepted) if path}


def _exists(files: Files, path: str) -> bool:
    try:
        return bool(files.at((path, "")))
    except KnomitError:
        # The check that needs this listing will say why there is none.
        return True


def moves_of(files: Files, missing: set[str]) -> dict[str, str]:
    """Map those of the `missing` files and folders that were renamed to their new names."""
    from knomit_hooks.anchors.history import former_files
    from knomit_hooks.anchors.renames import trails
    from knomit_hooks.anchors.worktree import WorkingTree, commit_named, pathspec, split_paths
    from knomit_hooks.base import git

    if not (files.is_in_git and commit_named(files.top, "HEAD")):
        return {}
    tree = WorkingTree(files.top)
    listing = ("ls-tree", "-z", "-r", "--name-only", "HEAD", *pathspec(missing))
    known = {*split_paths(git.run(files.top, *listing)), *former_files(tree)}
    inside = {
        path: sorted(name for name in known if name.startswith(f"{path}/"))[:_WITNESSES]
        for path in missing - known
    }
    asked = (missing & known).union(*inside.values())
    ends = {path: trail.end for path, trail in trails(tree, asked).items() if trail.end}
    moves = {path: ends[path] for path in missing if ends.get(path, path) != path}
    for folder, names in inside.items():
        tails = [(ends[name], name.removeprefix(folder)) for name in names if name in ends]
        votes = Counter(end.removesuffix(tail) for end, tail in tails if end.endswith(tail))
        for to, count in votes.most_common(1):
            if 2 * count > len(tails):
                moves[folder] = to
    return moves
