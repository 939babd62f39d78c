"""The hooks that read facts."""

from collections.abc import Iterator

from benchmarks.corpus import FACTS_PER_FILE, cited_project, file_name
from benchmarks.harness import Figure, against_floor, hook_peak_megabytes, in_milliseconds, sandbox
from tests.support import index
from tests.support.sandbox import Sandbox
from tests.support.standin import HANG, StandIn

PER_EDIT = 1.8
MEMORY = 60
ANSWERED = {"tool_response": {"answers": {"Which type for money?": "Decimal"}}}
# An Edit's payload carries the whole of the file as it was.
RESPONSE = {"originalFile": "value = 1\n" * 2000}


def measure() -> Iterator[Figure]:
    with sandbox() as box:
        yield against_floor("post-ask", box, lambda: box.hook("post-ask", ANSWERED), PER_EDIT)
    for facts in (1_000, 10_000):
        with cited_project(facts) as box:
            yield from _post_edit(box, f"{facts:,} facts")
            yield _session_start(box, f"{facts:,} facts")
            if facts == 10_000:
                yield _edit_that_starts_a_refresh(box)
                yield _memory(box)
        with cited_project(facts, delay=0.1) as box:
            yield from _post_edit(box, f"{facts:,} facts, 100 ms a request")
    yield _hung_session_start()


def _post_edit(box: Sandbox, setting: str) -> Iterator[Figure]:
    index.start_session(box)
    numbers = iter(range(1000))

    def matching() -> None:
        done = index.edit(box, file_name(next(numbers)), tool_response=RESPONSE)
        assert len(index.nudged(done)) == FACTS_PER_FILE, done.stderr

    def not_matching() -> None:
        assert not index.edit(box, "src/other.py", tool_response=RESPONSE).stdout

    yield against_floor(f"post-edit, matching, {setting}", box, matching, PER_EDIT)
    yield against_floor(f"post-edit, no match, {setting}", box, not_matching, PER_EDIT)


def _edit_that_starts_a_refresh(box: Sandbox) -> Figure:
    def edit() -> None:
        index.edit(box, "src/other.py", tool_response=RESPONSE)

    def let_the_index_age() -> None:
        index.settle(box)
        index.age_index(box)

    name = "post-edit that starts a refresh, 10,000 facts"
    figure = against_floor(name, box, edit, PER_EDIT, let_the_index_age, runs=20)
    index.settle(box)
    return figure


def _session_start(box: Sandbox, setting: str) -> Figure:
    def start() -> None:
        assert "Principles" in box.hook("session-start", {"source": "startup"}).stdout

    figure = in_milliseconds(f"session-start, {setting}", start, 250, lambda: index.settle(box))
    index.settle(box)
    return figure


def _hung_session_start() -> Figure:
    with StandIn() as server, sandbox(server.url) as box:
        server.intercept = lambda request: HANG

        def start() -> None:
            assert box.hook("session-start", {}).reason == "server_timeout"

        figure = in_milliseconds("session-start, hung server", start, 2500, runs=3)
        index.settle(box)
    return figure


def _memory(box: Sandbox) -> Figure:
    edit = {"tool_input": {"file_path": file_name(999)}, "tool_response": RESPONSE}
    payloads = {"post-ask": ANSWERED, "post-edit": edit, "session-start": {}}
    peaks = {event: hook_peak_megabytes(box, event, payloads[event]) for event in payloads}
    index.settle(box)
    note = ", ".join(f"{event} {peak:.0f}" for event, peak in peaks.items())
    return Figure("Peak memory, 10,000 facts", max(peaks.values()), "MB", MEMORY, note=note)
