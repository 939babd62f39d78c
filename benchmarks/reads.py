"""The right fact before the edit: post-read and `facts recall`, on both stores."""

import itertools
from collections.abc import Iterator
from functools import partial

from benchmarks.cited import LOCAL, SERVER, project
from benchmarks.corpus import file_name
from benchmarks.harness import Figure, against_floor, in_milliseconds
from tests.support import index
from tests.support.sandbox import Sandbox

FACTS = 10_000
SILENT, WITH_TITLES = 1.4, 1.6
RECALL_MS = 800


def measure() -> Iterator[Figure]:
    for store in (LOCAL, SERVER):
        with project(store, FACTS, files=1_000) as box:
            yield from _reads(box, store)
            yield _recall(box, store)


def _reads(box: Sandbox, store: str) -> Iterator[Figure]:
    numbers = itertools.count(100)

    def read(file: str, expected: str, tool: str = "Read") -> None:
        hook, asked = "post-read", {"file_path": str(box.project / file)}
        if tool == "Bash":
            hook, asked = "post-edit", {"command": f"cat {file}"}
        # Each read is a new subagent's, or the allowance would soon be spent.
        payload = {"tool_name": tool, "tool_input": asked, "agent_id": f"agent-{next(numbers)}"}
        done = box.hook(hook, payload)
        assert expected in done.stdout + done.stderr or done.reason == "index_behind", done.stderr

    box.write("src/other.py", "")
    index.start_session(box)
    cited = partial(read, file_name(100), "facts about")
    cases = [
        ("post-read, nothing to say", partial(read, "src/other.py", "no_facts"), SILENT),
        ("post-read, three titles", cited, WITH_TITLES),
        ("post-edit, a command that printed a cited file", partial(cited, "Bash"), None),
    ]
    for name, action, at_most in cases:
        yield against_floor(f"{store}: {name}", box, action, at_most, runs=30)


def _recall(box: Sandbox, store: str) -> Figure:
    def recall() -> None:
        done = box.cli("facts", "recall", "the usual length", "--file", file_name(100))
        assert f"Facts about {file_name(100)}:\n- " in done.stdout, done.stderr

    recall()
    return in_milliseconds(f"{store}: facts recall, a new process", recall, RECALL_MS, runs=5)
