"""The comments that warn, in the project's own source files.

A lexer reads about a megabyte a second, which is too slow for a whole project. Telling comments
from strings is enough here, as a model reads whatever is found.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.signals.prose import word_count

_FEWEST_WORDS = 4
HEADER_LENGTH = 1_000

# Both git and Python read this.
_WARNINGS = (
    "do not|don't|don’t|never|must|mustn't|work-?around|work around|hack|careful|beware|caution"
    "|warning:|important:|danger|in sync|on purpose|deliberately|intentionally"
)
# "Never" and "do not" warn where they give an order, and not where they describe.
_WARNING = re.compile(
    r"(?i)(?:^|[.:;,!(–—-] ?|\b(?:so|but|please|should) )(?:do not|don['’]t|never)\b"
    rf"|\b(?:{_WARNINGS.partition('never|')[2]})(?!\w)|(?-i:\b(?:DO NOT|[Dd]o NOT|NEVER)\b)"
)
# In "what the text must hold", "must" only says which thing is meant.
_DESCRIBING = re.compile(r"(?i)\bwhat (?!follows|comes)(?:\w+ ){0,2}must\b")
_LICENCE = re.compile(
    r"(?i)copyright|spdx-|licensed under|\blicen[sc]e\b.{0,80}\b(?:terms|copy|version)\b"
    r"|warrant(?:y|ies)|redistribut|all rights reserved|permission is hereby"
)
_GENERATED = re.compile(
    r"(?im)^\W*(?:@generated|(?:this (?:\w+ )?(?:is|was|has been) |code |file )?"
    r"(?:auto(?:matically)?[- ]?)?generated\b)|generated.{0,80}do not (?:edit|modify)"
    r"|do not (?:edit|modify).{0,80}generated"
)
_DECORATION = re.compile(r"(?m)^[ \t]*(?:/\*+|<!--|[#/*;%!-]+)[ \t]?|[ \t]*(?:\*+/|-->)[ \t\r]*$")

_STRING = r"""\"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_LONG_STRING = r'"""(?s:.*?)"""' + r"|'''(?s:.*?)'''"
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"


def _run_of(mark: str) -> str:
    """Match a line comment, with those on the lines that follow it."""
    return rf"{mark}.*+(?:\n[ \t]*+{mark}.*+)*+"


_HASH = _run_of(r"(?<!\S)#")
_SLASHES = f"{_run_of('(?<!:)//')}|{_BLOCK}"
_SYNTAXES = {
    f"{_LONG_STRING}|{_STRING}|({_HASH})": "py pyi rb sh bash zsh pl pm r jl ex exs yml yaml toml "
    "cfg conf mk cmake nix ps1 cr nim bzl dockerfile makefile gemfile rakefile",
    f"{_LONG_STRING}|{_STRING}|`[^`]*+`|({_SLASHES})": "c h cc cpp cxx hpp m mm cs java kt kts "
    "scala groovy gradle go rs swift dart zig js jsx mjs cjs ts tsx mts css scss less proto sol",
    f"{_STRING}|({_HASH}|{_SLASHES})": "php tf hcl",
    f"{_STRING}|({_run_of('--')}|{_BLOCK})": "sql lua hs elm",
    f"{_STRING}|({_run_of(';')})": "clj cljs el lisp scm ini",
    f"{_STRING}|({_run_of('%')})": "erl hrl",
    rf"(<!--(?s:.*?)(?:-->|\Z)|{_run_of('(?<![^ ])//')})": "html xml vue svelte",
}
_SYNTAX_BY_SUFFIX = {name: form for form, names in _SYNTAXES.items() for name in names.split()}


class WarningComment(NamedTuple):
    """A whole comment without its marks, the number of its first line, and the code after it."""

    line: int
    text: str
    code: str


def files_that_may_warn(top: str, folder: str, *, untracked: bool) -> list[str]:
    """List the source files in `folder` that have one of the words, by their paths from `top`."""
    options = ("-l", "-z", "-I", "-i", "-E", "--no-recurse-submodules")
    try:
        found = git.run(
            top, "grep", *options, *["--untracked"] * untracked, _WARNINGS, "--", folder or "."
        )
    except KnomitError as error:
        # With no match, git fails and says nothing.
        if not str(error).endswith("failed: "):
            raise
        return []
    return [name for name in os.fsdecode(found).split("\0") if _syntax_of(name)]


def is_generated(content: str) -> bool:
    """Say whether a file's first lines say that a program wrote it."""
    return bool(_GENERATED.search(content, 0, HEADER_LENGTH))


def warnings_in(name: str, content: str) -> Iterator[WarningComment]:
    """Yield the comments of a source file that warn, other than its licence."""
    line, position = 1, 0
    for match in re.finditer(_syntax_of(name), content):
        if not match[1]:
            continue
        words = _DECORATION.sub("", match[1]).strip()
        flat = text.one_line(words)
        if (
            _WARNING.search(_DESCRIBING.sub("", flat))
            and word_count(flat) >= _FEWEST_WORDS
            and not _LICENCE.search(flat)
        ):
            line, position = line + content.count("\n", position, match.start()), match.start()
            yield WarningComment(line, words, _code_by(content, match))


def _code_by(content: str, comment: re.Match[str]) -> str:
    """Return the code on a comment's own line, or else on the next."""
    before = content[content.rfind("\n", 0, comment.start()) + 1 : comment.start()]
    after = content[comment.end() : comment.end() + HEADER_LENGTH].lstrip().partition("\n")[0]
    return before.strip() or after


def _syntax_of(name: str) -> str:
    return _SYNTAX_BY_SUFFIX.get(name.rpartition("/")[2].rpartition(".")[2].lower(), "")
