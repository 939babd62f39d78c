"""`knomit-hooks scan`: its arguments, and how it prints what it found."""

import argparse

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import print_json, warn
from knomit_hooks.lessons.scanning import scan_whole
from knomit_hooks.lessons.signals.finding import Finding, Signal
from knomit_hooks.lessons.signals.intents import Intent
from knomit_hooks.lessons.signals.registry import SIGNALS


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transcript", metavar="TRANSCRIPT", help="a conversation's .jsonl file")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _run(options: argparse.Namespace) -> int:
    workspace = agent_named().workspace()
    warn(*workspace.settings.ignored)
    scan = scan_whole(workspace, options.transcript)
    if scan.damage:
        warn(str(scan.damage))
    if scan.broken_lines:
        warn(f"passed over {text.counted(scan.broken_lines, 'line')} of broken JSON")
    by_signal = {s: [f for f in scan.findings if f.signal == s.name] for s in SIGNALS.values()}
    (_print_for_scripts if options.json else _print_for_people)(by_signal, scan.intents)
    return 0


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
    description="""Show what the detectors see in a transcript. Nothing is written.

Claude Code keeps transcripts in ~/.claude/projects/, Codex in ~/.codex/sessions/ and Gemini CLI
in ~/.gemini/tmp/. The settings are those of the project that you run this in.
""",
    example="knomit-hooks scan ~/.claude/projects/-home-dev-shop/SESSION.jsonl --json",
    add_arguments=_add_arguments,
    run=_run,
)
