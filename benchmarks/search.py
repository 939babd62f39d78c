"""How often the local store finds the right fact, with the embedding model and without.

questions/ holds two invented projects. A model that had not seen the search wrote their facts and
questions, and was asked to avoid a fact's own words in the `reworded` ones. new-facts.jsonl holds
model-labelled facts to save beside those: reworded duplicates, contradictions and unrelated ones.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks.harness import Figure, sandbox
from benchmarks.local import ENTRY
from benchmarks.relay import running_relay
from tests.support import embedding
from tests.support.relay import tool_call, tool_result

HERE = Path(__file__).parent
# What is counted, and the least share that will do.
KINDS = {
    "identifier": ("in the top five, by an identifier in another spelling", 100),
    "script": ("in the top five, in ten other languages", 88),
    "reworded": ("in the top five, by a question that avoids the fact's words", None),
    "duplicate": ("`similar` shows what a new fact rewords", None),
    "contradiction": ("`similar` shows what a new fact contradicts", None),
    "unrelated": ("`similar` is empty for an unrelated fact", None),
}

Call = Callable[..., dict]


def measure() -> Iterable[Figure]:
    yield from _measure("search by words", {})
    if reason := embedding.why_absent():
        raise SystemExit(f"cannot measure search by meaning: {reason}")
    yield from _measure("search by meaning", {"KNOMIT_MODEL_DIR": str(embedding.FOLDER)})


def _measure(name: str, variables: dict[str, str]) -> Iterator[Figure]:
    found = defaultdict(list)
    for project in sorted(HERE.glob("questions/*.jsonl")):
        for kind, is_right in _try_project(project, variables):
            found[kind].append(is_right)
    for kind, (what, least) in KINDS.items():
        hits, asked = sum(found[kind]), len(found[kind])
        note = f"{hits} of {asked}"
        yield Figure(f"{name}: {what}", 100 * hits / asked, "%", at_least=least, note=note)


def _try_project(project: Path, variables: dict[str, str]) -> Iterator[tuple[str, bool]]:
    rows = _rows(project)
    questions = [row.pop("questions") for row in rows]
    with sandbox() as box:
        box.env |= variables
        with running_relay(box, *ENTRY) as (ask, _):

            def call(tool: str, **arguments: object) -> dict:
                return tool_result(json.loads(ask(tool_call(1, tool, **arguments))))

            for commit, about_it in zip(_learn(call, rows)["commits"], questions, strict=True):
                for question in about_it:
                    best = call("knomit_query", text=question["text"], limit=5)["facts"]
                    yield question["kind"], commit["file"] in [row["file"] for row in best]
            yield from _save_each(call, project.stem)


def _save_each(call: Call, project: str) -> Iterator[tuple[str, bool]]:
    for new in _rows(HERE / "new-facts.jsonl"):
        if new["project"] == project:
            reply = _learn(call, [{"title": new["title"], "body": new["body"]}])
            shown = [other["title"] for other in reply["similar"]]
            yield new["kind"], new["of"] in shown if "of" in new else not shown
            call("knomit_retract", moment_name="benchmark", file=reply["commits"][0]["file"])


def _learn(call: Call, rows: list[dict]) -> dict:
    facts = [row | {"topic": "gotchas", "category": "general"} for row in rows]
    return call("knomit_learn", moment_name="benchmark", facts=facts)


def _rows(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]
