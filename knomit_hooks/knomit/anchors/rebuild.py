"""Rebuilding a version of a file that was cited while uncommitted, and then edited again.

It is usually the committed change without the hunks that came last. Its blob id proves a guess
right, so a wrong version is never taken for it.
"""

from itertools import chain, combinations, islice

from knomit_hooks.base import git, limits
from knomit_hooks.knomit.anchors.blobs import is_blob
from knomit_hooks.knomit.anchors.line_diff import diff_lines

_MOST_GUESSES = 1024
_MOST_BYTES_HASHED = 16 * limits.MIB


def rebuild(blob: str, before: bytes, after: bytes) -> bytes | None:
    """Return the content of `blob`, if it is `before` with some of the hunks that give `after`."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    pieces = [
        (b"".join(old[start:end]), b"".join(new[new_start:new_end]))
        for _, start, end, new_start, new_end in diff_lines(old, new)
    ]
    hunks = [index for index, (was, now) in enumerate(pieces) if was != now]
    fewest_first = chain.from_iterable(combinations(hunks, n) for n in range(1, len(hunks)))
    guesses = min(_MOST_GUESSES, _MOST_BYTES_HASHED // (len(before) + len(after) + 1))
    for few in islice(fewest_first, guesses // 2):
        git.check_time()
        # Either these hunks came after the citing, or they alone came before it.
        for came_later in (True, False):
            content = b"".join(
                was if (index in few) == came_later else now
                for index, (was, now) in enumerate(pieces)
            )
            if is_blob(content, blob):
                return content
    return None
