"""Following a range of lines from one version of a file to another.

Every edit of cited lines imports this, so difflib is loaded only when a plain search cannot answer.
"""

from __future__ import annotations

import codecs
import re

from knomit_hooks.base import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from knomit_hooks.base.line_diff import Step

# The first and last line, counting from 1. Lines that were removed leave a span with
# last == first - 1, at the place where they stood.
Span = tuple[int, int]

# A run this long that turns up elsewhere has moved. A shorter one may be a coincidence.
_DISTINCTIVE_LINES = 3
# Two lines this alike are one line, edited.
_ALIKE = 0.75
_FIRST_BYTES = 3
_BLOCK_EDGES = (b"{", b"}", b")", b"]")
# Searches for a line's heirs are quadratic, so they have bounds.
_MOST_WORDS = 2000
_MOST_CANDIDATES = 200
_COMPARED_BYTES = 200


def with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def split_lines(content: bytes) -> list[bytes]:
    """Split a file into lines, ignoring a BOM and the kind of line end."""
    lines = with_lf(content.removeprefix(codecs.BOM_UTF8)).split(b"\n")
    return lines[:-1] if lines[-1] == b"" else lines


def as_plain_text(content: bytes) -> bytes:
    """Return a file that is in UTF-16, or whose lines end in CR alone, as UTF-8 with LF."""
    if text.is_wide(content):
        content = text.encode(text.decode(content))
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def clamped(span: Span, lines: Sequence[bytes]) -> Span | None:
    """Return the part of `span` that `lines` has, or None if it has none."""
    first, last = span[0], min(span[1], len(lines))
    return (first, last) if 1 <= first <= last else None


def is_empty(span: Span) -> bool:
    return span[1] < span[0]


def describe_span(span: Span) -> str:
    return f"line {span[0]}" if span[0] == span[1] else f"lines {span[0]}-{span[1]}"


def undo_hunks(hunks: list[tuple[int, list[str]]], lines: list[bytes]) -> list[bytes] | None:
    """Return `lines` as they were before `hunks`, or None if there are none or they do not fit.

    Each is the number of its first line in `lines`, and its rows as in a unified diff.
    """
    if not hunks:
        return None
    before: list[bytes] = []
    position = 0
    for first_line, rows in hunks:
        start = max(first_line - 1, position)
        before += lines[position:start]
        position = start
        for row in rows:
            if row.startswith("-"):
                before.append(text.encode(row[1:].removesuffix("\r")))
            elif row.startswith(" "):
                # The file's own line, since an agent may turn a row's tabs into spaces.
                before += lines[position : position + 1]
            position += row.startswith(("+", " "))
    return before + lines[position:] if position <= len(lines) else None


def undo_replacements(replacements: list[tuple[str, str]], content: bytes) -> bytes | None:
    """Return `content` as it was before `replacements`, or None if the place of one is in doubt."""
    for old, new in reversed(replacements):
        if not (old and new and content.count(text.encode(new)) == 1):
            return None
        content = content.replace(text.encode(new), text.encode(old))
    return content if replacements else None


