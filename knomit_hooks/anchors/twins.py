"""Telling cited lines from identical ones in the same file, in a clone that lacks the cited blob.

Their *setting* is `COPIES:N-HASH:N-HASH`: how often they stood in the file, and then two hashes of
what was around them, each with the number of copies that shared it. The first is of the lines that
they are indented under, and the second of the line above and the line below. Fact files store it,
so it must not change.
"""

from __future__ import annotations

import re

from knomit_hooks.anchors.lines import Span, headings, is_distinctive
from knomit_hooks.base.hashing import hex_digest

_SETTING = r"(\d{1,9}):(\d{1,9})-(\w+):(\d{1,9})-(\w+)"


def setting_of(lines: list[bytes], span: Span, copies: list[Span]) -> str:
    """Describe where `span` stands among its `copies`, or give "" if it cannot be mistaken."""
    if len(copies) == 1 and is_distinctive(lines[span[0] - 1 : span[1]]):
        return ""
    parts = [str(len(copies))]
    for around in (_outline, _neighbours):
        own = around(lines, span)
        parts.append(f"{sum(around(lines, copy) == own for copy in copies)}-{own}")
    return ":".join(parts)


def the_cited_copy(lines: list[bytes], copies: list[Span], setting: str) -> Span | None:
    """Pick the first of `copies` that can be the cited one. None means that all are its twins."""
    if not (copies and (was := re.fullmatch(_SETTING, setting))):
        return next(iter(copies), None)
    in_place = [copy for copy in copies if _neighbours(lines, copy) == was[5]]
    if len(in_place) >= int(was[4]) and in_place:
        return next((copy for copy in in_place if _outline(lines, copy) == was[3]), in_place[0])
    if _was_overwritten(lines, copies, was[5]):
        return None
    in_outline = [copy for copy in copies if _outline(lines, copy) == was[3]]
    if len(in_outline) >= int(was[2]) and in_outline:
        return in_outline[0]
    return copies[0] if len(copies) >= int(was[1]) else None


def _was_overwritten(lines: list[bytes], copies: list[Span], neighbours: str) -> bool:
    """Say whether other text now stands between the cited lines' neighbours."""
    more = copies[0][1] - copies[0][0]
    places = {(first, first + more) for first in range(1, len(lines) - more + 1)} - set(copies)
    return any(lines[place[0] - 1] and _neighbours(lines, place) == neighbours for place in places)


def _outline(lines: list[bytes], span: Span) -> str:
    return _hash([lines[number - 1] for number in headings(lines, span[0])])


def _neighbours(lines: list[bytes], span: Span) -> str:
    sides = (range(span[0] - 2, -1, -1), range(span[1], len(lines)))
    return _hash([next((lines[n] for n in side if lines[n].strip()), b"") for side in sides])


def _hash(lines: list[bytes]) -> str:
    return hex_digest(b"\n".join(line.strip() for line in lines), 4)
