"""A file as checks read it: its code without comments, and the way back to its lines."""

from __future__ import annotations

import json
import re

from knomit_hooks.base import limits, text
from knomit_hooks.facts.comments import blanked, comment_spans, has_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    Span = tuple[int, int]

LARGEST_FILE = 2 * limits.MIB
WAIVER = "knomit: allow"

# As in git, a file is binary if a zero byte comes this early.
_SNIFFED_BYTES = 8000
_QUOTE_LENGTH = 200
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'


class Code:
    """The `source` of the file `name`, and the same `text` with its comments blanked.

    `read_as` is a name that gives the language, and `file_lines` the file's line for each of the
    source's, where the source is only a part of the file.
    """

    def __init__(
        self, name: str, source: str, read_as: str = "", file_lines: list[int] | None = None
    ) -> None:
        self.name = name
        self.source = source
        self._read_as = read_as or name
        self._file_lines = file_lines
        self._text: str | None = None
        self._counted = (0, 0)

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = blanked(self.source, comment_spans(self._read_as, self.source))
        return self._text

    def rows_of(self, span: Span) -> tuple[int, int]:
        """Return the first and last lines of the source that a match is on, counted from 0."""
        start, end = self._trimmed(span)
        # Matches come in order, so counting goes on from the one before.
        at, row = self._counted if self._counted[0] <= start else (0, 0)
        row += self.source.count("\n", at, start)
        self._counted = (start, row)
        return row, row + self.source.count("\n", start, end)

    def line_at(self, span: Span) -> int:
        """Return the line of the file on which a match starts, counted from 1."""
        row = self.rows_of(span)[0]
        return self._file_lines[row] if self._file_lines else row + 1

    def is_waived(self, span: Span) -> bool:
        """Say whether a comment on a match's lines, or on the one above, allows it.

        Where we know of no comments, as in prose, the words count wherever they stand.
        """
        start, end = self._whole_lines(span)
        start = self.source.rfind("\n", 0, max(start - 1, 0)) + 1
        if "knomit:" not in self.source[start:end]:
            return False
        marks = re.compile(r"knomit: *allow\b").finditer(self.source, start, end)
        is_prose = not has_comments(self._read_as, self.source)
        return any(is_prose or self.text[mark.start()] == " " for mark in marks)

    def quote(self, span: Span) -> str:
        """Return a match with the rest of its lines, as one short line without secrets."""
        from knomit_hooks.base.secrets import redact

        start, end = self._whole_lines(span)
        # The cut comes second, since half of a secret would not be recognised.
        line = text.one_line(redact(self.source[start:end]))
        at = line.find(text.one_line(self.source[span[0] : span[1]]))
        if len(line) > _QUOTE_LENGTH and at > _QUOTE_LENGTH // 2:
            line = "…" + line[at - _QUOTE_LENGTH // 4 :]
        return text.clip(line, _QUOTE_LENGTH)

    def _trimmed(self, span: Span) -> Span:
        """Leave out the white space at a match's ends, which can lie on other lines."""
        matched = self.text[span[0] : span[1]]
        if not (core := matched.strip()):
            return span[0], span[0]
        start = span[1] - len(matched.lstrip())
        return start, start + len(core)

    def _whole_lines(self, span: Span) -> Span:
        start, end = self._trimmed(span)
        last = self.source.find("\n", end)
        return self.source.rfind("\n", 0, start) + 1, len(self.source) if last < 0 else last


def read_code(name: str, data: bytes) -> Code | None:
    """Read the content of the file `name`, however it was saved. A binary file gives None."""
    source = text.decode(data)
    is_marked_as_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if "\0" in source[:_SNIFFED_BYTES] or (b"\0" in data[:4] and not is_marked_as_wide):
        return None
    if "\r" in source:
        source = source.replace("\r\n", "\n") if "\n" in source else source.replace("\r", "\n")
    return (name.endswith(".ipynb") and _notebook(name, source)) or Code(name, source)


def _notebook(name: str, written: str) -> Code | None:
    """Read a notebook's code cells, without their outputs. None means that it is no notebook."""
    cell_source = rf'(?<!\\)"source"\s*:\s*(\[(?:\s*+{_JSON_STRING}\s*+,?)*+\s*\]|{_JSON_STRING})'
    try:
        book = json.loads(written)
        wanted = [cell["source"] for cell in book["cells"] if cell["cell_type"] == "code"]
        ending = book.get("metadata", {}).get("language_info", {}).get("file_extension", ".py")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    rows: list[str] = []
    file_lines: list[int] = []
    wanted.reverse()
    at, line = 0, 1
    for found in re.finditer(cell_source, written):
        if not wanted or json.loads(found[1]) != wanted[-1]:
            continue
        wanted.pop()
        cell = ""
        for piece in re.compile(_JSON_STRING).finditer(written, *found.span(1)):
            at, line = piece.start(), line + written.count("\n", at, piece.start())
            words = text.encode(json.loads(piece[0])).decode()
            file_lines += [line] * words.count("\n")
            cell += words
        if not cell.endswith("\n"):
            file_lines.append(line)
        rows.append(cell.removesuffix("\n"))
    return None if wanted else Code(name, "\n".join(rows), f"cell{ending}", file_lines)
