"""`stale` on each store, with 10,000 facts and a warm index."""

import json
from collections.abc import Iterator

from benchmarks.corpus import FACTS_PER_FILE, cited_project, file_name
from benchmarks.harness import Figure, in_milliseconds
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import render_fact
from tests.support.sandbox import Sandbox

FACTS = 10_000
EDITED, MOVED = 200, 50


def measure() -> Iterator[Figure]:
    with cited_project(FACTS) as box:
        cited = box.git("rev-parse", "HEAD")
        yield from _figures(box, "server")
        box.git("reset", "-q", "--hard", cited)
        _move_to_the_local_store(box)
        yield from _figures(box, "local")


def _figures(box: Sandbox, store: str) -> Iterator[Figure]:
    yield _time(box, f"stale, {store}: {FACTS:,} current anchors", 0, 3000)
    _edit(box, " = 3\n", " = 4\n")
    for name in map(file_name, range(EDITED, EDITED + MOVED)):
        box.git("mv", name, f"{name}i")
    box.commit()
    rows = EDITED + FACTS_PER_FILE * MOVED
    yield _time(box, f"the same, {EDITED} files edited and {MOVED} moved", rows, 3000)
    yield _time(box, "the same, with --diff", rows, 5000, "--diff")
    _edit(box, " = 43\n", " = 43  # A comment.\n")
    name = "the same, with a cosmetic change to each edited file too"
    yield _time(box, name, rows + EDITED, 5000, "--diff")


def _time(box: Sandbox, name: str, rows: int, at_most: float, *options: str) -> Figure:
    def run() -> None:
        assert len(json.loads(box.cli("stale", "--json", *options).stdout)) == rows

    return in_milliseconds(name, run, at_most, runs=5)


def _edit(box: Sandbox, old: str, new: str) -> None:
    for name in map(file_name, range(EDITED)):
        box.write(name, "import os\n" + box.read(name).replace(old, new))


def _move_to_the_local_store(box: Sandbox) -> None:
    for line in (box.root / "facts.jsonl").read_text().splitlines():
        row = json.loads(line)
        fields = {key: row[key] for key in ("path", "title", "domain", "entities", "refs")}
        box.write(f".knomit/{row['path']}", render_fact(Fact(**fields)))
    box.bind("--repo", "shop", "local")
    box.commit()
    box.cli("stale").check_returncode()
