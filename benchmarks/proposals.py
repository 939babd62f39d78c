"""The Stop hook, the digest and the queue, on transcripts with the rows and sizes of real ones."""

import itertools
import json
import random
import shutil
from collections.abc import Iterable

from benchmarks.harness import (
    Figure,
    against_floor,
    hook_peak_megabytes,
    in_milliseconds,
    peak_megabytes,
    sandbox,
    seconds,
)
from tests.support.sandbox import Sandbox
from tests.support.transcripts import Conversation, labelled, proposal_files, queue

HOOK = "propose-knowledge-update"
MEGABYTE = 1_000_000

_NOUNS = (
    "cart price tax order invoice stock user session cache queue retry timeout schema migration "
    "index route handler template locale currency discount coupon refund shipment address"
)
_USAGE = {f"{kind}_{part}_tokens": 1234 for kind in ("cache", "plain", "read") for part in "abcd"}
_CODE = 'def total(items):\n    """Sum the "lines"."""\n    return sum(i.price for i in items)\n'
_SUMMARY = (
    "All tests pass. Here is what changed:\n\n"
    + "- **`src/shop/checkout/totals.py`** now rounds once, after the lines are summed.\n" * 8
    + "\nThe totals drifted because each line was rounded — so the errors added up."
)
_CORRECTIONS = (
    "no, keep the {} out of the {}",
    "don't rename the {} when you touch the {} and the {}",
    "that's not what I asked for, the {} should come before the {}",
    "the {} still fails when the {} is empty and the {} is set",
)


class Workload(Conversation):
    """Rows of about 3.5 kB on average, most of whose bytes are tool results and progress."""

    def __init__(self, box: Sandbox, session: str = "s1") -> None:
        super().__init__(box, session)
        self._random = random.Random(session)
        self._numbers = itertools.count()

    def row(self, kind, **fields):
        if kind == "assistant":
            fields["message"] |= {"model": "claude", "usage": _USAGE, "stop_reason": "tool_use"}
        uuid = f"{self._random.getrandbits(128):036x}"
        common = {"userType": "external", "sessionId": self.session, "version": "2.1.358"}
        return super().row(kind, uuid=uuid, gitBranch="main", **common, **fields)

    def nouns(self, count: int) -> list[str]:
        return self._random.sample(_NOUNS.split(), count)

    def correction(self) -> str:
        return self._random.choice(_CORRECTIONS).format(*self.nouns(3))

    def request(self) -> str:
        """Return a message of one to eight sentences, unlike any other."""
        count = self._random.choice((1, 1, 2, 2, 3, 8))
        return " ".join(
            "Now show the {} beside the {} of each {}.".format(*self.nouns(3)) for _ in range(count)
        )

    def turn(self, prompt: str = "Now add a test for the empty cart, and run the suite") -> None:
        self.user(prompt)
        for _ in range(3):
            name = "src/{}/{}_{}.py".format(*self.nouns(3))
            self.blocks({"type": "thinking", "thinking": _SUMMARY, "signature": "Ab3" * 300})
            self.agent("Let me look at how that is done.")
            self.read(name, content=_CODE * self._random.randint(20, 200))
            self.call("Edit", file_path=name, old_string=_CODE * 3, new_string=_CODE * 4)
            self.result(toolUseResult={"originalFile": _CODE * 120})
            self.bash(f'cd src && grep -rn "load_{next(self._numbers)}" . | head -20', _CODE * 10)
            self.bash("python -m pytest -q tests 2>&1 | tail -30", _CODE * 20)
            for _ in range(5):
                self.row("progress", data={"type": "bash_progress", "fullOutput": _CODE * 35})
        self.agent(_SUMMARY)

    def append(self) -> None:
        with self.path.open("ab") as file:
            file.write(self.content())
        self.rows.clear()

    def grow_to(self, size: int) -> None:
        self.save(b"")
        while self.path.stat().st_size < size:
            self.turn(self.correction())
            for _ in range(5):
                self.turn(self.request())
            self.append()


def measure() -> Iterable[Figure]:
    with sandbox() as box:
        yield from _quality(box)
    with sandbox() as box:
        yield from _turns(box)
    with sandbox() as box:
        yield from _first_scan(box)
    with sandbox() as box:
        yield from _digest(box)
    with sandbox() as box:
        yield from _queue(box)


def correction_quality(box: Sandbox, with_answers: bool) -> tuple[float, float]:
    """Return precision and recall, with or without what the agent answered to each message."""
    verdicts = []
    for label, how, before, message, answer in labelled("messages.txt"):
        talk = Conversation(box)
        if before:
            talk.user("Begin").agent(before)
        if how in ("stop", "refuse", "working"):
            talk.call("Bash", command="make")
        if how == "stop":
            talk.interrupt()
        (talk.refuse if how == "refuse" else talk.user)(message)
        if with_answers:
            talk.agent(answer)
        verdicts.append((label == "y", bool(talk.findings())))
    return _precision_and_recall(verdicts)


