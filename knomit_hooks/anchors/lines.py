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
_CLOSING_WORDS = (b"end", b"fi", b"done", b"esac")
_COMMENTS = (b"# ", b"//", b"/*", b"* ", b"*/", b"-- ")
# Searches for a line's heirs are quadratic, so they have bounds.
_MOST_WORDS = 2000
_MOST_CANDIDATES = 200
_COMPARED_BYTES = 200
_MOST_TWINS = 50
_LONGEST_SECTION = 200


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


def is_distinctive(lines: Sequence[bytes]) -> bool:
    """Say whether there are so many `lines` that a copy of them is no coincidence."""
    return sum(bool(line.strip()) for line in lines) >= _DISTINCTIVE_LINES


def is_worded(line: bytes) -> bool:
    """Say whether a line is more than blank, a comment, or the end of a block."""
    code = line.strip()
    is_closer = code.rstrip(b",;)") in _CLOSING_WORDS
    return bool(code.strip(b"{}()[],; ")) and not (is_closer or _is_comment(code))


def headings(lines: Sequence[bytes], number: int) -> list[int]:
    """List the lines that line `number` is indented under, the nearest first."""
    found = []
    margin = _margin(lines[number - 1])
    for above in range(number - 1, 0, -1):
        if not margin:
            break
        if _margin(line := lines[above - 1]) < margin and _opens(line):
            found.append(above)
            margin = _margin(line)
    return found


