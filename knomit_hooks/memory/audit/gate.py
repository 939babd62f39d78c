"""`check`: the rules that are broken and the facts that are contradicted, or a change's share."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.blobs import read_blobs
from knomit_hooks.anchors.change_set import ChangeSet
from knomit_hooks.anchors.check_moves import followed
from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.checking import explain_failures, run_checks
from knomit_hooks.anchors.last_seen import last_places
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.facts.checklist import Checklist
from knomit_hooks.facts.checks import FORBIDS, Check, faults, is_in, places_of
from knomit_hooks.facts.code import Code
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import composed, folders_above
from knomit_hooks.facts.sightings import Occurrence, Sighting, compare, key_of, sight
from knomit_hooks.memory.alarms import Alarm, forbidden, in_order, missing
from knomit_hooks.memory.audit.stale import ReadStore
from knomit_hooks.memory.checks import cited_place
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import Project, names_in_project


class Gap(NamedTuple):
    """Something that could not be checked. `file` is named from the repository's top."""

    file: str
    line: int
    why: str


class GateReport(NamedTuple):
    """What `check` found in so many `files`, with so many `rules` and other `facts` with checks."""

    repo: str
    files: int
    rules: int
    facts: int
    alarms: list[Alarm]
    gaps: list[Gap]


def run_gate(
    project: Project, read_store: ReadStore, paths: Sequence[str], since: str | None, staged: bool
) -> GateReport:
    """Check the working tree, what this branch did `since` then, or what is `staged`.

    `read_store` gives the facts with checks. git is asked first, so that a mistyped revision does
    not wait for the store.
    """
    tree = Files.of(project)
    changes = _changes(tree, since, staged)
    wanted = [_place(project, tree, path, changes) for path in paths] or [("", "")]
    facts, health = read_store()
    gate = _Gate(facts, wanted, os.path.relpath(project.root, tree.top))
    for file, line, problem in health.unreadable:
        gate.gaps.append(Gap(gate.in_repository(file), line, problem))
    for fact in facts:
        file = gate.file_of(fact)
        file = file if os.path.exists(os.path.join(tree.top, file)) else fact.path
        gate.gaps += [Gap(file, 1, fault) for fault in faults(fact.checks)]
    if changes:
        # A merge adds only what neither of its sides had.
        first, *others = (in_order(gate.of_change(change)) for change in changes)
        alarms = [one for one in first if all(_is_among(one, other) for other in others)]
    else:
        alarms = in_order(gate.of_tree(tree))
    rules = sum(fact.is_rule for fact in facts)
    gaps = sorted(set(gate.gaps))
    return GateReport(health.repo, gate.files, rules, len(facts) - rules, alarms, gaps)


