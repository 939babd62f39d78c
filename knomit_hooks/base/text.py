"""Turning bytes into text, and other people's text into one safe line."""

import codecs
import json

# Control characters move a terminal's cursor, and bidirectional overrides reorder what it shows.
_INVISIBLE = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_TO_SPACE = dict.fromkeys(_INVISIBLE, " ")
_AS_WINDOWS_1252 = "knomit-windows-1252"


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _read_as_windows_1252)


def decode(data: bytes) -> str:
    """Read text as editors save it: UTF-8, -16 or -32, with or without a BOM, or Windows-1252."""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, _AS_WINDOWS_1252 if encoding.startswith("utf-8") else "replace")


def is_wide(data: bytes) -> bool:
    """Say whether `data` is UTF-16 or UTF-32."""
    return not json.detect_encoding(data).startswith("utf-8")


def one_line(text: str, limit: int | None = None) -> str:
    """Return `text` with no line break, control character or lone surrogate."""
    if not text.isprintable():
        text = text.translate(_TO_SPACE).encode("utf-8", "replace").decode()
    line = " ".join(text.split())
    return line if limit is None else clip(line, limit)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    """Return "1 fact" or "2 facts"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
