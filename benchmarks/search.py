"""How often the local store's search has the right fact in its top five.

questions/ holds two invented projects. A model that had not seen the search wrote their facts and
questions, and was asked to avoid a fact's own words in the `reworded` ones.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.harness import Figure, sandbox
from benchmarks.local import ENTRY
from benchmarks.relay import running_relay
from tests.support.relay import tool_call, tool_result

KINDS = {
    "identifier": "by an identifier in another spelling",
    "script": "in ten other languages",
    "reworded": "by a question that avoids the fact's words",
}


def measure() -> Iterable[Figure]:
    found = defaultdict(list)
    for project in sorted(Path(__file__).with_name("questions").glob("*.jsonl")):
        for kind, is_found in _ask_all(project):
            found[kind].append(is_found)
    for kind, how in KINDS.items():
        hits, asked = sum(found[kind]), len(found[kind])
        note = f"{hits} of {asked}"
        yield Figure(f"search: found in the top five, {how}", 100 * hits / asked, "%", note=note)


def _ask_all(project: Path) -> Iterator[tuple[str, bool]]:
    rows = [json.loads(line) for line in project.read_text("utf-8").splitlines()]
    questions = [row.pop("questions") for row in rows]
    facts = [row | {"topic": "gotchas", "category": "general"} for row in rows]
    with sandbox() as box, running_relay(box, *ENTRY) as (ask, _):

        def call(tool: str, **arguments: object) -> dict:
            return tool_result(json.loads(ask(tool_call(1, tool, **arguments))))

        commits = call("knomit_learn", moment_name="benchmark", facts=facts)["commits"]
        for commit, about_it in zip(commits, questions, strict=True):
            for question in about_it:
                best = call("knomit_query", text=question["text"], limit=5)["facts"]
                yield question["kind"], commit["file"] in [row["file"] for row in best]
