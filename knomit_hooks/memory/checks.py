"""What a fact's checks say of it: whether it may be saved, and its marks when it is shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.checking import Spot, Trial, explain_failures, run_checks
from knomit_hooks.base import text
from knomit_hooks.facts.checks import FORBIDS, Check, check_checks
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.facts.rules import invalid
from knomit_hooks.facts.screening import check_shareable
from knomit_hooks.facts.verdict import CHECKS_HOLD, CONTRADICTED, CURRENT, NOT_CHECKED, STALE, Mark

if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.project.root import Project

_SPOTS_SHOWN = 5


class Matches(NamedTuple):
    """The code that breaks a rule as it is saved: how many places, and the first few of them."""

    total: int
    spots: list[Spot]
    warnings: list[str]

    def as_json(self) -> dict[str, object]:
        fields = {"matches": self.total, "places": [spot.as_json() for spot in self.spots]}
        return fields | ({"warnings": self.warnings} if self.warnings else {})


class Standing(NamedTuple):
    """How each check of a fact fared."""

    fact: Fact
    trials: list[Trial]

    @property
    def failures(self) -> list[Trial]:
        """The checks that fail, but for what a rule forbids: that is the code's fault."""
        return [t for t in self.trials if t.fails and not _is_a_ban(self.fact, t.check)]

    @property
    def doubts(self) -> list[Trial]:
        """The checks that could not be run."""
        return [
            trial
            for trial in self.trials
            if trial.doubt and (trial.check.problem or not _is_a_ban(self.fact, trial.check))
        ]

    @property
    def is_contradicted(self) -> bool:
        return bool(self.failures) and not self.fact.is_rule

    @property
    def holds(self) -> bool:
        """Whether every check was run, and passed."""
        return bool(self.trials) and all(trial.holds for trial in self.trials)

    @property
    def checks(self) -> list[Check]:
        """Its checks, with the present names of files that were renamed."""
        return [trial.check for trial in self.trials]


def try_out(project: Project, fact: Fact) -> Matches | None:
    """Raise unless the checks of `fact` pass. For a rule, return the code that breaks it now."""
    # First, since the other refusals quote the checks.
    check_shareable(fact)
    check_checks(fact.checks)
    files = Files.of(project)
    found = run_checks(files, fact.checks, spots=_SPOTS_SHOWN, count_all=fact.is_rule)
    for number, check in enumerate(fact.checks, 1):
        if not (_is_a_ban(fact, check) or found[check].holds):
            raise invalid(f"check {number} {_why_refused(files, found[check])}")
    if not fact.is_rule:
        return None
    bans = [trial for check, trial in found.items() if check.kind == FORBIDS]
    spots = {(spot.file, spot.line): spot for trial in bans for spot in trial.spots}
    warnings = [f"not checked: {trial.unread}" for trial in bans if trial.unread]
    warnings += [f"no file is in {t.check.scope} yet" for t in bans if not (t.file or t.unread)]
    return Matches(sum(t.count for t in bans), list(spots.values())[:_SPOTS_SHOWN], warnings)


def cited_place(fact: Fact, check: Check) -> tuple[str, int] | None:
    """Return the first line that a fact cites in any file of one of its checks."""
    refs = filter(None, map(parse_ref, fact.refs))
    return next(((r.path, r.lines[0]) for r in refs if r.lines and check.covers(r.path)), None)


def standings(
    files: Files,
    facts: Iterable[Fact],
    deadline: Deadline | None = None,
    stale: Iterable[str] = (),
) -> dict[str, Standing]:
    """Run the checks of those `facts` that have any, and map each one's path to the result.

    A rule's `forbids` can read every file and cannot contradict it, so it is run only if the rule
    is among the `stale` paths.
    """
    facts, stale = [fact for fact in facts if fact.checks], set(stale)

    def is_due(fact: Fact, check: Check) -> bool:
        return not check.problem and (fact.path in stale or not _is_a_ban(fact, check))

    found = run_checks(files, (c for f in facts for c in f.checks if is_due(f, c)), deadline)
    return {
        fact.path: Standing(fact, [found[c] if is_due(fact, c) else _idle(c) for c in fact.checks])
        for fact in facts
    }


def check_marks(
    project: Project,
    facts: Sequence[Fact],
    others: Mapping[str, list[Mark]],
    deadline: Deadline | None = None,
) -> dict[str, list[Mark]]:
    """Map the path of each fact that has checks to their marks. `others` are its anchors'."""
    stale = (path for path, marks in others.items() if any(m.grade is STALE for m in marks))
    found = standings(Files.of(project, trusts_names=True), facts, deadline, stale)
    return {path: _marks(standing) for path, standing in found.items()}


def _marks(standing: Standing) -> list[Mark]:
    grade = CONTRADICTED if standing.is_contradicted else STALE
    marks = [Mark(grade, trial.subject, trial.lapse()) for trial in standing.failures]
    marks += [Mark(NOT_CHECKED, trial.subject, trial.doubt) for trial in standing.doubts]
    return [Mark(CURRENT, "", CHECKS_HOLD)] if standing.holds else marks


def _is_a_ban(fact: Fact, check: Check) -> bool:
    return check.kind == FORBIDS and fact.is_rule


def _idle(check: Check) -> Trial:
    """Return the trial of a check that is not run, which still tells if it never could be."""
    check.fault()
    trial = Trial(check)
    trial.unread = "it was not run"
    return trial


def _why_refused(files: Files, trial: Trial) -> str:
    check = trial.check
    if not (trial.file or trial.unread):
        return (
            f"matches no file: there is none in {check.scope}; give paths from the repository's "
            "top, to files that git does not ignore, outside any submodule"
        )
    if trial.doubt:
        return f"cannot be run: {text.one_line(trial.doubt)}; change its `in` or its `except`"
    explain_failures(files, [trial])
    if check.kind == FORBIDS:
        hint = "a rule may match existing code, so for one give the type policy"
        return f"fails: {trial.failure()}: {trial.spots[0].text}; {hint}"
    return f"fails: {trial.failure()}"
