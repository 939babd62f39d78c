"""The hooks that read facts, on both stores."""

import itertools
import json
import shutil
import time
from collections.abc import Callable, Iterator

from benchmarks.cited import LOCAL, SERVER, project
from benchmarks.corpus import PRINCIPLES, file_name
from benchmarks.harness import Figure, against_floor, hook_peak_megabytes, in_milliseconds, sandbox
from knomit_hooks.memory.freshness import MAX_AGE
from tests.support import index
from tests.support.editing import hunks
from tests.support.sandbox import Sandbox
from tests.support.standin import HANG, StandIn

FACTS = 10_000
PER_EDIT = 1.8
# For a shell command that changed nothing, by the number of cited files.
PER_COMMAND = {1_000: 1.8, 10_000: 3.5}
MEMORY = 60
# The 2 s deadline, and the time that a process takes to start and to finish.
HELD_MS = 2500
ANSWERED = {"tool_response": {"answers": {"Which type for money?": "Decimal"}}}
IDLE_COMMAND = {
    "tool_name": "Bash",
    "tool_input": {"command": "make"},
    "tool_response": {"stdout": "done"},
}


def measure() -> Iterator[Figure]:
    with sandbox() as box:
        yield against_floor("post-ask", box, lambda: box.hook("post-ask", ANSWERED), PER_EDIT)
    for store in (LOCAL, SERVER):
        with project(store, FACTS, files=1_000) as box:
            yield from _every_hook(box, store)
        with project(store, FACTS, files=10_000) as box:
            yield _idle_command(box, store, 10_000)
    with project(LOCAL, FACTS, files=1_000, facts_per_folder=1) as box:
        name = f"{LOCAL}: session-start, nothing changed, a folder for each fact"
        yield _session_start(box, name, "Principles", 250)
    with project(SERVER, FACTS, files=1_000, delay=0.1) as box:
        yield from _edits(box, f"{SERVER}, 100 ms a request")
    yield _hung_session_start()


def _every_hook(box: Sandbox, store: str) -> Iterator[Figure]:
    yield _session_start(box, f"{store}: session-start, nothing changed", "Principles", 250)
    yield _idle_command(box, store, 1_000)
    yield from _edits(box, store)
    yield _shell_edit(box, store)
    yield _edit_with_an_old_index(box, store)
    for number in range(PRINCIPLES):
        box.write(file_name(number), box.read(file_name(number)).replace("_5 = 0", "_5 = 1"))
    yield _session_start(box, f"{store}: session-start, marking stale facts", "[stale: ", 300)
    yield _memory(box, store)
    yield _first_session_start(box, store)


class _Editor:
    """Edits one file after another, outside the timing, and then has post-edit answer."""

    def __init__(self, box: Sandbox, first_file: int) -> None:
        self._box = box
        self._numbers = itertools.count(first_file)
        self._payload = b""

    def touch_cited_lines(self, above: str = "") -> None:
        """Edit the next cited file, which gained the lines `above` after it was cited."""
        name = file_name(next(self._numbers))
        self._edit(name, above + self._box.read(name))

    def touch_an_uncited_file(self) -> None:
        self._edit("src/other.py", self._box.read(file_name(0)))

    def expecting(self, words: str) -> Callable[[], None]:
        """Return the timed step, which checks for `words` unless a refresh is running."""

        def answer() -> None:
            done = self._box.hook("post-edit", self._payload)
            assert words in done.stdout + done.stderr or done.reason == "index_behind", done.stderr

        return answer

    def _edit(self, name: str, before: str) -> None:
        after = before.replace("_5 = 0", "_5 = 1")
        asked = {"old_string": "_5 = 0", "new_string": "_5 = 1"}
        payload = {
            "session_id": "s1",
            "cwd": str(self._box.project),
            "tool_name": "Edit",
            "tool_input": asked | {"file_path": str(self._box.write(name, after))},
            "tool_response": {"originalFile": before, "structuredPatch": hunks(before, after)},
        }
        self._payload = json.dumps(payload).encode()


def _edits(box: Sandbox, setting: str) -> Iterator[Figure]:
    index.start_session(box)
    editor = _Editor(box, first_file=100)
    cases: list[tuple[str, str, Callable[[], None]]] = [
        ("of an uncited file", "no_facts", editor.touch_an_uncited_file),
        ("of cited lines", "may no longer hold", editor.touch_cited_lines),
        ("of cited lines that moved", "may no longer hold", lambda: editor.touch_cited_lines("\n")),
    ]
    for case, expected, edit in cases:
        name = f"{setting}: post-edit, an Edit {case}"
        yield against_floor(name, box, editor.expecting(expected), PER_EDIT, edit)


def _idle_command(box: Sandbox, store: str, files: int) -> Figure:
    def answer() -> None:
        assert box.hook("post-edit", IDLE_COMMAND).reason in ("no_edits", "index_behind")

    index.start_session(box)
    name = f"{store}: post-edit, a command that changed nothing, {files:,} cited files"
    return against_floor(name, box, answer, PER_COMMAND[files])


def _shell_edit(box: Sandbox, store: str) -> Figure:
    def answer() -> None:
        assert "may no longer hold" in box.hook("post-edit", IDLE_COMMAND).stdout

    name = f"{store}: post-edit, a command that edited cited lines"
    return against_floor(name, box, answer, None, _Editor(box, 500).touch_cited_lines, runs=20)


def _edit_with_an_old_index(box: Sandbox, store: str) -> Figure:
    """A server's index is refreshed behind the hook. The local store's files are looked at."""
    index.start_session(box)
    editor = _Editor(box, 0)

    def prepare() -> None:
        index.wait_for_refresh(box, after=time.time() - MAX_AGE)
        # The refresh's process would take the core from the floor while it exits.
        index.settle(box)
        index.age_index(box)
        editor.touch_an_uncited_file()

    name, target = f"{store}: post-edit that refreshes the index", {SERVER: PER_EDIT}.get(store)
    return against_floor(name, box, editor.expecting("no_facts"), target, prepare, runs=20)


def _session_start(box: Sandbox, name: str, expected: str, at_most: float) -> Figure:
    def start() -> None:
        assert expected in box.hook("session-start", {"source": "startup"}).stdout

    figure = in_milliseconds(name, start, at_most, lambda: index.settle(box))
    index.settle(box)
    return figure


def _first_session_start(box: Sandbox, store: str) -> Figure:
    def start() -> None:
        assert "Principles" in box.hook("session-start", {"source": "startup"}).stdout

    def delete_the_index() -> None:
        index.settle(box)
        shutil.rmtree(box.state)

    name = f"{store}: session-start with no index"
    figure = in_milliseconds(name, start, HELD_MS, delete_the_index, runs=2)
    index.settle(box)
    return figure


def _hung_session_start() -> Figure:
    with StandIn() as server, sandbox(server.url) as box:
        server.intercept = lambda request: HANG

        def start() -> None:
            assert box.hook("session-start", {}).reason == "server_timeout"

        figure = in_milliseconds("session-start, hung server", start, HELD_MS, runs=3)
        index.settle(box)
    return figure


def _memory(box: Sandbox, store: str) -> Figure:
    edit = {"tool_input": {"file_path": file_name(999)}}
    payloads = {"post-ask": ANSWERED, "post-edit": edit, "session-start": {}}
    peaks = {event: hook_peak_megabytes(box, event, payloads[event]) for event in payloads}
    note = ", ".join(f"{event} {peak:.0f}" for event, peak in peaks.items())
    return Figure(f"{store}: peak memory of a hook", max(peaks.values()), "MB", MEMORY, note=note)
