"""Finding the block's markers in Markdown. One that is quoted in a code fence does not count."""

import re
from dataclasses import dataclass

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold import bundled
from knomit_hooks.scaffold.draft import Draft

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\n|\r|\Z)")
_OPENING = re.compile(r" {0,3}<!--\s*+knomit:integration(?:\s++v(\d{1,9}))?\s*+-->\s*+")
_CLOSING = re.compile(r" {0,3}<!--\s*+/knomit:integration\s*+-->\s*+")
_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*+$)|~{3,}+)(.*)")


@dataclass(frozen=True)
class Span:
    """A block. `start` includes our line above it; `text` runs from marker to marker, with LF."""

    start: int
    end: int
    version: int
    text: str


@dataclass(frozen=True)
class _Marker:
    """A marker. `version` is None for a closing marker, and 0 if an opening one has none."""

    line_number: int
    line: re.Match[str]
    previous: re.Match[str] | None
    version: int | None


def find_block(draft: Draft) -> Span | None:
    """Return the one block. Markers that do not pair up are an error: its end would be a guess."""
    markers, _ = _scan(draft.text)
    match markers:
        case []:
            return None
        case [_Marker(version=int(version)) as opening, _Marker(version=None) as closing]:
            start, end = opening.line.start(), closing.line.end(1)
            lines = _LINE.findall(draft.text, start, end)
            if opening.previous and opening.previous[1].strip() == bundled.line_above_block():
                start = opening.previous.start()
            return Span(start, end, version, "\n".join(lines).rstrip("\n"))
    numbers = ", ".join(str(marker.line_number) for marker in markers[:10])
    raise KnomitError(
        "unmergeable",
        f"{draft.name}, line {markers[0].line_number}, column 1: the knomit markers (on line "
        f"{numbers}) do not make one block; keep one `<!-- knomit:integration ... -->` and, "
        "after it, one `<!-- /knomit:integration -->`",
    )


def safe_end(text: str) -> int:
    """Return where a block can be added: the end, or before a code fence that never closes."""
    return _scan(text)[1]


def _scan(text: str) -> tuple[list[_Marker], int]:
    markers, fence, fence_start, previous = [], "", 0, None
    for number, line in enumerate(_LINE.finditer(text), start=1):
        if match := _FENCE.match(line[1]):
            if not fence:
                fence, fence_start = match[1], line.start()
            elif match[1].startswith(fence) and not match[2].strip():
                fence = ""
        elif not fence and (match := _OPENING.fullmatch(line[1])):
            markers.append(_Marker(number, line, previous, int(match[1] or 0)))
        elif not fence and _CLOSING.fullmatch(line[1]):
            markers.append(_Marker(number, line, previous, None))
        # A formatter may put a blank line between our line and the marker.
        previous = line if line[1].strip() else previous
    return markers, fence_start if fence else len(text)
