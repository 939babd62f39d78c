"""What a branch does to the memory: the facts that it writes, and those that it goes against."""

from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.anchors.change_set import merge_base
from knomit_hooks.anchors.report import StaleAnchor
from knomit_hooks.anchors.worktree import commit_named, is_shallow
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.secrets import redact
from knomit_hooks.facts.checks import FORBIDS
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.verdict import CHECKS_HOLD, NOT_CHECKED, STALE, UNDERMINED, Verdict
from knomit_hooks.memory.audit.gate import GateReport, run_gate
from knomit_hooks.memory.audit.stale import (
    ReadStore,
    StaleReport,
    check_staleness,
    committed_checkout,
)
from knomit_hooks.memory.recall import mark
from knomit_hooks.memory.retractions import retraction_marks
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Store

_SHALLOW = (
    "This clone is shallow, so its history is cut short. Run `git fetch --unshallow`, or give "
    "actions/checkout `fetch-depth: 0`."
)
_NO_COMMITS = "This repository has no commits yet, so there is no history to read."
_NOT_IN_GIT = "This project is not in a git repository, so there is no history to read."
_NO_PAST = (
    "A server keeps its facts apart from any branch. Those saved since this branch began are "
    "listed together, whoever saved them, and retracted ones cannot be listed."
)
_FIELDS = ("title", "body", "type", "checks", "refs", "entities", "domain", "confidence")


class Remark(NamedTuple):
    """Something to say of the fact at `path`, or of a `place` in the code, or of both.

    With `is_code`, the `detail` is a line of that code.
    """

    path: str = ""
    title: str = ""
    place: str = ""
    detail: str = ""
    is_code: bool = False


class Impact(NamedTuple):
    """What the branch did `since` a revision or, if that is None, all that is wrong now.

    `saved` facts were added or changed, in a store that cannot tell which. `notes` say how the
    answer falls short of the question.
    """

    repo: str
    since: str | None
    facts: int
    notes: Sequence[str]
    contradicted: Sequence[Remark]
    broken: Sequence[Remark]
    stale: Sequence[Remark]
    unchecked: Sequence[Remark]
    added: Sequence[Remark] = ()
    changed: Sequence[Remark] = ()
    retracted: Sequence[Remark] = ()
    saved: Sequence[Remark] = ()


def weigh(project: Project, store: Store, read_store: ReadStore, since: str | None) -> Impact:
    """Work out a branch's impact. Where git cannot say what it did, judge all the code instead."""
    base, notes = _base(project, since)
    facts, health = read_store()
    in_force = [fact for fact in facts if not is_retired(fact.written)]
    with_checks = [fact for fact in in_force if fact.checks]
    gate = run_gate(project, lambda: (with_checks, health), (), base, False)
    found = _Findings(gate)
    if has_commits(project):
        found.add_stale(check_staleness(project, lambda: (in_force, health), base, False))
    else:
        found.add_marks(project, store, in_force)
    changes = store.changes_since(base) if base and store.traits.has_history else []
    gone = {old.path for old, new in changes if old and not new}
    found.add_undermined(store, in_force, gone if base else None)
    impact = Impact(health.repo, since if base else None, len(facts), notes, *found.lists())
    if base and not store.traits.has_history:
        began = float(git.run(project.root, "log", "-1", "--format=%ct", base, "--"))
        saved = [Remark(fact.path, fact.title) for fact in facts if fact.committed_at >= began]
        return impact._replace(saved=saved, notes=[*notes, _NO_PAST])
    return impact._replace(
        added=[Remark(new.path, new.title) for old, new in changes if new and not old],
        changed=[_difference(old, new) for old, new in changes if old and new],
        retracted=[Remark(old.path, old.title) for old, new in changes if old and not new],
    )


def has_commits(project: Project) -> bool:
    """Say whether the project is in a repository that has a commit."""
    if project.checkout is None:
        return False
    # If git refuses the whole repository, this says why.
    git.run(project.root, "rev-parse", "--git-dir")
    return bool(commit_named(project.root, "HEAD"))


