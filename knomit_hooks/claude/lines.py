"""Parse the bytes of one transcript line into rows, however long or damaged it is."""

from __future__ import annotations

import json

from knomit_hooks.base import limits, text
from knomit_hooks.claude import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    # The rows on a line, and whether they were all that it held.
    Parsed = tuple[list[dict[str, Any]], bool]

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


def abridged(pieces: Iterable[bytes]) -> bytes:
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


def is_surely_unwanted(line: bytes) -> bool:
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
