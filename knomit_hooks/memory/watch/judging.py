"""Comparing edited files with what they were, for the checks that may bear on them.

A file was what the agent reported, or else what this conversation last saw, or else what was
committed. The conversation also keeps the old matches that were cut, since one may yet be pasted.
"""

from __future__ import annotations

from knomit_hooks.base import reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import CONTAINS, FORBIDS
from knomit_hooks.facts.code import read_code
from knomit_hooks.facts.sightings import Occurrence, Sighting, compare, key_of, sight
from knomit_hooks.memory.alarms import Alarm, forbidden, in_order, missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from knomit_hooks.anchors.checked_files import Files
    from knomit_hooks.anchors.checking import Trial
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.code import Code
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.memory.conversation import Conversation

    T = TypeVar("T")

# Even the largest pattern gets through this many characters in a fraction of the deadline.
_SURELY_QUICK = 20_000
_MOST_REMEMBERED = 500


class Subject:
    """A changed file, with the `facts` whose checks may bear on it.

    `before` is its text as the agent reported it. `record` names what was last seen in it.
    """

    def __init__(
        self,
        facts: list[Fact],
        after: Code,
        before: Code | None,
        committed: Code | None,
        record: str,
        *,
        is_deleted: bool,
    ) -> None:
        self.after = after
        self.before = before
        self.committed = committed
        self.record = record
        self.is_deleted = is_deleted
        pairs = [(fact, c) for fact in facts for c in fact.checks if c.covers(after.name)]
        self.forbidding = [(fact, check) for fact, check in pairs if check.kind == FORBIDS]
        self.requiring = [(fact, c) for fact, c in pairs if c.kind != FORBIDS and not fact.is_rule]
        self.seen: dict[str, Any] = {}
        self.now = Sighting()
        self.found: dict[str, bool] = {}

    def look(self) -> None:
        """Run the checks on the file as it is now."""
        self.now = self.sight(self.after)
        self.found = {str(key_of(c)): _is_found(c, self.after) for _, c in self.requiring}

    def sight(self, code: Code | None) -> Sighting:
        """Find the forbidden text in a version of the file."""
        return sight(code, (check for _, check in self.forbidding if not check.fault()))

    def earlier(self) -> Sighting:
        """Return the forbidden text that the file had before its change."""
        if self.before or not self.seen:
            return self.sight(self.before or self.committed)
        return Sighting(_occurrences(self.seen.get("matches")), self.seen.get("lines", ()))

    def as_record(self) -> dict[str, Any]:
        """Return what to remember of the file as it is now."""
        matches = [match.as_data() for match in self.now.matches]
        return {"matches": matches, "lines": self.now.lines, "found": self.found}


