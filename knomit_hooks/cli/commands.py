"""The commands of `knomit-hooks`: their table, their parser, and how a failure is reported."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from knomit_hooks import __version__
from knomit_hooks.base import state, text
from knomit_hooks.base.errors import KnomitError

# Each command's module in this package, and its line in `--help`. The module holds a `Command`
# under the name in capitals, and is imported only when one of its commands is chosen.
COMMANDS = {
    "init": ("setup", "bind a project to a knomit repo or lens"),
    "merge": ("setup", "fold the companion files into their targets"),
    "update": ("setup", "refresh a project from the installed version"),
    "uninstall": ("setup", "remove what was added, and nothing else"),
    "doctor": ("doctor", "check that it all works, and say what to type if not"),
    "status": ("status", "show what the memory holds, and how it is being used"),
    "facts": ("facts", "list, search, show and add facts, or move them to or from a server"),
    "proposals": ("proposals", "review the lessons that conversations have proposed"),
    "scan": ("scan", "show what the detectors see in a transcript"),
    "check": ("check", "list the broken rules and the contradicted facts"),
    "stale": ("stale", "list the facts whose code has changed"),
    "report": ("report", "write a page of the facts, or the summary of a pull request"),
    "ref": ("ref", "print the anchor that cites a file or some of its lines"),
    "hook": ("hook", "run one hook, as an agent does"),
}

_INTERRUPTED = 130


class Command(NamedTuple):
    """One command, or one action of a command. `description` and `example` are its `--help`."""

    description: str
    example: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]

    def describe(self, parser: argparse.ArgumentParser) -> None:
        """Give the command's parser its help and its arguments."""
        parser.description = self.description
        parser.epilog = f"example:\n  {self.example}"
        self.add_arguments(parser)


def run_command(arguments: list[str]) -> int:
    """Run the command that `arguments` name, and return its exit code."""

    def parse_and_run() -> int:
        options = build_parser(chosen=arguments[:1]).parse_args(arguments)
        return int(options.run(options))

    return guarded("knomit-hooks", parse_and_run)


def build_parser(chosen: list[str]) -> argparse.ArgumentParser:
    """Return a parser that lists every command, and knows the arguments of the chosen ones."""
    parser = argparse.ArgumentParser(
        prog="knomit-hooks",
        description="Give a project's coding agents a shared memory that stays true.",
        epilog="example:\n  knomit-hooks init --merge --repo shop",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        subparser = commands.add_parser(
            name, help=summary, formatter_class=parser.formatter_class, allow_abbrev=False
        )
        if name in chosen:
            holder = importlib.import_module(f"knomit_hooks.cli.{module}")
            command: Command = getattr(holder, name.upper())
            command.describe(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def guarded(program: str, command: Callable[[], int]) -> int:
    """Run `command`, and return its exit code. A failure is printed as one line from `program`.

    This is the one place where the exceptions of either program become a message.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _check_working_folder()
        code = command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        print(f"{program}: {text.inert(_explain(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, KnomitError) else 1
    return code


def _check_working_folder() -> None:
    """Raise if the working folder has gone, since the system's own error would name no path."""
    try:
        os.getcwd()
    except FileNotFoundError:
        message = "the current folder no longer exists; change to the project's folder"
        raise KnomitError("no_working_folder", message) from None


def _explain(error: Exception) -> str:
    if isinstance(error, KnomitError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    import traceback

    frames = "".join(traceback.format_tb(error.__traceback__))
    crash = {"version": __version__, "python": sys.version, "traceback": frames}
    summary = f"this is a bug in knomit-claude: {type(error).__name__}: {error}"
    folder = state.entry("crashes")
    try:
        state.save(folder, "last", crash)
    except OSError:
        return f"{summary}\n{frames}"
    return f"{summary}\nThe details are in {os.path.join(folder, 'last.json')}"
