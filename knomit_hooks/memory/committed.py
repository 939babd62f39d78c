"""Telling a shell command's edits from what a checkout or a pull did to the same files."""

from __future__ import annotations

import itertools
import os
import re

from knomit_hooks.anchors import blobs, conversions
from knomit_hooks.anchors.lines import with_lf
from knomit_hooks.base import git, reasons
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.changes import ChangedFile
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
                made = _commits_made(top, command, began_at)
                here = [change for change in changes if change.top == top]
                _read_committed(top, here, made)
                left_out = _left_out(top, here)
                changes = [change for change in changes if change not in left_out]
        except KnomitError as error:
            failure = error
        except git.OutOfTimeError:
            message = f"git was too slow to tell which of {len(changes)} changed files were edited"
            raise KnomitError(reasons.GIT_FAILED, message) from None
    return list(filter(_differs, changes)), failure


def _read_committed(top: str, changes: list[ChangedFile], made: list[tuple[str, str]]) -> None:
    """Give each file its text in HEAD or, if the command itself committed it, from before that."""
    commits = {"HEAD", *(commit for pair in made for commit in pair)}
    names = [f"{commit}:{change.names[0]}" for commit in commits for change in changes]
    texts = blobs.read_blobs(top, names)
    converted = conversions.seem_converted(top, [change.names[0] for change in changes])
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


def _commits_made(top: str, command: str, began_at: float) -> list[tuple[str, str]]:
    """List HEAD before and after each commit that the command made, the earliest first."""
    if not (most := command.count("commit")):
        return []
    options = ("--walk-reflogs", f"-{_MOST_MOVES}", "--date=unix", "--format=%H %gd %gs")
    log = git.ask(top, "log", *options, "HEAD", "--") or ""
    moves = re.findall(r"^(\w+) HEAD@\{(\d+)\} (.*)", log, re.MULTILINE)
    made = [
        (old, new)
        for (new, at, action), (old, _, _) in itertools.pairwise([*moves, _BEFORE_ALL])
        if action.startswith(("commit:", "commit (amend):", "commit (initial):"))
        if int(at) >= int(began_at)
    ]
    return made[:most][::-1]


def _differs(change: ChangedFile) -> bool:
    if change.committed is None:
        # A name that is neither on disk nor in the commit may never have been a file's.
        return not change.is_deleted
    try:
        content = blobs.read_working_file(change.top, change.names[0])
    except OSError:
        return True
    return content is None or with_lf(content) != with_lf(change.committed)
