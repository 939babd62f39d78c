"""The items of the queue: similar findings or a sifted lesson, and the decisions made on them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from knomit_hooks.base.secrets import REDACTED
from knomit_hooks.lessons.dispositions import DISCARDED, PROMOTED, Disposition
from knomit_hooks.lessons.proposal import FiledFinding
from knomit_hooks.lessons.signals.finding import CORRECTION, LIKELY, STANDING, Finding
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.lessons.similarity import Contrasts, Lesson
from knomit_hooks.lessons.verdicts import Quotation, SiftedLesson, SiftedPage

ID_LENGTH = 8

WAITING = "waiting"
RECURRED = "recurred"
SET_ASIDE = "set aside"

# Comparing every pair would take quadratic time, so the work for each finding is bounded.
_MOST_CANDIDATES = 200
_MOST_COMPARED = 6
# That a promotion failed is on record, and leads the queue. That a rule is written down already is
# a model's word, and is worth this many more conversations.
_WEIGHT_OF_WRITTEN = 2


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
    def quotations(self) -> dict[str, Quotation]:
        """Map the key of each entry that a sift has quoted to the quotation."""
        return {each.key: each for lesson in self.lessons for each in lesson.quotations}

    @property
    def is_from_history(self) -> bool:
        """Say whether all that shows it is in the repository, and none in a conversation."""
        sourced = {key for key, quotation in self.quotations.items() if quotation.source}
        return bool(sourced) and all(entry.finding.key in sourced for entry in self.entries)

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
        is_written = self.promotion or (self.written_in and not self.is_from_history)
        return bool(is_written and self.waiting())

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

    def rank(self) -> tuple[bool, bool, int, bool, int, bool, int, str]:
        """Return a sort key. The greater it is, the sooner the item deserves a reader."""
        findings = [entry.finding for entry in self.entries]
        if self.lessons:
            certainty, is_plausible = int(bool(self.sure)), self.sure is not False
        else:
            certainty = max(map(_certainty, self.entries))
            is_plausible = any(finding.rule for finding in findings)
        count = sum(finding.count for finding in findings)
        # A script that runs daily has many conversations, and says nothing new in any.
        typed = {entry.conversation for entry in self.entries if not entry.finding.is_scripted}
        has_failed = self.recurred and self.promotion is not None
        weight = (len(typed) or self.sessions) + _WEIGHT_OF_WRITTEN * self.recurred
        reach = bool(typed), has_failed, weight, self.recurred
        return *reach, certainty, is_plausible, count, findings[-1].at


def group(
    entries: list[FiledFinding],
    dispositions: list[Disposition],
    verdicts: Sequence[SiftedPage] = (),
) -> list[Item]:
    """Return the items that the findings, decisions and verdicts make.

    Decided and sifted items form first, and the rest in order of time, so a new finding moves none.
    """
    lessons = [lesson for verdict in verdicts for lesson in verdict.lessons]
    quoted = {quotation.key for lesson in lessons for quotation in lesson.quotations}
    groups = _Groups(aside={key for verdict in verdicts for key in verdict.read} - quoted)
    for disposition in dispositions:
        groups.add_decision(disposition)
    # A copy of a file repeats its keys.
    unique = {entry.finding.key: entry for entry in entries}
    for lesson in lessons:
        groups.add_lesson(lesson, [unique.get(q.key) or _as_entry(q) for q in lesson.quotations])
    for entry in sorted(unique.values(), key=_time_of):
        if entry.finding.key not in quoted:
            groups.add_entry(entry)
    for item in groups.items.values():
        item.entries.sort(key=_time_of)
    return list(groups.items.values())


def verb_of(signal: str) -> str:
    """Return what the agent repeated, as in "Read", or "" for a signal that quotes the person."""
    return SIGNALS[signal].verb if signal in SIGNALS else ""


def _certainty(entry: FiledFinding) -> int:
    """Rank a standing rule first, and a likely correction or another tool's file last."""
    if entry.is_whole_file or entry.finding.rule == LIKELY:
        return 0
    return 2 if entry.finding.rule == STANDING else 1


def _time_of(entry: FiledFinding) -> str:
    return entry.finding.at


def _as_entry(quotation: Quotation) -> FiledFinding:
    """Return an entry for a quotation that no proposal file holds."""
    finding = Finding(
        quotation.signal,
        quotation.key,
        quotation.text,
        at=quotation.queued_at or quotation.at,
        count=quotation.times,
        said=quotation.said,
        did=quotation.did,
        is_scripted=quotation.is_scripted,
    )
    return FiledFinding(finding, "", quotation.conversation)


