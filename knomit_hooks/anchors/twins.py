"""Telling cited lines from identical ones in the same file, in a clone that lacks the cited blob.

Their *setting* is `COPIES:N-HASH:N-HASH`: how often they stood in the file, and then two hashes of
what was around them, each with the number of copies that shared it. The first is of the lines that
they stand under, and the second of the line above and the line below. Fact files store it, so it
must not change.
"""

from __future__ import annotations

import re
from itertools import pairwise

from knomit_hooks.anchors.lines import Span, block_of, is_distinctive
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
    in_outline = [copy for copy in copies if _outline(lines, copy) == was[3]]
    if was[1] != "1" and was[2] == "1" and len(in_outline) == 1:
        return in_outline[0]
    in_place = [copy for copy in copies if _neighbours(lines, copy) == was[5]]
    if len(in_place) >= int(was[4]) and in_place:
        if both := [copy for copy in in_place if copy in in_outline]:
            return both[0]
        # Either its heading was renamed, or this is a new twin and the cited copy was changed.
        changed = _overwritten(lines, copies, was[5])
        return None if any(_outline(lines, place) == was[3] for place in changed) else in_place[0]
    if _overwritten(lines, copies, was[5]):
        return None
    if len(in_outline) >= int(was[2]) and in_outline:
        return in_outline[0]
    if len(copies) < int(was[1]):
        return None
    # With as many copies as before, a heading was renamed, unless the cited one's is still there.
    return None if was[1] != "1" and _has_block(lines, was[3]) else copies[0]


def _has_block(lines: list[bytes], outline: str) -> bool:
    """Say whether any line stands under `outline`. The first line of each block tells."""
    pairs = enumerate(pairwise(lines), 2)
    firsts = (n for n, (above, _) in pairs if above.rstrip().endswith((b":", b"{", b"]")))
    return any(_outline(lines, (first, first)) == outline for first in firsts)


def _overwritten(lines: list[bytes], copies: list[Span], neighbours: str) -> list[Span]:
    """List the places where other text now stands between the cited lines' neighbours."""
    more = copies[0][1] - copies[0][0]
    places = {(first, first + more) for first in range(1, len(lines) - more + 1)} - set(copies)
    return [one for one in places if lines[one[0] - 1] and _neighbours(lines, one) == neighbours]


def _outline(lines: list[bytes], span: Span) -> str:
    return _hash(block_of(lines, span[0]))


def _neighbours(lines: list[bytes], span: Span) -> str:
    sides = (range(span[0] - 2, -1, -1), range(span[1], len(lines)))
    return _hash([next((lines[n] for n in side if lines[n].strip()), b"") for side in sides])


def _hash(lines: list[bytes]) -> str:
    return hex_digest(b"\n".join(line.strip() for line in lines), 4)
