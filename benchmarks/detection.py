"""Score the detection of corrections on a file of labelled messages.

    python -m benchmarks.detection MESSAGES.jsonl [--half tuning|held-out]

Each message is replayed as a short transcript through the real reader and detectors. detection.md,
beside this file, describes the messages and has the results.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import sandbox
from tests.support.sandbox import Sandbox
from tests.support.transcripts import Conversation

Example = dict[str, Any]

HALVES = ("tuning", "held-out")


def half_of(examples: list[Example], half: str) -> list[Example]:
    """Return one half. Repositories alternate, so that the other half's writers are strangers.

    A repository with several languages may be a language's only source, and is split by
    conversation instead.
    """
    languages = defaultdict(set)
    for example in examples:
        languages[example["repo"]].add(example["lang"])
    whole = sorted(repo for repo, used in languages.items() if len(used) == 1)

    def number(example: Example) -> int:
        repo = example["repo"]
        return whole.index(repo) if repo in whole else example["conversation"]

    return [example for example in examples if HALVES[number(example) % 2] == half]


def rule_for(box: Sandbox, example: Example) -> str:
    """Return the rule by which the detectors report a message, or "" if they do not."""
    talk = Conversation(box)
    if not example["first"]:
        talk.user("Begin").agent(example["prev"] or "Working.")
    if example["after"] or example["source"] != "typed":
        talk.call("Bash", command="make")
    if example["source"] == "rejection_feedback":
        talk.refuse(example["text"])
    else:
        if example["after"]:
            talk.interrupt()
        (talk.deliver if example["source"] == "queued" else talk.user)(example["text"])
    if example["next"]:
        talk.agent(example["next"])
    return next((finding.rule for finding in talk.findings()), "")


def report(examples: list[Example], rules: list[str]) -> Iterator[str]:
    """Yield the lines of a Markdown table, and then a line about standing rules."""
    judged = list(zip(examples, rules, strict=True))
    groups = {"all": judged} | {
        language: [pair for pair in judged if pair[0]["lang"] == language]
        for language in sorted({example["lang"] for example in examples})
    }
    yield "| Language | Messages | Corrections | Precision | Recall |\n|---|--:|--:|--:|--:|"
    for name, group in groups.items():
        wanted = sum(example["correction"] for example, _ in group)
        found = [example["correction"] for example, rule in group if rule in ("marker", "likely")]
        precision, recall = sum(found) / (len(found) or 1), sum(found) / (wanted or 1)
        yield f"| {name} | {len(group)} | {wanted} | {precision:.2f} | {recall:.2f} |"
    standing = [example["lesson"] for example, rule in judged if rule == "standing"]
    queued = [bool(rule) for example, rule in judged if example["lesson"]]
    yield f"\nStanding rules: {len(standing)} found, of which {sum(standing)} are lessons."
    yield f"Lessons queued by any rule: {sum(queued)} of {len(queued)}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("messages", type=Path, help="labelled messages, one JSON object a line")
    parser.add_argument("--half", choices=HALVES, help="score only this half")
    options = parser.parse_args()
    examples = [json.loads(line) for line in options.messages.read_bytes().splitlines() if line]
    if options.half:
        examples = half_of(examples, options.half)
    with sandbox() as box:
        print(*report(examples, [rule_for(box, example) for example in examples]), sep="\n")


if __name__ == "__main__":
    main()
