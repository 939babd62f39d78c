"""The commit that made an anchor stale."""

from collections.abc import Callable
from functools import cache

from knomit_hooks.knomit.anchors.changes import CitedChange
from knomit_hooks.knomit.anchors.checks import AnchorCheck, history_of
from knomit_hooks.knomit.anchors.history import FileHistories, Revision
from knomit_hooks.knomit.anchors.worktree import WorkingTree


def blame(
    tree: WorkingTree, checks: list[AnchorCheck], start: str | None = None
) -> dict[AnchorCheck, str]:
    """Map each check to the commit, after `start`, that changed, moved or deleted what it cites.

    One that is not committed, or is beyond the reach of a shallow clone, is left out.
    """
    commits = {check: check.trail.commit for check in checks if check.trail}
    changed = sorted((c for c in checks if c.is_changed and c.place), key=lambda c: c.names)
    if changed:
        history = history_of(tree, changed, start)
        names = {c: f"{c.pin.commit}:{c.file}" for c in changed if c.pin.commit}
        blobs = tree.resolve(names.values(), "blob")
        for check in changed:
            commits[check] = _culprit(history, check, blobs.get(names.get(check, "")))
    return {check: commit for check, commit in commits.items() if commit}


def _culprit(history: FileHistories, check: AnchorCheck, blob_when_cited: str | None) -> str | None:
    revisions = history.revisions(check.names)
    in_head = history.in_head(check.names)
    if change := check.change:
        towards = cache(lambda blob: change.towards((blob and history.lines(blob)) or []))
        if towards(in_head).is_intact:
            return None
        for position, revision in enumerate(revisions):
            if _breaks(revision, towards):
                return _first_to_matter(revisions[position::-1], towards, change)
    # No commit ever had the cited text: it changed again before its file was committed.
    if in_head == blob_when_cited:
        return None
    following = [revision for revision in revisions if blob_when_cited in revision.before]
    return next((revision.commit for revision in following or revisions), None)


def _breaks(revision: Revision, towards: Callable[[str], CitedChange]) -> bool:
    was_intact = bool(revision.before) and all(towards(b).is_intact for b in revision.before)
    return was_intact and not towards(revision.after).is_intact


def _first_to_matter(
    oldest_first: list[Revision], towards: Callable[[str], CitedChange], final: CitedChange
) -> str | None:
    """Pass over a formatter's commit, if the code itself changed afterwards."""
    for revision in oldest_first:
        change = towards(revision.after)
        if change.leaves_the_same_text(final) or final.is_cosmetic:
            return revision.commit
        if not (change.is_intact or change.is_cosmetic):
            return revision.commit
    return None
