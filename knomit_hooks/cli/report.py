"""`report`: its arguments, and where its page or its summary goes."""

import argparse
import gc
import os
from pathlib import Path

from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, warn
from knomit_hooks.report.output import check_free, default_file, write_report
from knomit_hooks.report.summary import render_summary

_STDOUT = "-"
# Every fact stays alive to the end, so frequent collections would only walk them again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FILE", help="write it to FILE, or print it if that is -"
    )
    parser.add_argument(
        "--since", metavar="REV", help="show what this branch has done since it left REV"
    )
    parser.add_argument(
        "--format",
        choices=["html", "markdown"],
        default="html",
        help="a page to open, or a summary for a pull request (default: %(default)s)",
    )


def _run(options: argparse.Namespace) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    is_page = options.format == "html"
    with open_memory() as memory:
        file = options.output or (default_file(memory.project) if is_page else _STDOUT)
        if file != _STDOUT:
            check_free(file)
        if is_page:
            from knomit_hooks.report.page import render_page

            impact = None if options.since is None else memory.impact(options.since)
            survey = memory.survey()
            warn(*(impact or survey).notes)
            report = render_page(survey, impact)
        else:
            report = render_summary(memory.impact(options.since))
    if file == _STDOUT:
        print(report, end="")
        return 0
    write_report(file, report, options.format)
    print(f"Wrote {text.one_line(file)}")
    if is_page:
        print(f"Open {Path(os.path.abspath(file)).as_uri()}")
    return 0


REPORT = Command(
    description="""\
Write one HTML page of the facts, with what needs attention first. It needs no server and no
network. Without --output it goes in the state directory, where git cannot see it.

With --format markdown, print a summary instead. No file is replaced, except an earlier report.
Exits 0 whatever it finds: `check` and `stale` are the gates.
""",
    example="knomit-hooks report --since origin/main --format markdown",
    add_arguments=_add_arguments,
    run=_run,
)
