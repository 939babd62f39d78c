"""Server-sent events, read in linear time and within a limit.

This works on bytes, since text methods also break lines at U+2028, which JSON may hold raw.
"""

import codecs
from collections.abc import Iterable, Iterator

# What a line may hold besides its share of the data.
_FIELD_OVERHEAD = len(codecs.BOM_UTF8 + b"data: ")


class EventTooLargeError(Exception):
    """An event's data, or any one line, is over the limit."""


def read_events(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Yield the data of each `message` event that has any. One left unfinished is dropped."""
    kind, data = b"", bytearray()
    for number, line in enumerate(_lines(chunks, limit + _FIELD_OVERHEAD)):
        if number == 0:
            line = line.removeprefix(codecs.BOM_UTF8)
        field, _, value = line.partition(b":")
        if field == b"event":
            kind = value.removeprefix(b" ")
        elif field == b"data":
            data += value.removeprefix(b" ")
            if len(data) > limit:
                raise EventTooLargeError
            data += b"\n"
        elif not line:
            if kind in (b"", b"message") and data[:-1]:
                yield bytes(data[:-1])
            kind, data = b"", bytearray()


def _lines(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Split at CR, LF or CRLF, wherever the chunks happen to end."""
    line = bytearray()
    after_cr = False
    for chunk in filter(None, chunks):
        for piece in (chunk.removeprefix(b"\n") if after_cr else chunk).splitlines(keepends=True):
            line += piece.rstrip(b"\r\n")
            if len(line) > limit:
                raise EventTooLargeError
            if piece.endswith((b"\r", b"\n")):
                complete, line = bytes(line), bytearray()
                yield complete
        after_cr = chunk.endswith(b"\r")
