"""`doctor`: its checks as a table or as JSON."""

import argparse
from dataclasses import asdict

from knomit_hooks import __version__
from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import console, print_json
from knomit_hooks.install.api import Level
from knomit_hooks.install.doctor.examine import Report, examine

_STYLES = {Level.OK: "green", Level.NOTE: "dim", Level.WARNING: "yellow", Level.BROKEN: "bold red"}


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")


def _run(options: argparse.Namespace) -> int:
    report = examine(agent_named().starting_folder())
    if options.json:
        print_json(_as_json(report))
    else:
        _print_table(report)
    return 1 if report.count(Level.BROKEN) else 0


def _as_json(report: Report) -> dict[str, object]:
    return {
        "ok": not report.count(Level.BROKEN),
        "version": __version__,
        "project": report.root,
        "checks": [asdict(check) for check in report.checks],
        "last_runs": {hook: run and vars(run) for hook, run in report.last_runs.items()},
    }


def _print_table(report: Report) -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for wraps in (False, False, True):
        table.add_column(no_wrap=not wraps, overflow="fold")
    for check in report.checks:
        detail = Text(text.one_line(check.detail))
        if check.fix:
            detail.append(f"\n→ {text.one_line(check.fix)}", "bold")
        table.add_row(Text(check.status, _STYLES[check.status]), check.name, detail)
    terminal = console()
    with terminal.capture() as capture:
        terminal.print(table)
    print(f"knomit-claude {__version__} in {report.root}\n")
    print(*(line.rstrip() for line in capture.get().splitlines()), sep="\n")
    broken, warnings = report.count(Level.BROKEN), report.count(Level.WARNING)
    print(f"\n{broken or 'Nothing is'} broken; {text.counted(warnings, 'warning')}.")


DOCTOR = Command(
    description="""\
Check that the hooks, the skills, the relay and the store work, and say what to type if not.

Exits 1 when something is broken. It runs the project's knomit hooks and relay, and changes
nothing in the project.
""",
    example="knomit-hooks doctor --json",
    add_arguments=_add_arguments,
    run=_run,
)
