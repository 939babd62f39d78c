"""Telling a change to comments or layout from a change to code. In doubt, it is to code.

Pygments is slow, so it starts at a top-level line just above the change. If that line may be inside
a string or a comment, a change that looks cosmetic is read again from the top of the file.
"""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import tee, zip_longest

from knomit_hooks.anchors.directives import literal_lines
from knomit_hooks.anchors.lines import Edit, Span
from knomit_hooks.anchors.tokens import CodeToken, Syntax, code_tokens, language_of
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.base.line_diff import common_head

# Pygments reads about 200 kB a second.
MOST_BYTES = 512 * 1024
# A formatter that rewraps the neighbours too can leave the lines this far from where a diff says.
_SLACK_LINES = 3
_MOST_REMEMBERED = 10_000

# The answers of `find_reformatted`. A stale fact is judged again each time that it is shown.
_remembered: dict[tuple[Syntax, str, Span, Span], Span | None] = {}


def is_same_code(path: str, edit: Edit) -> bool:
    """Say whether two versions of a file differ only in comments and layout."""
    if (language := _language_for(path, edit)) is None:
        return False
    head = common_head(edit.old, edit.new)
    start = _top_level_line(language, edit.old, head)
    if not _match_from(language, _without_common_tail(language, edit, head), start):
        return False
    is_same = language.is_between_tokens(edit.old[: start - 1]) or _match_from(language, edit, 1)
    return is_same and _keeps_literal_lines(language, edit, (1, len(edit.old)), (1, len(edit.new)))


def find_reformatted(path: str, edit: Edit, span: Span, near: Span) -> Span | None:
    """Return where the code in `span` now sits, if only its comments and layout changed.

    `near` is where a diff puts it. A range that holds nothing but comments cites their words.
    """
    if (language := _language_for(path, edit)) is None:
        return None
    question = (language, _digest(edit), span, near)
    with suppress(KeyError):
        return _remembered[question]
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    found = _remembered[question] = _reformatted(language, edit, span, near)
    return found


@lru_cache(maxsize=8)
def _digest(edit: Edit) -> str:
    return "".join(hex_digest(b"\n".join(lines), 16) for lines in (edit.old, edit.new))


def _reformatted(language: Syntax, edit: Edit, span: Span, near: Span) -> Span | None:
    midway = (
        _top_level_line(language, edit.old, span[0] - 1),
        _top_level_line(language, edit.new, near[0] - _SLACK_LINES - 1),
    )
    found = _find(language, edit, span, near, midway)
    above = (edit.old[: midway[0] - 1], edit.new[: midway[1] - 1])
    if found and not all(map(language.is_between_tokens, above)):
        found = _find(language, edit, span, near, (1, 1))
    return found if found and _keeps_literal_lines(language, edit, span, found) else None


def _keeps_literal_lines(language: Syntax, edit: Edit, was: Span, now: Span) -> bool:
    """Say whether the lines that count letter for letter are the same in both spans."""
    old, new = (
        [line for number, line in lines.items() if first <= number <= last]
        for lines, (first, last) in zip(_literal_lines(language, edit), (was, now), strict=True)
    )
    return old == new


@lru_cache(maxsize=8)
def _literal_lines(language: Syntax, edit: Edit) -> list[dict[int, str]]:
    sources = map(_source, (edit.old, edit.new))
    return [literal_lines(language.name, source) for source in sources]


def _source(lines: list[bytes]) -> str:
    """Join lines into text in which bytes that are not UTF-8 stay unlike each other."""
    return b"\n".join(lines).decode("utf-8-sig", "surrogateescape")


def _language_for(path: str, edit: Edit) -> Syntax | None:
    for version in (edit.old, edit.new):
        if len(content := b"".join(version)) > MOST_BYTES or b"\0" in content:
            return None
    return language_of(path)


