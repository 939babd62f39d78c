"""Remove what was added to a project, and nothing else.

Your own text and entries stay, and so do the proposals and the facts, in
.knomit/kb or on the server.
"""

import argparse

from knomit_hooks.cli.changes import add_shared_arguments, plan_and_carry_out, set_up_folder
from knomit_hooks.install.uninstall import plan_uninstall

EXAMPLE = "knomit-hooks uninstall --dry-run"

add_arguments = add_shared_arguments


def run(options: argparse.Namespace) -> int:
    return plan_and_carry_out(
        plan_uninstall, set_up_folder(options.folder), dry_run=options.dry_run
    )