class Edit:
    """Two versions of a file. Each span given to its methods must lie within `old`."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        self.old = old
        self.new = new
        self._steps: list[Step] | None = None

    def follow(self, span: Span) -> Span:
        """Return where the lines now sit, changed or not."""
        return self.find_intact(span) or self.find_changed(span)

    def find_intact(self, span: Span) -> Span | None:
        """Return where the lines now sit, or None if they changed."""
        first, last = span
        cited = self.old[first - 1 : last]
        starts = _starts_of(cited, self.new)
        if not starts:
            return None
        above = min(first - 1, 1)
        in_context = self.old[first - 1 - above : last + 1]
        in_place = [start + above for start in _starts_of(in_context, self.new)]
        if len(in_place) >= len(_starts_of(in_context, self.old)):
            starts = in_place
        elif not self._is_among_the_copies(span, len(starts)):
            return None
        expected = starts[0] if len(starts) == 1 else self._new_start(span) - 1
        start = min(starts, key=lambda start: abs(start - expected))
        return start + 1, start + len(cited)

    def find_changed(self, span: Span) -> Span:
        """Return the lines that took the place of `span`."""
        if block := self._find_block(span):
            return block
        first = self._new_start(span)
        found = first, max(self._new_end(span), first - 1)
        if any(self.new[first - 1 : found[1]]):
            return found
        return self._find_moved(span) or (first, first - 1)

    def steps(self) -> list[Step]:
        if self._steps is None:
            from knomit_hooks.base.line_diff import diff_lines

            self._steps = diff_lines(self.old, self.new)
        return self._steps

    def _is_among_the_copies(self, span: Span, copies: int) -> bool:
        """Say whether one of the `copies` in the new version is the cited one, and no twin."""
        first, last = span
        cited = self.old[first - 1 : last]
        has_all_copies = copies >= len(_starts_of(cited, self.old))
        if has_all_copies and sum(bool(line.strip()) for line in cited) >= _DISTINCTIVE_LINES:
            return True
        # A line such as `return None` stands in many places, so ask what became of this one.
        fates = {fate for fate, start, end, _, _ in self.steps() if start < last and first <= end}
        return fates == {"equal"} or (has_all_copies and "replace" not in fates)

    def _find_block(self, span: Span) -> Span | None:
        """Find a whole function, or a block like one, by how it opens. A diff blurs its edges."""
        first, last = span
        if first == last or _block_end(self.old, first) != last:
            return None
        opening = _opening(self.old[first - 1])
        was, now = (
            [n for n, line in enumerate(lines, 1) if _opening(line) == opening]
            for lines in (self.old, self.new)
        )
        start = now[0] if len(was) == len(now) == 1 else self._new_start(span)
        end = _block_end(self.new, start) if start in now else start
        return (start, end) if end > start else None

    def _new_start(self, span: Span) -> int:
        step = self._step_at(span[0] - 1)
        _, start, _, new_start, new_end = step
        heirs = self._heirs(span[0] - 1, step, span, is_inside=span[0] - 1 > start)
        return min(heirs, default=min(new_start + span[0] - 1 - start, new_end)) + 1

    def _new_end(self, span: Span) -> int:
        step = self._step_at(span[1] - 1)
        _, start, end, new_start, new_end = step
        if heirs := self._heirs(span[1] - 1, step, span, is_inside=span[1] < end):
            return max(heirs) + 1
        return new_end if span[1] == end else min(new_start + span[1] - start, new_end)

    def _step_at(self, index: int) -> Step:
        return next(step for step in self.steps() if step[1] <= index < step[2])

    def _heirs(self, index: int, step: Step, span: Span, is_inside: bool) -> list[int]:
        """List the new lines that stand for one end of `span`, the old line `index`, if any do.

        `is_inside` says that the step also replaced the lines beyond that end.
        """
        _, start, end, new_start, new_end = step
        if end - start == new_end - new_start:
            return [new_start + index - start]
        replacement = self.new[new_start:new_end]
        if is_inside:
            pairs = _shared_words(self.old[start:end], replacement)
            if heirs := [new_start + b for a, b in pairs if span[0] <= start + a + 1 <= span[1]]:
                return heirs
        alike = _most_alike(self.old[index], replacement[:_MOST_CANDIDATES])
        return [] if alike is None else [new_start + alike]

    def _find_moved(self, span: Span) -> Span | None:
        """Find lines that were both moved and edited, by those of them that are unique."""
        cited = self.old[span[0] - 1 : span[1]]
        added = {
            self.new[index]: index
            for fate, _, _, start, end in self.steps()
            for index in range(start, end)
            if fate != "equal"
        }
        found = [
            (offset, added[line])
            for offset, line in enumerate(cited)
            if line.strip() and line in added and self.old.count(line) == 1
        ]
        if not found or len(found) * 2 < sum(bool(line.strip()) for line in cited):
            return None
        first = found[0][1] - found[0][0] + 1
        last = found[-1][1] - found[-1][0] + len(cited)
        return clamped((max(first, 1), last), self.new)


def _starts_of(run: list[bytes], lines: list[bytes]) -> list[int]:
    """List each index at which `run` stands in `lines`."""
    # The longest line is the least likely to stand in many places.
    key = max(run, key=len)
    offset = run.index(key)
    starts = []
    index = offset - 1
    for _ in range(lines[offset:].count(key)):
        index = lines.index(key, index + 1)
        if lines[index - offset : index - offset + len(run)] == run:
            starts.append(index - offset)
    return starts


def _opening(line: bytes) -> bytes:
    """Return a line up to its parameters, which change more often than its name."""
    return line.partition(b"(")[0]


def _block_end(lines: list[bytes], first: int) -> int:
    """Return the last line that is indented under line `first`, or that closes it."""
    margin = len(lines[first - 1]) - len(lines[first - 1].lstrip())
    last = first
    for number, line in enumerate(lines[first:], first + 1):
        code = line.lstrip()
        depth = len(line) - len(code)
        if code and (depth > margin or (depth == margin and code.startswith(_BLOCK_EDGES))):
            last = number
        elif code and not code.startswith((b"#", b"//")):
            break
    return last


def _shared_words(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """Pair the index of an old line with that of a new one for each word that went between them."""
    from difflib import SequenceMatcher

    was, now = (
        [(word, n) for n, line in enumerate(lines) for word in re.findall(rb"\w+|\S", line)]
        for lines in (old, new)
    )
    if max(len(was), len(now)) > _MOST_WORDS:
        return []
    matcher = SequenceMatcher(None, [word for word, _ in was], [word for word, _ in now])
    blocks = matcher.get_matching_blocks()
    return [(was[a + n][1], now[b + n][1]) for a, b, size in blocks for n in range(size)]


def _most_alike(line: bytes, candidates: list[bytes]) -> int | None:
    """Pick the candidate that is `line`, edited. A piece of it, wrapped, does not count."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, b"", line.strip()[:_COMPARED_BYTES])
    best, score = None, _ALIKE
    for index, candidate in enumerate(candidates):
        if _outline(candidate) == _outline(line):
            matcher.set_seq1(candidate.strip()[:_COMPARED_BYTES])
            if matcher.ratio() > score:
                best, score = index, matcher.ratio()
    return best


def _outline(line: bytes) -> tuple[bytes, int]:
    """Return how a line starts, and how many brackets it leaves open."""
    return line.strip()[:_FIRST_BYTES], sum(map(line.count, b"([{")) - sum(map(line.count, b")]}"))
