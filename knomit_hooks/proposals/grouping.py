"""Gathering similar findings, and the quotations of each sifted lesson, into items."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from knomit_hooks.proposals.contrast import Contrasts
from knomit_hooks.proposals.dispositions import Disposition
from knomit_hooks.proposals.item import ID_LENGTH, Item
from knomit_hooks.proposals.lessons import Lesson
from knomit_hooks.proposals.parsing import FiledFinding
from knomit_hooks.proposals.verdicts import Quotation, SiftedLesson, SiftedPage
from knomit_hooks.signals.finding import CORRECTION, Finding
from knomit_hooks.signals.redaction import REDACTED

# Comparing every pair would take quadratic time, so the work for each finding is bounded.
_MOST_CANDIDATES = 200
_MOST_COMPARED = 6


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
