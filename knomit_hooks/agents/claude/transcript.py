"""Reading a Claude Code transcript from any point, in linear time and flat memory."""

from __future__ import annotations

import json
import os
import stat
import time

from knomit_hooks.agents import events
from knomit_hooks.agents.claude import rows
from knomit_hooks.base import limits, reasons, state, text
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, BinaryIO

    from knomit_hooks.agents.events import Event

    # The rows on a line, and whether they were all that it held.
    Parsed = tuple[list[dict[str, Any]], bool]

_BUFFER_BYTES = 256 * 1024
_BOOKMARK_BYTES = 512
# Far more than one context window leaves behind.
_COMPACTION_SEARCH_BYTES = 128 * limits.MIB

_HEAD_BYTES = 512
_TYPE_KEY = b'"type":"'
_WANTED_TYPES = tuple(f'{name}"'.encode() for name in rows.ROW_TYPES)
_ROW_OPENING = '{"parentUuid"'
# Searching is several times faster for bytes that end in a rare one.
_ROW_MARK = b'{"parentU'
_MOST_RESTARTS = 4
# From here on, the faster parser saves more time than its import takes.
BULK_BYTES = 16 * limits.MIB

_decode_json = json.JSONDecoder(strict=False).raw_decode


class ClaudeTranscript(events.Transcript):
    """A transcript of Claude Code's, which has a JSON row on each line.

    `batch_bytes` is the size of all the transcripts that the caller is about to read, which
    decides whether a faster parser is worth importing.
    """

    def __init__(self, path: str, *, batch_bytes: int = 0) -> None:
        super().__init__(path)
        self._batch_bytes = batch_bytes
        self._oversized_lines = 0
        self._ran_out_of_time = False
        self._file = _open(path)

    def close(self) -> None:
        self._file.close()

    def events(self, seconds: float = float("inf")) -> Iterator[Event]:
        give_up = time.monotonic() + seconds
        parse = parser_for(max(self._size() - self.offset, self._batch_bytes))
        for line, end in self._lines(self.offset):
            is_whole = line.endswith(b"\n")
            if is_whole and _is_surely_unwanted(line):
                self.rows_read += 1
            else:
                found, is_sound = parse(line)
                if not (is_whole or is_sound):
                    return
                self.broken_lines += not is_sound
                for row in found:
                    self.rows_read += "type" in row
                    yield from rows.events_in(row, self.offset)
            self.offset = end
            if time.monotonic() > give_up:
                self._ran_out_of_time = True
                return

    def events_at(self, offset: int) -> list[Event]:
        position = self._file.tell()
        line, _ = next(self._lines(offset), (b"", offset))
        self._file.seek(position)
        return [event for row in parse(line)[0] for event in rows.events_in(row, offset)]

    def bookmark(self, offset: int) -> str:
        self._file.seek(start := max(0, offset - _BOOKMARK_BYTES))
        return state.fingerprint(self._file.read(offset - start).hex())

    def stretch_starts(self) -> list[int]:
        start = max(0, self._size() - _COMPACTION_SEARCH_BYTES)
        starts = [start]
        for line, end in self._lines(start):
            if b"compact_boundary" in line or b"isCompactSummary" in line:
                found = (event for row in parse(line)[0] for event in rows.events_in(row))
                if any(isinstance(event, events.Compaction) for event in found):
                    starts.append(start)
            start = end
        return starts[::-1]

    def damage(self) -> KnomitError | None:
        if self.broken_lines and not self.rows_read:
            message = f"{self.path} is not a Claude Code transcript, which has a JSON row a line"
            return KnomitError(reasons.INVALID_TRANSCRIPT, message)
        if self._oversized_lines:
            message = limits.too_large(f"a line of {self.path}", limits.TRANSCRIPT_LINE_BYTES)
            return KnomitError(reasons.TOO_LARGE, f"{message}; the other lines were read")
        if self._ran_out_of_time:
            message = f"{self.path} is too long to read at once; the next turn reads on"
            return KnomitError(reasons.CATCHING_UP, message)
        return None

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


def _is_surely_unwanted(line: bytes) -> bool:
    """Spot a bookkeeping row by its first bytes. Any unfamiliar layout is parsed in full."""
    key = line.find(_TYPE_KEY, 0, _HEAD_BYTES)
    return (
        key > 0
        and not line.startswith(_WANTED_TYPES, key + len(_TYPE_KEY))
        # With another brace before it, this would be the type of something inside the row.
        and line.find(b"{", 1, key) < 0
        # A second row can follow on the same line.
        and line.find(_ROW_MARK, 1) < 0
        and (b"}{" not in line or b'}{"' not in line)
    )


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
            position = content.find(_ROW_OPENING, position + 1)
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
        message = f"{path} is UTF-16 or UTF-32 text; save it as UTF-8, as Claude Code does"
        raise KnomitError(reasons.INVALID_TRANSCRIPT, message)
    return file
