"""Source code as the tokens that give it its meaning, without its comments and layout."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class, get_all_lexers
from pygments.token import Comment, Literal, Name, Operator, Other, Punctuation, String, _TokenType

from knomit_hooks.anchors.directives import is_directive
from knomit_hooks.base import git

# These are the only languages that are read, under Pygments' names. Tests cover each of them.
_FREE_FORM = frozenset(
    {"C", "C#", "C++", "CSS", "Go", "JSON", "JSX", "Java", "JavaScript", "LessCss", "PHP"}
    | {"Protocol Buffer", "Rust", "SCSS", "SQL", "TSX", "TypeScript"}
)
_ONE_STATEMENT_A_LINE = frozenset({"Kotlin", "Python", "Ruby", "Swift", "TOML", "Terraform"})
# Here a space between two tokens is code too.
_SPACED = frozenset({"Bash", "Docker", "HTML", "Makefile", "YAML"})
LANGUAGES = _FREE_FORM | _ONE_STATEMENT_A_LINE | _SPACED
_INDENTED = frozenset({"Makefile", "Python", "YAML"})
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

# In these scalars of YAML's, a blank line is a line break in the value.
_FOLDED = frozenset({Literal.Scalar.Plain, String, String.Escape, Name.Variable})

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
    """Return the language that a file's name gives, if it is one of LANGUAGES."""
    return _language_named(posixpath.basename(path))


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


@lru_cache(maxsize=256)
def _language_named(file: str) -> Syntax | None:
    # Pygments' own search compiles a thousand patterns and scans for plug-ins: 100 ms.
    exact, patterns = _names_by_pattern()
    suffix = posixpath.splitext(file)[1]
    names = exact.get(file) or exact.get(f"*{suffix}") or exact.get(f"*{suffix.lower()}")
    if names is None:
        names = [name for pattern, name in patterns if fnmatch.fnmatchcase(file, pattern)]
    # Several languages claim `.h`.
    languages = filter(None, map(_language, sorted(LANGUAGES.intersection(names))))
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
    if lexer is None:
        return None
    return Syntax(
        name,
        lexer(stripnl=False),
        has_indentation=name in _INDENTED,
        has_line_breaks=name not in _FREE_FORM,
        has_spaces=name in _SPACED,
        has_selectors=name in _STYLE_SHEETS,
    )


def _pieces(language: Syntax, source: str, line: int, with_comments: bool) -> Iterator[_Piece]:
    space, last = "\n", ""
    for kind, value in _with_whole_comments(language.lexer.get_tokens(source)):
        role = _role(kind, value)
        # A marker that is joined to a word may be part of it, as in `a#b` and `https://`.
        if role == "comment" and not space and (language.has_spaces or last.endswith(":")):
            role = "verbatim"
        last = value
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


def _with_whole_comments(
    tokens: Iterator[tuple[_TokenType, str]],
) -> Iterator[tuple[_TokenType, str]]:
    """Join the pieces in which some lexers give a comment, so that it is judged whole."""
    for kind, run in groupby(tokens, key=lambda token: token[0]):
        if kind in (Comment.Multiline, Comment.Single):
            yield kind, "".join(value for _, value in run)
        else:
            yield from run


def _role(kind: _TokenType, value: str) -> str:
    """Say how to read a token: as a "comment", "verbatim", or split into "marks" or "words"."""
    role = _role_of_kind(kind)
    if role == "documentation":
        # Rust's `///` is a comment. A Python docstring is a value that the program can read.
        role = "comment" if value.startswith("/") else "verbatim"
    if role == "comment" and is_directive(value):
        return "words"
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
        elif language.name == "YAML" and space.count("\n") > 1 and {kind, last_kind} <= _FOLDED:
            kept = "\n" * space.count("\n")
        elif "\n" in space and _ends_a_statement(language, last, value, depth):
            kept = "\n" + space.rpartition("\n")[2] * language.has_indentation
        else:
            kept = " " if space and _needs_a_space(language, last, kind, value) else ""
        yield CodeToken(kept, value, line)
        if not (language.has_spaces or _is(kind, Literal)):
            depth = max(depth + (value in _OPENERS) - (value in _CLOSERS), 0)
        last_kind, last = kind, value


def _ends_a_statement(language: Syntax, last: str, value: str, depth: int) -> bool:
    if not language.has_line_breaks:
        # Go alone never carries a statement over to a line that starts with a bracket.
        is_parted = language.name == "Go" and value == "(" and last not in _OPENERS | {","}
        return is_parted or last in _ENDED_BY_A_LINE_BREAK or value in ("++", "--")
    # Only Python and TOML have no blocks of statements between brackets.
    is_continued = language.name in ("Python", "TOML") or last in ("(", "[", ",")
    return not (depth and is_continued)


def _needs_a_space(language: Syntax, last: str, kind: _TokenType, value: str) -> bool:
    if language.has_selectors:
        # `a .b` is not `a.b`, and `1px + 2px` is not `1px+2px`.
        return last[-1:] not in "{};,>:(" and value[0] not in "{};,>)!"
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
