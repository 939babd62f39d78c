"""Anchors that are ahead of this branch. Renewing one here would take a shared fact backwards."""

from knomit_hooks.base import git
from knomit_hooks.knomit.anchors.history import FileHistories, common_ancestor
from knomit_hooks.knomit.anchors.pins import Pin
from knomit_hooks.knomit.anchors.worktree import WorkingTree


def ahead_of_us(tree: WorkingTree, pins: list[Pin]) -> set[Pin]:
    """Pick the pins of a teammate's work on a file, which this branch has not received."""
    pins = [pin for pin in pins if pin.commit]
    return _on_another_branch(tree, pins) | _never_committed_here(tree, pins)


def _on_another_branch(tree: WorkingTree, pins: list[Pin]) -> set[Pin]:
    """Pick those from a commit that HEAD lacks, whose file is still as it was when the two parted.

    A squash or a rebase also leaves such a commit behind, but then the file has moved on here.
    """
    lacking = tree.not_in_head({pin.commit for pin in pins})
    forks = {commit: git.ask(tree.top, "merge-base", commit, "HEAD") for commit in lacking}
    return set(_still_at(tree, {pin: fork for pin in pins if (fork := forks.get(pin.commit))}))


def _never_committed_here(tree: WorkingTree, pins: list[Pin]) -> set[Pin]:
    """Pick those made by `ref --uncommitted`, whose file is still their commit's version.

    Work that did arrive, and was then reverted, is not among them.
    """
    held = _still_at(tree, {pin: pin.commit for pin in pins})
    waiting = [pin for pin, blob in held.items() if blob != pin.blob]
    if not waiting:
        return set()
    start = common_ancestor(tree.top, {pin.commit for pin in waiting})
    history = FileHistories(tree, [(pin.path,) for pin in waiting], start)
    return {pin for pin in waiting if pin.blob not in history.versions((pin.path,))}


def _still_at(tree: WorkingTree, commits: dict[Pin, str]) -> dict[Pin, str]:
    """Map each pin whose working file is as its commit in `commits` has it to that blob."""
    names = {pin: f"{commit}:{pin.path}" for pin, commit in commits.items()}
    blobs = tree.resolve(names.values(), "blob")
    return {
        pin: blobs[name]
        for pin, name in names.items()
        if name in blobs and tree.holds(pin.path, blobs[name])
    }