class Hearing:
    """One change to the checkout at `top`. `holding` are the checks that its files satisfy."""

    def __init__(
        self, top: str, subjects: list[Subject], conversation: Conversation, deadline: Deadline
    ) -> None:
        self._top = top
        self._subjects = subjects
        self._conversation = conversation
        self._deadline = deadline
        self.alarms: list[Alarm] = []
        self.unchecked: dict[str, str] = {}
        self.holding: set[Check] = set()

    def take_stock(self) -> None:
        """Remember the files as they are, and judge nothing."""
        for subject in self._subjects:
            _in_time(subject.look, self._deadline)
            self._conversation.save(subject.record, subject.as_record())

    def hold(self, *, is_command: bool) -> None:
        """Judge the change. Whatever goes wrong, its files end up judged or `unchecked`."""
        size = sum(
            len(code.source) * len(one.forbidding + one.requiring)
            for one in self._subjects
            for code in (one.after, one.before or one.committed)
            if code
        )
        try:
            if size > _SURELY_QUICK:
                self.alarms = _in_time(lambda: self._judge(is_command), self._deadline)
            else:
                self.alarms = self._judge(is_command)
        except KnomitError as failure:
            self.unchecked = {one.after.name: str(failure) for one in self._subjects}

    def _judge(self, is_command: bool) -> list[Alarm]:
        for subject in self._subjects:
            subject.seen = self._conversation.load(subject.record)
            subject.look()
            found = (c for _, c in subject.requiring if subject.found[str(key_of(c))])
            self.holding.update(found)
        if not is_command:
            self._read_committed()
        self._name_faults()
        alarms = self._added(is_command) + self._lost()
        for subject in self._subjects:
            if (record := subject.as_record()) != subject.seen:
                self._conversation.save(subject.record, record)
        if not alarms:
            return []
        names = {alarm.file for alarm in alarms}
        ignored = _with_git(lambda: files_in(self._top).ignored(names), self._deadline)
        return in_order(alarm for alarm in alarms if alarm.file not in ignored)

    def _name_faults(self) -> None:
        """Say, once a conversation, that a check which was due cannot be run."""
        pairs = (pair for one in self._subjects for pair in one.forbidding + one.requiring)
        faults = {fact.path: f"{c}: {c.problem}" for fact, c in pairs if c.fault()}
        if faults:
            named = self._conversation.recall("faults") or []
            self.unchecked |= {path: faults[path] for path in faults if path not in named}
            self._conversation.remember("faults", sorted({*named, *faults}))

    def _read_committed(self) -> None:
        """Ask git for the earlier text, where a tool gave none and the verdict depends on it."""
        unknown = [
            one
            for one in self._subjects
            if not one.before and (one.now.matches or not all(one.found.values()))
        ]
        for subject, code in self._at("HEAD", unknown).items():
            subject.committed = code

    def _at(self, commit: str, subjects: list[Subject]) -> dict[Subject, Code | None]:
        if not (subjects and files_in(self._top).is_in_git):
            return {}
        from knomit_hooks.anchors.blobs import is_safe_path, read_blobs

        names = {f"{commit}:{s.after.name}": s for s in subjects if is_safe_path(s.after.name)}
        blobs = _with_git(lambda: read_blobs(self._top, names), self._deadline)
        return {names[name]: read_code(names[name].after.name, blobs[name]) for name in blobs}

    def _added(self, is_command: bool) -> list[Alarm]:
        self._let_deleted_files_move()
        versions = [(one.earlier(), one.now) for one in self._subjects]
        if not any(sighting.matches for pair in versions for sighting in pair):
            return []
        name = f"moves-{state.fingerprint(self._top)}"
        record = self._conversation.load(name)
        added, loose = compare(versions, _occurrences(record.get("loose")))
        if added:
            added = self._not_brought_by_git(added, is_command)
        # What the agent was told of is new again wherever it is written next.
        told = [*record.get("told", ()), *(match.content for match in added)][-_MOST_REMEMBERED:]
        kept = [match.as_data() for match in loose if match.content not in told]
        if (update := {"loose": kept[-_MOST_REMEMBERED:], "told": told}) != record:
            self._conversation.save(name, update)
        subjects = {one.after.name: one for one in self._subjects}
        return [
            forbidden(fact, check, subjects[match.file].after, match.span)
            for match in added
            for fact, check in subjects[match.file].forbidding
            if key_of(check) == match.check
        ]

    def _let_deleted_files_move(self) -> None:
        """Look in a deleted file for all that the others forbid, as it may have been renamed."""
        if deleted := [one for one in self._subjects if one.is_deleted]:
            pairs = {pair[1]: pair for one in self._subjects for pair in one.forbidding}
            for subject in deleted:
                subject.forbidding = list(pairs.values())

    def _not_brought_by_git(self, added: list[Occurrence], is_command: bool) -> list[Occurrence]:
        """Drop what a pull or an unfinished merge put into a file that had changes of its own."""
        names = {match.file for match in added}
        subjects = [one for one in self._subjects if one.after.name in names]
        sides = [{one: one.committed for one in subjects if not one.before or is_command}]
        sides += [self._at("MERGE_HEAD", subjects)] if is_command else []
        for side in sides:
            for subject, code in side.items():
                theirs = set(subject.now.matches)
                theirs -= set(compare([(subject.sight(code), subject.now)])[0])
                added = [match for match in added if match not in theirs]
        return added

    def _lost(self) -> list[Alarm]:
        lost = [
            (subject, fact, check)
            for subject in self._subjects
            for fact, check in subject.requiring
            if check not in self.holding and self._had(subject, fact, check)
        ]
        trials = _run(self._top, [check for _, _, check in lost], self._deadline) if lost else {}
        alarms = []
        for subject, fact, check in lost:
            name, trial = subject.after.name, trials[check]
            if trial.fails:
                earlier = subject.before or subject.committed
                span = next(check.spans(earlier.text), None) if earlier else None
                line = earlier.line_at(span) if earlier and span else 1
                alarms.append(missing(fact, check, trial, name, line))
            elif trial.doubt:
                self.unchecked[name] = trial.doubt
        return alarms

    def _had(self, subject: Subject, fact: Fact, check: Check) -> bool:
        """Say whether the file may have satisfied `check` until this change."""
        if subject.before:
            return _is_found(check, subject.before)
        if (known := subject.seen.get("found", {}).get(str(key_of(check)))) is not None:
            return bool(known)
        # A fact passes its checks when it is saved, perhaps on text that was never committed.
        is_recent = fact.committed_at > (self._conversation.started_at() or 0)
        return is_recent or bool(subject.committed and _is_found(check, subject.committed))


def standing(top: str, facts: list[Fact], deadline: Deadline) -> dict[str, bool]:
    """Say of each fact whether its checks hold. One that is in doubt is left out."""
    try:
        trials = _run(top, [check for fact in facts for check in fact.checks], deadline)
    except KnomitError:
        return {}
    holding = {fact.path: True for fact in facts if all(trials[c].holds for c in fact.checks)}
    return holding | {
        fact.path: False for fact in facts if any(trials[c].fails for c in fact.checks)
    }


def files_in(top: str) -> Files:
    """Return the files of a checkout. Few edits need them, so they are imported late."""
    from knomit_hooks.anchors.checked_files import Files

    return Files.at_top(top, trusts_names=True)


def _run(top: str, checks: list[Check], deadline: Deadline) -> dict[Check, Trial]:
    from knomit_hooks.anchors.checking import run_checks

    return _in_time(lambda: run_checks(files_in(top), checks, deadline), deadline)


def _is_found(check: Check, code: Code) -> bool:
    if check.kind == CONTAINS:
        # This spares the edit RE2's import.
        return " ".join(check.pattern.split()) in " ".join(code.text.split())
    return not check.fault() and any(check.spans(code.text))


def _in_time(work: Callable[[], T], deadline: Deadline) -> T:
    """Run `work` where it can be abandoned: RE2 cannot be stopped in the middle of a search."""
    return deadline.run(work, _out_of_time())


def _with_git(work: Callable[[], T], deadline: Deadline) -> T:
    from knomit_hooks.base import git

    try:
        with git.time_limit(deadline):
            return work()
    except git.OutOfTimeError:
        raise _out_of_time() from None


def _out_of_time() -> KnomitError:
    return KnomitError(reasons.EDIT_UNCHECKED, "time ran out")


def _occurrences(saved: Any) -> list[Occurrence]:
    try:
        return [Occurrence(*data) for data in saved]
    except TypeError:
        return []
