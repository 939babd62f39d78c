"""Running checks on a project's files, each of which is read once."""

from __future__ import annotations

import os

from knomit_hooks.anchors.check_moves import followed
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import CONTAINS, EVERYWHERE, FORBIDS, Check, places_of
from knomit_hooks.facts.verdict import OUT_OF_TIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from knomit_hooks.anchors.checked_files import Files
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.code import Code

# Patterns that read more files than this are looked for together.
_MANY_FILES = 50
_MOST_SIGHTINGS = 3
# Finding each next match can take RE2 a pass over the file, so there is a limit to their number.
_MOST_IN_A_FILE = 1000


class Spot:
    """Where some text was found. `text` is its line, redacted."""

    __slots__ = ("file", "line", "text")

    def __init__(self, code: Code, span: tuple[int, int]) -> None:
        self.file = code.name
        self.line = code.line_at(span)
        self.text = code.quote(span)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def as_json(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "text": self.text}


class Trial:
    """How one check fared. `check` has the present names of any files that were renamed.

    `count` is the number of matches that were looked at, and `spots` are the first of them.
    `file` is one that it covers, and `only_file` the same if there is no other.
    `unread` says what it could not read, and why.
    """

    def __init__(self, check: Check) -> None:
        self.check = check
        self.count = 0
        self.spots: list[Spot] = []
        self.file = ""
        self.only_file = ""
        self.unread = ""
        self.comment: Spot | None = None
        self.elsewhere: list[Spot] = []

    @property
    def doubt(self) -> str:
        """Why it is not known whether the check holds, or ""."""
        if self.check.problem:
            return f"a bad check ({self.check}): {self.check.problem}"
        if self.count:
            return ""
        if self.check.kind == FORBIDS and not (self.file or self.unread):
            return f"the check {self.check} has no file to read"
        return self.unread

    @property
    def fails(self) -> bool:
        return not self.doubt and bool(self.count) == (self.check.kind == FORBIDS)

    @property
    def holds(self) -> bool:
        return not (self.doubt or self.fails)

    @property
    def subject(self) -> str:
        """The file to look at or, where that could be any of several, the check's `in`."""
        if self.spots:
            return self.spots[0].file
        return self.only_file or ", ".join(self.check.within)

    def lapse(self) -> str:
        """Say what `subject` has, or lacks, that makes the check fail."""
        check = self.check
        if check.kind == FORBIDS:
            return f"has the forbidden {check.quoted} at line {self.spots[0].line}"
        words = f"does not {'contain' if check.kind == CONTAINS else 'match'} {check.quoted}"
        if not self.file:
            words += " (there is no such file)"
        if self.comment:
            words += f" outside a comment ({self.comment})"
        if self.elsewhere:
            words += f"; it is in {', '.join(map(str, self.elsewhere))}"
        return words

    def failure(self) -> str:
        """Say why the check fails, on one line that is safe to show."""
        return text.one_line(f"{self.subject} {self.lapse()}")


def run_checks(
    files: Files,
    checks: Iterable[Check],
    deadline: Deadline | None = None,
    *,
    follow: bool = True,
    spots: int | None = 1,
    count_all: bool = False,
) -> dict[Check, Trial]:
    """Run checks, and return by `deadline`. No failure gets out: a trial has a `doubt` instead.

    Each stops at its first match; with `count_all`, a `forbids` counts all that are not waived.
    It keeps that many `spots`, or all for None. With `follow`, a renamed file is still read.
    """
    trials = {check: Trial(check) for check in checks}
    run = _Run(files, spots, count_all)
    try:
        with git.time_limit(deadline):
            runnable = []
            for check, trial in trials.items():
                git.check_time()
                runnable += [] if check.fault() else [trial]
            run.go(runnable, follow)
    except (git.OutOfTimeError, KnomitError, OSError) as error:
        for trial in trials.values():
            if trial not in run.finished:
                trial.unread = str(error) or OUT_OF_TIME
    return trials


