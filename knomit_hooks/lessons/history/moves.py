"""Where the files that a commit or a comment was about are today."""

import os
from collections.abc import Iterable

from knomit_hooks.anchors.renames import trails
from knomit_hooks.anchors.worktree import WorkingTree
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.grouping import Item
from knomit_hooks.project.root import Project

# Each file that is no longer there, mapped to its present name, or to None if none is known.
Moves = dict[str, str | None]


def moves_of(project: Project, items: Iterable[Item]) -> Moves:
    """Follow the missing files that the items' quotations name, all in one walk of the history."""
    top = project.top
    names = {name for item in items for quoted in item.quotations.values() for name in quoted.files}
    missing: Moves = {name: None for name in names if not os.path.lexists(os.path.join(top, name))}
    if not missing or not project.checkout:
        return missing
    try:
        followed = trails(WorkingTree(top), missing)
    except KnomitError:
        return missing
    return missing | {name: trail.end for name, trail in followed.items()}
