"""What `init`, `merge`, `update` and `uninstall` share: a folder, --dry-run, and the report."""

import argparse
import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.install.answers import read_answers
from knomit_hooks.install.apply import apply, exclusive_access
from knomit_hooks.install.layout import SAVED, SKILLS, unmerged_targets
from knomit_hooks.install.plan import Change, Plan, unified_diff
from knomit_hooks.project.root import find_checkout, lineage


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Add DIR and --dry-run."""
    parser.add_argument("folder", nargs="?", metavar="DIR", help="the project (default: this one)")
    parser.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")


def chosen_folder(folder: str | None, *, may_be_new: bool = False) -> Path:
    """Return the real path of DIR, or of the current folder."""
    root = Path(os.path.realpath(folder or "."))
    if not root.is_dir() and (root.exists() or not may_be_new):
        raise UsageError(f"{folder} is not a folder; name the project's top folder")
    return root


def set_up_folder(folder: str | None) -> Path:
    """Return DIR or, with none, the nearest set-up folder from here up to the repository's top."""
    start = chosen_folder(folder)
    checkout = None if folder else find_checkout(str(start))
    for root in map(Path, lineage(str(start)) if checkout else ()):
        if unmerged_targets(root) or read_answers(root):
            return root
        if checkout and root == Path(checkout.top):
            break
    return start


def plan_and_carry_out(make_plan: Callable[[Path], Plan], root: Path, *, dry_run: bool) -> int:
    """Make a plan for the project and carry it out, with no other run in between."""
    with nullcontext() if dry_run else exclusive_access(root):
        return carry_out(make_plan(root), dry_run=dry_run)


def carry_out(plan: Plan, *, dry_run: bool) -> int:
    """Apply a plan or print its diff, then report. Return the exit code."""
    if dry_run:
        print("".join(map(unified_diff, plan.changes)), end="")
    else:
        apply(plan)
        _print_changes(plan.changes)
    for note in plan.notes:
        print(f"{text.one_line(note)}.")
    if plan.failure:
        raise plan.failure
    if dry_run:
        print("This was a dry run, so nothing was written.")
    elif not plan.changes:
        print("Nothing needed changing.")
    for heading, items in (("Left to do", plan.steps), ("Then, in Claude Code", plan.tips)):
        if items and not dry_run:
            print(f"\n{heading}:", *(f"  - {text.one_line(item)}." for item in items), sep="\n")
    return 0


def _print_changes(changes: list[Change]) -> None:
    for verb in ("created", "changed", "removed"):
        names = sorted(change.name for change in changes if _verb(change) == verb)
        skills = [name for name in names if name.startswith(SKILLS)]
        if len(skills) > 3:
            names = [name for name in names if name not in skills]
            names.append(f"{len(skills)} skills in {SKILLS}")
        for name in names:
            if not name.startswith(SAVED):
                print(f"  {verb}  {name}")


def _verb(change: Change) -> str:
    return "created" if change.before is None else "removed" if change.after is None else "changed"
