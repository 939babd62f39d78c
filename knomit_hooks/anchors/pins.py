"""Which version of which file an anchor means, and whether this branch has reached it."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from knomit_hooks.anchors import blobs
from knomit_hooks.anchors.blobs import is_safe_path
from knomit_hooks.anchors.history import FileHistories, common_ancestor
from knomit_hooks.anchors.worktree import WorkingTree, root_ids
from knomit_hooks.base import git
from knomit_hooks.facts.refs import SourceRef, is_source_id, paths_meant

NO_COMMIT = "it has no commit"


class Pin(NamedTuple):
    """A ref, looked up in this clone.

    `blob` is "" when the version is unknown, and `commit` when this clone lacks it. `doubt` says
    why the anchor cannot be verified.
    """

    path: str
    is_ours: bool
    blob: str = ""
    doubt: str = ""
    commit: str = ""


class Pins:
    """Looks all of `refs` up at once, so that git runs a fixed number of times.

    `own_names` are what an older ref may call this repository, and `made_here` are the refs that
    are known to be its own.
    """

    def __init__(
        self,
        tree: WorkingTree,
        refs: list[SourceRef],
        own_names: set[str],
        made_here: Collection[SourceRef] = (),
    ) -> None:
        self._tree = tree
        self._made_here = made_here
        self._own_sources = set(own_names)
        if any(map(self._has_unknown_id, refs)):
            self._own_sources.update(root_ids(tree.top))
        strangers = set(filter(self._has_unknown_id, refs))
        if strangers and not self.is_shallow:
            # A partial clone would ask its remote for each object of another repository's.
            refs = [ref for ref in refs if ref not in strangers]
        self._commits = tree.resolve((ref.commit for ref in refs if ref.commit), "commit")
        # A shallow clone cannot see its root, but an id that goes with one of its commits is ours.
        self._own_sources |= {
            ref.source for ref in strangers if self.is_shallow and ref.commit in self._commits
        }
        # A ref's own blob needs looking up only if it is shortened, or must prove the ref ours.
        unsure = (ref for ref in refs if len(ref.blob) != blobs.SHA1_DIGITS or ref in strangers)
        self._blobs = tree.resolve(filter(None, map(self._blob_name, unsure)), "blob")

    @property
    def is_shallow(self) -> bool:
        return self._tree.is_shallow

    def pin(self, ref: SourceRef) -> Pin:
        path = posixpath.normpath(ref.path)
        if not is_safe_path(path):
            return Pin(ref.path, False, doubt="its path is not inside the project")
        if not ref.commit:
            path = next(filter(self._tree.exists, filter(is_safe_path, paths_meant(ref))), path)
        if not self._is_ours(ref):
            if self.is_shallow:
                doubt = "this clone is too shallow to tell if it is the one cited"
                return Pin(path, False, ref.blob, doubt)
            return Pin(path, False, doubt="it points into another repository")
        if blob := self._blobs.get(self._blob_name(ref), ref.blob):
            return Pin(path, True, blob, commit=self._commits.get(ref.commit, ""))
        if ref.commit in self._commits:
            return Pin(path, True, doubt="its commit has no such file")
        return Pin(path, True, doubt="its commit is not here" if ref.commit else NO_COMMIT)

    def _has_unknown_id(self, ref: SourceRef) -> bool:
        is_known = ref.source in self._own_sources or ref in self._made_here
        return not is_known and is_source_id(ref.source)

    def _is_ours(self, ref: SourceRef) -> bool:
        if ref.source in self._own_sources or ref in self._made_here:
            return True
        if is_source_id(ref.source):
            return self.is_shallow and ref.blob in self._blobs
        # A name is whatever someone called their checkout; a commit that we have is proof.
        return ref.commit in self._commits

    def _blob_name(self, ref: SourceRef) -> str:
        if ref.blob or ref.commit not in self._commits:
            return ref.blob
        path = posixpath.normpath(ref.path)
        return f"{self._commits[ref.commit]}:{path}" if is_safe_path(path) else ""


def ahead_of_us(tree: WorkingTree, pins: list[Pin]) -> set[Pin]:
    """Pick the pins of a teammate's work on a file, which this branch has not received.

    Renewing one here would take a shared fact backwards.
    """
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
