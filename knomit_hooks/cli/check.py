"""`check`: its arguments, and its report for people, as JSON, and as GitHub's annotations."""

import argparse

from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, print_json, warn, warn_if_unnamed
from knomit_hooks.cli.github import annotate
from knomit_hooks.facts.code import WAIVER
from knomit_hooks.facts.fact import describe
from knomit_hooks.memory.alarms import Alarm
from knomit_hooks.memory.audit.gate import GateReport

_FOR_A_RULE = f"change the code or, if it is meant, say why in a comment with `{WAIVER}`"
_FOR_A_FACT = "restore the code, or run /knomit-update FACT or /knomit-retract FACT"


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files and folders")
    change = parser.add_mutually_exclusive_group()
    change.add_argument(
        "--since", metavar="REV", help="count only what this branch has done since it left REV"
    )
    change.add_argument("--staged", action="store_true", help="count only what is staged")
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--format", choices=["github"], help="annotate the lines, from a GitHub Actions job"
    )
    output.add_argument("--json", action="store_true", help="print the findings as JSON")


def _run(options: argparse.Namespace) -> int:
    with open_memory(needs_store=False) as memory:
        report = memory.check(options.paths, options.since, staged=options.staged)
    warn_if_unnamed(memory, report.repo)
    if options.format:
        _print_annotations(report)
    else:
        warn(*(f"not checked: {gap.file}: {gap.why}" for gap in report.gaps))
    if options.json:
        print_json(list(map(_as_json, report.alarms)))
    else:
        for alarm in () if options.format else report.alarms:
            print(f"{_sentence(alarm)}\n    {alarm.text}")
        _print_summary(report, is_change=options.staged or options.since is not None)
    return 1 if report.alarms or report.gaps else 0


CHECK = Command(
    description="""\
List the places that break a rule, and the facts that the code contradicts.

Exits 1 when there are any, and when something could not be checked.
""",
    example="knomit-hooks check --since origin/main",
    add_arguments=_add_arguments,
    run=_run,
)


def _as_json(alarm: Alarm) -> dict[str, object]:
    place = {"file": alarm.file, "line": alarm.line}
    fields = place | {"fact": alarm.fact.path, "title": alarm.fact.title, "text": alarm.text}
    return fields if alarm.fact.is_rule else fields | {"contradicted": True}


def _sentence(alarm: Alarm) -> str:
    what = "rule broken" if alarm.fact.is_rule else "contradicted"
    fact = describe(alarm.fact.path, alarm.fact.title)
    return f"{text.one_line(alarm.file)}:{alarm.line}: {what}: {fact}"


def _print_annotations(report: GateReport) -> None:
    for file, line, why in report.gaps:
        message = text.one_line(f"{file}:{line}: not checked: {why}")
        annotate("error", message, file=file, line=line, title="Not checked")
    for alarm in report.alarms:
        title, remedy = (
            ("Rule broken", _FOR_A_RULE) if alarm.fact.is_rule else ("Contradicted", _FOR_A_FACT)
        )
        message = f"{_sentence(alarm)}\n{alarm.text}\nNext: {remedy}"
        annotate("error", message, file=alarm.file, line=alarm.line, title=title)


def _print_summary(report: GateReport, *, is_change: bool) -> None:
    files = text.counted(report.files, "changed file" if is_change else "file")
    rules, facts = text.counted(report.rules, "rule"), text.counted(report.facts, "other fact")
    checked = f"Checked {files} against {rules} and {facts} with checks."
    broken = sum(alarm.fact.is_rule for alarm in report.alarms)
    contradicted = len({alarm.fact.path for alarm in report.alarms if not alarm.fact.is_rule})
    steps = [
        (broken, f"{text.counted(broken, 'place')} against a rule: {_FOR_A_RULE}"),
        (contradicted, f"{text.counted(contradicted, 'fact')} contradicted: {_FOR_A_FACT}"),
        (len(report.gaps), f"{len(report.gaps)} not checked: see the messages above"),
    ]
    if report.alarms or report.gaps:
        print(f"{checked} What to do next:", *(step for n, step in steps if n), sep="\n  ")
    else:
        print(f"{checked} {'The change goes against none.' if is_change else 'All of them hold.'}")
