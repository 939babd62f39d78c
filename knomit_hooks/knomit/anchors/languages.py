"""A file's language: its Pygments lexer, and which kinds of white space mean something in it."""

import fnmatch
import posixpath
import re
from functools import cache, lru_cache
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class, get_all_lexers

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
