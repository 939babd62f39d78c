"""Telling a merge conflict, with markers of any size, from one that a code fence quotes."""

import re
from collections import Counter
from itertools import pairwise

_MARKER = re.compile(r"^(?:(?P<arrows><++|>++)(?P<label> .*)?|(?P<rule>=++)[ \t]*+)$", re.M)
_USUAL_SIZE = 7


def marker_lines(source: str) -> list[int]:
    """List the lines, counted from 0, that look like git's markers, in a fence or not.

    Markers of any size count as a set of three. A long one with a label also counts alone, as
    what is left of a conflict that was half resolved.
    """
    found: set[int] = set()
    begun: dict[int, list[int]] = {}
    line = offset = 0
    for marker in _MARKER.finditer(source):
        line, offset = line + source.count("\n", offset, marker.start()), marker.start()
        run, label = marker["arrows"] or marker["rule"], (marker["label"] or "").strip()
        so_far = begun.get(len(run), [])
        if len(run) >= _USUAL_SIZE and label and not label.endswith(("<", ">")):
            found.add(line)
        if run[0] == "<":
            begun[len(run)] = [line]
        elif run[0] == "=" and len(so_far) == 1:
            so_far.append(line)
        elif run[0] == ">" and len(so_far) == 2:
            found.update(begun.pop(len(run)), [line])
    return sorted(found)


def first_conflict(source: str, markdown_start: int) -> int | None:
    """Return the first marker's line, from 0, that no fence after `markdown_start` holds."""
    if not (markers := marker_lines(source)):
        return None
    above = source.count("\n", 0, markdown_start)
    fenced = _fenced_lines(source[markdown_start:])
    return next((line for line in markers if line - above not in fenced), None)


def first_intruder(source: str, earlier: str) -> int | None:
    """Return the first marker's line, from 0, that parts two lines which `earlier` had together.

    git puts markers into text that one side had, where a quotation comes with lines of its own.
    """
    lines, markers = source.split("\n"), marker_lines(source)
    earlier = earlier.replace("\r\n", "\n")
    if len(marker_lines(earlier)) >= len(markers):
        return None
    parted = Counter(pairwise(earlier.split("\n"))) - Counter(pairwise(lines))
    for first in markers:
        # A side that is empty had together the lines on either side of the whole conflict.
        ends = [last for last in markers if last >= first and lines[last][0] == ">"][:1]
        for last in (first, *ends):
            if 0 < first <= last < len(lines) - 1 and parted[lines[first - 1], lines[last + 1]]:
                return first
    return None


def _fenced_lines(markdown: str) -> set[int]:
    """Return the lines in fences that are closed. An open one would hide all that follows it."""
    # Few facts hold a marker, and the parser is slow to import.
    from markdown_it import MarkdownIt

    fenced: set[int] = set()
    for block in MarkdownIt("commonmark").disable("inline").parse(markdown + "\n"):
        if block.type == "fence" and block.map:
            opening, end = block.map
            if opening + block.content.count("\n") + 2 == end:
                fenced.update(range(opening, end))
    return fenced
