"""`knomit-hooks scan`: its arguments, and how it prints what it found."""

import argparse

from knomit_hooks.agents.claude.config import current_project
from knomit_hooks.agents.claude.transcript import Transcript
from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import print_json, settings_of, warn
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.finding import Finding, Signal
from knomit_hooks.lessons.signals.intents import Intent, Intents
from knomit_hooks.lessons.signals.registry import SIGNALS


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transcript", metavar="TRANSCRIPT", help="a conversation's .jsonl file")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _run(options: argparse.Namespace) -> int:
    project = current_project()
    detectors, intents = Detectors("", settings_of(project), project.root), Intents()
    with Transcript(options.transcript) as transcript:
        for event in transcript.events():
            intents.observe_with(event, detectors.quotations_from(event))
    _report_damage(transcript)
    findings = detectors.finish()
    by_signal = {s: [f for f in findings if f.signal == name] for name, s in SIGNALS.items()}
    (_print_for_scripts if options.json else _print_for_people)(by_signal, intents.found())
    return 0


def _report_damage(transcript: Transcript) -> None:
    if damage := transcript.damage():
        if not transcript.rows_read:
            raise damage
        warn(str(damage))
    if transcript.broken_lines:
        lines = text.counted(transcript.broken_lines, "line")
        warn(f"passed over {lines} of broken JSON")


def _print_for_scripts(found: dict[Signal, list[Finding]], intents: list[Intent]) -> None:
    report = {f"{s.name}s": [_as_json(s, f) for f in findings] for s, findings in found.items()}
    report["intents"] = [
        {"uuid": i.uuid or None, "role": i.role, "intent": i.kind, "text": i.text} for i in intents
    ]
    print_json(report)


def _as_json(signal: Signal, finding: Finding) -> dict[str, object]:
    if signal.is_quotation:
        # A message that was only ever queued has no uuid.
        return {"uuid": finding.uuid or None, signal.subject: finding.text, "rule": finding.rule}
    return {signal.subject: finding.text, "count": finding.count}


def _print_for_people(found: dict[Signal, list[Finding]], intents: list[Intent]) -> None:
    sections = {
        s.heading: [(f.rule if s.is_quotation else f"{f.count} times", f.text) for f in findings]
        for s, findings in found.items()
    }
    sections["Other intents"] = [(i.kind, i.text) for i in intents if i.kind not in SIGNALS]
    for title, lines in sections.items():
        print(f"{title}:" if lines else f"{title}: none")
        for label, line in lines:
            print(f"  {label:<10} {line}")


SCAN = Command(
    description="""Show what the detectors see in a Claude Code transcript. Nothing is written.

Claude Code keeps transcripts in ~/.claude/projects/. The settings are those of the project
that you run this in.
""",
    example="knomit-hooks scan ~/.claude/projects/-home-dev-shop/SESSION.jsonl --json",
    add_arguments=_add_arguments,
    run=_run,
)
