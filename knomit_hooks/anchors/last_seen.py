"""Where the text that a failed check lacks used to stand."""

import contextlib
from collections.abc import Iterable
from itertools import islice

from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.history import FileHistories
from knomit_hooks.anchors.lines import Edit, split_lines
from knomit_hooks.anchors.worktree import WorkingTree
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import Check, places_of
from knomit_hooks.facts.code import read_code

# How many of a check's files are searched, and how many versions of each.
_MOST_FILES = 50
_MOST_VERSIONS = 20


def last_places(files: Files, checks: Iterable[Check]) -> dict[Check, tuple[str, int]]:
    """Map each check to the file and line that its text has left, if git's history shows one."""
    places: dict[Check, tuple[str, int]] = {}
    with contextlib.suppress(KnomitError, OSError):
        pairs = sorted(((n, c) for c in checks for n in _covered(files, c)), key=lambda p: p[0])
        if pairs and files.is_in_git:
            tree = WorkingTree(files.top)
            history = FileHistories(tree, [(name,) for name, _ in pairs], None)
            for name, check in pairs:
                if check not in places and (line := _line_left(tree, history, name, check)):
                    places[check] = name, line
    return places


def _covered(files: Files, check: Check) -> Iterable[str]:
    names = (name for place in places_of(check.within) for name in files.at(place))
    return islice(filter(check.covers, names), _MOST_FILES)


def _line_left(tree: WorkingTree, history: FileHistories, name: str, check: Check) -> int | None:
    """Find the text in the latest version that has it, and follow its line to the working file."""
    for blob in history.versions((name,))[:_MOST_VERSIONS]:
        old = history.lines(blob) or []
        code = read_code(name, b"\n".join(old))
        if code and (span := next(check.spans(code.text), None)):
            line, new = min(code.line_at(span), len(old)), split_lines(tree.read(name) or b"")
            return max(min(Edit(old, new).follow((line, line))[0], len(new)), 1)
    return None
