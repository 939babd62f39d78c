"""Telling a change to comments or layout from a change to code. In doubt, it is to code."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from copy import copy
from functools import cache, lru_cache
from itertools import tee, zip_longest
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class, get_all_lexers
from pygments.token import Comment, Literal, Name, Operator, Other, Punctuation, String, _TokenType

from knomit_hooks.anchors.lines import Edit, Span
from knomit_hooks.base import git, text
from knomit_hooks.base.line_diff import common_head

# A file's language: its Pygments lexer, and which kinds of white space mean something in it.

# All are Pygments' names. In a language that is in none of these sets, a line break and a space
# between two tokens are code, as they are in a shell script, but indentation is not.
_FREE_FORM = frozenset(
    {"C", "C#", "C++", "CSS", "Dart", "Go", "GraphQL", "Groovy", "JSON", "JSON5", "JSX", "Java"}
    | {"JavaScript", "Kotlin", "LessCss", "Objective-C", "PHP", "Protocol Buffer", "Rust", "SCSS"}
    | {"SQL", "Solidity", "Swift", "TSX", "TypeScript", "Zig"}
)
_ONE_STATEMENT_A_LINE = frozenset(
    {"Cython", "Elixir", "GDScript", "Lua", "Perl", "Python", "Ruby", "Scala", "TOML", "Terraform"}
)
_INDENTED = frozenset(
    {"COBOL", "CoffeeScript", "Cython", "Diff", "Elm", "F#", "FortranFixed", "GDScript", "Haml"}
    | {"Haskell", "INI", "Makefile", "Markdown", "Mojo", "Nimrod", "Pug", "Python", "Sass", "Scala"}
    | {"Slim", "YAML", "YAML+Jinja", "reStructuredText"}
)
_STYLE_SHEETS = frozenset({"CSS", "LessCss", "SCSS"})

# These match the strings and comments that surely end where they seem to. Python's are all such.
_SHORT_STRINGS = rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_CLOSED_IN_PYTHON = re.compile(
    rb"#.*|(\"{3}|'{3})(?s:[^\\]|\\.)*?\1|(?!\"{3}|'{3})(?:%b)" % _SHORT_STRINGS
)
_CLOSED_ELSEWHERE = re.compile(
    rb"//.*|/\*(?s:(?!/\*).)*?\*/|`[^`\\\n]*`|(?!\"{3}|'{3})(?:%b)" % _SHORT_STRINGS
)
_STILL_OPEN = re.compile(rb"[\"'`]|/\*|\$\w*\$|#\s*if\s+0|\\\Z")


class Syntax(NamedTuple):
    """How one language is read."""

    name: str
    lexer: Lexer
    has_indentation: bool
    has_line_breaks: bool
    has_spaces: bool
    has_selectors: bool

    @property
    def can_start_midway(self) -> bool:
        """Say whether the lexer can start at a top-level line. PHP's needs to see `<?php`."""
        return self.name == "Python" or (self.name in _FREE_FORM and self.name != "PHP")

    def is_between_tokens(self, above: list[bytes]) -> bool:
        """Say whether the line after `above` is sure to be outside every string and comment."""
        if not (above and self.can_start_midway):
            return not above
        closed = _CLOSED_IN_PYTHON if self.name == "Python" else _CLOSED_ELSEWHERE
        return not _STILL_OPEN.search(closed.sub(b" ", b"\n".join(above)))


def language_of(path: str) -> Syntax | None:
    """Return the language that a file's name gives. Plain text has none."""
    return _language_named(posixpath.basename(path))


@lru_cache(maxsize=256)
def _language_named(file: str) -> Syntax | None:
    # Pygments' own search compiles a thousand patterns and scans for plug-ins: 100 ms.
    exact, patterns = _names_by_pattern()
    suffix = posixpath.splitext(file)[1]
    names = exact.get(file) or exact.get(f"*{suffix}") or exact.get(f"*{suffix.lower()}")
    if names is None:
        names = [name for pattern, name in patterns if fnmatch.fnmatchcase(file, pattern)]
    # Several languages claim `.sql`, `.h` and `.pl`.
    usual = [name for name in names if name in _FREE_FORM | _ONE_STATEMENT_A_LINE | _INDENTED]
    languages = filter(None, map(_language, sorted(usual or names)))
    return max(languages, key=lambda language: language.lexer.priority, default=None)


