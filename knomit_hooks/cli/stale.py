"""List the facts whose code has changed, moved or been deleted since they cited it.

Exits 1 when there are any, and when the facts cannot be fetched.
"""

import argparse
import os

from knomit_hooks.agents.claude.config import current_project
from knomit_hooks.anchors.report import STATUSES, StaleAnchor
from knomit_hooks.cli import stale_views
from knomit_hooks.cli.console import print_json, progress_bar, settings_of, warn
from knomit_hooks.memory.stale import check_store

EXAMPLE = "knomit-hooks stale --since origin/main --fail-on deleted"

_FAILURES = (*STATUSES, "named")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the report as JSON")
    output.add_argument(
        "--format", choices=["github"], help="annotate the lines, from a GitHub Actions job"
    )
    parser.add_argument("--diff", action="store_true", help="show how the cited text changed")
    parser.add_argument(
        "--since", metavar="REV", help="report only what this branch has changed since it left REV"
    )
    parser.add_argument(
        "--fail-on",
        metavar="STATUSES",
        type=_statuses,
        default="changed,moved,deleted",
        help=f"exit 1 on these, out of {', '.join(_FAILURES)} and none (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    project = current_project()
    settings = settings_of(project)
    with progress_bar("Reading facts") as progress:
        result = check_store(project, settings, options.since, progress, options.diff)
    if result.binding.entry is None:
        warn(f"nothing in {project.root} names a repo, so its folder's name gives {result.repo}")

    def fails(row: StaleAnchor) -> bool:
        return ("named" if row.is_named else row.status) in options.fail_on

    if options.format == "github":
        top = project.checkout.top if project.checkout else project.root
        stale_views.print_annotations(result, os.path.relpath(project.root, top), fails)
    else:
        warn(*(f"not checked: {file}" for file in result.unreadable))
    if options.json:
        print_json(stale_views.as_json(result.rows, options.diff))
    else:
        if not options.format:
            stale_views.print_by_file(result.rows)
        stale_views.print_summary(result, options.since)
    return 1 if any(map(fails, result.rows)) else 0


def _statuses(value: str) -> set[str]:
    chosen = set(value.replace(",", " ").split())
    if not chosen or not chosen <= {*_FAILURES, "none"}:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(_FAILURES)} and none")
    return chosen
