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


class Spot:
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
        """Return the arguments that make this spot again."""
        return [self.file, self.check, self.row, self.form, self.content, self.words]


class Sighting:
    """The `spots` in one version of a file and, if there are any, a checksum of each line."""

    __slots__ = ("lines", "spots")

    def __init__(self, spots: Iterable[Spot] = (), lines: Iterable[int] = ()) -> None:
        self.spots = list(spots)
        self.lines = list(lines)


def key_of(check: Check) -> int:
    """Return a number that stands for what a check looks for, wherever it looks."""
    return _checksum(f"{check.kind} {check.pattern}")


def sight(code: Code | None, checks: Iterable[Check]) -> Sighting:
    """Find the matches of `checks` in `code` that no comment waives."""
    if code is None:
        return Sighting()
    spots: list[Spot] = []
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
                spots.append(Spot(code.name, key, first, form, content, words))
                spots[-1].span = span
    return Sighting(spots, map(_checksum, rows) if spots else ())


def compare(
    versions: Iterable[tuple[Sighting, Sighting]], loose: Iterable[Spot] = ()
) -> tuple[list[Spot], list[Spot]]:
    """Return the spots that a change added and those that it removed.

    `versions` has each changed file before and after. `loose` spots were removed by an earlier
    change, and may turn up in another file in this one.
    """
    added: list[Spot] = []
    removed: list[Spot] = []
    for before, after in versions:
        old, new = before.spots, after.spots
        if sorted(map(_content, old)) == sorted(map(_content, new)):
            continue
        if old and new:
            old, new = _unpaired_in_file(before, after)
        removed += old
        added += new
    removed, added = _unpaired(removed, added, _content)
    removed, added = _unpaired(removed, added, lambda spot: (spot.check, spot.form), _are_alike)
    still_loose, added = _unpaired(list(loose), added, _content, lambda a, b: a.file != b.file)
    return added, still_loose + removed


def _unpaired_in_file(before: Sighting, after: Sighting) -> tuple[list[Spot], list[Spot]]:
    """Pair the spots that stayed, then those that moved, then those whose lines were edited."""
    places = _places(before, after)
    old, new = _unpaired(before.spots, after.spots, lambda spot: (_content(spot), places[spot]))
    old, new = _unpaired(old, new, _content)
    return _unpaired(old, new, lambda spot: (spot.check, spot.form, places[spot]))


def _places(before: Sighting, after: Sighting) -> dict[Spot, Hashable]:
    """Give spots the same place if they are on one unchanged line, or in one changed stretch."""
    from bisect import bisect

    from knomit_hooks.base.line_diff import diff_lines

    old, new = ([b"%d" % line for line in one.lines] for one in (before, after))
    steps = diff_lines(old, new)

    def placed(spots: list[Spot], starts: list[int]) -> Iterator[tuple[Spot, Hashable]]:
        for spot in spots:
            step = bisect(starts, spot.row) - 1
            yield spot, (step, spot.row - starts[step] if steps[step][0] == "equal" else 0)

    return {
        **dict(placed(before.spots, [step[1] for step in steps])),
        **dict(placed(after.spots, [step[3] for step in steps])),
    }


def _unpaired(
    old: list[Spot],
    new: list[Spot],
    key: Callable[[Spot], Hashable],
    may_pair: Callable[[Spot, Spot], bool] = lambda old, new: True,
) -> tuple[list[Spot], list[Spot]]:
    """Pair each old spot with the most alike new one that has its `key`, and return the rest."""
    waiting: dict[Hashable, list[Spot]] = {}
    for spot in new:
        waiting.setdefault(key(spot), []).append(spot)
    paired = set()
    for spot in old:
        group = waiting.get(key(spot), [])
        if candidates := [other for other in group[:_MOST_CANDIDATES] if may_pair(spot, other)]:
            heir = max(candidates, key=lambda other: _likeness(spot, other))
            group.remove(heir)
            paired |= {spot, heir}
    return [s for s in old if s not in paired], [s for s in new if s not in paired]


def _content(spot: Spot) -> tuple[int, int, int]:
    return spot.check, spot.form, spot.content


def _likeness(old: Spot, new: Spot) -> float:
    shared = len(set(old.words).intersection(new.words))
    return shared / max(len(old.words), len(new.words), 1)


def _are_alike(old: Spot, new: Spot) -> bool:
    return _likeness(old, new) >= _ALIKE


def _checksum(words: str) -> int:
    return crc32(text.encode("".join(words.split())))
