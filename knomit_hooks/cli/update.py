"""Refresh the block, the skills, the review command and the hooks from the installed version.

Uses the saved answers. Needs no network, no git history and no clean tree, and refuses
to downgrade a project that a newer version has set up.
"""

import argparse

from knomit_hooks.cli.changes import add_shared_arguments, plan_and_carry_out, set_up_folder
from knomit_hooks.install.init import plan_update

EXAMPLE = "knomit-hooks update --dry-run"

add_arguments = add_shared_arguments


def run(options: argparse.Namespace) -> int:
    return plan_and_carry_out(plan_update, set_up_folder(options.folder), dry_run=options.dry_run)
