"""What is known of a fact's truth when it is shown, and the one wording of that.

A fact is current only when something vouches for it, so a check that fails, runs out of time or is
forgotten can never leave a clean verdict behind. A new grade is one more constant in `GRADES`.
"""

from __future__ import annotations

from knomit_hooks.base import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

OUT_OF_TIME = "time ran out"

# The detail of the CURRENT mark that a fact gets when all of its checks pass.
CHECKS_HOLD = "its checks hold"

_SUBJECT_LENGTH = 200
_DETAIL_LENGTH = 400
_LEFT_OUT = "knomit: these fact files cannot be read, so their facts are left out. Tell the user:"


class Grade:
    """One way that a fact can stand.

    `words` open its mark; a grade with none is not marked. In JSON it is `name`, under which its
    marks are listed with the two `keys`. `advice` is said once after facts that have it.
    """

    __slots__ = ("advice", "keys", "name", "words")

    def __init__(
        self, name: str, words: str = "", keys: tuple[str, str] = ("", ""), advice: str = ""
    ) -> None:
        self.name = name
        self.words = words
        self.keys = keys
        self.advice = advice

    def __repr__(self) -> str:
        return self.name


RETIRED = Grade(
    "retired",
    "no longer in force",
    ("key", "value"),
    "A fact that is no longer in force is history: do not follow it.",
)
CONTRADICTED = Grade(
    "contradicted",
    "contradicted",
    ("file", "failure"),
    "A contradicted fact fails a check that was saved with it, so it is probably false: go by the "
    "code. /knomit-update corrects it, and /knomit-retract deletes it.",
)
STALE = Grade(
    "stale",
    "stale",
    ("file", "status"),
    "Code that a stale fact cites has changed since, so read that code before you rely on the "
    "fact. /knomit-update brings it up to date.",
)
UNDERMINED = Grade(
    "cites_retracted",
    "cites a retracted fact",
    ("fact", ""),
    "A fact that cites a retracted one may have fallen with it. If it still holds, "
    "`knomit-hooks facts confirm` clears the mark.",
)
NOT_CHECKED = Grade(
    "not_checked",
    "not checked",
    ("file", "cause"),
    "A fact that was not checked may be stale, so read its code before you rely on it.",
)
CURRENT = Grade("current")
# The grade of a fact that gives nothing to check. No mark has it.
UNANCHORED = Grade("unanchored")

# The gravest first.
GRADES = (RETIRED, CONTRADICTED, STALE, UNDERMINED, NOT_CHECKED, CURRENT)


class Mark:
    """What one check found of one `subject`, such as a cited file."""

    __slots__ = ("detail", "grade", "subject")

    def __init__(self, grade: Grade, subject: str, detail: str) -> None:
        if grade is NOT_CHECKED and not detail:
            raise ValueError("what was not checked needs a cause")
        self.grade = grade
        self.subject = subject
        self.detail = detail


class Verdict:
    """All the marks of one fact. Its `grade` is the gravest of theirs."""

    __slots__ = ("_marks", "grade")

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._marks = list({(m.grade, m.subject, m.detail): m for m in marks}.values())
        self.grade = next(filter(self.marks, GRADES), UNANCHORED)

    def __bool__(self) -> bool:
        raise TypeError("a verdict is neither true nor false: ask for its grade")

    def marks(self, grade: Grade) -> list[Mark]:
        """List the marks of one grade."""
        return [mark for mark in self._marks if mark.grade is grade]

    def with_marks(self, marks: Iterable[Mark]) -> Verdict:
        """Return the verdict that further marks make of this one."""
        return Verdict([*self._marks, *marks])

    @property
    def holds(self) -> bool:
        """Whether cited lines have changed, but every check still passes."""
        changes = {mark.detail for mark in self.marks(STALE)}
        return changes == {"changed"} and any(m.detail == CHECKS_HOLD for m in self.marks(CURRENT))

    def in_words(self, most: int | None = None) -> str:
        """Word it on one safe line, naming `most` marks of each grade. "" needs no warning."""
        parts = []
        for grade in self._warnings():
            named = list(dict.fromkeys(map(_in_words, self.marks(grade))))
            rest = f" and {len(named) - most} more" if most and len(named) > most else ""
            milder = f", but {CHECKS_HOLD}" if grade is STALE and self.holds else ""
            parts.append(f"{grade.words}{milder}: {', '.join(named[:most])}{rest}")
        return "; ".join(parts)

    def as_json(self) -> dict[str, object]:
        """Return the fields to add to a fact's JSON. With no `verdict`, nothing was checked."""
        if self.grade is UNANCHORED:
            return {}
        lists = {g.name: list(map(_as_json, self.marks(g))) for g in self._warnings()}
        flags = {"holds": True} if self.holds else {}
        if CONTRADICTED.name in lists:
            flags[CONTRADICTED.name] = True
            lists["failed_checks"] = lists.pop(CONTRADICTED.name)
        return {"verdict": self.grade.name, **flags, **lists}

    def _warnings(self) -> list[Grade]:
        return [grade for grade in GRADES if grade.words and self.marks(grade)]


def left_out_in_words(files: Sequence[object], most: int = 3) -> str:
    """Tell an agent of the fact files that cannot be read, if there are any."""
    if not files:
        return ""
    lines = [text.one_line(str(file), 2 * _SUBJECT_LENGTH) for file in files[:most]]
    if len(files) > most:
        lines.append(f"and {len(files) - most} more, which `knomit-hooks doctor` lists")
    return "\n- ".join([_LEFT_OUT, *lines])


def advice_on(verdicts: Iterable[Verdict]) -> str:
    """Tell an agent what the marks among `verdicts` ask of it."""
    shown = list(verdicts)
    return " ".join(g.advice for g in GRADES if g.advice and any(v.marks(g) for v in shown))


def _in_words(mark: Mark) -> str:
    subject = text.one_line(mark.subject, _SUBJECT_LENGTH)
    detail = text.one_line(mark.detail, _DETAIL_LENGTH)
    return detail if mark.grade is NOT_CHECKED else f"{subject} {detail}".strip()


def _as_json(mark: Mark) -> dict[str, str]:
    fields = zip(mark.grade.keys, (mark.subject, mark.detail), strict=True)
    return {key: value for key, value in fields if key and value}
