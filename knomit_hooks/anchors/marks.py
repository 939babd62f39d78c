"""A mark for each anchor of the facts that are shown: current, stale, or not checked and why.

The files and the digests are asked first, since they need no git. git then refines their answer
for as long as it works and there is time, so a failure of git leaves a rougher mark, never none.
"""

from __future__ import annotations

import os
import posixpath
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.anchors import blobs
from knomit_hooks.anchors.lines import split_lines
from knomit_hooks.base import git, limits
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import SourceRef, parse_ref, paths_meant
from knomit_hooks.facts.verdict import CURRENT, NOT_CHECKED, OUT_OF_TIME, STALE, Mark

if TYPE_CHECKING:
    from collections.abc import Iterable

    from knomit_hooks.anchors.verify import Drift
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.project.root import Checkout, Project

_NOT_IN_GIT = "the project is not in a git repository"
# Comparing a larger file can take all the time, so it waits for the others.
_QUICK_TO_COMPARE = 64 * 1024
# git is stopped this many seconds before its thread is abandoned, so that none is left running.
_TIME_TO_STOP = 0.03


class _Citation(NamedTuple):
    """One anchor of one fact, which `written` spells."""

    fact: str
    written: str
    ref: SourceRef
    digest: str


def anchor_marks(
    project: Project, facts: Iterable[Fact], deadline: Deadline | None = None
) -> dict[str, list[Mark]]:
    """Map the path of each fact to a mark for every anchor that it has. Return by `deadline`."""
    citations = {fact.path: _citations(fact) for fact in facts}
    every = [citation for of_one in citations.values() for citation in of_one]
    marks: dict[_Citation, Mark] = {}
    cause = _NOT_IN_GIT
    try:
        with git.time_limit(deadline):
            doubtful = _ask_the_files(project.top, every, marks)
        if doubtful and project.checkout:
            _ask_git_until(deadline, project.checkout, doubtful, marks)
    except git.OutOfTimeError:
        cause = OUT_OF_TIME
    except (KnomitError, OSError) as error:
        cause = str(error)
    return {
        path: [mark for one in of_one if (mark := _final(one, marks.get(one), cause))]
        for path, of_one in citations.items()
    }


def _final(citation: _Citation, found: Mark | None, cause: str) -> Mark | None:
    """Settle an anchor's mark. A ref that pins no version can only be found to be stale."""
    if not citation.ref.commit:
        return found if found and found.grade is STALE else None
    return found or Mark(NOT_CHECKED, citation.ref.path, cause)


def _citations(fact: Fact) -> list[_Citation]:
    """List the source refs, and the entities that pin a version."""
    return [
        _Citation(fact.path, written, ref, fact.digests.get(written, ""))
        for written in dict.fromkeys(fact.refs + fact.entities)
        if (ref := parse_ref(written)) and (ref.commit or written in fact.refs)
    ]


def _ask_the_files(
    top: str, citations: list[_Citation], marks: dict[_Citation, Mark]
) -> list[_Citation]:
    """Mark what the files alone can tell, and list the anchors that git may know more about.

    Usually there are none, and then git never runs.
    """
    by_file: dict[str, list[_Citation]] = {}
    for citation in citations:
        by_file.setdefault(posixpath.normpath(citation.ref.path), []).append(citation)
    doubtful = []
    for path in sorted(by_file, key=lambda path: _size(top, path)):
        git.check_time()
        if (content := _read_if_small(top, path)) is None:
            doubtful += by_file[path]
            continue
        pinned = {citation.ref.blob for citation in by_file[path]}
        held = {blob for blob in pinned if blob and blobs.is_blob(content, blob)}
        marks |= {one: Mark(CURRENT, path, "") for one in by_file[path] if one.ref.blob in held}
        if others := [one for one in by_file[path] if one.ref.blob not in held]:
            _ask_the_digests(path, split_lines(content), others, marks)
            doubtful += others
    return doubtful


def _ask_the_digests(
    path: str, lines: list[bytes], citations: list[_Citation], marks: dict[_Citation, Mark]
) -> None:
    from knomit_hooks.anchors.digests import find_digest

    for citation in citations:
        git.check_time()
        if not citation.digest:
            continue
        span = citation.ref.lines
        if not (found := find_digest(lines, span, citation.digest)):
            marks[citation] = Mark(STALE, path, "changed")
        # The same lines in another place may be a twin of those cited.
        elif span in (None, found):
            marks[citation] = Mark(CURRENT, path, "")


def _ask_git_until(
    deadline: Deadline | None,
    checkout: Checkout,
    citations: list[_Citation],
    marks: dict[_Citation, Mark],
) -> None:
    """Let `_ask_git` refine `marks`. One large comparison cannot be interrupted, only left."""

    def refine() -> None:
        with git.time_limit(deadline and deadline.earlier_by(_TIME_TO_STOP)):
            _ask_git(checkout, citations, marks)

    if deadline:
        deadline.run(refine, git.OutOfTimeError())
    else:
        refine()


def _ask_git(checkout: Checkout, citations: list[_Citation], marks: dict[_Citation, Mark]) -> None:
    """Find what has changed, the small files first, and only then what is merely cosmetic."""
    from knomit_hooks.anchors.code_changes import CodeChanges
    from knomit_hooks.anchors.verify import Anchor, find_drift
    from knomit_hooks.anchors.worktree import WorkingTree

    paths = {path for citation in citations for path in paths_meant(citation.ref)}
    sizes = {citation: _size(checkout.top, citation.ref.path) for citation in citations}
    # Only a digest shows that a version is this repository's, which a partial clone may fetch.
    is_usual = all(one.digest and sizes[one] <= _QUICK_TO_COMPARE for one in citations)
    cited = [name for one in citations for name in (one.ref.commit, one.ref.blob) if name]
    tree = WorkingTree(
        checkout.top, set(filter(blobs.is_safe_path, paths)), ahead=cited if is_usual else ()
    )
    changed: list[tuple[_Citation, Drift]] = []
    for is_large in (False, True):
        waiting = {
            Anchor(one.fact, "", one.ref, one.digest, one.written): one
            for one in citations
            if (sizes[one] > _QUICK_TO_COMPARE) == is_large
        }
        for drift in find_drift(tree, list(waiting), {os.path.basename(checkout.main)}):
            citation = waiting.pop(drift.anchor)
            marks[citation] = _mark_of(drift)
            if drift.is_changed and drift.place:
                changed.append((citation, drift))
        marks |= {one: Mark(CURRENT, one.ref.path, "") for one in waiting.values()}
    with CodeChanges(checkout.repository) as code_changes:
        for citation, drift in sorted(changed, key=lambda pair: sizes[pair[0]]):
            git.check_time()
            if drift.change and not code_changes.includes(drift.change):
                marks[citation] = Mark(CURRENT, drift.file, "")


def _mark_of(drift: Drift) -> Mark:
    if drift.status == "deleted":
        return Mark(STALE, drift.file, "deleted")
    if drift.is_changed:
        return Mark(STALE, drift.file, "changed")
    if drift.doubt:
        return Mark(NOT_CHECKED, drift.file, f"{drift.file}: {drift.doubt}")
    return Mark(CURRENT, drift.file, "")


def _size(top: str, path: str) -> int:
    try:
        return os.lstat(os.path.join(top, path)).st_size
    except (OSError, ValueError):
        return 0


def _read_if_small(top: str, path: str) -> bytes | None:
    """Read a cited file, unless git's index would answer sooner than it is hashed."""
    try:
        return blobs.read_working_file(top, path) if _size(top, path) <= limits.MIB else None
    except (OSError, ValueError):
        return None
