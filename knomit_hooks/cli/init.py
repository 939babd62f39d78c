"""Bind a project to a knomit repo or lens, and give it the hooks, skills and CLAUDE.md block.

A .mcp.json, .claude/settings.json or CLAUDE.md that exists is left alone and gets a
companion file, unless you pass --merge. With no --repo or --lens, the project keeps the
scope that it has, or else takes its folder's name. Run it again with --merge and
--server to move between the local store and a server. Needs no network.
"""

import argparse
import functools

from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli.changes import (
    add_shared_arguments,
    chosen_folder,
    plan_and_carry_out,
    set_up_folder,
)
from knomit_hooks.install.choices import Flags
from knomit_hooks.install.init import plan_init
from knomit_hooks.project.entries import scope_from_flags

EXAMPLE = "knomit-hooks init --merge --repo shop"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    scope = parser.add_mutually_exclusive_group()
    # knomit's own tool takes these two with one dash.
    scope.add_argument("--repo", "-repo", metavar="NAME", help="the knomit repo to use")
    scope.add_argument("--lens", "-lens", metavar="NAME", help="the knomit lens to use instead")
    parser.add_argument(
        "--server",
        metavar="URL",
        help="the team's server, or `local` to keep the facts in the project",
    )
    parser.add_argument(
        "--local-if-new", action="store_true", help="as --server local, unless it is already bound"
    )
    parser.add_argument("--bridge", metavar="CMD", help="the MCP relay (default: knomit-bridge)")
    parser.add_argument("--merge", action="store_true", help="merge into the files that exist")


def run(options: argparse.Namespace) -> int:
    given = {name: value for name, value in vars(options).items() if isinstance(value, str)}
    flags = Flags(scope_from_flags(given), options.server, options.bridge, options.local_if_new)
    root = chosen_folder(options.folder, may_be_new=True)
    if options.folder is None and (enclosing := set_up_folder(None)) != root:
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
    return plan_and_carry_out(make_plan, root, dry_run=options.dry_run)
