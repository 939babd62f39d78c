"""Show what the detectors see in a Claude Code transcript. Nothing is written.

Claude Code keeps transcripts in ~/.claude/projects/. The settings are those of the project
that you run this in.
"""

import argparse

from knomit_hooks.base import text
from knomit_hooks.claude.transcript import Transcript
from knomit_hooks.cli.console import print_json, settings_of, warn
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.signals.detectors import Detectors
from knomit_hooks.signals.finding import CORRECTION, REGREP, REREAD, SIGNALS, Finding
from knomit_hooks.signals.intents import Intent, Intents

EXAMPLE = "knomit-hooks scan ~/.claude/projects/-home-dev-shop/SESSION.jsonl --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("transcript", metavar="TRANSCRIPT", help="a conversation's .jsonl file")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> int:
    project = current_project()
    detectors, intents = Detectors("", settings_of(project), project.root), Intents()
    with Transcript(options.transcript) as transcript:
        for event in transcript.events():
            intents.observe(event, detectors.observe(event))
    _report_damage(transcript)
    findings = detectors.finish()
    by_signal = {signal: [f for f in findings if f.signal == signal] for signal in SIGNALS}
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


def _print_for_scripts(found: dict[str, list[Finding]], intents: list[Intent]) -> None:
    print_json(
        {
            "corrections": [
                {"uuid": _uuid(f.uuid), "text": f.text, "rule": f.rule} for f in found[CORRECTION]
            ],
            "rereads": [{"path": f.text, "count": f.count} for f in found[REREAD]],
            "regreps": [{"pattern": f.text, "count": f.count} for f in found[REGREP]],
            "intents": [
                {"uuid": _uuid(i.uuid), "role": i.role, "intent": i.kind, "text": i.text}
                for i in intents
            ],
        }
    )


def _uuid(uuid: str) -> str | None:
    """A message that was only ever queued has none."""
    return uuid or None


def _print_for_people(found: dict[str, list[Finding]], intents: list[Intent]) -> None:
    sections = {
        "Corrections": [(f.rule, f.text) for f in found[CORRECTION]],
        "Re-reads": [(f"{f.count} times", f.text) for f in found[REREAD]],
        "Re-greps": [(f"{f.count} times", f.text) for f in found[REGREP]],
        "Other intents": [(i.kind, i.text) for i in intents if i.kind != CORRECTION],
    }
    for title, lines in sections.items():
        print(f"{title}:" if lines else f"{title}: none")
        for label, line in lines:
            print(f"  {label:<10} {line}")
