"""What happened to one cited text between two versions of its file."""

from collections.abc import Iterator
from functools import cached_property

from knomit_hooks.base import text
from knomit_hooks.knomit.anchors.line_diff import hunks
from knomit_hooks.knomit.anchors.lines import Edit, Span

MOST_DIFF_LINES = 400


class CitedChange:
    """The lines `span` of the old version, or all of it, held against the new one at `path`."""

    def __init__(self, path: str, edit: Edit, span: Span | None) -> None:
        self.path = path
        self.edit = edit
        self.span = span
        self._intact_at = edit.find_intact(span) if span else None
        self.is_intact = self._intact_at is not None if span else edit.old == edit.new

    def towards(self, lines: list[bytes]) -> "CitedChange":
        """Hold the same cited text against another version."""
        if lines == self.edit.new:
            return self
        return CitedChange(self.path, Edit(self.edit.old, lines), self.span)

    @property
    def is_cosmetic(self) -> bool:
        """Say whether only comments or layout changed."""
        return self._reformatted_at is not None

    @property
    def lines(self) -> Span | None:
        """Return where the cited range now sits. A whole file has no range."""
        if self.span is None:
            return None
        return self._intact_at or self._reformatted_at or self._replaced_by

    def leaves_the_same_text(self, other: "CitedChange") -> bool:
        """Say whether both changes turned the cited text into the same lines."""
        return self._new_text() == other._new_text()

    def diff(self, old_path: str) -> str:
        """Return the change to the cited text as a unified diff, with the file's line numbers."""
        old, new = self.edit.old, self.edit.new
        if b"\0" in b"".join(old + new):
            return "Binary files differ\n"
        rows = list(_unified(old, self.span or (1, len(old)), new, self.lines or (1, len(new))))
        if (left_out := len(rows) - MOST_DIFF_LINES) > 0:
            rows[MOST_DIFF_LINES:] = [f"... and {text.counted(left_out, 'more line')}"]
        return "".join(f"{row}\n" for row in (f"--- a/{old_path}", f"+++ b/{self.path}", *rows))

    def _new_text(self) -> list[bytes]:
        first, last = self._replaced_by or (1, len(self.edit.new))
        return self.edit.new[first - 1 : last]

    @cached_property
    def _replaced_by(self) -> Span | None:
        return self.span and self.edit.find_changed(self.span)

    @cached_property
    def _reformatted_at(self) -> Span | None:
        if self.is_intact or not self.edit.new:
            return None
        # Pygments is slow to import, and most anchors never get here.
        from knomit_hooks.knomit.anchors import cosmetic

        if self.span and self._replaced_by:
            return cosmetic.find_reformatted(self.path, self.edit, self.span, self._replaced_by)
        return (1, len(self.edit.new)) if cosmetic.is_same_code(self.path, self.edit) else None


def _unified(old: list[bytes], was: Span, new: list[bytes], now: Span) -> Iterator[str]:
    before, after = old[was[0] - 1 : was[1]], new[now[0] - 1 : now[1]]
    for steps in hunks(before, after):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = steps[0], steps[-1]
        removed = _numbered(was[0] + start, end - start)
        yield f"@@ -{removed} +{_numbered(now[0] + new_start, new_end - new_start)} @@"
        for fate, start, end, new_start, new_end in steps:
            sign = " " if fate == "equal" else "-"
            yield from (sign + text.decode(line) for line in before[start:end])
            if fate != "equal":
                yield from ("+" + text.decode(line) for line in after[new_start:new_end])


def _numbered(first: int, count: int) -> str:
    """Write a hunk's range. An empty one is numbered by the line before it."""
    return f"{first if count else first - 1},{count}"
