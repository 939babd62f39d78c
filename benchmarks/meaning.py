"""Search by meaning with 10,000 facts: embedding them, a query, memory, and a review's growth."""

import json
import statistics
from collections.abc import Iterable

from benchmarks.harness import Figure, in_milliseconds, on_one_core, seconds, side_by_side
from benchmarks.local import ENTRY, FACTS, GROWTH, Prose, filled_project
from benchmarks.relay import resident_megabytes, running_relay, start_up
from tests.support import embedding
from tests.support.relay import INITIALIZE, tool_call
from tests.support.sandbox import Sandbox


def measure() -> Iterable[Figure]:
    if reason := embedding.why_absent():
        raise SystemExit(f"cannot measure search by meaning: {reason}")
    prose = Prose(_english_words())
    with filled_project(FACTS, prose) as large, filled_project(FACTS // GROWTH, prose) as small:
        yield review_growth("by words", large, small)
        for box in (large, small):
            box.env["KNOMIT_MODEL_DIR"] = str(embedding.FOLDER)
        taken = seconds(lambda: large.cli("facts", "index", timeout=1200).check_returncode())
        yield Figure("meaning: embedding 1,000 facts", taken * 1000 / FACTS, "s", at_most=10)
        small.cli("facts", "index", timeout=600).check_returncode()
        yield review_growth("by meaning", large, small)
        yield from searches(large, prose)


def _english_words() -> list[str]:
    """List the model's own words, the commonest first. A made-up one would take several tokens."""
    tokens = json.loads((embedding.FOLDER / "tokenizer.json").read_bytes())["model"]["vocab"]
    return [word for word in tokens if word.isascii() and word.isalpha() and len(word) > 1]


def searches(box: Sandbox, prose: Prose) -> Iterable[Figure]:
    def from_cold() -> None:
        done = box.cli("facts", "search", prose.words(5))
        assert (done.returncode, done.stderr) == (0, ""), done.stderr

    def query() -> None:
        assert b"search_warnings" not in ask(tool_call(1, "knomit_query", text=prose.words(5)))

    def learn() -> None:
        place = {"topic": "gotchas", "category": "new"}
        fact = place | {"title": prose.words(10), "body": prose.words(60)}
        ask(tool_call(1, "knomit_learn", moment_name="benchmark", facts=[fact]))

    yield in_milliseconds("meaning: `facts search` from cold", from_cold, 800, runs=7)
    yield start_up("meaning", box, *ENTRY, runs=5)
    with running_relay(box, *ENTRY) as (ask, pid):
        ask(INITIALIZE)
        query()
        yield in_milliseconds("meaning: warm query, marking stale facts", query, 50, runs=60)
        yield in_milliseconds("meaning: learn", learn, None, runs=20)
        memory = resident_megabytes(pid)
        yield Figure("meaning: the relay, with the model loaded", memory, "MB", at_most=400)


def review_growth(how: str, large: Sandbox, small: Sandbox) -> Figure:
    review = tool_call(1, "knomit_review")
    with (
        on_one_core(),
        running_relay(large, *ENTRY) as (long, _),
        running_relay(small, *ENTRY) as (short, _),
    ):
        # This brings the index up to date, and loads any model.
        for ask in (long, short):
            ask(tool_call(1, "knomit_query", text="water"))
        many, few = side_by_side(
            lambda: statistics.mean(seconds(lambda: long(review)) for _ in range(2)),
            lambda: seconds(lambda: short(review)),
        )
    name = f"meaning: a review {how}, {FACTS:,} facts against {FACTS // GROWTH:,}"
    note = f"{many:.2f} s against {few:.2f}"
    return Figure(name, many / few, "x", at_most=GROWTH * 1.1, note=note)
