"""`status`: its one screen, and its JSON."""

import argparse
from collections.abc import Callable
from typing import Any

from knomit_hooks.base.text import counted, one_line
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, print_json, warn
from knomit_hooks.facts.verdict import GRADES, NOT_CHECKED
from knomit_hooks.memory.audit.status import Section
from knomit_hooks.project import activity

_TOPICS_SHOWN = 8
_LABEL_WIDTH = 14

Figures = dict[str, Any]


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _run(options: argparse.Namespace) -> int:
    with open_memory(needs_store=False) as memory:
        sections = memory.status()
    warn(*(warning for section in sections.values() for warning in section.warnings))
    if options.json:
        parts = {name: _as_json(section) for name, section in sections.items()}
        print_json({"project": memory.project.root} | parts)
    else:
        _print_screen(sections)
    return 0


STATUS = Command(
    description="""\
Show on one screen what the memory holds, what needs attention, and how agents have used it.

A part that cannot be read says why, and the others still show. It is a report, not a check:
`doctor` and `stale` are the commands that exit 1 when something is wrong.
""",
    example="knomit-hooks status --json",
    add_arguments=_add_arguments,
    run=_run,
)


def _as_json(section: Section) -> Figures:
    failure = section.failure
    error = {"error": {"reason": failure.reason, "message": str(failure)}} if failure else {}
    return section.figures | error | {"next": section.next_command}


def _print_screen(sections: dict[str, Section]) -> None:
    explained = set()
    for name, section in sections.items():
        label, describe = _VIEWS[name]
        if section.failure is None:
            lines = [*describe(section.figures), _next_line(section)]
        elif section.failure in explained:
            lines = ["unknown, for the same reason"]
        else:
            lines = [f"unknown: {section.failure}", _next_line(section)]
            explained.add(section.failure)
        for number, line in enumerate(lines):
            print(f"{'' if number else label:{_LABEL_WIDTH}}{one_line(line)}")


def _next_line(section: Section) -> str:
    where = " (in your agent)" if section.next_command.startswith("/") else ""
    return f"→ {section.next_command}{where}"


def _facts(figures: Figures) -> list[str]:
    topics = [f"{one_line(name, 30)} {count}" for name, count in figures["by_topic"].items()]
    if hidden := topics[_TOPICS_SHOWN:]:
        topics[_TOPICS_SHOWN:] = [counted(len(hidden), "more topic")]
    total = f"{figures['count']} in repo {figures['repo']}: {figures['store']}"
    return [total, ", ".join(topics)] if topics else [total]


def _stale(figures: Figures) -> list[str]:
    stale = f"{counted(figures['count'], 'fact')} whose cited code has changed or gone"
    lines = [f"{counted(figures[g.name], 'fact')}: {g.words}" for g in GRADES if g.name in figures]
    if NOT_CHECKED.name not in figures:
        return [stale, *lines]
    lines[-1] += f" ({figures['cause']})"
    return [f"at least {stale}", *lines] if figures["count"] else ["unknown", *lines]


def _unanchored(figures: Figures) -> list[str]:
    return [f"{counted(figures['count'], 'fact')} that `stale` cannot compare with the code"]


def _review(figures: Figures) -> list[str]:
    sifted = f", with {counted(figures['lessons'], 'sifted lesson')}" if figures["lessons"] else ""
    lines = [f"{counted(figures['count'], 'item')} waiting{sifted}"]
    if "history" in figures:
        lines.append(f"git's history may hold more: `{figures['history']}`")
    return lines


def _told(told: Figures) -> list[str]:
    return [
        f"{counted(told[activity.BRIEFINGS], 'briefing')} gave agents "
        f"{counted(told[activity.FACTS_BRIEFED], 'fact')}, "
        f"{told[activity.STALE_MARKED]} marked stale",
        f"{counted(told[activity.READS_ANSWERED], 'read')} came with "
        f"{counted(told[activity.FACTS_ON_READS], 'title')}",
        f"{counted(told[activity.NUDGES], 'edit')} brought up "
        f"{counted(told[activity.FACTS_RAISED], 'fact')}, "
        f"{told[activity.FACTS_TOUCHED]} whose cited lines were touched",
        f"{counted(told[activity.RULES_BROKEN], 'broken rule')} and "
        f"{counted(told[activity.FACTS_CONTRADICTED], 'contradicted fact')} caught at the edit",
        f"{counted(told[activity.DECISION_PROMPTS], 'answer')} pointed Claude to /knomit-decided",
    ]


_VIEWS: dict[str, tuple[str, Callable[[Figures], list[str]]]] = {
    "facts": ("Facts", _facts),
    "stale": ("Stale", _stale),
    "unanchored": ("No anchor", _unanchored),
    "review": ("To review", _review),
    "told": (f"Last {activity.DAYS} days", _told),
}
