"""List the facts whose code has changed, moved or been deleted since they cited it.

Exits 1 when there are any, and when the server cannot be asked.
"""

import argparse
import itertools
from collections import Counter

from knomit_hooks.base import text
from knomit_hooks.cli.console import print_json, progress_bar, settings_of, warn
from knomit_hooks.knomit.anchors.audit import Audit, audit
from knomit_hooks.knomit.anchors.stale import STATUSES, Finding
from knomit_hooks.knomit.facts import describe
from knomit_hooks.knomit.locate import current_project

EXAMPLE = "knomit-hooks stale --since origin/main --fail-on deleted"

_NEXT_STEPS = {
    "changed": "check the fact against the code, then run /knomit-update FACT in Claude Code",
    "moved": "run /knomit-update FACT in Claude Code, to cite the new path",
    "deleted": "run /knomit-retract FACT in Claude Code, or /knomit-update FACT if it still holds",
    "unverifiable": "not known to be stale; /knomit-why FACT in Claude Code looks closer",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument("--since", metavar="REV", help="check only the files changed since REV")
    parser.add_argument(
        "--fail-on",
        metavar="STATUSES",
        type=_statuses,
        default="changed,moved,deleted",
        help=f"exit 1 on these, out of {', '.join(STATUSES)} and none (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    project = current_project()
    settings = settings_of(project)
    with progress_bar("Fetching facts") as progress:
        result = audit(project, settings, options.since, progress)
    if result.binding.entry is None:
        warn(f"nothing in {project.root} names a repo, so its folder's name gives {result.repo}")
    findings = result.findings
    if options.json:
        print_json([_as_json(finding) for finding in findings])
    else:
        _print_by_file(findings)
        _print_summary(result, options.since)
    return 1 if any(finding.verdict.status in options.fail_on for finding in findings) else 0


def _statuses(value: str) -> set[str]:
    chosen = set(value.replace(",", " ").split())
    if not chosen or not chosen <= {*STATUSES, "none"}:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(STATUSES)} and none")
    return chosen


def _as_json(finding: Finding) -> dict[str, str]:
    verdict = finding.verdict
    row = {"fact": finding.fact, "title": finding.title, "file": finding.file}
    moved = {"moved_to": verdict.moved_to} if verdict.moved_to else {}
    return row | {"status": verdict.status} | moved


def _print_by_file(findings: list[Finding]) -> None:
    for file, in_file in itertools.groupby(findings, lambda finding: finding.file):
        print(text.one_line(file))
        for _, fact, title, verdict in in_file:
            detail = f" ({text.one_line(verdict.detail)})" if verdict.detail else ""
            print(f"  {verdict.status}{detail}: {describe(fact, title)}")
        print()


def _print_summary(result: Audit, since: str | None) -> None:
    checked = f"{text.counted(result.anchors, 'anchor')} of repo {text.one_line(result.repo, 80)}"
    if since:
        checked += f", into files changed since {since}"
    counts = Counter(finding.verdict.status for finding in result.findings)
    print(f"Checked {checked}. {'What to do next:' if counts else 'Nothing is stale.'}")
    for status in filter(counts.get, STATUSES):
        print(f"  {counts[status]} {status}: {_NEXT_STEPS[status]}")
