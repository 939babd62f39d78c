"""The commands of `knomit-hooks`.

Each is a module of this package with `EXAMPLE`, `add_arguments(parser)` and `run(options)`,
whose docstring is its help. Only the chosen one is imported.
"""

import argparse
import importlib

from knomit_hooks import __version__
from knomit_hooks.cli.boundary import guarded

COMMANDS = {
    "init": "bind a project to a knomit repo or lens",
    "merge": "fold the companion files into their targets",
    "update": "refresh a project from the installed version",
    "uninstall": "remove what was added, and nothing else",
    "doctor": "check that it all works, and say what to type if not",
    "status": "show what the memory holds, and how it is being used",
    "facts": "list, search, show and add facts, or move them to or from a server",
    "proposals": "review the lessons that conversations have proposed",
    "scan": "show what the detectors see in a transcript",
    "stale": "list the facts whose code has changed",
    "ref": "print the anchor that cites a file or some of its lines",
    "hook": "run one hook, as Claude Code does",
}


def run_command(arguments: list[str]) -> int:
    def parse_and_run() -> int:
        options = build_parser(chosen=arguments[:1]).parse_args(arguments)
        return int(options.run(options))

    return guarded("knomit-hooks", parse_and_run)


def build_parser(chosen: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="knomit-hooks",
        description="Give a Claude Code project a shared memory that stays true.",
        epilog="example:\n  knomit-hooks init --merge --repo shop",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=parser.formatter_class, allow_abbrev=False
        )
        if name in chosen:
            module = importlib.import_module(f"knomit_hooks.cli.{name}")
            command.description = module.__doc__
            command.epilog = f"example:\n  {module.EXAMPLE}"
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser
