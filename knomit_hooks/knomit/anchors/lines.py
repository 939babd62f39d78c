"""Whether some lines of a file survived an edit, wherever they now sit."""

import codecs
from difflib import SequenceMatcher

from knomit_hooks.knomit.anchors.worktree import with_lf


def split_lines(content: bytes) -> list[bytes]:
    lines = with_lf(content.removeprefix(codecs.BOM_UTF8)).split(b"\n")
    return lines[:-1] if lines[-1] == b"" else lines


def survived(old: list[bytes], new: list[bytes], first: int, last: int) -> bool:
    """`first` and `last` count from 1, and lie within `old`."""
    cited = old[first - 1 : last]
    copies_now = _count(cited, new)
    if copies_now == 0 or copies_now >= _count(cited, old):
        return copies_now > 0
    # Lines such as `return None` stand in several places, and one is gone. Was it ours?
    return any(
        start < first and last <= start + size
        for start, _, size in SequenceMatcher(None, old, new).get_matching_blocks()
    )


def _count(run: list[bytes], lines: list[bytes]) -> int:
    def framed(some: list[bytes]) -> bytes:
        # Each line gets an opening and a closing mark of its own, so only whole lines match.
        return b"".join(b"\n<%b\n>" % line for line in some)

    return framed(lines).count(framed(run))
