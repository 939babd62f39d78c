"""Fold each companion file into its target, and remove the companion.

Your own text, key order, indentation and line ends stay as they are. If any target
cannot be parsed, none is changed. Hooks that an older version registered are brought up
to date as well.
"""

import argparse

from knomit_hooks.cli.changes import add_shared_arguments, plan_and_carry_out, set_up_folder
from knomit_hooks.install.merge import plan_merge

EXAMPLE = "knomit-hooks merge --dry-run"

add_arguments = add_shared_arguments


def run(options: argparse.Namespace) -> int:
    return plan_and_carry_out(plan_merge, set_up_folder(options.folder), dry_run=options.dry_run)