class _Groups:
    """The items so far, with the indexes that find a new finding's item."""

    def __init__(self, aside: set[str]) -> None:
        self._aside = aside
        self.items: dict[str, Item] = {}
        self._by_key: dict[str, Item] = {}
        self._apart: set[tuple[str, str]] = set()
        self._by_wording: dict[tuple[str, ...], Item] = {}
        self._lessons: list[tuple[Lesson, Item]] = []
        self._first_lessons: dict[str, Lesson] = {}
        self._contrasts: defaultdict[str, Contrasts] = defaultdict(Contrasts)
        self._by_term: defaultdict[str, list[int]] = defaultdict(list)

    def add_decision(self, disposition: Disposition) -> None:
        """Tie the decided findings to their item, however they would group today."""
        item = self.items.setdefault(disposition.id, Item(disposition.id, disposition.signal))
        item.decisions.append(disposition)
        self._apart.update((key, item.id) for key in disposition.apart)
        for key, words in disposition.findings.items():
            self._by_key[key] = item
            self._place(Finding(disposition.signal, key, words), item)

    def add_lesson(self, lesson: SiftedLesson, entries: list[FiledFinding]) -> None:
        """Give a sifted lesson its quotations. Later findings can join it by their words."""
        signals = [entry.finding.signal for entry in entries]
        signal = signals[0] if signals and CORRECTION not in signals else CORRECTION
        item = self.items.setdefault(lesson.id, Item(lesson.id, signal))
        item.lessons.append(lesson)
        known = {entry.finding.key for entry in item.entries}
        for entry in entries:
            if entry.finding.key not in known:
                self._place(entry.finding, item).entries.append(entry)
        self._place(Finding(CORRECTION, lesson.id, lesson.text), item)

    def add_entry(self, entry: FiledFinding) -> None:
        finding, item = entry.finding, self._by_key.get(entry.finding.key)
        item = (item or self._begin(finding)) if entry.is_whole_file else self._place(finding, item)
        item.entries.append(entry)
        if finding.key in self._aside:
            item.aside.add(finding.key)

    def _place(self, finding: Finding, item: Item | None) -> Item:
        """Return `item`, or else the one that `finding` belongs in, and learn its wording."""
        wording: tuple[str, ...] = (finding.signal, finding.text)
        if finding.signal != CORRECTION and REDACTED in finding.text:
            # What was taken out may be all that told two paths apart.
            wording = (*wording, finding.key)
        if (same := self._by_wording.get(wording)) and self._may_join(finding, same):
            return item or same
        lesson = Lesson(finding.text) if finding.signal == CORRECTION else None
        if lesson and not lesson.terms:
            # "No, the other one" means what it was said to.
            wording, lesson = (*wording, finding.said, finding.did), None
            if (same := self._by_wording.get(wording)) and self._may_join(finding, same):
                item = item or same
        item = item or (self._like(finding, lesson) if lesson else None) or self._begin(finding)
        self._by_wording[wording] = item
        if lesson:
            self._index(lesson, item)
            self._contrasts[item.id].add(finding.text)
        return item

    def _may_join(self, finding: Finding, item: Item) -> bool:
        """Say whether neither a decision nor a sift has kept `finding` out of `item`."""
        is_passed_over = item.lessons and finding.key in self._aside
        return not is_passed_over and (finding.key, item.id) not in self._apart

    def _begin(self, finding: Finding) -> Item:
        identifier = finding.key[:ID_LENGTH]
        return self.items.setdefault(identifier, Item(identifier, finding.signal))

    def _index(self, lesson: Lesson, item: Item) -> None:
        self._first_lessons.setdefault(item.id, lesson)
        for term in lesson.terms:
            self._by_term[term].append(len(self._lessons))
        self._lessons.append((lesson, item))

    def _like(self, finding: Finding, lesson: Lesson) -> Item | None:
        """Return an item that teaches the same as `finding`, if there is one."""
        candidates: list[int] = []
        # The rarest terms say most.
        for holders in sorted((self._by_term[term] for term in sorted(lesson.terms)), key=len):
            candidates += holders[: _MOST_CANDIDATES - len(candidates)]
        for number, _ in Counter(candidates).most_common(_MOST_COMPARED):
            other, item = self._lessons[number]
            is_like = lesson.is_like(other) and self._keeps_to_subject(lesson, item)
            may_join = is_like and self._may_join(finding, item)
            if may_join and not self._contrasts[item.id].is_reversed_by(finding.text):
                return item
        return None

    def _keeps_to_subject(self, lesson: Lesson, item: Item) -> bool:
        """Stop a chain of similar wordings from leading to a different lesson."""
        first = self._first_lessons[item.id]
        shared = len(lesson.terms & first.terms)
        return lesson.is_like(first) or (
            shared >= 2 and not lesson.contradicts(first) and not lesson.is_variant_of(first)
        )
