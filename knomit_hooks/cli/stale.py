"""`stale`: its arguments, and its report for people, as JSON, and as GitHub's annotations."""

import argparse
import itertools
import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from knomit_hooks.anchors.lines import describe_span, is_empty
from knomit_hooks.anchors.report import STATUSES, StaleAnchor
from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, print_json, warn, warn_if_unnamed
from knomit_hooks.cli.github import annotate
from knomit_hooks.facts.fact import describe
from knomit_hooks.facts.verdict import CHECKS_HOLD, NOT_CHECKED, RETIRED, UNDERMINED
from knomit_hooks.memory.audit.lapses import Lapse
from knomit_hooks.memory.audit.stale import StaleReport
from knomit_hooks.memory.recall import Marked
from knomit_hooks.project.address import LOCAL_FOLDER

_CONTRADICTED = "contradicted"
_FAILURES = (_CONTRADICTED, *STATUSES, "named")
_CONFIRM = "`knomit-hooks facts confirm FACT`"
_NEXT_STEPS = {
    _CONTRADICTED: "probably false; run /knomit-update FACT in your agent, or /knomit-retract",
    "outdated": "a rule's own check fails; run /knomit-update FACT in your agent",
    "changed": f"if the fact still holds, run {_CONFIRM}; if not, /knomit-update in your agent",
    "holding": "its checks hold; run `knomit-hooks facts confirm --holding`",
    "cosmetic": "only comments or layout changed; run `knomit-hooks facts confirm --cosmetic`",
    "removed": "run /knomit-update FACT in your agent to cite other lines, or /knomit-retract",
    "moved": f"run {_CONFIRM} to cite the new path",
    "renamed": "run /knomit-update FACT in your agent to name the new path, and cite its lines",
    "deleted": "run /knomit-retract FACT in your agent, or /knomit-update FACT if it still holds",
    "unverifiable": "not known to be stale; /knomit-why FACT in your agent looks closer",
    NOT_CHECKED.words: "put the cause right, if need be with /knomit-update FACT in your agent",
    UNDERMINED.words: f"if the fact still holds, run {_CONFIRM}; if not, /knomit-retract",
    RETIRED.words: "keep it as history, or run /knomit-retract FACT in your agent",
}
_SHORT_COMMIT = 10
_LONGEST_DIFF_LINE = 300


def _add_arguments(parser: argparse.ArgumentParser) -> None:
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
        default="contradicted,changed,moved,deleted",
        help=f"exit 1 on these, out of {', '.join(_FAILURES)} and none (default: %(default)s)",
    )


def _run(options: argparse.Namespace) -> int:
    with open_memory(needs_store=False) as memory:
        result = memory.stale(options.since, with_diffs=options.diff)
    warn_if_unnamed(memory, result.repo)
    project = memory.project

    def fails(row: StaleAnchor | Lapse) -> bool:
        if isinstance(row, Lapse):
            return not options.fail_on.isdisjoint((row.status, _lapse_kind(row)))
        return ("named" if row.is_named else row.status) in options.fail_on

    if result.no_git:
        warn(f"no anchor was checked: {result.no_git}")
    if result.no_base:
        since = text.one_line(options.since, 200)
        warn(f"compared with {since} itself, so its later changes count too: {result.no_base}")
    if options.format == "github":
        _print_annotations(result, os.path.relpath(project.root, project.top), fails)
    else:
        warn(*(f"not checked: {file}" for file in result.unreadable))
    if options.json:
        warn(*map(_unsound_line, result.unsound))
        print_json(_with_checks(_as_json(result, options.diff), result, options.diff))
    else:
        if not options.format:
            _print_lapses(result, contradictions=True)
            _print_by_file(result)
            _print_lapses(result, contradictions=False)
            for one in result.unsound:
                print(_unsound_line(one), end="\n\n")
        _print_summary(result, options.since)
    is_incomplete = bool(result.unreadable or result.no_git) and options.fail_on != {"none"}
    has_failed = any(map(fails, result.checked.lapses)) or any(map(fails, result.rows))
    return 1 if is_incomplete or has_failed else 0


STALE = Command(
    description="""\
List the facts that the code contradicts, as one of their checks fails, and then those whose code
has changed, moved or been deleted since they cited it. Facts that are no longer in force, or cite
a retracted one, are named too (with --json, on stderr), and do not change the exit code.

Exits 1 on a contradicted or stale fact, when the facts cannot be fetched, and when a fact file
cannot be read.
""",
    example="knomit-hooks stale --since origin/main --fail-on deleted",
    add_arguments=_add_arguments,
    run=_run,
)


def _statuses(value: str) -> set[str]:
    chosen = set(value.replace(",", " ").split())
    if not chosen or not chosen <= {*_FAILURES, "none"}:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(_FAILURES)} and none")
    return chosen


