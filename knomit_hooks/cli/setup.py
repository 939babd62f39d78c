"""The commands that change a project's set-up: `init`, `merge`, `update` and `uninstall`."""

import argparse
import functools
import os
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli.commands import Command
from knomit_hooks.install.agents import ADDABLE
from knomit_hooks.install.answers import read_answers
from knomit_hooks.install.api import Flags
from knomit_hooks.install.apply import apply, exclusive_access
from knomit_hooks.install.init import plan_init, plan_update
from knomit_hooks.install.layout import SAVED, exclude_file, unmerged_targets
from knomit_hooks.install.merge import plan_merge
from knomit_hooks.install.plan import Plan, PlannedChange
from knomit_hooks.install.uninstall import plan_uninstall
from knomit_hooks.project.entries import scope_from_flags
from knomit_hooks.project.root import find_checkout, lineage


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    _add_shared_arguments(parser)
    scope = parser.add_mutually_exclusive_group()
    # knomit's own tool takes these two with one dash.
    scope.add_argument("--repo", "-repo", metavar="NAME", help="the knomit repo to use")
    scope.add_argument("--lens", "-lens", metavar="NAME", help="the knomit lens to use instead")
    parser.add_argument(
        "--server",
        metavar="URL",
        help="the team's server, `auto` to look one up, or `local` to keep the facts in the "
        "project (default for a new project, unless a server is in use)",
    )
    parser.add_argument(
        "--local-if-new", action="store_true", help="as --server local, unless it is already bound"
    )
    # `knomit-bridge claude init` is knomit's own spelling, and so means a server.
    parser.add_argument("--auto-if-new", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--bridge", metavar="CMD", help="the MCP relay (default: knomit-bridge)")
    parser.add_argument(
        "--agent",
        action="append",
        choices=["claude", *ADDABLE],
        metavar="AGENT",
        help=f"add {', '.join(ADDABLE)} beside Claude Code; can be repeated, and is remembered",
    )
    parser.add_argument("--merge", action="store_true", help="merge into the files that exist")


def _init(options: argparse.Namespace) -> int:
    given = {name: value for name, value in vars(options).items() if isinstance(value, str)}
    flags = Flags(
        scope_from_flags(given),
        options.server,
        options.bridge,
        options.local_if_new,
        options.auto_if_new,
        tuple(name for name in options.agent or () if name in ADDABLE),
    )
    root = _chosen_folder(options.folder, may_be_new=True)
    if options.folder is None and (enclosing := _set_up_folder(None)) != root:
        if flags.scope:
            raise UsageError(
                f"this folder is inside {enclosing}, which is set up; give that as DIR, "
                "or give . for a second set-up here"
            )
        root = enclosing
        print(f"This folder is inside {root}, which is set up, so that is the project.")
    elif not root.exists():
        print(f"There is no folder {root} yet, so this starts a new project there.")
    make_plan = functools.partial(plan_init, flags=flags, merge=options.merge)
    return _plan_and_carry_out(make_plan, root, dry_run=options.dry_run)


def _run_on_set_up_folder(make_plan: Callable[[Path], Plan], options: argparse.Namespace) -> int:
    return _plan_and_carry_out(make_plan, _set_up_folder(options.folder), dry_run=options.dry_run)


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Add DIR and --dry-run."""
    parser.add_argument("folder", nargs="?", metavar="DIR", help="the project (default: this one)")
    parser.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")


def _chosen_folder(folder: str | None, *, may_be_new: bool = False) -> Path:
    """Return the real path of DIR, or of the current folder."""
    root = Path(os.path.realpath(folder or "."))
    if not root.is_dir() and (root.exists() or not may_be_new):
        raise UsageError(f"{folder} is not a folder; name the project's top folder")
    return root


def _set_up_folder(folder: str | None) -> Path:
    """Return DIR or, with none, the nearest set-up folder from here up to the repository's top."""
    start = _chosen_folder(folder)
    checkout = None if folder else find_checkout(str(start))
    for root in map(Path, lineage(str(start)) if checkout else ()):
        if unmerged_targets(root) or read_answers(root):
            return root
        if checkout and root == Path(checkout.top):
            break
    return start


def _plan_and_carry_out(make_plan: Callable[[Path], Plan], root: Path, *, dry_run: bool) -> int:
    """Make a plan for the project and carry it out, with no other run in between."""
    with nullcontext() if dry_run else exclusive_access(root):
        return _carry_out(make_plan(root), dry_run=dry_run)


def _carry_out(plan: Plan, *, dry_run: bool) -> int:
    """Apply a plan or print its diff, then report. Return the exit code."""
    if dry_run:
        # `git apply` would refuse a diff of one of git's own files. A note names that change.
        shown = (change for change in plan.changes if change.path != exclude_file(plan.root))
        print("".join(change.as_diff() for change in shown), end="")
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


def _print_changes(changes: list[PlannedChange]) -> None:
    for verb in ("created", "changed", "removed"):
        names = sorted(change.name for change in changes if _verb(change) == verb)
        skills = [name for name in names if name.endswith("/SKILL.md")]
        for folder, count in Counter(name.rsplit("/", 2)[0] for name in skills).items():
            if count > 3:
                names = [name for name in names if not name.startswith(f"{folder}/")]
                names.append(f"{count} skills in {folder}")
        for name in names:
            if not name.startswith(SAVED):
                print(f"  {verb}  {name}")


def _verb(change: PlannedChange) -> str:
    return "created" if change.before is None else "removed" if change.after is None else "changed"


INIT = Command(
    description="""\
Bind a project to a knomit repo or lens, and give it the hooks, skills and CLAUDE.md block.

A .mcp.json, CLAUDE.md or settings file of an agent's that exists is left alone and gets a
companion file, unless you pass --merge. With no --repo or --lens, the project keeps the
scope that it has, or else takes its folder's name. Run it again with --merge and
--server to move between the local store and a server. Needs no network.
""",
    example="knomit-hooks init --merge --repo shop",
    add_arguments=_add_init_arguments,
    run=_init,
)

MERGE = Command(
    description="""\
Fold each companion file into its target, and remove the companion.

Your own text, key order, indentation and line ends stay as they are. If any target
cannot be parsed, none is changed. Hooks that an older version registered are brought up
to date as well, and copied into your .claude/settings.local.json so that they also run
when Claude Code starts in a subfolder.
""",
    example="knomit-hooks merge --dry-run",
    add_arguments=_add_shared_arguments,
    run=functools.partial(_run_on_set_up_folder, plan_merge),
)

UPDATE = Command(
    description="""\
Refresh the block, the skills, the review command and the hooks from the installed version.

Uses the saved answers. Needs no network, no git history and no clean tree, and refuses
to downgrade a project that a newer version has set up.
""",
    example="knomit-hooks update --dry-run",
    add_arguments=_add_shared_arguments,
    run=functools.partial(_run_on_set_up_folder, plan_update),
)

UNINSTALL = Command(
    description="""\
Remove what was added to a project, and nothing else.

Your own text and entries stay, and so do the proposals and the facts, in
.knomit/kb or on the server.
""",
    example="knomit-hooks uninstall --dry-run",
    add_arguments=_add_shared_arguments,
    run=functools.partial(_run_on_set_up_folder, plan_uninstall),
)