def intent_quality(box: Sandbox) -> tuple[float, float]:
    talk, examples = Conversation(box), labelled("replies.txt")
    for _, reply in examples:
        talk.agent(reply.replace("\\n", "\n"))
    found = {intent["uuid"] for intent in talk.scan()["intents"]}
    pairs = zip(examples, talk.rows, strict=True)
    return _precision_and_recall(
        [(label == "y", row["uuid"] in found) for (label, _), row in pairs]
    )


def _precision_and_recall(verdicts: list[tuple[bool, bool]]) -> tuple[float, float]:
    wanted, found = map(sum, zip(*verdicts, strict=True))
    right = verdicts.count((True, True))
    return right / found, right / wanted


def _quality(box: Sandbox) -> Iterable[Figure]:
    for name, (precision, recall) in {
        "Corrections": correction_quality(box, with_answers=True),
        "Corrections, without the agent's answers": correction_quality(box, with_answers=False),
        "The agent's intents": intent_quality(box),
    }.items():
        note = f"recall {recall:.2f}; invented, model-labelled examples"
        yield Figure(name, precision, "precision", note=note)


def _stop(talk: Workload, *reasons: str | None) -> None:
    done = talk.box.hook(HOOK, talk.payload())
    assert done.reason in reasons, done.stderr


def _turns(box: Sandbox) -> Iterable[Figure]:
    talk = Workload(box)
    talk.grow_to(50 * MEGABYTE)
    _stop(talk, None)

    def plain_turn() -> None:
        talk.turn()
        talk.append()

    def corrected_turn() -> None:
        talk.turn(talk.correction())
        talk.append()

    name = "Stop, one turn on a 50 MB transcript"
    yield against_floor(name, box, lambda: _stop(talk, "no_findings", None), 2.2, plain_turn)
    name = "Stop, the same when the turn holds a correction"
    yield against_floor(name, box, lambda: _stop(talk, None), None, corrected_turn, runs=20)


def _first_scan(box: Sandbox) -> Iterable[Figure]:
    talk = Workload(box)
    talk.grow_to(500 * MEGABYTE)
    megabytes = talk.path.stat().st_size / MEGABYTE

    def read_to_the_end() -> None:
        while box.hook(HOOK, talk.payload()).reason == "catching_up":
            continue

    speed = megabytes / seconds(read_to_the_end)
    yield Figure("Stop, first scan of 500 MB", speed, "MB/s", at_least=100)
    shutil.rmtree(box.state)
    peak = hook_peak_megabytes(box, HOOK, talk.payload())
    yield Figure("Stop, peak memory in that scan", peak, "MB", at_most=100)
    peak = hook_peak_megabytes(box, "pre-compact", talk.payload("PreCompact"))
    yield Figure("pre-compact, peak memory on the same transcript", peak, "MB", at_most=60)
    speed = megabytes / seconds(lambda: box.cli("scan", talk.path, "--json").check_returncode())
    yield Figure("scan of 500 MB, with intents", speed, "MB/s", at_least=100)


def _digest(box: Sandbox) -> Iterable[Figure]:
    """Each later page follows a sift, and a turn of the conversation that is doing the review."""
    talks = [Workload(box, f"s{number}") for number in range(200)]
    written = 0
    for number, talk in enumerate(talks, 1):
        talk.grow_to(max(1, number * 1.5 * MEGABYTE - written))
        written += talk.path.stat().st_size
    box.cli("proposals", "backfill").check_returncode()
    page = {}

    def print_page() -> None:
        page.update(json.loads(box.cli("proposals", "digest", "--json").stdout))
        assert page["entries"]

    def forget() -> None:
        shutil.rmtree(box.state, ignore_errors=True)

    def sift() -> None:
        lessons = [{"text": e["text"], "entries": [e["id"]]} for e in page["entries"][:10]]
        verdict = json.dumps({"page": page["page"], "lessons": lessons}).encode()
        box.cli("proposals", "sift", stdin=verdict).check_returncode()
        talks[-1].turn()
        talks[-1].append()

    forget()
    peak = peak_megabytes(box, "knomit-hooks", "proposals", "digest")
    name = f"proposals digest, first page, 200 conversations of {written / MEGABYTE:.0f} MB"
    yield in_milliseconds(name, print_page, 5000, forget, runs=3)
    yield Figure("proposals digest, peak memory for that page", peak, "MB", at_most=100)
    yield in_milliseconds("proposals digest, later pages", print_page, 1000, sift, runs=5)


def _queue(box: Sandbox) -> Iterable[Figure]:
    for number in range(1000):
        talk = Workload(box, f"s{number}")
        talk.begin().agent(_SUMMARY).correct(talk.correction()).correct(talk.correction())
        talk.repeat(3, "read", "src/{}/{}.py".format(*talk.nouns(2)))
        talk.repeat(3, "grep", "_".join(talk.nouns(2))).save()
    box.cli("proposals", "backfill").check_returncode()
    assert len(proposal_files(box)) == 1000
    yield in_milliseconds("proposals list, 1,000 proposals", lambda: queue(box), at_most=1000)
