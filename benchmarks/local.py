"""The local store: its tools through the relay, its first index, and how both grow."""

import itertools
import random
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from benchmarks.corpus import FACTS_PER_FILE, file_name
from benchmarks.harness import (
    Figure,
    cpu_seconds,
    in_milliseconds,
    peak_megabytes,
    sandbox,
    seconds,
    side_by_side,
)
from benchmarks.relay import running_relay, start_up
from knomit_hooks.anchors.digests import digest_of
from knomit_hooks.facts.fact import TOPICS, Fact
from knomit_hooks.facts.file import render_fact
from knomit_hooks.facts.rules import new_path
from tests.support.relay import INITIALIZE, tool_call
from tests.support.sandbox import Sandbox

ENTRY = ("--repo", "shop", "local")
SEARCH = ("knomit-hooks", "facts", "search", "ba")
FACTS = 10_000
GROWTH = 10


class Prose:
    """Words, made up unless given, as unevenly frequent as real ones."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self._random = random.Random(0)
        vocabulary = len(words) or 20_000
        syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
        lengths = (self._random.randint(1, 4) for _ in range(vocabulary))
        self._words = words or ["".join(self._random.choices(syllables, k=n)) for n in lengths]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(10, vocabulary + 10)))

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))


def measure() -> Iterable[Figure]:
    prose = Prose()
    with filled_project(FACTS, prose) as small:
        first_index = seconds(lambda: small.run(*SEARCH, timeout=600).check_returncode())
        yield Figure("local: first index", first_index, "s", at_most=15)
        calls = list(_tool_calls(small, prose))
        yield from calls
        shutil.rmtree(small.state)
        peak = peak_megabytes(small, *SEARCH)
        yield Figure("local: peak memory of a first index", peak, "MB", at_most=200)
        yield start_up("local", small, *ENTRY)
        with filled_project(FACTS * GROWTH, prose) as large:
            many, few = side_by_side(lambda: _index_anew(large), lambda: _index_anew(small))
            yield _growth("local: CPU time of a first index", few, many, "s")
            for before, after in zip(calls, _tool_calls(large, prose), strict=True):
                yield _growth(before.name, before.value, after.value, after.unit)


def _growth(name: str, few: float, many: float, unit: str) -> Figure:
    name = f"{name}, {FACTS * GROWTH:,} facts against {FACTS:,}"
    note = f"{many:.0f} {unit} against {few:.1f}"
    # A tenth is allowed for noise, and for the logarithm in an index.
    return Figure(name, many / few, "x", at_most=GROWTH * 1.1, note=note)


def _index_anew(box: Sandbox) -> float:
    """Build the index from nothing, and return the CPU time that it took."""
    shutil.rmtree(box.state, ignore_errors=True)
    return cpu_seconds(box, *SEARCH)


def _tool_calls(box: Sandbox, prose: Prose) -> Iterator[Figure]:
    ref = box.cli("ref", f"{file_name(0)}:1-5").stdout.strip()

    def query() -> object:
        return ask(tool_call(1, "knomit_query", text=prose.words(5)))

    def learn() -> object:
        place = {"topic": "gotchas", "category": "new", "refs": [ref]}
        fact = place | {"title": prose.words(10), "body": prose.words(60)}
        return ask(tool_call(1, "knomit_learn", moment_name="benchmark", facts=[fact]))

    with running_relay(box, *ENTRY) as (ask, _):
        ask(INITIALIZE)
        yield in_milliseconds("local: text query, marking stale facts", query, 100, runs=100)
        yield in_milliseconds("local: learn", learn, 50, runs=50)


@contextmanager
def filled_project(count: int, prose: Prose) -> Iterator[Sandbox]:
    """Yield a project of committed facts, 20 to a folder, of which a tenth are stale.

    Each has an anchor with its digest, as the store saves it.
    """
    with sandbox() as box:
        box.bind(*ENTRY)
        files = [file_name(number) for number in range(FACTS // FACTS_PER_FILE)]
        for name in files:
            box.write(name, "".join(f"value_{n} = {n}  # {name}\n" for n in range(100)))
        commit = box.commit()
        blobs = dict(row.split()[:0:-2] for row in box.git("ls-files", "--stage").splitlines())
        digests = {name: digest_of(box.read(name).encode().splitlines(), (1, 10)) for name in files}
        topics = [topic for topic in TOPICS if topic != "principles"]
        for number in range(count):
            file, folder, title = files[number % len(files)], number // 20, prose.words(10)
            ref = f"src://{commit[:12]}/{file}@{commit}:{blobs[file]}#L1-L10"
            fact = Fact(
                new_path(topics[folder % len(topics)], f"area{folder}", title),
                title,
                prose.words(60),
                domain=[f"area{folder % 50}"],
                entities=[file, f"Thing{number}"],
                refs=[ref],
                digests={ref: digests[file] or ""},
            )
            box.write(f".knomit/{fact.path}", render_fact(fact))
        for name in files[1::10]:
            box.write(name, box.read(name).replace("value_5 = 5", "value_5 = 6"))
        box.commit()
        yield box
