"""Write the generated parts of docs/commands.md. `make docs` calls these through cog."""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from unittest import mock

from knomit_hooks.cli.commands import run_command
from knomit_hooks.cli.relay import run_relay
from knomit_hooks.project import settings

_PROGRAMS = {"knomit-hooks": run_command, "knomit-bridge": run_relay}


def help_of(command: str) -> str:
    """Return what `COMMAND --help` prints in a terminal 100 columns wide, without colour."""
    program, *words = command.split()
    with (
        mock.patch.dict(os.environ, COLUMNS="100", PYTHON_COLORS="0"),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.suppress(SystemExit),
    ):
        _PROGRAMS[program]([*words, "--help"])
    return output.getvalue().strip()


def all_help() -> Iterator[tuple[str, str]]:
    """Yield (command, help) for both programs and every subcommand that their help lists."""
    for program in _PROGRAMS:
        yield from _help_below(program)


def _help_below(command: str) -> Iterator[tuple[str, str]]:
    text = help_of(command)
    yield command, text
    listing = re.search(r"^  (?:COMMAND|ACTION)\n((?:    .*\n)+)", text, re.MULTILINE)
    for name in re.findall(r"^    (\S+)", listing[1] if listing else "", re.MULTILINE):
        yield from _help_below(f"{command} {name}")


def command_reference() -> str:
    return "\n\n".join(f"### {command}\n\n```text\n{text}\n```" for command, text in all_help())


def settings_table() -> str:
    rows = [f"| `{name}` | {meaning} |" for name, meaning in settings.DESCRIPTIONS.items()]
    return "\n".join(["| Variable | Meaning |", "|---|---|", *rows])
