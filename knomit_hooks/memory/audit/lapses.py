"""The checks that `stale` reports: those that fail, and those that could not be run."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.checked_files import CommittedFiles, Files
from knomit_hooks.anchors.checking import Trial, explain_failures, run_checks
from knomit_hooks.anchors.report import Branch
from knomit_hooks.base import git
from knomit_hooks.facts.checks import Check
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.memory.checks import cited_place, standings
from knomit_hooks.project.address import LOCAL_FOLDER

# A check that fails at a branch's base is tried at up to this many of its commits.
_COMMITS_TRIED = 20


class Lapse(NamedTuple):
    """One `check` of a fact, as it is written there, that does not hold."""

    fact: Fact
    check: Check
    trial: Trial

    @property
    def is_contradiction(self) -> bool:
        return self.trial.fails and not self.fact.is_rule

    @property
    def status(self) -> str:
        """What an anchor's row would call it."""
        if self.trial.doubt:
            return "unverifiable"
        return "changed" if self.trial.file else "deleted"

    @property
    def place(self) -> tuple[str, int]:
        """The file and line of what is forbidden, or else where the missing text was."""
        trial = self.trial
        if spot := next(iter(trial.spots), trial.comment):
            return spot.file, spot.line
        return cited_place(self.fact, trial.check) or (trial.file or trial.subject, 1)

    @property
    def detail(self) -> str:
        return self.trial.doubt or self.trial.failure()


class Checked(NamedTuple):
    """The `lapses` among `total` checks, contradictions first.

    `holding` are the paths of the facts whose checks all pass, and `contradicted` of those
    among the lapses that are.
    """

    total: int = 0
    lapses: Sequence[Lapse] = ()
    holding: Collection[str] = ()
    contradicted: Collection[str] = ()


def check_all(
    files: Files, facts: Sequence[Fact], stale: Collection[str], branch: Branch | None
) -> Checked:
    """Run the checks of every fact in force. With a `branch`, report only what it caused.

    `stale` are the paths of the facts whose anchors are stale.
    """
    in_force = (fact for fact in facts if fact.checks and not is_retired(fact.written))
    found = standings(files, in_force, stale=stale).values()
    lapses = [
        Lapse(one.fact, check, trial)
        for one in found
        for check, trial in zip(one.fact.checks, one.trials, strict=True)
        if trial in one.failures or trial in one.doubts
    ]
    if branch and lapses:
        lapses = _caused_by(branch, files.top, lapses)
    explain_failures(files, {lapse.trial for lapse in lapses})
    lapses.sort(key=lambda one: (not one.is_contradiction, one.trial.subject, one.fact.path))
    total = sum(len(one.trials) for one in found)
    contradicted = {lapse.fact.path for lapse in lapses if lapse.is_contradiction}
    return Checked(total, lapses, {one.fact.path for one in found if one.holds}, contradicted)


def _caused_by(branch: Branch, top: str, lapses: list[Lapse]) -> list[Lapse]:
    """Keep the lapses of facts that the branch wrote, and of checks that held until it changed."""
    written = {f"/{name}".rpartition(f"/{LOCAL_FOLDER}/")[2] for name in branch.files}
    touched = [
        lapse
        for lapse in lapses
        if any(lapse.check.covers(name) or lapse.trial.check.covers(name) for name in branch.files)
    ]
    unproven = {lapse for lapse in touched if lapse.trial.fails}
    walk = ("--ancestry-path", f"--max-count={_COMMITS_TRIED}", "HEAD", f"^{branch.base}", "--")
    for commit in [branch.base, *git.run(top, "rev-list", *walk).decode().split()]:
        if not unproven:
            break
        spellings = {lapse: (lapse.check, lapse.trial.check) for lapse in unproven}
        checks = (check for pair in spellings.values() for check in pair)
        then = run_checks(CommittedFiles(top, commit), checks, follow=False)
        unproven = {one for one in unproven if _failed([then[c] for c in spellings[one]])}
    own = set(touched) - unproven
    return [lapse for lapse in lapses if lapse in own or lapse.fact.path in written]


def _failed(trials: list[Trial]) -> bool:
    """Say whether a check failed, under whichever name its file had."""
    return all(trial.fails for trial in [t for t in trials if t.file] or trials)
