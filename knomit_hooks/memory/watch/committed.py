"""Telling a shell command's edits from what a checkout or a pull did to the same files."""

from __future__ import annotations

import itertools
import os
import re

from knomit_hooks.anchors import blobs, conversions
from knomit_hooks.anchors.lines import with_lf
from knomit_hooks.base import git, reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.memory.watch.changes import names_a_conversion
from knomit_hooks.project.root import git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.watch.changes import ChangedFile
    from knomit_hooks.project.root import Project

_MOST_MOVES = 50
# What the first commit came after: no commit, so no file has a text in it.
_BEFORE_ALL = ("0" * 40, "", "")


def real_edits(
    project: Project, changes: list[ChangedFile], command: str, began_at: float, deadline: Deadline
) -> tuple[list[ChangedFile], KnomitError | None]:
    """Return those of `changes` that differ from the last commit, each with its text there.

    If git fails, all are kept, as a nudge too many is better than one too few, and the failure
    comes second.
    """
    changes = [change for change in changes if blobs.is_safe_path(change.names[0])]
    for change in changes:
        change.is_deleted = not os.path.lexists(change.path)
    failure = None
    for top in {change.top for change in changes} if project.checkout else ():
        try:
            with git.time_limit(deadline):
                here = [change for change in changes if change.top == top]
                _read_committed(top, here, _commits_made(top, command, began_at, here))
                left_out = _left_out(top, here)
                changes = [change for change in changes if change not in left_out]
        except KnomitError as error:
            failure = error
        except git.OutOfTimeError:
            message = f"git was too slow to tell which of {len(changes)} changed files were edited"
            raise KnomitError(reasons.GIT_FAILED, message) from None
    return list(filter(_differs, changes)), failure


def in_stored_form(
    change: ChangedFile, versions: list[bytes | None], deadline: Deadline
) -> list[bytes | None] | None:
    """Return versions of a file as git stores them, or None if git does not convert the file."""
    top, name = change.top, change.names[0]
    try:
        with git.time_limit(deadline):
            if not conversions.converted(top, [name]):
                return None
            return [one and conversions.as_stored(top, name, one) for one in versions]
    except git.OutOfTimeError:
        raise KnomitError(reasons.GIT_FAILED, f"git was too slow to convert {name}") from None


def _read_committed(top: str, changes: list[ChangedFile], made: list[tuple[str, str]]) -> None:
    """Give each file its text in HEAD or, if the command itself committed it, from before that."""
    commits = {"HEAD", *(commit for pair in made for commit in pair)}
    names = [f"{commit}:{change.names[0]}" for commit in commits for change in changes]
    texts = blobs.read_blobs(top, names)
    paths = [change.names[0] for change in changes]
    converted = conversions.converted(top, paths) if names_a_conversion(top, paths) else ()
    for change in changes:
        name = change.names[0]
        text_in = {commit: texts.get(f"{commit}:{name}") for commit in commits}
        source = next((old for old, new in made if text_in[old] != text_in[new]), "HEAD")
        change.committed = text_in[source]
        if change.committed and name in converted:
            change.committed = conversions.as_checked_out(top, source, name)


def _left_out(top: str, changes: list[ChangedFile]) -> set[ChangedFile]:
    """Pick the files that have gone only because a sparse checkout leaves them out."""
    if not (gone := {change.names[0]: change for change in changes if change.is_deleted}):
        return set()
    from knomit_hooks.anchors.worktree import pathspec, split_paths

    rows = split_paths(git.run(top, "ls-files", "-z", "-t", *pathspec(gone)))
    return {gone[row[2:]] for row in rows if row.startswith("S ") and row[2:] in gone}


def _commits_made(
    top: str, command: str, began_at: float, changes: list[ChangedFile]
) -> list[tuple[str, str]]:
    """List HEAD before and after each commit that the command made, in the order to try them.

    An alias or a script does not say that it commits. Its commits are those that came after it
    wrote a file, if HEAD has gone nowhere else since.
    """
    if most := command.count("commit"):
        moves = _moves_since(top, began_at)
        return [(old, new) for old, new, is_commit in moves if is_commit][:most][::-1]
    written_at = min(filter(None, (_changed_at(change.path) for change in changes)), default=None)
    # The reflog counts in whole seconds, but every commit also writes this file.
    committed_at = _changed_at(os.path.join(git_folder(top), "COMMIT_EDITMSG"))
    if not written_at or written_at > committed_at:
        return []
    moves = [move for move in _moves_since(top, max(began_at, written_at)) if move[0] != move[1]]
    return [(old, new) for old, new, _ in itertools.takewhile(lambda move: move[2], moves)]


def _moves_since(top: str, since: float) -> list[tuple[str, str, bool]]:
    """List HEAD before and after each of its moves, the latest first, and whether it committed."""
    options = ("--walk-reflogs", f"-{_MOST_MOVES}", "--date=unix", "--format=%H %gd %gs")
    log = git.ask(top, "log", *options, "HEAD", "--") or ""
    moves = re.findall(r"^(\w+) HEAD@\{(\d+)\} (.*)", log, re.MULTILINE)
    return [
        (old, new, action.startswith(("commit:", "commit (amend):", "commit (initial):")))
        for (new, at, action), (old, _, _) in itertools.pairwise([*moves, _BEFORE_ALL])
        if int(at) >= int(since)
    ]


def _changed_at(path: str) -> float:
    """Return when a file was last written or renamed, or 0 if it is not there."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0
    return max(status.st_mtime, status.st_ctime)


def _differs(change: ChangedFile) -> bool:
    if change.committed is None:
        # A name that is neither on disk nor in the commit may never have been a file's.
        return not change.is_deleted
    try:
        content = blobs.read_working_file(change.top, change.names[0])
    except OSError:
        return True
    return content is None or with_lf(content) != with_lf(change.committed)
