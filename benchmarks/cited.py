"""A project whose facts cite its files, on either store, for the hooks' benchmarks."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.corpus import PRINCIPLES, file_name
from benchmarks.harness import sandbox
from knomit_hooks.anchors.digests import digest_of
from knomit_hooks.anchors.lines import split_lines
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import render_fact
from tests.support.sandbox import Sandbox
from tests.support.standin import spawn

LOCAL, SERVER = "local", "server"
LINES = 200


@contextmanager
def project(
    store: str, facts: int, files: int, delay: float = 0, facts_per_folder: int = 20
) -> Iterator[Sandbox]:
    """Yield a project with a warm index. Fact n cites ten lines of file n % `files`.

    A server adds `delay` seconds to each request.
    """
    with sandbox() as box:
        box.bind("--repo", "shop", *([LOCAL] if store == LOCAL else []))
        for number in range(files):
            box.write(file_name(number), "".join(f"value_{number}_{n} = 0\n" for n in range(LINES)))
        rows = list(_rows(box, facts, files, facts_per_folder))
        if store == LOCAL:
            _write_fact_files(box, rows, files)
            _warm(box)
            yield box
            return
        listing = box.root / "facts.jsonl"
        listing.write_text("".join(json.dumps(row) + "\n" for row in rows))
        with spawn("--facts", listing) as url:
            box.env["KNOMIT_SERVER"] = url
            _warm(box)
            if not delay:
                yield box
                return
        # The index belongs to an address, so the slow server takes over the same port.
        with spawn("--facts", listing, "--delay", delay, "--port", url.rpartition(":")[2]):
            yield box


def _rows(box: Sandbox, facts: int, files: int, per_folder: int) -> Iterator[dict[str, Any]]:
    commit = box.commit()
    listing = box.git("ls-files", "--stage").splitlines()
    blobs = {row.split("\t")[1]: row.split()[1] for row in listing}
    for number in range(facts):
        file, (first, last) = file_name(number % files), _span(number, files)
        is_principle = number < PRINCIPLES
        topic = "principles" if is_principle else "gotchas"
        yield {
            "repo": "shop",
            "path": f"kb/{topic}/area{number // per_folder}/{number:08x}.md",
            "title": f"Fact {number} says something of about the usual length for a title",
            "domain": ["global" if is_principle else f"area{number % 50}"],
            "entities": ["designer" if is_principle else f"Thing{number}"],
            "refs": [f"src://{commit[:12]}/{file}@{commit}:{blobs[file]}#L{first}-L{last}"],
            "committed_at": int(time.time()) - facts + number,
        }


def _span(number: int, files: int) -> tuple[int, int]:
    first = number // files * 20 % LINES + 1
    return first, first + 9


def _write_fact_files(box: Sandbox, rows: list[dict[str, Any]], files: int) -> None:
    for number, row in enumerate(rows):
        lines = split_lines(box.read(file_name(number % files)).encode())
        fact = Fact(
            row["path"],
            row["title"],
            row["title"],
            domain=row["domain"],
            entities=row["entities"],
            refs=row["refs"],
            digests={row["refs"][0]: digest_of(lines, _span(number, files)) or ""},
        )
        box.write(f".knomit/{fact.path}", render_fact(fact))
    box.commit()


def _warm(box: Sandbox) -> None:
    warming = box.cli("stale")
    assert warming.returncode == 0, warming.stderr
