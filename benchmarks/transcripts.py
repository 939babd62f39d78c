"""Reading the transcripts of Codex and Gemini CLI, most of whose bytes are tools' results."""

import shutil
from collections.abc import Iterable

from benchmarks.harness import Figure, against_floor, cpu_seconds, peak_megabytes, sandbox
from tests.support.other_transcripts import CodexTalk, GeminiTalk

MEGABYTES = 200

_CODE = 'def total(items):\n    """Sum the "lines"."""\n    return sum(i.price for i in items)\n'


def measure() -> Iterable[Figure]:
    for agent, start in {"Codex": CodexTalk, "Gemini CLI": GeminiTalk}.items():
        with sandbox() as box:
            yield from _reading(agent, start(box))


def _turn(talk: CodexTalk | GeminiTalk, number: int = 0) -> None:
    talk.user("Now add a test for the empty cart, and run the suite")
    for step in range(3):
        talk.agent("Let me look at how that is done.")
        talk.read(f"src/cart_{number}_{step}.py", _CODE * 110)
        talk.shell("python -m pytest -q tests 2>&1 | tail -30", _CODE * 20)
    talk.agent("All tests pass, and the totals are rounded once, after the lines are summed.")
    talk.save()


def _reading(agent: str, talk: CodexTalk | GeminiTalk) -> Iterable[Figure]:
    box, turns = talk.box, iter(range(10**9))
    while talk.save().stat().st_size < MEGABYTES * 1e6:
        _turn(talk, next(turns))
    speed = MEGABYTES / cpu_seconds(box, "knomit-hooks", "scan", talk.path, "--json")
    yield Figure(f"{agent}: scan of {MEGABYTES} MB", speed, "MB/s", at_least=100, note="CPU time")
    shutil.rmtree(box.state, ignore_errors=True)
    arguments, stdin = talk.hook_command()
    peak = peak_megabytes(box, "knomit-hooks", *arguments, stdin=stdin)
    yield Figure(f"{agent}: Stop, peak memory in its first scan", peak, "MB", at_most=100)
    name = f"{agent}: Stop, one more turn"
    yield against_floor(name, box, talk.stop, 2.4, lambda: _turn(talk, next(turns)), runs=20)