def _as_json(result: StaleReport, with_diff: bool) -> list[dict[str, object]]:
    """Give one object for each fact, file and status. A real change leads a cosmetic one."""
    groups: dict[tuple[str, str, str], list[StaleAnchor]] = {}
    for row in result.rows:
        groups.setdefault((row.fact, row.file, row.status), []).append(row)
    objects = []
    for group in groups.values():
        first, *others = sorted(group, key=lambda row: (row.is_named, row.is_cosmetic))
        fields = {"fact": first.fact, "title": first.title, "file": first.file}
        more = {"other_ranges": [_change(row, with_diff) for row in others]} if others else {}
        change = _change(first, with_diff) | ({"holds": True} if result.holds(first) else {})
        objects.append({**fields, "status": first.status, **change, **more})
    return objects


def _with_checks(
    objects: list[dict[str, Any]], result: StaleReport, with_diff: bool
) -> list[dict[str, Any]]:
    """Add each lapse to the object of its fact and file, or to a new one. Contradictions lead."""
    by_place = {
        (one["fact"], one.get("moved_to", one["file"]), one["status"] == "unverifiable"): one
        for one in objects
    }
    firsts: dict[str, dict[str, object]] = {}
    for lapse in result.checked.lapses:
        fact, trial, fields = lapse.fact, lapse.trial, _lapse_as_json(lapse)
        if (place := (fact.path, trial.subject, bool(trial.doubt))) not in by_place:
            lines = [trial.spots[0].line] * 2 if trial.spots else None
            new = {"fact": fact.path, "title": fact.title, "file": trial.subject}
            rest = {"status": lapse.status, "lines": lines, "commit": None}
            by_place[place] = new | rest | ({"diff": None} if with_diff else {})
            objects.append(by_place[place])
        if "check" in (target := by_place[place]):
            target.setdefault("other_checks", []).append(fields)
        else:
            target.pop("named", None)
            target.update(fields)
        if lapse.is_contradiction:
            firsts.setdefault(fact.path, fields)
    marked = [
        one | {_CONTRADICTED: True} | ({} if "check" in one else firsts[one["fact"]])
        for one in objects
        if one["fact"] in firsts
    ]
    return marked + [one for one in objects if one["fact"] not in firsts]


def _lapse_as_json(lapse: Lapse) -> dict[str, object]:
    trial = lapse.trial
    spots = {"places": trial.spots, "found_in": trial.elsewhere}
    found = {key: [spot.as_json() for spot in some] for key, some in spots.items() if some}
    return {"check": lapse.check.data, "detail": lapse.detail, **found}


def _change(row: StaleAnchor, with_diff: bool) -> dict[str, object]:
    lines = row.lines if row.lines and not is_empty(row.lines) else None
    fields: dict[str, object] = {"lines": lines, "commit": row.commit}
    optional = {"moved_to": row.moved_to, "cosmetic": row.is_cosmetic, "named": row.is_named}
    fields |= {key: value for key, value in optional.items() if value}
    return fields | ({"diff": row.diff} if with_diff else {})


def _print_lapses(result: StaleReport, *, contradictions: bool) -> None:
    for lapse in result.checked.lapses:
        if lapse.is_contradiction == contradictions:
            print(*_lapse_lines(lapse), "", sep="\n")


def _lapse_lines(lapse: Lapse) -> list[str]:
    heading = f"{_lapse_kind(lapse)}: {describe(lapse.fact.path, lapse.fact.title)}"
    quotes = [f"    {spot.text}" for spot in lapse.trial.spots]
    return [heading, f"  {text.one_line(lapse.detail)}", *quotes]


def _lapse_kind(lapse: Lapse) -> str:
    if lapse.is_contradiction:
        return _CONTRADICTED
    return "not checked" if lapse.trial.doubt else "outdated"


def _unsound_line(one: Marked) -> str:
    return f"{describe(one.fact.path, one.fact.title)} [{one.verdict.in_words()}]"


def _print_by_file(result: StaleReport) -> None:
    for file, in_file in itertools.groupby(result.rows, lambda row: row.file):
        print(text.one_line(file))
        for row in in_file:
            print(f"  {_sentence(row, result)}")
            for line in _diff_lines(row):
                print(f"    {line}")
        print()


