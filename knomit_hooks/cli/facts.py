"""See and add to the project's facts, or move them between the local store and a server."""

import argparse
import importlib

EXAMPLE = "knomit-hooks facts list --file src/cart.py"

# Each is the module facts_NAME, which has the same parts as a command's.
ACTIONS = {
    "list": "list the facts, or those that cover a file",
    "search": "find facts by their words",
    "show": "print one fact in full",
    "add": "save a new fact",
    "confirm": "say that facts still hold, and renew their anchors",
    "push": "copy the local store's facts to a server",
    "pull": "copy a server's facts to the local store",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, summary in ACTIONS.items():
        module = importlib.import_module(f"{__name__}_{name}")
        action = actions.add_parser(
            name,
            help=summary,
            description=module.__doc__,
            epilog=f"example:\n  {module.EXAMPLE}",
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        action.set_defaults(perform=module.run)
        module.add_arguments(action)


def run(options: argparse.Namespace) -> int:
    return int(options.perform(options))