class _Gate:
    """The checks of `facts`, run on the `wanted` places. `folder` is the project's."""

    def __init__(self, facts: list[Fact], wanted: list[tuple[str, str]], folder: str) -> None:
        self._wanted = wanted
        self._folder = folder
        self._facts = facts
        self._owners: dict[Check, list[Fact]] = {}
        for fact in facts:
            for check in fact.checks:
                # A rule is never contradicted.
                if not check.fault() and (check.kind == FORBIDS or not fact.is_rule):
                    self._owners.setdefault(check, []).append(fact)
        self.files = 0
        self.gaps: list[Gap] = []

    def in_repository(self, file: str) -> str:
        """Name a file of the project's from the repository's top."""
        return os.path.normpath(os.path.join(self._folder, file)).replace(os.sep, "/")

    def file_of(self, fact: Fact) -> str:
        """Name the file that a local store would keep `fact` in."""
        return self.in_repository(f"{LOCAL_FOLDER}/{fact.path}")

    def of_tree(self, tree: Files) -> Iterator[Alarm]:
        """Yield all that is wrong in `tree`."""
        names = [name for name in tree.at(("", "")) if self._is_wanted(name)]
        self.files = len(names)
        yield from self._all_failures(tree, names, list(self._owners))

    def of_change(self, change: ChangeSet) -> Iterator[Alarm]:
        """Yield what is wrong after `change`, and was not before."""
        self.files = sum(map(self._is_wanted, change.after.among(change.names)))
        now = _as_of(change.after, self._owners)
        # The earlier files go by their later names, so a check has to cover either.
        near = _near([*now, *self._owners], change.names)
        earlier, later = Checklist(near), Checklist(c for c in near if c in now)
        before: dict[str, Sighting] = {}
        lost: dict[Check, tuple[str, int]] = {}
        for code in self._read(change.before, change.before.among(change.names), ()):
            found = earlier.matching(code)
            code.name = change.renames.get(code.name, code.name)
            found += earlier.matching(code) if code.name in change.renames.values() else []
            before[code.name] = sight(code, (check for check in found if check.kind == FORBIDS))
            for check in found:
                if check.kind != FORBIDS:
                    place = code.name, code.line_at(next(check.spans(code.text)))
                    lost |= dict.fromkeys(now.get(check, [check]), place)
        after = {
            code.name: sight(code, (c for c in later.matching(code) if c.kind == FORBIDS))
            for code in self._read(change.after, change.after.among(change.names), near)
        }
        yield from self._added(change.after, before, after, now)
        lost = {check: place for check, place in lost.items() if self._is_wanted(place[0])}
        yield from self._missing(change.after, lost)
        if written := self._written_by(change):
            names = [name for name in change.after.at(("", "")) if self._is_wanted(name)]
            failures = self._all_failures(change.after, names, written)
            told = (one for one in failures if not one.fact.is_rule)
            yield from (one for one in told if one.check not in lost)

    def _added(
        self,
        files: Files,
        before: dict[str, Sighting],
        after: dict[str, Sighting],
        now: dict[Check, list[Check]],
    ) -> Iterator[Alarm]:
        pairs = ((before.get(n, Sighting()), after.get(n, Sighting())) for n in before | after)
        spots: dict[str, list[Occurrence]] = {}
        checks: dict[int, list[Check]] = {}
        for spot in compare(pairs)[0]:
            spots.setdefault(spot.file, []).append(spot)
        for check in now:
            checks.setdefault(key_of(check), []).append(check)
        for code in self._read(files, list(filter(self._is_wanted, spots)), ()):
            for spot in spots[code.name]:
                for check in (c for c in checks[spot.check] if c.covers(code.name)):
                    yield from self._forbidden(now[check], code, spot.span)

    def _all_failures(self, files: Files, names: list[str], checks: list[Check]) -> Iterator[Alarm]:
        now = _as_of(files, checks)
        forbidding = [check for check in now if check.kind == FORBIDS]
        checklist = Checklist(forbidding)
        places = {path for check in forbidding for path, _ in places_of(check.within)}
        covered = [name for name in names if not places.isdisjoint(_lineage(name))]
        for code in self._read(files, covered, forbidding):
            for check in checklist.matching(code):
                for span in check.spans(code.text):
                    if not code.is_waived(span):
                        yield from self._forbidden(now[check], code, span)
        asked = (c for c in now if c.kind != FORBIDS and self._reads_any(c, names))
        yield from self._missing(files, {old: None for check in asked for old in now[check]})

    def _forbidden(self, checks: list[Check], code: Code, span: tuple[int, int]) -> Iterator[Alarm]:
        return (forbidden(fact, c, code, span) for c in checks for fact in self._owners[c])

    def _missing(
        self, files: Files, last_seen: Mapping[Check, tuple[str, int] | None]
    ) -> Iterator[Alarm]:
        trials = run_checks(files, last_seen)
        explain_failures(files, (trials[check] for check in trials if not last_seen[check]))
        lost = (t.check for c, t in trials.items() if t.fails and not (last_seen[c] or t.comment))
        in_history = last_places(files, lost)
        for check, trial in trials.items():
            here = (trial.comment.file, trial.comment.line) if trial.comment else None
            place = last_seen[check] or here or in_history.get(trial.check)
            top = trial.file or trial.subject, 1
            if trial.fails:
                for fact in self._owners[check]:
                    yield missing(
                        fact, check, trial, *(place or cited_place(fact, trial.check) or top)
                    )
            elif trial.doubt:
                self.gaps.append(Gap(*(place or top), f"the check {check}: {trial.doubt}"))

    def _written_by(self, change: ChangeSet) -> list[Check]:
        """List the checks that the change gave to facts, which no earlier code had to pass."""
        changed = set(change.names)
        facts = {self.file_of(fact): fact for fact in self._facts if not fact.is_rule}
        facts = {file: fact for file, fact in facts.items() if file in changed}
        former = {new: old for old, new in change.renames.items()}
        names = {file: f"{change.base}:{former.get(file, file)}" for file in facts}
        earlier = read_blobs(change.after.top, names.values())
        return [
            check
            for file, fact in facts.items()
            for check in set(fact.checks).difference(_checks_in(fact, earlier.get(names[file])))
            if check in self._owners
        ]

    def _read(self, files: Files, names: list[str], checks: Sequence[Check]) -> Iterator[Code]:
        """Yield the code of files, and note a gap for any that `checks` needed and cannot have."""
        for name, code in files.read(names):
            if isinstance(code, Code):
                yield code
            elif code and self._is_wanted(name) and any(check.covers(name) for check in checks):
                self.gaps.append(Gap(name, 1, f"{code}; if it needs no check, add it to `except`"))

    def _is_wanted(self, name: str) -> bool:
        return is_in(self._wanted, composed(name))

    def _reads_any(self, check: Check, names: list[str]) -> bool:
        is_inside = any(self._is_wanted(path) for path, _ in places_of(check.within))
        return is_inside or any(map(check.covers, names))


