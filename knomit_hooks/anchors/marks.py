"""Which facts to mark as stale where they are shown: at session start, in a query, in `facts`."""

from __future__ import annotations

import os

from knomit_hooks.anchors import blobs
from knomit_hooks.base import git, limits
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import SourceRef, parse_ref, paths_meant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence
    from typing import Protocol

    from knomit_hooks.project.root import Checkout, Project

    class Citing(Protocol):
        @property
        def path(self) -> str: ...
        @property
        def refs(self) -> Sequence[str]: ...
        @property
        def digests(self) -> Mapping[str, str]: ...


class Mark:
    """A cited file, and whether the cited text in it was "changed" or it was "deleted"."""

    __slots__ = ("file", "status")

    def __init__(self, file: str, status: str) -> None:
        self.file = file
        self.status = status


def stale_marks(
    project: Project, facts: Iterable[Citing], deadline: Deadline | None = None
) -> dict[str, list[Mark]]:
    """Map the path of each stale fact to its marks.

    It returns what it has found by `deadline`, or when git fails: facts are shown either way.
    """
    marks: dict[str, list[Mark]] = {}
    if project.checkout is None:
        return marks
    try:
        with git.time_limit(deadline):
            for fact, file, status in _stale_files(project.checkout, facts):
                if all(mark.file != file for mark in marks.setdefault(fact, [])):
                    marks[fact].append(Mark(file, status))
    except (KnomitError, OSError, git.OutOfTimeError):
        pass
    return marks


def _stale_files(checkout: Checkout, facts: Iterable[Citing]) -> Iterator[tuple[str, str, str]]:
    """Yield the fact, the file and the status of each anchor that has really gone stale."""
    doubtful = _not_plainly_current(checkout.top, facts)
    if not doubtful:
        return
    from knomit_hooks.anchors.verify import Anchor, find_drift
    from knomit_hooks.anchors.worktree import WorkingTree

    anchors = [Anchor(fact, "", ref, digest) for fact, ref, digest in doubtful]
    paths = {path for anchor in anchors for path in paths_meant(anchor.ref)}
    tree = WorkingTree(checkout.top, only=set(filter(blobs.is_safe_path, paths)))
    for drift in find_drift(tree, anchors, {os.path.basename(checkout.main)}):
        if drift.status == "deleted":
            yield drift.anchor.fact, drift.file, "deleted"
        elif drift.is_changed and not drift.is_cosmetic:
            yield drift.anchor.fact, drift.file, "changed"


def _not_plainly_current(top: str, facts: Iterable[Citing]) -> list[tuple[str, SourceRef, str]]:
    """List (fact, ref, digest) for the anchors that the file itself cannot vouch for.

    Usually there are none, and then git never runs.
    """
    by_file: dict[str, list[tuple[str, SourceRef, str]]] = {}
    for fact in facts:
        for written in fact.refs:
            if ref := parse_ref(written):
                cited = (fact.path, ref, fact.digests.get(written, ""))
                by_file.setdefault(ref.path, []).append(cited)
    doubtful = []
    for path, citations in by_file.items():
        git.check_time()
        held = _blobs_held(top, path, {ref.blob for _, ref, _ in citations if ref.blob})
        doubtful += [cited for cited in citations if cited[1].blob not in held]
    return doubtful


def _blobs_held(top: str, path: str, pinned: set[str]) -> set[str]:
    """Pick the blobs that the file is. git's index answers sooner than a large file is hashed."""
    try:
        is_small = os.lstat(os.path.join(top, path)).st_size <= limits.MIB
        content = blobs.read_working_file(top, path) if is_small else None
    except (OSError, ValueError):
        content = None
    return {blob for blob in pinned if content is not None and blobs.is_blob(content, blob)}
