"""How much fits on a page of the digest, and so how much of each message is shown."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from knomit_hooks.lessons.excerpts import Extent
from knomit_hooks.lessons.grouping import ID_LENGTH

PAGE_LENGTH = 25_000
LESSONS_LENGTH = 4_000
# A message of at most this many bytes is shown with what it was a reply to. Counting bytes gives
# a fair share to the scripts that say more with fewer characters.
SHORT_BYTES = 60

# Claude Code hands the model a file, not the text, for output of over 30,000 bytes.
_PAGE_BYTES = 30_000
# Kept free for the first and last lines, and for the headings.
_FRAME_LENGTH = 700
_PAGES_FOR_A_MONTH = 7
MESSAGES_IN_A_MONTH = 800


class Layout(NamedTuple):
    """Messages are cut to `clip_length`. With `counts_bytes`, a page is under 30,000 bytes."""

    clip_length: int
    counts_bytes: bool

    @property
    def room(self) -> int:
        """Return what a page has for its lessons and entries, in the unit of `size_of`."""
        return PAGE_LENGTH - _FRAME_LENGTH

    @property
    def context_bytes(self) -> int:
        """Return how much of the agent's words goes with a short message."""
        return self.clip_length // 6

    def size_of(self, line: str) -> float:
        """Return the room that a line takes. In UTF-16, as JavaScript counts, an emoji is two."""
        return 1 + self._size(len(line.encode("utf-16-le")) // 2, len(line.encode()))

    def pages_for(self, messages: Iterable[Extent]) -> int:
        """Estimate the pages that these messages take, with their ids and notes."""
        total = 0.0
        for characters, encoded in messages:
            shown = min(1, self.clip_length / max(1, characters))
            note = (self.context_bytes + len(" {agent: …}")) * (encoded <= SHORT_BYTES)
            added = ID_LENGTH + 3 + note
            total += self._size(characters * shown + added, encoded * shown + added)
        return math.ceil(total / (self.room - LESSONS_LENGTH))

    def _size(self, characters: float, encoded: float) -> float:
        return max(characters, encoded * PAGE_LENGTH / _PAGE_BYTES * self.counts_bytes)


def layout_for(month: Collection[Extent]) -> Layout:
    """Choose the most generous layout in which a month's messages take seven pages at most."""
    fitting = (layout for layout in _LAYOUTS if layout.pages_for(month) <= _PAGES_FOR_A_MONTH)
    return next(fitting, _LAYOUTS[-1])


# Best first. The last ones give up the limit in bytes, which in English never binds.
_LAYOUTS = (
    *(Layout(length, True) for length in (600, 500, 400, 320, 260)),
    *(Layout(length, False) for length in (600, 500, 400, 320, 260, 200, 160)),
)
