"""The steps and characters of a review of twenty lessons, by today's command and by 0.2.0's.

A script does what each text prescribes, with the real commands, whose output for 0.2.0's steps has
not changed. A step is a tool call or a question, and commands of one kind in a row count as one.
Characters are the instructions and all that is typed and printed, bar the question to the user.
"""

import json
from collections.abc import Iterable

from benchmarks.harness import Figure, sandbox
from tests.support.released import Release
from tests.support.sandbox import REPOSITORY, Sandbox
from tests.support.transcripts import Conversation

_COMMAND = "template/.claude/commands/octopus/review-proposals.md"
_REMEMBER = "template/.claude/skills/knomit-remember/SKILL.md"
_NAMES = (
    "cart price tax order invoice stock user session cache queue "
    "retry timeout schema index route locale currency coupon refund address"
)
# Of each ten lessons, six become facts, three go in CLAUDE.md and one is archived.
_FACTS, _NOTES = slice(0, 6), slice(6, 9)


class Tally:
    """One review of the same queue: three conversations, in which each lesson is said twice."""

    def __init__(self, box: Sandbox, instructions: str) -> None:
        self.box, self.steps, self.characters = box, 0, len(instructions)
        box.bind("--repo", "shop", "local")
        box.write("CLAUDE.md", "# Shop\n\nRun the tests before you commit.\n")
        talks = [Conversation(box, f"s{number}").begin() for number in range(3)]
        for number, name in enumerate(_NAMES.split()):
            box.write(f"{name}.py", f"def load_{name}(db):\n    return db.read('{name}')\n")
            for talk in (talks[number % 3], talks[number % 3 - 1]):
                talk.correct(f"no, always load the {name} through load_{name}, as it checks access")
        for talk in talks:
            talk.save()
        box.commit()

    def step(self, *lines: str, stdin: object = None) -> str:
        """Run command lines as one step."""
        typed = "" if stdin is None else json.dumps(stdin)
        done = self.box.run("sh", "-c", line := " && ".join(lines), stdin=typed.encode())
        assert done.returncode == 0, done.stdout + done.stderr
        self.count(line + typed + done.stdout + done.stderr)
        return done.stdout

    def count(self, text: str = "") -> None:
        """Count a step that is no command, such as a question."""
        self.steps, self.characters = self.steps + 1, self.characters + len(text)

    def sift(self, flags: str = "") -> None:
        self.step("knomit-hooks proposals digest")
        page = json.loads(self.box.cli("proposals", "digest", "--json").stdout)
        lessons = [
            {"text": _title(name), "entries": [entry["id"]], "sure": True}
            for name in _NAMES.split()
            for entry in page["entries"]
            if f"load_{name}," in entry["text"]
        ]
        verdict = {"page": page["page"], "lessons": lessons}
        self.step(f"knomit-hooks proposals sift {flags}", stdin=verdict)

    def tens(self) -> list[list[tuple[str, str]]]:
        """Return each lesson's id and subject, ten at a time."""
        listed = json.loads(self.box.cli("proposals", "list", "--json").stdout)
        lessons = [(item["id"], item["text"].split()[2]) for item in listed]
        return [lessons[:10], lessons[10:]]

    def note(self, lessons: list[tuple[str, str]]) -> None:
        self.step(*(f"echo '- {_title(name)}' >> CLAUDE.md" for _, name in lessons))

    def assert_done(self) -> None:
        assert self.tens() == [[], []]
        assert len(json.loads(self.box.cli("facts", "list", "--json").stdout)) == 12


def _title(name: str) -> str:
    return f"Load the {name} only through load_{name}."


def _fact(name: str) -> dict[str, object]:
    about = {"topic": "conventions", "title": _title(name), "body": "It checks access."}
    checks = [{"in": f"{name}.py", "contains": f"def load_{name}("}]
    return about | {"cite": [f"{name}.py:1-2"], "checks": checks}


def by_the_earlier_text(box: Sandbox) -> Tally:
    texts = Release("0.2.0").template
    tally, proposals = Tally(box, texts[_COMMAND]), "knomit-hooks proposals"
    tally.step(f"{proposals} digest | head -1")
    tally.sift()
    tally.step(f"{proposals} list --json --limit 100")
    for is_second, ten in enumerate(tally.tens()):
        for five in (ten[:5], ten[5:]):
            tally.step(f"{proposals} show {' '.join(lesson for lesson, _ in five)}")
        tally.step(*(f"knomit-hooks facts search '{_title(name)}'" for _, name in ten))
        tally.step(f"cat {'' if is_second else 'CLAUDE.md'} {' '.join(f'{n}.py' for _, n in ten)}")
        tally.count()
        if not is_second:
            tally.count(texts[_REMEMBER])
        tally.step(*(f"knomit-hooks ref {name}.py:1-2" for _, name in ten[_FACTS]))
        add = "knomit-hooks facts add '{}' --topic conventions --body 'It checks access.' --cite {}"
        tally.step(*(add.format(_title(name), f"{name}.py:1-2") for _, name in ten[_FACTS]))
        tally.note(ten[_NOTES])
        homes = [(ten[_FACTS], "knomit"), (ten[_NOTES], "CLAUDE.md")]
        tally.step(*(f"{proposals} promote {x} --to {to}" for some, to in homes for x, _ in some))
        tally.step(f"{proposals} archive {ten[-1][0]}")
    tally.assert_done()
    return tally


def by_todays_text(box: Sandbox) -> Tally:
    tally, proposals = Tally(box, (REPOSITORY / _COMMAND).read_text()), "knomit-hooks proposals"
    tally.step(f"{proposals} review")
    tally.sift("--next")
    tally.step(f"{proposals} review")
    tens, lessons = tally.tens(), list[dict[str, object]]()
    tally.step(f"cat CLAUDE.md {' '.join(f'{name}.py' for ten in tens for _, name in ten)}")
    for ten in tens:
        lessons += [{"id": lesson, "facts": [_fact(name)]} for lesson, name in ten[_FACTS]]
        lessons += [{"id": lesson, "to": "CLAUDE.md"} for lesson, _ in ten[_NOTES]]
        lessons.append({"id": ten[-1][0], "drop": "archive"})
    tried = tally.step(f"{proposals} draft", stdin={"lessons": lessons})
    tally.count()
    tally.note([lesson for ten in tens for lesson in ten[_NOTES]])
    tally.step(tried.split("`")[-2])
    tally.assert_done()
    return tally


def measure() -> Iterable[Figure]:
    with sandbox() as box:
        before = by_the_earlier_text(box)
    with sandbox() as box:
        now = by_todays_text(box)
    name = "A review of twenty lessons"
    yield Figure(name, now.steps, "steps", before.steps / 2, note=f"{before.steps} in 0.2.0")
    note = f"{before.characters} in 0.2.0, which drafted no checks"
    yield Figure(name, now.characters, "characters", before.characters, note=note)
