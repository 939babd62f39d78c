"""Keeping a person's own files out of git, with no change to any file that git tracks."""

import os
import re
from pathlib import Path

from knomit_hooks.base import files, git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.draft import open_draft
from knomit_hooks.install.layout import LOCAL_RECORD, LOCAL_SETTINGS, exclude_file, ignored_by_git
from knomit_hooks.install.plan import Plan, PlannedChange

_NAMES = (LOCAL_SETTINGS, LOCAL_RECORD)
_HEADING = "# Personal files, which knomit-hooks keeps out of git"
# Serves a project that has no repository yet.
_IGNORE_FILE = ".claude/.gitignore"


def is_tracked(root: Path, name: str) -> bool:
    """Say whether git tracks a file of the project's."""
    try:
        return bool(git.run(root, "ls-files", "-z", "--", name))
    except KnomitError:
        return False


def hide(plan: Plan) -> None:
    """Plan to have git ignore the personal files that will exist, unless it does already."""
    present = [name for name in _NAMES if plan.read(name) is not None]
    exposed = set(present) - set(ignored_by_git(plan.root, present))
    if all(is_tracked(plan.root, name) for name in exposed):
        return
    name, prefix = next(iter(_ignore_files(plan).items()))
    draft = open_draft(name, plan.read(name) or b"")
    if not _rules_pattern(prefix).search(draft.text):
        # At the top, the user's last line stays as it is, and their own rules outrank ours.
        draft.text = "".join(f"{line}\n" for line in _rules(prefix)) + draft.text
        _write(plan, name, draft.as_bytes())
        plan.notes.append(f"{LOCAL_SETTINGS} is personal, so {name} keeps it out of git")


def unhide(plan: Plan) -> None:
    """Plan to take out what `hide` added."""
    for name, prefix in _ignore_files(plan).items():
        draft = open_draft(name, plan.read(name) or b"")
        draft.text, count = _rules_pattern(prefix).subn("", draft.text)
        if count:
            _write(plan, name, draft.as_bytes() or None)
            plan.notes.append(f"{name} no longer lists {LOCAL_SETTINGS}")


def _ignore_files(plan: Plan) -> dict[str, str]:
    """Map each file that can hold our rules, best first, to how it spells the folder `.claude`."""
    exclude = exclude_file(plan.root)
    return ({os.path.relpath(exclude, plan.root): "/.claude/"} if exclude else {}) | {
        _IGNORE_FILE: "/"
    }


def _rules(prefix: str) -> list[str]:
    return [_HEADING, *(prefix + os.path.basename(name) for name in _NAMES)]


def _rules_pattern(prefix: str) -> re.Pattern[str]:
    return re.compile("".join(rf"{re.escape(line)}\r?\n" for line in _rules(prefix)))


def _write(plan: Plan, name: str, data: bytes | None) -> None:
    if name == _IGNORE_FILE:
        plan.write(name, data)
    else:
        # `write` refuses all that is inside .git, where a link could otherwise lead it.
        path = Path(os.path.realpath(plan.root / name))
        plan.touched[path] = PlannedChange(name, path, files.read_bytes(path), data)
