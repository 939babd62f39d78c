"""Our block in CLAUDE.md: finding it, judging it, putting it in and taking it out.

A marker that is quoted in a code fence does not count.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import is_wide
from knomit_hooks.install import bundled
from knomit_hooks.install.draft import Draft, open_draft
from knomit_hooks.install.layout import CLAUDE_MD, spoilt_companion
from knomit_hooks.install.wording import is_our_wording, is_same_wording

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\n|\r|\Z)")
_OPENING = re.compile(r" {0,3}<!--\s*+knomit:integration(?:\s++v(\d{1,9}))?\s*+-->\s*+")
_CLOSING = re.compile(r" {0,3}<!--\s*+/knomit:integration\s*+-->\s*+")
_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*+$)|~{3,}+)(.*)")

_LINE_END = re.compile(r"\r\n|\n|\r")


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


class State(StrEnum):
    """How a project's block compares with the installed one."""

    NONE = "none"
    CURRENT = "current"
    STALE = "stale"
    NEWER = "newer"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class BlockStatus:
    """The state of a project's block, and a sentence that describes it, with no full stop."""

    state: State
    description: str


def block_state(root: Path) -> BlockStatus:
    """Judge a project's block against the installed one."""
    name = CLAUDE_MD.name
    try:
        span = find_block(open_draft(name, files.read_bytes(root / name) or b""))
    except KnomitError as error:
        return BlockStatus(State.DAMAGED, str(error))
    state, what = _compare(span, _span_of(bundled.block()))
    return BlockStatus(state, f"{name} has {what}")


def is_mergeable_by_copier(root: Path) -> bool:
    """Say whether stock Copier can refresh the block. It merges only UTF-8 with LF line ends."""
    content = files.read_bytes(root / CLAUDE_MD.name) or b""
    is_plain = b"\r" not in content and b"\0" not in content and not is_wide(content)
    return is_plain and block_state(root).state is not State.NEWER


def merge_block(draft: Draft, companion: str, ours: Collection[str]) -> None:
    """Add or refresh the block. `ours` holds the digests of the blocks that we wrote."""
    found, wanted = find_block(draft), _span_of(companion)
    state, what = _compare(found, wanted)
    text = _as_written(wanted).rstrip("\n")
    if found is None:
        add_paragraph(draft, text)
    elif state is State.STALE:
        _displace(draft, found, ours)
        text = text.replace("\n", _line_end_before(draft.text, found.end))
        draft.text = draft.text[: found.start] + text + draft.text[found.end :]
        draft.say(f"had {what}, which is replaced")


def remove_block(draft: Draft, ours: Collection[str]) -> None:
    """Take the block out, with the blank line that `merge_block` put before it."""
    found = find_block(draft)
    if found is None:
        return
    state, what = _compare(found, _span_of(bundled.block()))
    has_our_line = draft.text[found.start :].lstrip().startswith(bundled.line_above_block())
    if not (_is_our_text(found, ours) or (has_our_line and state is not State.NEWER)):
        draft.say(f"has {what}, which was not added by knomit-claude, and stays")
        return
    _displace(draft, found, ours)
    remove_paragraph(draft, found.start, found.end)


def add_paragraph(draft: Draft, text: str) -> None:
    """Add `text` at the end, after a blank line, with the file's own line ends."""
    position = safe_end(draft.text)
    above, below = draft.text[:position], draft.text[position:]
    line_end = _line_end_before(draft.text, position or len(draft.text))
    draft.before.lacked_final_newline = bool(above) and not above.endswith(("\n", "\r"))
    gap = line_end * (bool(above) + draft.before.lacked_final_newline)
    draft.text = above + gap + text.replace("\n", line_end) + line_end + below


def remove_paragraph(draft: Draft, start: int, end: int) -> None:
    """Take out the text between two positions. This undoes `add_paragraph`."""
    above, below = draft.text[:start], draft.text[end:]
    below = below[match.end() :] if (match := _LINE_END.match(below)) else below
    if (shorter := _without_line_end(above)).endswith(("\n", "\r")):
        above = shorter
    if draft.before.lacked_final_newline and not below:
        above = _without_line_end(above)
    draft.text = above + below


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


def _compare(found: Span | None, wanted: Span) -> tuple[State, str]:
    if found is None:
        return State.NONE, "no knomit block"
    if found.version > wanted.version:
        return State.NEWER, f"a newer knomit block (v{found.version})"
    if is_same_wording(found.text, wanted.text):
        return State.CURRENT, f"the current knomit block (v{found.version})"
    if found.version == wanted.version:
        return (
            State.STALE,
            f"a stale knomit block (the current marker, v{found.version}, on other text)",
        )
    version = f"v{found.version}" if found.version else "unversioned"
    return State.STALE, f"a stale knomit block ({version})"


def _span_of(companion: str) -> Span:
    if span := find_block(Draft(CLAUDE_MD.companion, companion)):
        return span
    raise spoilt_companion(CLAUDE_MD, "no knomit block")


def _as_written(span: Span) -> str:
    return f"{bundled.line_above_block()}\n{span.text}\n"


def _is_our_text(found: Span, ours: Collection[str]) -> bool:
    return is_our_wording(CLAUDE_MD.name, found.text) or bundled.digest(_as_written(found)) in ours


def _displace(draft: Draft, found: Span, ours: Collection[str]) -> None:
    if not _is_our_text(found, ours):
        draft.displaced.append(draft.text[found.start : found.end])


def _line_end_before(text: str, position: int) -> str:
    last = max(text.rfind("\n", 0, position), text.rfind("\r", 0, position))
    if last < 0:
        return "\n"
    return "\r\n" if text.endswith("\r\n", 0, last + 1) else text[last]


def _without_line_end(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")