def _print_summary(result: StaleReport, since: str | None) -> None:
    checked = text.counted(result.anchors, "anchor")
    if result.checked.total and not since:
        checked += f" and {text.counted(result.checked.total, 'check')}"
    checked += f" of repo {text.one_line(result.repo, 80)}"
    if since:
        checked += f", into files changed since {text.one_line(since)}"
    lapses = {(_lapse_kind(lapse), lapse.fact.path) for lapse in result.checked.lapses}
    others = (row for row in result.rows if row.fact not in result.checked.contradicted)
    counts = Counter([*(kind for kind, _ in lapses), *(_kind(row, result) for row in others)])
    counts.update(one.verdict.grade.words for one in result.unsound)
    all_clear = "This branch made nothing stale." if since else "Nothing is stale."
    if result.no_git:
        all_clear = "Nothing is contradicted."
    if result.unreadable:
        checked += f", but not {text.counted(len(result.unreadable), 'unreadable fact file')}"
        all_clear = "Fix what is named above, and run this again."
    print(f"Checked {checked}. {'What to do next:' if counts else all_clear}")
    for kind in filter(counts.get, _NEXT_STEPS):
        print(f"  {counts[kind]} {kind}: {_NEXT_STEPS[kind]}")


def _print_annotations(
    result: StaleReport, folder: str, fails: Callable[[StaleAnchor | Lapse], bool]
) -> None:
    """Print a workflow command for each row. `folder` is the project's, in the repository."""
    for file, line, problem in result.unreadable:
        path = os.path.normpath(os.path.join(folder, file)).replace(os.sep, "/")
        _annotate("warning", text.one_line(problem), file=path, line=line, title="Unreadable fact")
    for lapse in result.checked.lapses:
        kind, trial = _lapse_kind(lapse), lapse.trial
        level = "error" if fails(lapse) else "notice" if trial.doubt else "warning"
        message = "\n".join([*_lapse_lines(lapse), f"Next: {_NEXT_STEPS[kind]}"])
        file, line = lapse.place
        _annotate(level, message, file=file, line=line, title=f"Fact to check: {kind}")
    for one in result.unsound:
        path = os.path.normpath(os.path.join(folder, LOCAL_FOLDER, one.fact.path))
        kind = one.verdict.grade.words
        level = "warning" if one.verdict.grade is UNDERMINED else "notice"
        message = f"{_unsound_line(one)}\nNext: {_NEXT_STEPS[kind]}"
        _annotate(level, message, file=path.replace(os.sep, "/"), title=f"Fact to check: {kind}")
    for row in result.rows:
        kind = _kind(row, result)
        is_harmless = kind in ("cosmetic", "unverifiable")
        level = "error" if fails(row) else "notice" if is_harmless else "warning"
        message = "\n".join(
            [_sentence(row, result), f"Next: {_NEXT_STEPS[kind]}", *_diff_lines(row)]
        )
        title = f"Fact to check: {kind}"
        _annotate(level, message, file=row.moved_to or row.file, **_place(row), title=title)


def _kind(row: StaleAnchor, result: StaleReport) -> str:
    if row.fact in result.checked.contradicted:
        return _CONTRADICTED
    if row.lines and is_empty(row.lines):
        return "removed"
    if row.is_cosmetic:
        return "cosmetic"
    if row.is_named and row.status == "moved":
        # Confirming could anchor the whole file.
        return "renamed"
    return "holding" if result.holds(row) and not row.is_named else row.status


def _sentence(row: StaleAnchor, result: StaleReport) -> str:
    detail = f" ({text.one_line(row.detail)})" if row.detail else ""
    notes = ["comments or layout only"] * row.is_cosmetic + ["only named"] * row.is_named
    notes += [CHECKS_HOLD] * result.holds(row)
    if row.lines:
        notes.append("removed" if is_empty(row.lines) else f"now {describe_span(row.lines)}")
    if row.commit:
        notes.append(f"commit {row.commit[:_SHORT_COMMIT]}")
    ending = f" [{', '.join(notes)}]" if notes else ""
    return f"{row.status}{detail}: {describe(row.fact, row.title)}{ending}"


def _diff_lines(row: StaleAnchor) -> list[str]:
    """Return a diff's hunks, safe to show. The two lines that name the file are left out."""
    lines = text.inert(row.diff or "").splitlines()
    hunks = lines[2:] if len(lines) > 2 else lines
    return [text.clip(line, _LONGEST_DIFF_LINE) for line in hunks]


def _place(row: StaleAnchor) -> dict[str, int]:
    """Return an annotation's lines. Removed ones are marked on the line above the gap."""
    if (lines := row.lines or row.cited_lines) is None:
        return {}
    first, last = min(lines), lines[1]
    return {"line": max(first, 1), "endLine": max(last, 1)}


def _annotate(level: str, message: str, file: str, **properties: object) -> None:
    """Start a message with its place: GitHub shows ten of each level, and logs only messages."""
    place = f"{text.one_line(file)}:{properties.get('line', 1)}"
    annotate(level, f"{place}: {message}", file=file, **properties)
