"""Rules: in the edit hook, in `check`, and at the start of a conversation.

Growth is measured with more rules, other checks and files. The local group has it for facts.
"""

import itertools
import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.corpus import file_name
from benchmarks.harness import (
    Figure,
    against_floor,
    cpu_seconds,
    in_milliseconds,
    peak_megabytes,
    sandbox,
    seconds,
    side_by_side,
)
from knomit_hooks.facts.checks import Check
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import render_fact
from tests.support import index
from tests.support.editing import hunks
from tests.support.sandbox import Sandbox

FACTS, RULES, FILES, CHANGED = 10_000, 500, 10_000, 100
GROWTH = 10
LINES = 50
CHECK = ("knomit-hooks", "check")
SINCE = (*CHECK, "--since", "main")
# Every rule covers every file, which is the most that they can cost.
PATTERNS = (r"\blegacy_%d\(", r"(?i)import\s+old%d\b", r"(get|set)Global%d\s*\(")
BREACH = "legacy_0()\n"
# For a command that changed nothing. After one that might have, each file is asked for its time.
PER_COMMAND = {"git status | head": 1.8, "make": 3.5}


def measure() -> Iterator[Figure]:
    with _project(1) as box:
        yield from _hooks(box)
        yield _wall_time(f"check --since, {CHANGED} changed files", box, SINCE, 1)
        yield _wall_time(f"check, {FILES:,} files", box, CHECK, 10)
        yield Figure("check: peak memory", peak_megabytes(box, *CHECK), "MB", at_most=200)
        with _project(GROWTH) as large:
            yield from (_growth(command, box, large) for command in (CHECK, SINCE))


def _growth(command: tuple[str, ...], small: Sandbox, large: Sandbox) -> Figure:
    runs = (partial(cpu_seconds, box, *command) for box in (large, small))
    many, few = side_by_side(*runs)
    name = f"{' '.join(command[1:3])}: CPU time with {GROWTH} times the checks and files"
    note = f"{many:.1f} s against {few:.1f}"
    return Figure(name, many / few, "x", at_most=GROWTH * 1.1, note=note)


def _hooks(box: Sandbox) -> Iterator[Figure]:
    def start() -> None:
        assert "knomit" in box.hook("session-start", {"source": "startup"}).stdout

    setting = f"{RULES} rules"
    yield in_milliseconds(f"{setting}: session-start", start, 250, lambda: index.settle(box), 7)
    index.start_session(box)
    numbers = itertools.count(CHANGED)
    for case, line, at_most in (("none", "value = 1\n", 2), ("one", BREACH, 4)):
        prepare, answer = _edits(box, numbers, line)
        name = f"{setting}: post-edit, an Edit that breaks {case}"
        yield against_floor(name, box, answer, at_most, prepare, runs=30)
    box.git("checkout", "--quiet", ".")
    box.hook("post-edit", _ran("git checkout ."))
    for command, most in PER_COMMAND.items():
        name = f"{setting}: post-edit, `{command}` changed none of {FILES:,} covered files"
        yield against_floor(name, box, partial(_find_nothing, box, command), most, runs=30)


def _ran(command: str) -> dict[str, object]:
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def _find_nothing(box: Sandbox, command: str) -> None:
    assert box.hook("post-edit", _ran(command)).reason in ("no_edits", "index_behind")


def _edits(
    box: Sandbox, numbers: Iterator[int], line: str
) -> tuple[Callable[[], None], Callable[[], None]]:
    """Return a step that adds `line` to the next file, and one that has post-edit answer."""
    payload = b""

    def prepare() -> None:
        nonlocal payload
        before = box.read(name := file_name(next(numbers)))
        after = before + line
        call = {"session_id": "s1", "cwd": str(box.project), "tool_name": "Edit"}
        asked = {"file_path": str(box.write(name, after))}
        result = {"originalFile": before, "structuredPatch": hunks(before, after)}
        payload = json.dumps(call | {"tool_input": asked, "tool_response": result}).encode()

    def answer() -> None:
        assert ("breaks a rule" in box.hook("post-edit", payload).stdout) == (line == BREACH)

    return prepare, answer


def _wall_time(name: str, box: Sandbox, command: tuple[str, ...], at_most: float) -> Figure:
    times = [seconds(lambda: box.run(*command).check_returncode()) for _ in range(3)]
    return Figure(name, statistics.median(times), "s", at_most=at_most)


@contextmanager
def _project(scale: int) -> Iterator[Sandbox]:
    """Yield a project with a warm index, on a branch that has changed some files."""
    with sandbox() as box:
        box.bind("--repo", "shop", "local")
        for number in range(FILES * scale):
            rows = (f"value_{n} = compute({number}, 'text')  # A comment.\n" for n in range(LINES))
            box.write(file_name(number), "".join(rows))
        for fact in (_fact(number, RULES * scale) for number in range(FACTS)):
            box.write(f".knomit/{fact.path}", render_fact(fact))
        box.commit()
        box.git("checkout", "--quiet", "-b", "work")
        for name in map(file_name, range(CHANGED * scale)):
            box.write(name, box.read(name) + "more = 1\n")
        box.commit()
        box.run(*SINCE, timeout=600).check_returncode()
        yield box


def _fact(number: int, rules: int) -> Fact:
    """Make a fact about one file. Beside each of the `rules` is another fact with a check."""
    path, title = f"kb/conventions/area{number // 20}/{number:08x}.md", f"Fact {number} says so"
    rule, kind = divmod(number, FACTS // rules)
    if kind == 0:
        pattern = PATTERNS[rule % len(PATTERNS)] % rule
        check = Check({"in": "**/*.py", "except": "tests/", "forbids": pattern})
        return Fact(path, title, title, type="policy", checks=[check])
    checks = [Check({"in": file_name(number), "contains": "value_5 = compute("})] * (kind == 1)
    return Fact(path, title, title, entities=[file_name(number)], checks=checks)
