"""`stale`, with a warm index."""

import json
from collections.abc import Iterator

from benchmarks.corpus import cited_project, file_name
from benchmarks.harness import Figure, in_milliseconds
from tests.support.sandbox import Sandbox

CHANGED, MOVED = 200, 50


def measure() -> Iterator[Figure]:
    for anchors in (1_000, 10_000):
        with cited_project(anchors) as box:
            yield _time(box, f"stale, {anchors:,} current anchors", findings=0)
            if anchors == 10_000:
                _change_some(box)
                name = f"the same, {CHANGED} files edited and {MOVED} moved"
                yield _time(box, name, findings=CHANGED + 5 * MOVED)


def _time(box: Sandbox, name: str, findings: int) -> Figure:
    def run() -> None:
        assert len(json.loads(box.cli("stale", "--json").stdout)) == findings

    return in_milliseconds(name, run, 3000, runs=7)


def _change_some(box: Sandbox) -> None:
    for name in map(file_name, range(CHANGED)):
        box.write(name, "import os\n" + box.read(name).replace(" = 3\n", " = 4\n"))
    for name in map(file_name, range(CHANGED, CHANGED + MOVED)):
        box.git("mv", name, f"{name}i")
    box.commit()