def _changes(tree: Files, since: str | None, staged: bool) -> list[ChangeSet]:
    if since is None and not staged:
        return []
    if not tree.is_in_git:
        message = f"{tree.top} is not in a git repository, which --since and --staged need"
        raise KnomitError("not_in_git", message)
    return ChangeSet.staged(tree.top) if since is None else [ChangeSet.since(tree, since)]


def _place(project: Project, tree: Files, path: str, changes: list[ChangeSet]) -> tuple[str, str]:
    """Name a file or folder that a person typed from the repository's top."""
    if os.path.realpath(path) == tree.top:
        return "", ""
    if not (names := names_in_project(project, os.path.abspath(path))):
        raise UsageError(f"{text.one_line(path)} is outside the project, {tree.top}")
    place = composed(names[-1]), ""
    changed = (name for change in changes for name in change.names)
    if not (os.path.lexists(path) or any(is_in([place], name) for name in changed)):
        raise UsageError(f"there is no file or folder {text.one_line(path)}")
    return place


def _as_of(files: Files, checks: Iterable[Check]) -> dict[Check, list[Check]]:
    """Map each check, with the names that its files now have, to how facts write it."""
    checks = list(checks)
    moved = followed(files, checks)
    now: dict[Check, list[Check]] = {}
    for check in checks:
        now.setdefault(moved.get(check, check), []).append(check)
    return now


def _near(checks: Iterable[Check], names: Iterable[str]) -> list[Check]:
    """Keep the checks that look at any of `names`, or in a folder above one."""
    paths = {path for name in names for path in _lineage(name)}
    return [c for c in dict.fromkeys(checks) if any(p in paths for p, _ in places_of(c.within))]


def _lineage(name: str) -> list[str]:
    return [*folders_above(composed(name)), composed(name)]


def _checks_in(fact: Fact, earlier: bytes | None) -> list[Check]:
    from knomit_hooks.facts.file import parse_fact

    try:
        return parse_fact(fact.path, earlier).checks if earlier else []
    except KnomitError:
        return []


def _is_among(alarm: Alarm, others: list[Alarm]) -> bool:
    """Say whether `others` has the same alarm. Missing text had a line of its own on each side."""
    if alarm.check.kind == FORBIDS:
        return any(other.order() == alarm.order() for other in others)
    return any(other.check == alarm.check for other in others)
