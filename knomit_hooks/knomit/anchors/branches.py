"""Anchors that are ahead of this branch. Renewing one here would take a shared fact backwards."""

from knomit_hooks.base import git
from knomit_hooks.knomit.anchors.pins import Pin
from knomit_hooks.knomit.anchors.worktree import WorkingTree


def ahead_of_us(tree: WorkingTree, pins: list[Pin]) -> set[Pin]:
    """Pick those from a commit that HEAD lacks, whose file is still as it was when the two parted.

    A squash or a rebase also leaves such a commit behind, but then the file has moved on here.
    """
    commits = {pin.commit for pin in pins if pin.commit}
    if not commits:
        return set()
    wanted = "".join(f"{name}\n" for name in (*commits, "^HEAD")).encode()
    lacking = commits.intersection(
        git.run(tree.top, "rev-list", "--stdin", stdin=wanted).decode().split()
    )
    forks = {commit: git.ask(tree.top, "merge-base", commit, "HEAD") for commit in lacking}
    names = {pin: f"{fork}:{pin.path}" for pin in pins if (fork := forks.get(pin.commit))}
    blobs = tree.resolve(names.values(), "blob")
    return {
        pin for pin, name in names.items() if name in blobs and tree.holds(pin.path, blobs[name])
    }
