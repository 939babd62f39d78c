"""Which facts to mark as stale where they are shown: at session start, in a query, in `facts`."""

from __future__ import annotations

import os

from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.refs import parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Protocol

    from knomit_hooks.claude.project import Project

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
    project: Project, facts: Iterable[Citing], seconds: float | None = None
) -> dict[str, list[Mark]]:
    """Map the path of each stale fact to its marks.

    It returns what it has found after `seconds`, or when git fails: facts are shown either way.
    """
    if project.checkout is None:
        return {}
    from knomit_hooks.knomit.anchors.stale import Anchor, find_stale

    anchors = [
        Anchor(fact.path, "", ref) for fact in facts for r in fact.refs if (ref := parse_ref(r))
    ]
    marks: dict[str, list[Mark]] = {}
    names = {os.path.basename(project.checkout.main)}
    try:
        with git.time_limit(seconds):
            for found in find_stale(project.checkout.top, anchors, names) if anchors else ():
                if found.verdict.status in ("changed", "deleted"):
                    marks.setdefault(found.fact, []).append(Mark(found.file, found.verdict.status))
    except (KnomitError, OSError, git.OutOfTimeError):
        pass
    return marks
