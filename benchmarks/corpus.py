"""A project of many files, and a stand-in server whose facts cite them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.harness import sandbox
from tests.support.sandbox import Sandbox
from tests.support.standin import spawn

FACTS_PER_FILE = 5
PRINCIPLES = 9


def file_name(number: int) -> str:
    return f"src/area{number % 50}/module{number}.py"


@contextmanager
def cited_project(facts: int, delay: float = 0) -> Iterator[Sandbox]:
    """Yield a project with a warm index, where each of `facts` facts has one anchor."""
    with sandbox() as box:
        box.bind("--repo", "shop")
        for number in range(facts // FACTS_PER_FILE):
            box.write(file_name(number), "".join(f"value_{number}_{n} = {n}\n" for n in range(200)))
        rows = box.root / "facts.jsonl"
        rows.write_text("".join(json.dumps(row) + "\n" for row in _facts(box, facts)))
        with spawn("--facts", rows) as url:
            box.env["KNOMIT_SERVER"] = url
            warming = box.cli("stale")
            assert warming.returncode == 0, warming.stderr
            if not delay:
                yield box
                return
        # The index belongs to an address, so the slow server takes over the same port.
        with spawn("--facts", rows, "--delay", delay, "--port", url.rpartition(":")[2]):
            yield box


def _facts(box: Sandbox, count: int) -> Iterator[dict[str, object]]:
    commit = box.commit()
    listing = box.git("ls-files", "--stage").splitlines()
    blobs = {row.split("\t")[1]: row.split()[1] for row in listing}
    for number in range(count):
        file = file_name(number // FACTS_PER_FILE)
        first = number % FACTS_PER_FILE * 20 + 1
        is_principle = number < PRINCIPLES
        yield {
            "repo": "shop",
            "path": f"kb/{'principles' if is_principle else 'gotchas'}/area/{number:08x}.md",
            "title": f"Fact {number} says something of about the usual length for a title",
            "domain": ["global" if is_principle else "area"],
            "entities": ["designer" if is_principle else f"Thing{number}"],
            "refs": [f"src://{commit[:12]}/{file}@{commit}:{blobs[file]}#L{first}-L{first + 9}"],
            "committed_at": int(time.time()) - count + number,
        }
