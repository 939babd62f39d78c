"""One item of the queue: similar findings or a sifted lesson, and the decisions made on it."""

from knomit_hooks.proposals.dispositions import DISCARDED, PROMOTED, Disposition
from knomit_hooks.proposals.parsing import FiledFinding
from knomit_hooks.proposals.verdicts import SiftedLesson
from knomit_hooks.signals.finding import LIKELY, STANDING
from knomit_hooks.signals.registry import SIGNALS

ID_LENGTH = 8

WAITING = "waiting"
RECURRED = "recurred"
SET_ASIDE = "set aside"


class Item:
    """The findings and quotations that teach one thing.

    `entries`, `decisions` and `lessons` are oldest first. `lessons` holds what each sifted page
    said about the item, and `aside` the keys of the entries that a sift passed over.
    """

    def __init__(self, identifier: str, signal: str) -> None:
        self.id = identifier
        self.signal = signal
        self.entries: list[FiledFinding] = []
        self.decisions: list[Disposition] = []
        self.lessons: list[SiftedLesson] = []
        self.aside: set[str] = set()

    @property
    def text(self) -> str:
        """Return the wording that has waited longest: the model's, once the item is sifted."""
        if self.lessons:
            keys = {entry.finding.key for entry in self.waiting()}
            waiting = (x for x in self.lessons if any(q.key in keys for q in x.quotations))
            return next(waiting, self.lessons[0]).text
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
    def written_in(self) -> str | None:
        """Name the place where a sift found that the project already has this rule."""
        return next((each.written_in for each in reversed(self.lessons) if each.written_in), None)

    @property
    def sure(self) -> bool | None:
        """Say whether any sift was sure that this is a lesson. None means that none said."""
        return max((each.sure for each in self.lessons if each.sure is not None), default=None)

    @property
    def recurred(self) -> bool:
        """Say whether the lesson is written down, and has come up all the same."""
        return bool((self.promotion or self.written_in) and self.waiting())

    @property
    def status(self) -> str:
        """Return WAITING, RECURRED, SET_ASIDE or the decision that holds."""
        if self.waiting():
            return RECURRED if self.recurred else WAITING
        return SET_ASIDE if self.undecided() or not self.decisions else self.decisions[-1].decision

    def undecided(self) -> list[FiledFinding]:
        """Return what has happened since the last decision. After a discard, nothing counts."""
        if not self.decisions:
            return self.entries
        last = self.decisions[-1]
        if last.decision == DISCARDED:
            return []
        decided = self.decided_keys()
        return [e for e in self.entries if e.finding.key not in decided and e.finding.at >= last.at]

    def waiting(self) -> list[FiledFinding]:
        """Return the undecided entries that no sift has set aside."""
        return [entry for entry in self.undecided() if entry.finding.key not in self.aside]

    def decided_keys(self) -> set[str]:
        return {key for decision in self.decisions for key in decision.findings}

    def answers_to(self, identifier: str) -> bool:
        """Match the item's id or any finding's key, so that an id survives regrouping."""
        keys = (self.id, *self.decided_keys(), *(entry.finding.key for entry in self.entries))
        return any(key[:ID_LENGTH] == identifier[:ID_LENGTH] for key in keys)

    def rank(self) -> tuple[bool, int, int, bool, int, str]:
        """Return a sort key. The greater it is, the sooner the item deserves a reader."""
        findings = [entry.finding for entry in self.entries]
        if self.lessons:
            certainty, is_plausible = int(bool(self.sure)), self.sure is not False
        else:
            certainty = max(map(_certainty, self.entries))
            is_plausible = any(finding.rule for finding in findings)
        count = sum(finding.count for finding in findings)
        return self.recurred, self.sessions, certainty, is_plausible, count, findings[-1].at


def verb_of(signal: str) -> str:
    """Return what the agent repeated, as in "Read", or "" for a signal that quotes the person."""
    return SIGNALS[signal].verb if signal in SIGNALS else ""


def _certainty(entry: FiledFinding) -> int:
    """Rank a standing rule first, and a likely correction or another tool's file last."""
    if entry.is_whole_file or entry.finding.rule == LIKELY:
        return 0
    return 2 if entry.finding.rule == STANDING else 1
