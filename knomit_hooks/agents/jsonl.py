"""Reading a transcript of JSON lines from any point, in linear time and flat memory."""

from __future__ import annotations

import json
import os
import stat
import time
from abc import abstractmethod

from knomit_hooks.agents import events
from knomit_hooks.base import limits, reasons, state, text
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, BinaryIO

    from knomit_hooks.agents.events import Event

    Row = dict[str, Any]
    # The rows on a line, and whether they were all that it held.
    Parsed = tuple[list[Row], bool]

_BUFFER_BYTES = 256 * 1024
_BOOKMARK_BYTES = 512
# Far more than one context window leaves behind.
_COMPACTION_SEARCH_BYTES = 128 * limits.MIB

_FIRST_LINES = 50
# How a row begins, in Claude Code's transcripts, Codex's and Gemini's.
_ROW_OPENINGS = ('{"parentUuid"', '{"timestamp":"', '{"id":"')
_MOST_RESTARTS = 4
# From here on, the faster parser saves more time than its import takes.
BULK_BYTES = 16 * limits.MIB

_decode_json = json.JSONDecoder(strict=False).raw_decode


class JsonlTranscript(events.Transcript):
    """A transcript with a JSON row on each line. A subclass says what the rows mean.

    `compaction_marks` are bytes of which any line that records a compaction has one.
    `batch_bytes` is the size of all the transcripts that the caller is about to read, which
    decides whether a faster parser is worth importing. A subclass notes when it `has_dialogue`,
    and when it `has_strange_rows`: the second without the first is a format that we do not know.
    """

    compaction_marks: tuple[bytes, ...] = ()
    has_dialogue = has_strange_rows = False

    def __init__(self, path: str, *, batch_bytes: int = 0) -> None:
        super().__init__(path)
        self._batch_bytes = batch_bytes
        self._oversized_lines = 0
        self._ran_out_of_time = self._has_read_start = False
        self._file = _open(path)

    @abstractmethod
    def events_in(self, row: Row, offset: int) -> Iterable[Event]:
        """Return the events that `row` records, in order. `offset` is where its line starts."""

    def new_events_in(self, row: Row, offset: int) -> Iterable[Event]:
        """Return those of the row's events that no earlier row has given."""
        return self.events_in(row, offset)

    @abstractmethod
    def is_surely_unwanted(self, line: bytes) -> bool:
        """Spot a bookkeeping row by its first bytes. Any unfamiliar layout is parsed in full."""

    def close(self) -> None:
        self._file.close()

    def events(self, seconds: float = float("inf")) -> Iterator[Event]:
        self._has_read_start |= not self.offset
        give_up = time.monotonic() + seconds
        parse = parser_for(max(self._size() - self.offset, self._batch_bytes))
        is_unwanted, events_in = self.is_surely_unwanted, self.new_events_in
        for line, end in self._lines(self.offset):
            is_whole = line.endswith(b"\n")
            if is_whole and is_unwanted(line):
                self.rows_read += 1
            else:
                found, is_sound = parse(line)
                if not (is_whole or is_sound):
                    return
                self.broken_lines += not is_sound
                for row in found:
                    self.rows_read += bool(row)
                    yield from events_in(row, self.offset)
            self.offset = end
            if time.monotonic() > give_up:
                self._ran_out_of_time = True
                return

    def events_at(self, offset: int) -> list[Event]:
        position = self._file.tell()
        line, _ = next(self._lines(offset), (b"", offset))
        self._file.seek(position)
        return [event for row in parse(line)[0] for event in self.events_in(row, offset)]

    def bookmark(self, offset: int) -> str:
        return state.fingerprint(self._bytes_before(offset, _BOOKMARK_BYTES).hex())

    def stretch_starts(self) -> list[int]:
        start = max(0, self._size() - _COMPACTION_SEARCH_BYTES)
        starts = [start]
        for line, end in self._lines(start):
            if any(map(line.__contains__, self.compaction_marks)):
                found = (event for row in parse(line)[0] for event in self.events_in(row, start))
                if any(isinstance(event, events.Compaction) for event in found):
                    starts.append(start)
            start = end
        return starts[::-1]

    def damage(self) -> KnomitError | None:
        if self.broken_lines and not self.rows_read:
            message = f"{self.path} is not a transcript in a known format, with a JSON row a line"
            return KnomitError(reasons.INVALID_TRANSCRIPT, message)
        if self._has_read_start and self.has_strange_rows and not self.has_dialogue:
            message = f"{self.path} is from a release of its agent whose format is unknown"
            return KnomitError(reasons.UNKNOWN_FORMAT, f"{message}; upgrade knomit-claude")
        if self._oversized_lines:
            message = limits.too_large(f"a line of {self.path}", limits.TRANSCRIPT_LINE_BYTES)
            return KnomitError(reasons.TOO_LARGE, f"{message}; the other lines were read")
        if self._ran_out_of_time:
            message = f"{self.path} is too long to read at once; the next turn reads on"
            return KnomitError(reasons.CATCHING_UP, message)
        return None

    def _bytes_before(self, offset: int, most: int) -> bytes:
        position = self._file.tell()
        self._file.seek(start := max(0, offset - most))
        data = self._file.read(offset - start)
        self._file.seek(position)
        return data

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _lines(self, offset: int) -> Iterator[tuple[bytes, int]]:
        """Yield each line with the offset of its end."""
        self._file.seek(offset)
        while line := self._file.readline(_BUFFER_BYTES):
            offset += len(line)
            if len(line) == _BUFFER_BYTES:
                start = offset - len(line)
                line = _abridged(self._pieces(line))
                offset = self._file.tell()
                if offset - start > limits.TRANSCRIPT_LINE_BYTES:
                    if not line.endswith(b"\n"):
                        return
                    self._oversized_lines += 1
                    line = b"\n"
            yield line, offset

    def _pieces(self, piece: bytes) -> Iterator[bytes]:
        """Yield the line that begins with `piece`. Past the limit, yield only how it ends."""
        size = 0
        while piece:
            size += len(piece)
            is_last = piece.endswith(b"\n")
            if size <= limits.TRANSCRIPT_LINE_BYTES or is_last:
                yield piece
            piece = b"" if is_last else self._file.readline(_BUFFER_BYTES)


