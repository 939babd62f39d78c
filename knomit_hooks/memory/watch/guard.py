"""The rules that an edit has just broken, and the facts that it has just contradicted.

Most edits come near no check, and end here after one look at the index. The rest go to `judging`.
"""

from __future__ import annotations

import os

from knomit_hooks.base import state, text
from knomit_hooks.facts.code import LARGEST_FILE, read_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.code import Code
    from knomit_hooks.memory.alarms import Alarm
    from knomit_hooks.memory.conversation import Conversation
    from knomit_hooks.memory.watch.changes import ChangedFile
    from knomit_hooks.memory.watch.judging import Subject
    from knomit_hooks.stores.index import Index

_OUT_OF_TIME = "time ran out"
_RENAMED = "renamed"


class Guard:
    """Judges one tool call's changes by `deadline`, into `alarms` and `unchecked` {file: why}.

    `top` is the checkout that the agent is in.
    """

    def __init__(
        self, top: str, conversation: Conversation, index: Index, deadline: Deadline
    ) -> None:
        moves = conversation.load(_RENAMED).items()
        index.moves = {old: new for old, new in moves if not os.path.lexists(f"{top}/{old}")}
        self._conversation = conversation
        self._index = index
        self._deadline = deadline
        self._holding: set[Check] = set()
        self.alarms: list[Alarm] = []
        self.unchecked: dict[str, str] = {}

    def follow(self, moves: dict[str, str]) -> None:
        """Have checks follow `moves`, from old paths to new ones, in the whole conversation."""
        if moves != self._index.moves:
            self._index.moves = moves
            self._conversation.save(_RENAMED, moves)

    def inspect(self, changes: list[ChangedFile], *, is_command: bool) -> None:
        """Judge `changes`. After a command, each has been given its `committed` text."""
        for top in {change.top for change in changes}:
            if subjects := self._subjects([change for change in changes if change.top == top]):
                from knomit_hooks.memory.alarms import in_order
                from knomit_hooks.memory.watch.judging import Hearing

                hearing = Hearing(top, subjects, self._conversation, self._deadline)
                hearing.hold(is_command=is_command)
                self.alarms = in_order(self.alarms + hearing.alarms)
                self.unchecked |= hearing.unchecked
                self._holding |= hearing.holding

    def take_stock(self, changes: list[ChangedFile]) -> None:
        """Note what is in files that the agent did not write, so that it is old."""
        if subjects := self._subjects(changes):
            from knomit_hooks.memory.watch.judging import Hearing

            Hearing(changes[0].top, subjects, self._conversation, self._deadline).take_stock()

    def forget(self, changes: list[ChangedFile]) -> list[ChangedFile]:
        """Drop the records of files that are no different from the last commit.

        Those that were in none and have been deleted are returned instead, to be judged.
        """
        known = [change for change in changes if self._conversation.load(_record_of(change))]
        for change in known:
            if not change.is_deleted:
                self._conversation.save(_record_of(change), {})
        return [change for change in known if change.is_deleted]

    def give_up(self, changes: list[ChangedFile], why: str) -> None:
        """Note that `changes` cannot be judged."""
        names = (change.names[0] for change in changes)
        self.unchecked |= {name: why for name in names if self._index.is_checked(name)}

    def standing(self, top: str, paths: list[str]) -> dict[str, bool]:
        """Say of each fact whether its checks hold now. A rule is left out, as is any doubt."""
        facts = [fact for fact in self._index.checks_of(paths) if not fact.is_rule]
        known = {fact.path: True for fact in facts if self._holding.issuperset(fact.checks)}
        if others := [fact for fact in facts if fact.path not in known]:
            from knomit_hooks.memory.watch.judging import standing

            known |= standing(top, others, self._deadline)
        return known

    def _subjects(self, changes: list[ChangedFile]) -> list[Subject]:
        subjects = []
        for change in changes:
            if self._index.is_checked(name := change.names[0]):
                after = _OUT_OF_TIME if self._deadline.has_passed() else _content(change)
                if isinstance(after, str):
                    self._cannot_read(change, after)
                elif code := read_code(name, after):
                    subjects += self._subject(change, code, change.text_before(after))
        return subjects

    def _subject(self, change: ChangedFile, after: Code, earlier: bytes | None) -> list[Subject]:
        """Return the versions of a file, if any check may have something to say of them."""
        before, committed = (
            None if data is None else read_code(after.name, data)
            for data in (earlier, change.committed)
        )
        sources = (code.source for code in (after, before or committed) if code)
        facts = self._index.checks_covering(after.name, "\n".join(sources))
        record = _record_of(change)
        if not (facts or change.is_deleted):
            self.forget([change])
            return []
        from knomit_hooks.memory.watch.judging import Subject

        return [Subject(facts, after, before, committed, record, is_deleted=change.is_deleted)]

    def _cannot_read(self, change: ChangedFile, why: str) -> None:
        name = change.names[0]
        if why != _OUT_OF_TIME:
            from knomit_hooks.memory.watch.judging import files_in

            if not self._index.checks_covering(name) or files_in(change.top).ignored([name]):
                return
        self.unchecked[name] = why


def _record_of(change: ChangedFile) -> str:
    return f"seen-{state.fingerprint(change.path)}"


def _content(change: ChangedFile) -> bytes | str:
    """Return what a file holds after its change, or why that is unknown. A link holds nothing."""
    reported = change.report.after if change.report else None
    if os.path.islink(change.path) or (reported is None and not os.path.isfile(change.path)):
        return b""
    try:
        if reported is None:
            with open(change.path, "rb") as file:
                data = file.read(LARGEST_FILE + 1)
        else:
            data = text.encode(reported)
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
    if len(data) > LARGEST_FILE and read_code(change.names[0], data):
        from knomit_hooks.anchors.checked_files import TOO_LARGE

        return TOO_LARGE
    return data