def history_notes(project: Project) -> list[str]:
    """Say why git's history is missing or cut short, if it is."""
    if not has_commits(project):
        return [_NO_COMMITS if project.checkout else _NOT_IN_GIT]
    return [_SHALLOW] if is_shallow(project.root) else []


def _base(project: Project, since: str | None) -> tuple[str | None, list[str]]:
    notes = history_notes(project)
    if since is None:
        return None, notes
    try:
        if has_commits(project):
            return merge_base(committed_checkout(project).top, since), notes
    except KnomitError as error:
        if error.reason != "shallow_clone":
            raise
    unknown = (
        f"What was done since {text.one_line(since, 200)} could not be worked out, so this is all "
        "that is wrong now, whatever caused it."
    )
    return None, [*notes, unknown]


class _Findings:
    """What `check` and `stale` each found, with nothing said twice."""

    def __init__(self, gate: GateReport) -> None:
        self._contradicted: list[Remark] = []
        self._broken: list[Remark] = []
        self._stale: list[Remark] = []
        self._unchecked = [Remark("", "", f"{file}:{line}", why) for file, line, why in gate.gaps]
        for alarm in gate.alarms:
            fact, place = alarm.fact, f"{alarm.file}:{alarm.line}"
            is_code = alarm.check.kind == FORBIDS
            detail = alarm.text if is_code else alarm.text.removeprefix(f"{alarm.file} ")
            item = Remark(fact.path, fact.title, place, detail, is_code)
            (self._broken if fact.is_rule else self._contradicted).append(item)

    def add_stale(self, report: StaleReport) -> None:
        told = {item.path for item in self._contradicted}
        for lapse in report.checked.lapses:
            item = Remark(lapse.fact.path, lapse.fact.title, detail=redact(lapse.detail))
            if not lapse.is_contradiction:
                (self._unchecked if lapse.trial.doubt else self._stale).append(item)
            elif item.path not in told:
                self._contradicted.append(item)
        for row in report.rows:
            item = Remark(row.fact, row.title, row.file, _drift(row, report))
            if row.status == "unverifiable":
                self._unchecked.append(item)
            elif not row.is_cosmetic:
                self._stale.append(item)

    def add_marks(self, project: Project, store: Store, facts: Sequence[Fact]) -> None:
        """Add what the files alone can tell, for a project with no history."""
        for fact, verdict in mark(project, store, facts):
            for grade, items in ((STALE, self._stale), (NOT_CHECKED, self._unchecked)):
                marks = verdict.marks(grade)
                items += [Remark(fact.path, fact.title, m.subject, redact(m.detail)) for m in marks]

    def add_undermined(self, store: Store, facts: Sequence[Fact], only: set[str] | None) -> None:
        """Add the facts that cite a retracted one: any, or `only` one of these."""
        marks = retraction_marks(store, facts, None) if only is None or only else {}
        for fact in facts:
            verdict = Verdict(marks.get(fact.path, ()))
            for cited in (one.subject for one in verdict.marks(UNDERMINED)):
                if only is None or cited in only:
                    self._stale.append(Remark(fact.path, fact.title, cited, "was retracted"))
            for doubt in verdict.marks(NOT_CHECKED):
                self._unchecked.append(Remark(fact.path, fact.title, doubt.subject, doubt.detail))

    def lists(self) -> tuple[list[Remark], list[Remark], list[Remark], list[Remark]]:
        false = {item.path for item in self._contradicted}
        stale = [item for item in dict.fromkeys(self._stale) if item.path not in false]
        return self._contradicted, self._broken, stale, list(dict.fromkeys(self._unchecked))


def _drift(row: StaleAnchor, report: StaleReport) -> str:
    return f"{row.in_words}, but {CHECKS_HOLD}" if report.holds(row) else row.in_words


def _difference(old: Fact, new: Fact) -> Remark:
    fields = [name for name in _FIELDS if getattr(old, name) != getattr(new, name)]
    parts = [f"new {', '.join(fields)}"] if fields else []
    parts += [f"moved from {old.path}"] * (old.path != new.path)
    parts += [f"was titled: {old.title}"] * (old.title != new.title)
    return Remark(new.path, new.title, detail="; ".join(parts))
