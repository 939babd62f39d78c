"""Which forbidden text a change added, as against what it moved, reindented or left in a line.

A sighting holds checksums and no text, so one can be kept between hooks to stand for a version of
a file that is in no commit.
"""

from __future__ import annotations

import re
from zlib import crc32

from knomit_hooks.base import text
from knomit_hooks.facts.prefilter import needed_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Iterator
    from typing import Any

    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.code import Code, Span

# The share of their words that two lines have in common, if one is the other moved and edited.
_ALIKE = 0.75
_MOST_CANDIDATES = 100
_MOST_WORDS = 30


class Occurrence:
    """One match of a `forbids` check.

    check    the check's `key_of`
    row      its first line, counted from 0
    form     a checksum of which of the pattern's alternatives it is
    content  a checksum of its lines, without white space
    words    short checksums of the other words on those lines
    span     where it is in the text, for as long as that is at hand
    """

    __slots__ = ("check", "content", "file", "form", "row", "span", "words")

    def __init__(
        self, file: str, check: int, row: int, form: int, content: int, words: list[int]
    ) -> None:
        self.file = file
        self.check = check
        self.row = row
        self.form = form
        self.content = content
        self.words = words
        self.span: Span = (0, 0)

    def as_data(self) -> list[Any]:
        """Return the arguments that make this match again."""
        return [self.file, self.check, self.row, self.form, self.content, self.words]


class Sighting:
    """The `matches` in one version of a file and, if there are any, a checksum of each line."""

    __slots__ = ("lines", "matches")

    def __init__(self, matches: Iterable[Occurrence] = (), lines: Iterable[int] = ()) -> None:
        self.matches = list(matches)
        self.lines = list(lines)


def key_of(check: Check) -> int:
    """Return a number that stands for what a check looks for, wherever it looks."""
    return _checksum(f"{check.kind} {check.pattern}")


def sight(code: Code | None, checks: Iterable[Check]) -> Sighting:
    """Find the matches of `checks` in `code` that no comment waives."""
    if code is None:
        return Sighting()
    matches: list[Occurrence] = []
    rows: list[str] = []
    for key, check in {key_of(check): check for check in checks}.items():
        needed = needed_words(check.pattern)
        # A line with many matches is worked out once.
        lines: dict[Span, tuple[bool, int, list[int]]] = {}
        for span in check.spans(code.text):
            rows = rows or code.text.split("\n")
            first, last = code.rows_of(span)
            matched = code.text[span[0] : span[1]]
            if (first, last) not in lines:
                whole = "\n".join(rows[first : last + 1])
                others = re.findall(r"\w+", whole.replace(matched, " "))[:_MOST_WORDS]
                words = sorted({_checksum(word) & 0xFFFF for word in others})
                lines[first, last] = code.is_waived(span), _checksum(whole), words
            is_waived, content, words = lines[first, last]
            if not is_waived:
                form = _checksum("".join(word for word in needed if word in matched.casefold()))
                matches.append(Occurrence(code.name, key, first, form, content, words))
                matches[-1].span = span
    return Sighting(matches, map(_checksum, rows) if matches else ())


def compare(
    versions: Iterable[tuple[Sighting, Sighting]], loose: Iterable[Occurrence] = ()
) -> tuple[list[Occurrence], list[Occurrence]]:
    """Return the matches that a change added and those that it removed.

    `versions` has each changed file before and after. `loose` matches were removed by an earlier
    change, and may turn up in another file in this one.
    """
    added: list[Occurrence] = []
    removed: list[Occurrence] = []
    for before, after in versions:
        old, new = before.matches, after.matches
        if sorted(map(_content, old)) == sorted(map(_content, new)):
            continue
        if old and new:
            old, new = _unpaired_in_file(before, after)
        removed += old
        added += new
    removed, added = _unpaired(removed, added, _content)
    removed, added = _unpaired(removed, added, lambda match: (match.check, match.form), _are_alike)
    still_loose, added = _unpaired(list(loose), added, _content, lambda a, b: a.file != b.file)
    return added, still_loose + removed


def _unpaired_in_file(
    before: Sighting, after: Sighting
) -> tuple[list[Occurrence], list[Occurrence]]:
    """Pair the matches that stayed, then those that moved, then those whose lines were edited."""
    places = _places(before, after)
    old, new = _unpaired(
        before.matches, after.matches, lambda match: (_content(match), places[match])
    )
    old, new = _unpaired(old, new, _content)
    return _unpaired(old, new, lambda match: (match.check, match.form, places[match]))


def _places(before: Sighting, after: Sighting) -> dict[Occurrence, Hashable]:
    """Give matches the same place if they are on one unchanged line, or in one changed stretch."""
    from bisect import bisect

    from knomit_hooks.base.line_diff import diff_lines

    old, new = ([b"%d" % line for line in one.lines] for one in (before, after))
    steps = diff_lines(old, new)

    def placed(
        matches: list[Occurrence], starts: list[int]
    ) -> Iterator[tuple[Occurrence, Hashable]]:
        for match in matches:
            step = bisect(starts, match.row) - 1
            yield match, (step, match.row - starts[step] if steps[step][0] == "equal" else 0)

    return {
        **dict(placed(before.matches, [step[1] for step in steps])),
        **dict(placed(after.matches, [step[3] for step in steps])),
    }


def _unpaired(
    old: list[Occurrence],
    new: list[Occurrence],
    key: Callable[[Occurrence], Hashable],
    may_pair: Callable[[Occurrence, Occurrence], bool] = lambda old, new: True,
) -> tuple[list[Occurrence], list[Occurrence]]:
    """Pair each old match with the most alike new one that has its `key`, and return the rest."""
    waiting: dict[Hashable, list[Occurrence]] = {}
    for match in new:
        waiting.setdefault(key(match), []).append(match)
    paired = set()
    for match in old:
        group = waiting.get(key(match), [])
        if candidates := [other for other in group[:_MOST_CANDIDATES] if may_pair(match, other)]:
            heir = max(candidates, key=lambda other: _likeness(match, other))
            group.remove(heir)
            paired |= {match, heir}
    return [s for s in old if s not in paired], [s for s in new if s not in paired]


def _content(match: Occurrence) -> tuple[int, int, int]:
    return match.check, match.form, match.content


def _likeness(old: Occurrence, new: Occurrence) -> float:
    shared = len(set(old.words).intersection(new.words))
    return shared / max(len(old.words), len(new.words), 1)


def _are_alike(old: Occurrence, new: Occurrence) -> bool:
    return _likeness(old, new) >= _ALIKE


def _checksum(words: str) -> int:
    return crc32(text.encode("".join(words.split())))
