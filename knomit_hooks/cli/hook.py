"""`hook`, for its `--help`. To run a hook, `main` goes straight to the runner."""

import argparse

from knomit_hooks.agents.api import ADAPTERS
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.cli.commands import Command
from knomit_hooks.hooks.runner import run_hook


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", metavar="EVENT", help=", ".join(HOOKS))
    parser.add_argument(
        "--agent",
        metavar="AGENT",
        help=f"{', '.join(ADAPTERS)} (default: claude, unless the payload is another's)",
    )


def _run(options: argparse.Namespace) -> int:
    run_hook(options.event, options.agent)
    return 0


HOOK = Command(
    description="""\
Run one hook on the JSON payload that an agent sends on stdin.

A hook always exits 0. To learn why it printed nothing, run `knomit-hooks doctor`
or set KNOMIT_DEBUG=1.
""",
    example="echo '{}' | KNOMIT_DEBUG=1 knomit-hooks hook session-start",
    add_arguments=_add_arguments,
    run=_run,
)