def block_of(lines: Sequence[bytes], number: int) -> list[bytes]:
    """List what line `number` stands under: its headings or, in a file such as INI, its section."""
    if _margin(lines[number - 1]):
        return [lines[heading - 1] for heading in headings(lines, number)]
    above = reversed(lines[max(number - 1 - _LONGEST_SECTION, 0) : number - 1])
    return next(([line] for line in above if line[:1] == b"[" and line[-1:] == b"]"), [])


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
        starts = starts_of(cited, self.new)
        if not starts:
            return None
        above = min(first - 1, 1)
        in_context = self.old[first - 1 - above : last + 1]
        in_place = [start + above for start in starts_of(in_context, self.new)]
        were_in_place = len(starts_of(in_context, self.old))
        is_plain = len(in_place) == were_in_place == 1 and not self._is_newly_repeated(first - 1)
        if not is_plain and (in_block := self._told_by_block(span, starts)) is not None:
            return (in_block[0] + 1, in_block[0] + len(cited)) if in_block else None
        if len(in_place) >= were_in_place:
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
        if self.is_a_twin(span, found):
            return first, first - 1
        if any(self.new[first - 1 : found[1]]) and not self._is_other_code(span, found):
            return found
        return self._find_moved(span) or (first, first - 1)

    def is_a_twin(self, span: Span, found: Span) -> bool:
        """Say whether the new lines `found` are the same as those of `span`, and yet others."""
        is_same = self.new[found[0] - 1 : found[1]] == self.old[span[0] - 1 : span[1]]
        return is_same and self.find_intact(span) != found

    def steps(self) -> list[Step]:
        if self._steps is None:
            from knomit_hooks.base.line_diff import diff_lines

            self._steps = diff_lines(self.old, self.new)
        return self._steps

    def _is_newly_repeated(self, number: int) -> bool:
        """Say whether the old line `number` has gained a copy, as it does above a new twin."""
        line = self.old[number - 1]
        return is_worded(line) and (now := self.new.count(line)) > 1 and now > self.old.count(line)

    def _told_by_block(self, span: Span, starts: list[int]) -> list[int] | None:
        """Pick the one of `starts` that is the cited copy, or none, if its block can tell.

        Twins often have the same neighbours, and a diff can pair one's lines with the other's.
        """
        cited = self.old[span[0] - 1 : span[1]]
        twins = [start for start in starts_of(cited, self.old) if start != span[0] - 1]
        if not (twins or self._is_newly_repeated(span[0] - 1)):
            return None
        if max(len(twins), len(starts)) > _MOST_TWINS or not (own := block_of(self.old, span[0])):
            return None
        others = [block_of(self.old, start + 1) for start in twins]
        if own in others:
            return None
        blocks = [block_of(self.new, start + 1) for start in starts]
        if own in blocks:
            return [starts[blocks.index(own)]] if twins and blocks.count(own) == 1 else None
        is_still_there = all(line in self.new for line in own)
        has_left = is_still_there and (twins or self._was_overwritten(span))
        return [] if has_left or all(block in others for block in blocks) else None

    def _is_among_the_copies(self, span: Span, copies: int) -> bool:
        """Say whether one of the `copies` in the new version is the cited one, and no twin."""
        first, last = span
        cited = self.old[first - 1 : last]
        has_all_copies = copies >= len(starts_of(cited, self.old))
        if has_all_copies and is_distinctive(cited):
            return True
        if self._was_overwritten(span):
            return False
        # A line such as `return None` stands in many places, so ask what became of this one.
        fates = {fate for fate, start, end, _, _ in self.steps() if start < last and first <= end}
        return fates == {"equal"} or (has_all_copies and "replace" not in fates)

    def _was_overwritten(self, span: Span) -> bool:
        """Say whether other text now stands between the line above `span` and the line below."""
        first, last = span
        if first == 1 or last == len(self.old) or not is_worded(above := self.old[first - 2]):
            return False
        cited, below = self.old[first - 1 : last], self.old[last : last + 1]
        was, now = (
            sum(
                lines[n + 1 + len(cited) : n + 2 + len(cited)] == below
                and lines[n + 1 : n + 1 + len(cited)] != cited
                for n in starts_of([above], lines)
            )
            for lines in (self.old, self.new)
        )
        return now > was

    def _is_other_code(self, span: Span, found: Span) -> bool:
        """Say whether `found` is only what a diff left of the neighbours of code that has gone."""
        cited, heirs = (
            [number for number in range(first, last + 1) if is_worded(lines[number - 1])]
            for lines, (first, last) in ((self.old, span), (self.new, found))
        )
        if not (cited and heirs):
            return bool(cited) and not any(map(_is_comment, self.new[found[0] - 1 : found[1]]))
        start = next((n for n in cited if not self.old[n - 1].lstrip().startswith(b"@")), cited[0])
        is_block = start < _block_end(self.old, start) <= span[1]
        return any(
            self._has_lost(owner, heirs)
            for owner in [start] * is_block + headings(self.old, start)[-2:]
        )

    def _has_lost(self, owner: int, heirs: list[int]) -> bool:
        """Say whether the block that the old line `owner` opens is gone, and `heirs` are others'.

        A block that was renamed has an opening that the old version lacked.
        """

        def growth(line: bytes) -> int:
            opening = _opening(line)
            was, now = (
                sum(other.startswith(opening) and _opening(other) == opening for other in lines)
                for lines in (self.old, self.new)
            )
            return now - was

        if growth(self.old[owner - 1]) >= 0:
            return False
        margin = _margin(self.old[owner - 1])
        lines = [self.new[n - 1] for n in heirs + headings(self.new, heirs[0])]
        peers = [line for line in lines if _margin(line) == margin][:_MOST_CANDIDATES]
        return bool(peers) and all(growth(line) <= 0 for line in peers)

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


def starts_of(run: list[bytes], lines: list[bytes]) -> list[int]:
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
    # A Go method has its receiver before its name.
    end = line.find(b"(", len(b"func (") if line.startswith(b"func (") else 0)
    return line if end < 0 else line[:end]


def _margin(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _is_comment(line: bytes) -> bool:
    return line.lstrip().startswith(_COMMENTS)


def _opens(line: bytes) -> bool:
    """Say whether a line can head a block. The `) -> int:` of a wrapped signature does not."""
    return is_worded(line) and not line.lstrip().startswith(_BLOCK_EDGES)


def _block_end(lines: list[bytes], first: int) -> int:
    """Return the last line that is indented under line `first`, or that closes it."""
    margin = _margin(lines[first - 1])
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
