"""Whether some lines of a file survived an edit, wherever they now sit."""

import codecs
from difflib import SequenceMatcher

from knomit_hooks.knomit.anchors.worktree import with_lf

# A run this long that turns up elsewhere has moved. A shorter one may be a coincidence.
_DISTINCTIVE_LINES = 3


def split_lines(content: bytes) -> list[bytes]:
    lines = with_lf(content.removeprefix(codecs.BOM_UTF8)).split(b"\n")
    return lines[:-1] if lines[-1] == b"" else lines


def survived(old: list[bytes], new: list[bytes], first: int, last: int) -> bool:
    """`first` and `last` count from 1, and lie within `old`."""
    cited = old[first - 1 : last]
    if not _count(cited, new):
        return False
    in_context = old[max(first - 2, 0) : last + 1]
    if _count(in_context, new) >= _count(in_context, old):
        return True
    has_all_copies = _count(cited, new) >= _count(cited, old)
    if has_all_copies and sum(bool(line.strip()) for line in cited) >= _DISTINCTIVE_LINES:
        return True
    # A line such as `return None` stands in many places, so ask what became of this one.
    fates = {
        fate
        for fate, start, end, _, _ in SequenceMatcher(None, old, new).get_opcodes()
        if start < last and first <= end
    }
    return fates == {"equal"} or (has_all_copies and "replace" not in fates)


def _count(run: list[bytes], lines: list[bytes]) -> int:
    def framed(some: list[bytes]) -> bytes:
        # Each line gets an opening and a closing mark of its own, so only whole lines match.
        return b"".join(b"\n<%b\n>" % line for line in some)

    return framed(lines).count(framed(run))
