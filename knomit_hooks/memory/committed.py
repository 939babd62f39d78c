"""Telling a shell command's edits from what a checkout or a pull did to the same files."""

from __future__ import annotations

import itertools
import os
import re

from knomit_hooks.agents.api import Call, CommandRan
from knomit_hooks.anchors import blobs
from knomit_hooks.anchors.lines import with_lf
from knomit_hooks.base import git, reasons
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.memory.watch import ChangedFile

_MOST_MOVES = 50
# How long a command is taken to have run, where the client does not say.
_USUAL_SECONDS = 60


def real_edits(call: Call, changes: list[ChangedFile]) -> list[ChangedFile]:
    """Return those of `changes` that differ from the last commit, each with its text there."""
    changes = [change for change in changes if blobs.is_safe_path(change.names[0])]
    for change in changes:
        change.is_deleted = not os.path.lexists(change.path)
    try:
        with git.time_limit(call.deadline.seconds_left()):
            for top in {change.top for change in changes} if call.project.checkout else ():
                _read_committed(call, top, [change for change in changes if change.top == top])
    except git.OutOfTimeError:
        message = f"git was too slow to tell which of {len(changes)} changed files were edited"
        raise KnomitError(reasons.GIT_FAILED, message) from None
    return list(filter(_differs, changes))


def _read_committed(call: Call, top: str, changes: list[ChangedFile]) -> None:
    """Give each file its text in HEAD or, if the command itself committed it, from before that."""
    try:
        made = _commits_made(call, top)
        commits = {"HEAD", *(commit for pair in made for commit in pair)}
        names = [f"{commit}:{change.names[0]}" for commit in commits for change in changes]
        texts = blobs.read_blobs(top, names)
    except KnomitError as failure:
        # Without git's word, a nudge too many is better than one too few.
        call.partial_failure = failure
        return
    for change in changes:
        text_in = {commit: texts.get(f"{commit}:{change.names[0]}") for commit in commits}
        replaced = (text_in[old] for old, new in made if text_in[old] != text_in[new])
        change.committed = next(replaced, text_in["HEAD"])


def _commits_made(call: Call, top: str) -> list[tuple[str, str]]:
    """List HEAD before and after each commit that the command made, the earliest first."""
    command = call.event.command if isinstance(call.event, CommandRan) else ""
    if not (most := command.count("commit")):
        return []
    options = ("--walk-reflogs", f"-{_MOST_MOVES}", "--date=unix", "--format=%H %gd %gs")
    log = git.ask(top, "log", *options, "HEAD", "--") or ""
    moves = re.findall(r"^(\w+) HEAD@\{(\d+)\} (.*)", log, re.MULTILINE)
    began = call.tool_began_at(_USUAL_SECONDS)
    made = [
        (old, new)
        for (new, at, action), (old, _, _) in itertools.pairwise(moves)
        if action.startswith(("commit:", "commit (amend):")) and int(at) >= int(began)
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