def first_rows(path: str) -> Iterator[Row]:
    """Yield the rows of a transcript's first lines, which say whose it is."""
    with _open(path) as file:
        file.seek(0)
        for _ in range(_FIRST_LINES):
            yield from filter(None, parse(file.readline(_BUFFER_BYTES))[0])


def text_at(holder: Row, field: str) -> str:
    """Return a field if it is text, and otherwise ""."""
    value = holder.get(field)
    return value if isinstance(value, str) else ""


def object_at(holder: Row, field: str) -> Row:
    """Return a field if it is an object, and otherwise an empty one."""
    value = holder.get(field)
    return value if isinstance(value, dict) else {}


def objects_at(holder: Row, field: str) -> list[Row]:
    """Return the objects in a field that is a list."""
    value = holder.get(field)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def without(text: str, opening: str, *closing: str) -> str:
    """Cut each span that runs from `opening` through each of `closing` in turn."""
    kept: list[str] = []
    position = 0
    while (start := text.find(opening, position)) >= 0:
        end = start
        for mark in closing:
            if (end := text.find(mark, end)) < 0:
                return "".join([*kept, text[position:]])
            end += len(mark)
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]])


def parser_for(size: int) -> Callable[[bytes], Parsed]:
    """Return `parse` or, to read that many bytes, a faster function with the same results."""
    if size < BULK_BYTES:
        return parse
    from pydantic_core import from_json

    def parse_quickly(line: bytes) -> Parsed:
        try:
            row = from_json(line)
        except ValueError:
            return parse(line)
        return ([row], True) if isinstance(row, dict) else parse(line)

    return parse_quickly


def parse(line: bytes) -> Parsed:
    """Return the rows on a line, and whether they were all that it held."""
    try:
        row, end = _decode_json(content := line.decode())
        if isinstance(row, dict) and not content[end:].strip():
            return [row], True
    except (ValueError, RecursionError):
        pass
    # The padding keeps damage at the start from passing for a byte-order mark.
    return _salvage(text.decode(b"    " + line))


def _abridged(pieces: Iterable[bytes]) -> bytes:
    """Join a line's pieces, leaving out the middle of any JSON string that spans several.

    Only the two ends of a text are ever examined, and parsing all of it would take up to ten
    times its size in memory.
    """
    kept: list[bytes] = []
    carried, inside = b"", 0
    for piece in pieces:
        whole, carried = _split_off_escape(carried + piece)
        has_quote = b'"' in whole.replace(b"\\\\", b"").replace(b'\\"', b"")
        inside = 0 if has_quote else inside + 1
        if inside > 2:
            kept.pop()
        kept.append(whole)
    return b"".join([*kept, carried])


def _split_off_escape(data: bytes) -> tuple[bytes, bytes]:
    """Split before an escape sequence that may be unfinished, if `data` ends with one."""
    last = data.rfind(b"\\", -len(b"\\u0000"))
    backslashes_before = last - len(data[:last].rstrip(b"\\"))
    cut = len(data) if last < 0 or backslashes_before % 2 else last
    return data[:cut], data[cut:]


def _salvage(content: str) -> Parsed:
    found, position, restarts = [], 0, 0
    while (position := _next_value(content, position)) < len(content):
        try:
            value, position = _decode_json(content, position)
        except (ValueError, RecursionError):
            # A writer that was killed leaves half a row, and the next one appends to it.
            restarts += 1
            starts = (content.find(opening, position + 1) for opening in _ROW_OPENINGS)
            position = next((start for start in starts if start >= 0), -1)
            if position < 0 or restarts > _MOST_RESTARTS:
                break
        else:
            found.append(value)
    objects = [value for value in found if isinstance(value, dict)]
    return objects, not restarts and len(objects) == len(found)


def _next_value(content: str, position: int) -> int:
    while position < len(content) and content[position] in " \t\r\n\0\ufeff":
        position += 1
    return position


def _open(path: str) -> BinaryIO:
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise KnomitError(reasons.UNREADABLE_TRANSCRIPT, f"{path} is not a file")
        file = open(path, "rb", _BUFFER_BYTES)  # noqa: SIM115
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise KnomitError(reasons.NO_TRANSCRIPT, f"there is no transcript at {path}") from None
    except OSError as error:
        message = f"cannot read {path}: {error.strerror}"
        raise KnomitError(reasons.UNREADABLE_TRANSCRIPT, message) from error
    head = file.read(4)
    if any(head) and text.is_wide(head):
        file.close()
        message = f"{path} is UTF-16 or UTF-32 text; save it as UTF-8, as the agent does"
        raise KnomitError(reasons.INVALID_TRANSCRIPT, message)
    return file
