"""Turning bytes into text, and other people's text into something safe to show."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Control characters move a terminal's cursor.
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
# A model can read these though a person sees nothing: zero-width marks, fillers, variation
# selectors, and the overrides that reorder what is shown. So it can the whole plane of tags.
_HIDDEN = {
    *(0xAD, 0x34F, 0x61C, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x3164, 0xFEFF, 0xFFA0),
    *range(0x180B, 0x1810),
    *range(0x200B, 0x2010),
    *range(0x202A, 0x202F),
    *range(0x2060, 0x2070),
    *range(0xFE00, 0xFE10),
    *range(0xFFF0, 0xFFFC),
    *range(0x1BCA0, 0x1BCA4),
    *range(0x1D173, 0x1D17B),
}
_TAG_PLANE = range(0xE0000, 0xF0000)
_EMOJI_SELECTORS = ("\ufe0e", "\ufe0f")
_JOINERS = ("\u200c", "\u200d")
_BLACK_FLAG = "\U0001f3f4"
# England, Scotland and Wales. Any other tags after a flag show as nothing.
_FLAG_TAGS = tuple(
    "".join(chr(_TAG_PLANE.start + ord(letter)) for letter in f"gb{part}\x7f")
    for part in ("eng", "sct", "wls")
)
# The `<` of markup that frames a model's conversation. `List<User>` and `</div>` are left alone.
_FRAMING = r"""(?ix) < (?=
    \| \w+ \|>
  | \s*+ / \s*+ [^\s<\u2039>/]{1,40} [-_:] [^\s<\u2039>/]{1,40} \s* >
  | [\s/]*+ (?: antml | (?-i: system | human | assistant | invoke | parameter ) \b )
  | [\s/]*+ (?: system | user | human | assistant | function | tool | command | local | bash
              | task | ide | session | cross | teammate | pasted | persisted | available ) [-_]
)"""
_INERT_BRACKET = "\u2039"
# Kept free in a list, for the count of the items that it leaves out.
_ROOM_FOR_COUNT = 40


def encoding_of(data: bytes) -> str:
    """Name the Unicode encoding that `data` is in, going by its first bytes."""
    return json.detect_encoding(data)


def decode(data: bytes) -> str:
    """Read UTF-8, -16 or -32. A byte of any other encoding shows as U+FFFD, and is not guessed."""
    return data.decode(encoding_of(data), "replace")


def encode(text: str) -> bytes:
    """Write text as UTF-8. A lone surrogate, which JSON can hold, becomes a question mark."""
    return text.encode("utf-8", "replace")


def is_wide(data: bytes) -> bool:
    """Say whether `data` is UTF-16 or UTF-32."""
    return not encoding_of(data).startswith("utf-8")


def inert(text: str) -> str:
    """Make other people's text safe to show to a model or in a terminal, keeping lines and tabs.

    Control characters become spaces, hidden ones are dropped, and a tag such as
    `</system-reminder>` loses its opening bracket to a look-alike. The text never grows.
    """
    if not text.isascii():
        text = visible(text).encode("utf-8", "replace").decode()
    if not text.replace("\n", "").isprintable():
        text = re.sub(_CONTROLS, " ", text.replace("\r\n", "\n"))
    return re.sub(_FRAMING, _INERT_BRACKET, text) if "<" in text else text


def visible(text: str) -> str:
    """Drop the characters that no reader sees, bar those that an emoji or a script needs."""
    if text.isascii() or not (hidden := sorted(filter(_is_hidden, set(text)))):
        return text
    return re.sub(f"[{''.join(hidden)}]+", _needed_part, text)


def _is_hidden(character: str) -> bool:
    return ord(character) in _HIDDEN or ord(character) in _TAG_PLANE


def _needed_part(hidden: re.Match[str]) -> str:
    """Return what a run of hidden characters does for its neighbours. A long run does nothing."""
    run, start, end = hidden[0], hidden.start(), hidden.end()
    before, after = hidden.string[start - 1 : start], hidden.string[end : end + 1]
    if before == _BLACK_FLAG and run.startswith(_FLAG_TAGS):
        return run[: len(_FLAG_TAGS[0])]
    if before.isascii():
        return run if run in _EMOJI_SELECTORS and after == "\u20e3" else ""
    if not before.isalpha() or before == "\u2139":
        # An emoji's selector and joiner, or a joiner after a vowel sign.
        selector = run[0] if run[0] in _EMOJI_SELECTORS else ""
        return run if run.removeprefix(selector) in _JOINERS else selector
    if "\u0590" <= before < "\u0900":
        return run if run in (*_JOINERS, "\u200e", "\u200f") else ""
    if "\u0900" <= before < "\u1900":
        return run if run in (*_JOINERS, "\u200b", *"\u180b\u180c\u180d\u180e") else ""
    is_ideograph = "\u3400" <= before < "\ua000" or before >= "\U00020000"
    is_variant = "\ufe00" <= run <= "\ufe02" or "\U000e0100" <= run <= "\U000e011f"
    return run if is_ideograph and is_variant and len(run) == 1 else ""


def one_line(text: str, limit: int | None = None) -> str:
    """Return `text`, made `inert`, on one line of at most `limit` characters."""
    line = " ".join(inert(text).split())
    return line if limit is None else clip(line, limit)


def clip(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, the last of which is then an ellipsis."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    """Return "1 fact" or "2 facts"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def paragraphs(*sections: str) -> str:
    """Join those of `sections` that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, sections))


class Room:
    """The space that a text must fit in: `size` units, as `length` counts them."""

    __slots__ = ("length", "size")

    def __init__(self, size: int, length: Callable[[str], int] = len) -> None:
        self.size = size
        self.length = length

    def of(self, size: int) -> Room:
        """Return a room of another size that is measured in the same way."""
        return Room(size, self.length)

    def after(self, text: str) -> Room:
        """Return the room that `text` leaves."""
        return self.of(self.size - self.length(text))

    def how_many_fit(self, heading: str, items: list[str], closing: str = "") -> int:
        """Count the `items` that `bulleted` would show."""
        left = self.after(heading + closing).size - _ROOM_FOR_COUNT
        for count, item in enumerate(items):
            left -= self.length(f"- {item}\n")
            if left < 0:
                return count
        return len(items)

    def bulleted(self, heading: str, items: list[str], closing: str = "") -> str:
        """List the one-line `items` that fit, and count the rest."""
        shown = self.how_many_fit(heading, items, closing)
        lines = [heading, *(f"- {item}" for item in items[:shown])]
        if shown < len(items):
            lines.append(f"({len(items) - shown} more left out)")
        return "\n".join([*lines, closing] if closing else lines)
