"""One entry of the queue: like findings from any conversation, and what was decided about them."""

from knomit_hooks.proposals.dispositions import DISCARDED, PROMOTED, Disposition
from knomit_hooks.proposals.parsing import Entry
from knomit_hooks.signals.finding import LIKELY

ID_LENGTH = 8


class Item:
    """`entries` and `decisions` are oldest first."""

    def __init__(self, identifier: str, signal: str) -> None:
        self.id = identifier
        self.signal = signal
        self.entries: list[Entry] = []
        self.decisions: list[Disposition] = []

    @property
    def text(self) -> str:
        """Return the wording that has waited longest."""
        if entries := self.waiting() or self.entries:
            return entries[0].finding.text
        return next((words for d in self.decisions for words in d.findings.values()), "")

    @property
    def sessions(self) -> int:
        return len({entry.conversation for entry in self.entries})

    @property
    def promotion(self) -> Disposition | None:
        return next((d for d in reversed(self.decisions) if d.decision == PROMOTED), None)

    @property
    def recurred(self) -> bool:
        return self.promotion is not None and bool(self.waiting())

    def waiting(self) -> list[Entry]:
        """Return what has happened since the last decision. After a discard, nothing counts."""
        if not self.decisions:
            return self.entries
        last = self.decisions[-1]
        if last.decision == DISCARDED:
            return []
        decided = self.decided_keys()
        return [e for e in self.entries if e.finding.key not in decided and e.finding.at >= last.at]

    def decided_keys(self) -> set[str]:
        return {key for decision in self.decisions for key in decision.findings}

    def answers_to(self, identifier: str) -> bool:
        """Any finding's key will do, so an id outlasts a change in which finding comes first."""
        keys = (self.id, *self.decided_keys(), *(entry.finding.key for entry in self.entries))
        return any(key[:ID_LENGTH] == identifier[:ID_LENGTH] for key in keys)

    def rank(self) -> tuple[bool, int, bool, bool, int, str]:
        """The greater, the sooner it deserves a reader."""
        findings = [entry.finding for entry in self.entries]
        return (
            self.recurred,
            self.sessions,
            any(e.finding.rule != LIKELY and not e.is_whole_file for e in self.entries),
            any(finding.rule for finding in findings),
            sum(finding.count for finding in findings),
            findings[-1].at,
        )