@cache
def _names_by_pattern() -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Return the languages of each plain name or `*.suffix`, and the other patterns."""
    exact: dict[str, list[str]] = {}
    others = []
    for name, _, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns:
            if set("*?[").isdisjoint(pattern.removeprefix("*.")):
                exact.setdefault(pattern, []).append(name)
            else:
                others.append((pattern, name))
    return exact, others


@cache
def _language(name: str) -> Syntax | None:
    lexer = find_lexer_class(name)
    if lexer is None or name == "Text only":
        return None
    return Syntax(
        name,
        lexer(stripnl=False),
        has_indentation=name in _INDENTED,
        has_line_breaks=name not in _FREE_FORM,
        has_spaces=name not in _FREE_FORM | _ONE_STATEMENT_A_LINE,
        has_selectors=name in _STYLE_SHEETS,
    )


# Source code as the tokens that give it its meaning, without its comments and layout.

# Comments that a compiler or an interpreter obeys.
_DIRECTIVE = re.compile(
    r"//go:|// \+build|//export |///\s*<reference|/\*[+!]"
    r"|#.*\bcoding[:=]|#\s*(frozen_string_literal:|syntax=|escape=)"
)
# The first that fits counts. YAML's lexer calls the text of a `|` block a constant.
_ROLES = (
    (Comment.Preproc, "preprocessor"),
    (Comment.PreprocFile, "words"),
    (Comment.Hashbang, "words"),
    (Comment, "comment"),
    (String.Doc, "documentation"),
    (Literal, "verbatim"),
    (Other, "verbatim"),
    (Name.Constant, "verbatim"),
    (Punctuation, "marks"),
)
_WORDS = re.compile(r"(\s+)|(\S+)")
_MARKS = re.compile(r"(\s+)|(\S)")
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)")
# Where semicolons are optional, a line break after one of these ends the statement.
_ENDED_BY_A_LINE_BREAK = frozenset({"return", "throw", "yield", "break", "continue"})
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")

# The white space before a token, then its kind, its text and its line.
_Piece = tuple[str, _TokenType, str, int]


class CodeToken(NamedTuple):
    """A token, after whatever white space before it has a meaning. `line` counts from 1."""

    space: str
    text: str
    line: int


def code_tokens(
    language: Syntax, source: str, first_line: int = 1, *, with_comments: bool = False
) -> Iterator[CodeToken]:
    """Yield the tokens of `source`. It is read only as far as they are asked for.

    `with_comments` adds the words of comments, and then no white space counts.
    """
    pieces = _pieces(language, source, first_line, with_comments)
    if with_comments:
        return (CodeToken("", value, line) for _, _, value, line in pieces)
    tokens = _with_meaningful_space(language, pieces)
    # In a shell, or in JSON, even a last comma means something.
    is_comma_free = not language.has_spaces and language.name != "JSON"
    return _without_last_commas(tokens) if is_comma_free else tokens


def _pieces(language: Syntax, source: str, line: int, with_comments: bool) -> Iterator[_Piece]:
    space = "\n"
    for kind, value in language.lexer.get_tokens(source):
        role = _role(kind, value)
        if role == "comment" and not with_comments:
            space += "\n" if "\n" in value else " "
            line += value.count("\n")
        elif role == "verbatim":
            for part in filter(None, _AFTER_LINE_BREAK.split(value)):
                yield space, kind, part, line
                space, line = "", line + part.count("\n")
        elif value == "\\\n":
            space, line = space + " ", line + 1
        else:
            # Some lexers join neighbouring brackets into one token.
            for blank, word in (_MARKS if role == "marks" else _WORDS).findall(value):
                if word:
                    yield space, kind, word, line
                space, line = space + blank if blank else "", line + blank.count("\n")
        git.check_time()


def _role(kind: _TokenType, value: str) -> str:
    """Say how to read a token: as a "comment", "verbatim", or split into "marks" or "words"."""
    role = _role_of_kind(kind)
    if role == "comment" and _DIRECTIVE.match(value):
        return "words"
    if role == "documentation":
        # Rust's `///` is a comment. A Python docstring is a value that the program can read.
        return "comment" if value.startswith("/") else "verbatim"
    if role == "preprocessor":
        return "verbatim" if value == "\n" else "words"
    return role


@cache
def _role_of_kind(kind: _TokenType) -> str:
    return next((role for family, role in _ROLES if _is(kind, family)), "words")


@cache
def _is(kind: _TokenType, family: _TokenType) -> bool:
    return kind[: len(family)] == family


def _with_meaningful_space(language: Syntax, pieces: Iterator[_Piece]) -> Iterator[CodeToken]:
    depth = 0
    last_kind, last = Other, ""
    for space, kind, value, line in pieces:
        if language.name == "YAML" and kind == last_kind == Name.Constant:
            kept = space
        elif "\n" in space and _ends_a_statement(language, last, depth):
            kept = "\n" + space.rpartition("\n")[2] * language.has_indentation
        else:
            kept = " " if space and _needs_a_space(language, last_kind, last, kind, value) else ""
        yield CodeToken(kept, value, line)
        if not (language.has_spaces or _is(kind, Literal)):
            depth = max(depth + (value in _OPENERS) - (value in _CLOSERS), 0)
        last_kind, last = kind, value


def _ends_a_statement(language: Syntax, last: str, depth: int) -> bool:
    if not language.has_line_breaks:
        return last in _ENDED_BY_A_LINE_BREAK
    # Only Python and TOML have no blocks of statements between brackets.
    is_continued = language.name in ("Python", "TOML") or last in ("(", "[", ",")
    return not (depth and is_continued)


def _needs_a_space(
    language: Syntax, last_kind: _TokenType, last: str, kind: _TokenType, value: str
) -> bool:
    if language.has_selectors:
        # `a .b` is not `a.b`.
        return _is(last_kind, Name) and (value[0] in ".:#[" or _is(kind, Name))
    # `a - -b` is not `a--b`.
    is_doubled = _is(kind, Operator) and value == last
    return language.has_spaces or is_doubled


def _without_last_commas(tokens: Iterator[CodeToken]) -> Iterator[CodeToken]:
    """Drop the comma that a formatter adds after the last of several items, on a line each."""
    commas = [0]
    held = None
    for token in tokens:
        if held and not (token.text in _CLOSERS and token.line > held.line and commas[-1] > 1):
            yield held
        held = token if token.text == "," else None
        if held:
            commas[-1] += 1
            continue
        if token.text in _OPENERS:
            commas.append(0)
        elif token.text in _CLOSERS and len(commas) > 1:
            commas.pop()
        yield token
    if held:
        yield held


# Telling a change to comments or layout from a change to code. In doubt, it is to code.
# Pygments is slow, so it starts at a top-level line just above the change. If that line may be
# inside
# a string or a comment, a change that looks cosmetic is read again from the top of the file.

# Pygments reads about 200 kB a second.
MOST_BYTES = 512 * 1024
# A formatter that rewraps the neighbours too can leave the lines this far from where a diff says.
_SLACK_LINES = 3


def is_same_code(path: str, edit: Edit) -> bool:
    """Say whether two versions of a file differ only in comments and layout."""
    if (language := _language_for(path, edit)) is None:
        return False
    head = common_head(edit.old, edit.new)
    start = _top_level_line(language, edit.old, head)
    if not _match_from(language, _without_common_tail(language, edit, head), start):
        return False
    return language.is_between_tokens(edit.old[: start - 1]) or _match_from(language, edit, 1)


def find_reformatted(path: str, edit: Edit, span: Span, near: Span) -> Span | None:
    """Return where the code in `span` now sits, if only its comments and layout changed.

    `near` is where a diff puts it. A range that holds nothing but comments cites their words.
    """
    if (language := _language_for(path, edit)) is None:
        return None
    midway = (
        _top_level_line(language, edit.old, span[0] - 1),
        _top_level_line(language, edit.new, near[0] - _SLACK_LINES - 1),
    )
    found = _find(language, edit, span, near, midway)
    above = (edit.old[: midway[0] - 1], edit.new[: midway[1] - 1])
    if not found or all(map(language.is_between_tokens, above)):
        return found
    return _find(language, edit, span, near, (1, 1))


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
        source = text.decode(b"\n".join(lines[start - 1 :]))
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
