"""Run one hook on the JSON payload that Claude Code sends on stdin.

A hook always exits 0. To learn why it printed nothing, run `knomit-hooks doctor`
or set KNOMIT_DEBUG=1.
"""

import argparse

from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.hooks.runner import run_hook

EXAMPLE = "echo '{}' | KNOMIT_DEBUG=1 knomit-hooks hook session-start"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", metavar="EVENT", help=", ".join(HOOKS))


def run(options: argparse.Namespace) -> int:
    run_hook(options.event)
    return 0
