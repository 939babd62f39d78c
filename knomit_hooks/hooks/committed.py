"""Telling a shell command's edits from what a checkout or a pull did to the same files."""

from __future__ import annotations

import os

from knomit_hooks.base import git, reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.anchors import blobs
from knomit_hooks.knomit.anchors.lines import with_lf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.hooks.call import Call
    from knomit_hooks.hooks.changes import ChangedFile


def real_edits(call: Call, changes: list[ChangedFile]) -> list[ChangedFile]:
    """Return those of `changes` that differ from the last commit, each with its text there."""
    changes = [change for change in changes if blobs.is_safe_path(change.names[0])]
    for change in changes:
        change.is_deleted = not os.path.lexists(change.path)
    try:
        with git.time_limit(call.seconds_left()):
            for top in {change.top for change in changes} if call.project.checkout else ():
                _read_committed(call, top, [change for change in changes if change.top == top])
    except git.OutOfTimeError:
        message = f"git was too slow to tell which of {len(changes)} changed files were edited"
        raise KnomitError(reasons.GIT_FAILED, message) from None
    return list(filter(_differs, changes))


def _read_committed(call: Call, top: str, changes: list[ChangedFile]) -> None:
    try:
        commit = _commit_to_compare(call, top)
        texts = blobs.read_blobs(top, [f"{commit}:{change.names[0]}" for change in changes])
    except KnomitError as failure:
        # Without git's word, a nudge too many is better than one too few.
        call.shortfall = failure
        return
    for change in changes:
        change.committed = texts.get(f"{commit}:{change.names[0]}")


def _commit_to_compare(call: Call, top: str) -> str:
    """Name HEAD or, after a command that edited and then committed, the HEAD before that."""
    if "commit" not in str(call.payload["tool_input"].get("command")):
        return "HEAD"
    last_move = git.ask(top, "log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--") or ""
    return "HEAD@{1}" if last_move.startswith(("commit:", "commit (amend):")) else "HEAD"


def _differs(change: ChangedFile) -> bool:
    if change.committed is None:
        # A name that is neither on disk nor in the commit may never have been a file's.
        return not change.is_deleted
    try:
        content = blobs.read_working_file(change.top, change.names[0])
    except OSError:
        return True
    return content is None or with_lf(content) != with_lf(change.committed)