def explain_failures(files: Files, trials: Iterable[Trial]) -> None:
    """Find out where the text that failed checks lack is instead: in a comment, or another file."""
    lacking = [trial for trial in trials if trial.fails and trial.check.kind != FORBIDS]
    try:
        names = files.at(("", "")) if lacking else []
    except KnomitError:
        return
    # Code of the same kind says more than a document that quotes it.
    endings = {os.path.splitext(trial.subject)[1] for trial in lacking}
    names = sorted(names, key=lambda name: os.path.splitext(name)[1] not in endings)
    anywhere = {t: Check({"in": EVERYWHERE, t.check.kind: t.check.pattern}) for t in lacking}
    words = {t: max(t.check.pattern.split(), key=len) for t in lacking if t.check.kind == CONTAINS}
    for name, code in files.read(names):
        if code is None or isinstance(code, str):
            continue
        for trial, check in anywhere.items():
            if words.get(trial, "") not in code.source:
                continue
            if not (span := next(check.spans(code.source), None)):
                continue
            if trial.check.covers(name):
                trial.comment = trial.comment or Spot(code, span)
            elif len(trial.elsewhere) < _MOST_SIGHTINGS and (
                span := next(check.spans(code.text), None)
            ):
                trial.elsewhere.append(Spot(code, span))


class _Run:
    """One pass over the files. `finished` are the trials that have read all of theirs."""

    def __init__(self, files: Files, spots: int | None, count_all: bool) -> None:
        self._files = files
        self._spots = spots
        self._count_all = count_all
        self.finished: set[Trial] = set()

    def go(self, trials: list[Trial], follow: bool) -> None:
        if follow:
            self._follow(trials)
        few: dict[str, list[Trial]] = {}
        many: dict[Check, list[Trial]] = {}
        last: dict[str, list[Trial]] = {}
        wide: set[tuple[str, str]] = set()
        for trial in trials:
            git.check_time()
            places = places_of(trial.check.within)
            try:
                names = [name for place in places for name in self._files.at(place)]
            except KnomitError as error:
                trial.unread = str(error)
                continue
            trial.file = next(filter(trial.check.covers, names), "")
            trial.only_file = trial.file if len(names) == 1 else ""
            if len(names) > _MANY_FILES and trial.check.kind != CONTAINS:
                many.setdefault(trial.check, []).append(trial)
                wide.update(places)
            elif own := sorted(set(filter(trial.check.covers, names))):
                for name in own:
                    few.setdefault(name, []).append(trial)
                last.setdefault(own[-1], []).append(trial)
            else:
                self.finished.add(trial)
        others = {name for place in wide for name in self._files.at(place)}
        self._read(sorted(few) + sorted(others - few.keys()), few, many, last)

    def _follow(self, trials: list[Trial]) -> None:
        try:
            moved = followed(self._files, (trial.check for trial in trials))
        except KnomitError as error:
            for trial in trials:
                if not all(self._files.at((p, "")) for p, _ in places_of(trial.check.within)):
                    trial.unread = f"a file may have been renamed: {error}"
            return
        for trial in trials:
            trial.check = moved.get(trial.check, trial.check)

    def _read(
        self,
        names: list[str],
        few: dict[str, list[Trial]],
        many: dict[Check, list[Trial]],
        last: dict[str, list[Trial]],
    ) -> None:
        checklist = None
        if many:
            from knomit_hooks.facts.checklist import Checklist

            checklist = Checklist(many)
        for name, code in self._files.read(names):
            git.check_time()
            trials = few.get(name, [])
            if isinstance(code, str):
                covering = (t for check, same in many.items() if check.covers(name) for t in same)
                for trial in (*trials, *covering):
                    trial.unread = trial.unread or f"{name}: {code}"
            elif code:
                matching = checklist.matching(code) if checklist else []
                for trial in (*trials, *(t for check in matching for t in many[check])):
                    self._look(trial, code)
            self.finished.update(last.get(name, ()))

    def _look(self, trial: Trial, code: Code) -> None:
        is_forbidden = trial.check.kind == FORBIDS
        wants_all = self._count_all and is_forbidden
        if trial.count and not wants_all:
            return
        for number, span in enumerate(trial.check.spans(code.text), 1):
            git.check_time()
            if not (is_forbidden and code.is_waived(span)):
                trial.count += 1
                if is_forbidden and (self._spots is None or len(trial.spots) < self._spots):
                    trial.spots.append(Spot(code, span))
                if not wants_all:
                    return
            if number == _MOST_IN_A_FILE:
                trial.unread = f"{code.name}: it has over {_MOST_IN_A_FILE} matches"
                return
