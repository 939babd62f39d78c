"""Which version of which file an anchor means, and whether it is in this repository at all."""

import posixpath
import re
from typing import NamedTuple

from knomit_hooks.knomit.anchors.worktree import WorkingTree, is_safe_path
from knomit_hooks.knomit.refs import SourceRef, is_source_id
from knomit_hooks.knomit.source_ids import is_shallow, root_ids

# Older refs can end in `@main` or `#function`.
_OLD_SUFFIX = r"(?<=\w)[@#][\w-]+$"


class Pin(NamedTuple):
    """`blob` is "" when the version is unknown, and `commit` when this clone lacks it.

    `doubt` says why the anchor cannot be checked.
    """

    path: str
    is_ours: bool
    blob: str = ""
    doubt: str = ""
    commit: str = ""


class Pins:
    """Looks all of `refs` up at once, so that git runs a fixed number of times."""

    def __init__(self, tree: WorkingTree, refs: list[SourceRef], own_names: set[str]) -> None:
        self.is_shallow = is_shallow(tree.top)
        self._tree = tree
        self._own_sources = own_names | set(root_ids(tree.top))
        if not self.is_shallow:
            # A partial clone would ask its remote for each object of another repository's.
            refs = [r for r in refs if r.source in self._own_sources or not is_source_id(r.source)]
        self._commits = tree.resolve((ref.commit for ref in refs if ref.commit), "commit")
        if self.is_shallow:
            # The root is out of reach, but an id that goes with one of our commits is ours.
            self._own_sources |= {ref.source for ref in refs if ref.commit in self._commits}
        self._blobs = tree.resolve(filter(None, map(self._blob_name, refs)), "blob")

    def pin(self, ref: SourceRef) -> Pin:
        path = posixpath.normpath(ref.path)
        if not is_safe_path(path):
            return Pin(ref.path, False, doubt="its path is not inside the project")
        if not ref.commit and not self._tree.exists(path):
            path = re.sub(_OLD_SUFFIX, "", path)
        if not self._is_ours(ref):
            if self.is_shallow:
                doubt = "this clone is too shallow to tell if it is the one cited"
                return Pin(path, False, ref.blob, doubt)
            return Pin(path, False, doubt="it points into another repository")
        if blob := self._blobs.get(self._blob_name(ref), ref.blob):
            return Pin(path, True, blob, commit=self._commits.get(ref.commit, ""))
        if ref.commit in self._commits:
            return Pin(path, True, doubt="its commit has no such file")
        return Pin(path, True, doubt="its commit is not here" if ref.commit else "it has no commit")

    def _is_ours(self, ref: SourceRef) -> bool:
        if ref.source in self._own_sources:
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