def _top_level_line(language: Syntax, lines: list[bytes], at_most: int) -> int:
    """Return the last line, up to `at_most`, that seems to be outside any string or comment."""
    if language.can_start_midway:
        for number in range(min(at_most, len(lines)), 1, -1):
            if lines[number - 1][:1].isalpha():
                above = b"\n".join(lines[: number - 1])
                is_quoted = any(above.count(quote) % 2 for quote in (b'"""', b"'''", b"`"))
                return 1 if is_quoted or above.rfind(b"/*") > above.rfind(b"*/") else number
    return 1


def _without_common_tail(language: Syntax, edit: Edit, head: int) -> Edit:
    """Cut both versions after the first top-level line below the change, where that is safe."""
    tail = common_head(edit.old[head:][::-1], edit.new[head:][::-1])
    left = next((n for n in range(tail, 1, -1) if edit.old[-n][:1].isalpha()), 0)
    if left and all(language.is_between_tokens(lines[:-left]) for lines in (edit.old, edit.new)):
        return Edit(edit.old[: 1 - left], edit.new[: 1 - left])
    return edit


def _tokens(
    language: Syntax, edit: Edit, starts: tuple[int, int], with_comments: bool
) -> tuple[Iterator[CodeToken], Iterator[CodeToken]]:
    """Return the tokens of the old version and of the new, each from its line in `starts`."""
    old, new = _streams(language, edit, starts, with_comments)
    return copy(old), copy(new)


@lru_cache(maxsize=8)
def _streams(
    language: Syntax, edit: Edit, starts: tuple[int, int], with_comments: bool
) -> list[Iterator[CodeToken]]:
    """Lex a file once for all its anchors: a copy of a `tee` replays what has been read."""
    streams: list[Iterator[CodeToken]] = []
    for lines, start in zip((edit.old, edit.new), starts, strict=True):
        source = _source(lines[start - 1 :])
        streams += tee(code_tokens(language, source, start, with_comments=with_comments), 1)
    return streams


def _match_from(language: Syntax, edit: Edit, start: int) -> bool:
    is_all_comments = not any(_tokens(language, edit, (1, 1), False)[0])
    old, new = _tokens(language, edit, (start, start), is_all_comments)
    return all(a and b and a[:2] == b[:2] for a, b in zip_longest(old, new))


def _find(
    language: Syntax, edit: Edit, span: Span, near: Span, starts: tuple[int, int]
) -> Span | None:
    for with_comments in (False, True):
        before, after = _tokens(language, edit, starts, with_comments)
        if len(old := _excerpt(before, span)) > 2:
            new = _excerpt(after, (near[0] - _SLACK_LINES, near[1] + _SLACK_LINES))
            places = (place for place in _matches(old, new) if _overlap(place, near))
            return next((_with_outer_comments(place, near, old, span) for place in places), None)
    return None


def _excerpt(tokens: Iterator[CodeToken], span: Span) -> list[CodeToken]:
    """List the tokens in `span`, between the one before and the one after, which may be blanks."""
    found = [CodeToken("", "", 0)]
    for token in tokens:
        if token.line < span[0]:
            found[0] = token
            continue
        found.append(token)
        if token.line > span[1]:
            return found
    return [*found, CodeToken("", "", 0)]


def _matches(old: list[CodeToken], new: list[CodeToken]) -> Iterator[Span]:
    """Yield each place in `new` that has the code of `old`, with nothing added to its lines."""
    wanted = [token[:2] for token in old[1:-1]]
    offered = [token[:2] for token in new]
    for start in range(1, len(new) - len(wanted)):
        end = start + len(wanted)
        if offered[start] == wanted[0] and offered[start:end] == wanted:
            before, first, last, after = new[start - 1], new[start], new[end - 1], new[end]
            starts_alike = before.line != first.line or before.text == old[0].text
            if starts_alike and (after.line != last.line or after.text == old[-1].text):
                yield first.line, last.line


def _overlap(one: Span, other: Span) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _with_outer_comments(code: Span, near: Span, old: list[CodeToken], span: Span) -> Span:
    """Widen `code` to `near` at each end where the cited range had a comment or a blank line."""
    first = min(code[0], near[0]) if old[1].line > span[0] else code[0]
    last = max(code[1], near[1]) if old[-2].line < span[1] else code[1]
    return first, last
