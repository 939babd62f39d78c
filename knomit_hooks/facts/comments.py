"""Where a file's comments are, and its text without them. In doubt, text is code.

A language here is only its comments, and the strings in which a comment's mark means nothing.
Pygments knows more, but takes longer to import than a hook may run, and reads 200 kB a second.
Whatever is opened and never closed runs to the end, so the time taken is linear in the text.
"""

from __future__ import annotations

import re

_DOUBLE = r'"(?:[^"\\\n]++|\\\r?[\s\S])*+"?'
_SINGLE = r"'(?:[^'\\\n]++|\\\r?[\s\S])*+'?"
_LONG_DOUBLE = r'"(?:[^"\\]++|\\[\s\S])*+"?'
_LONG_SINGLE = r"'(?:[^'\\]++|\\[\s\S])*+'?"
_TRIPLE_DOUBLE = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
_TRIPLE_SINGLE = r"'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+'{0,5}"
_RAW_TRIPLE = r'"""[\s\S]*?(?:"{3,}|\Z)'
# Not a Rust lifetime, a Haskell prime or a separator of digits.
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,9})'"
_TEMPLATE = r"`(?:[^`\\$]++|\\[\s\S]|\$\{(?:[^`}]++|`[^`]*+`)*+|\$)*+`?"
# A slash divides after a value, and starts a pattern after an operator or a keyword.
_REGEX = (
    r"/(?:(?<=[(,=:\[!&|?;~]/)|(?<=[(,=:\[!&|?;~>\s]\s/)|(?<=return /))(?![/*>])"
    r"(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]?)*+/?"
)
_HERE_DOCUMENT = r"""['"]?(?P<end>%s\w*+)['"]?.*+[\s\S]*?(?:\n[ \t]*+(?P=end)\b|\Z)"""
_UPPER_HERE_DOCUMENT = r"<<[-~<]?" + _HERE_DOCUMENT % "[A-Z]"
_MARKUP = r"<!--[\s\S]*?(?:-->|\Z)"

_REST = r"[^\r\n]*+"
_SLASHES = "//" + _REST
_SLASHES_BUT_NO_URL = r"//(?<![a-z]://)(?<!url\(//)" + _REST
_BLOCK = r"/\*[\s\S]*?(?:\*/|\Z)"
_HASH = "#" + _REST
_HASH_AFTER_SPACE = r"#(?<!\S#)" + _REST
_DASHES = "--" + _REST

# Comments that a compiler or an interpreter obeys.
_DIRECTIVES = (
    *("//go:", "// +build", "//export ", "/// <reference", "/*+", "/*!", "{-#"),
    *("# -*- coding", "# coding:", "# coding=", "# frozen_string_literal:", "# syntax="),
    "# escape=",
)
# These comments nest, so their patterns below match only the opening mark.
_NESTING = {"/*": r"/\*|\*/", "{-": r"\{-|-\}", "(*": r"\(\*|\*\)"}

# For each language: the endings or names of its files, its comments, and its strings.
_LANGUAGES: dict[str, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    "c": (
        "c h cc cpp cxx hh hpp hxx cu m mm ino sol glsl",
        (_SLASHES, _BLOCK),
        (r'R"(?P<end>\w{0,16})\([\s\S]*?(?:\)(?P=end)"|\Z)', _DOUBLE, _CHARACTER),
    ),
    "c#": ("cs", (_SLASHES, _BLOCK), (_RAW_TRIPLE, r'@\$?"(?:[^"]++|"")*+"?', _DOUBLE, _CHARACTER)),
    "css": ("css", (_BLOCK,), (_DOUBLE, _SINGLE)),
    "dart": ("dart", (_SLASHES, r"/\*"), (_TRIPLE_DOUBLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE)),
    "dockerfile": ("dockerfile containerfile", (r"^[ \t]*+#" + _REST,), ()),
    "elixir": ("ex exs", (r"#(?<!\?#)(?!\{)" + _REST,), (_TRIPLE_DOUBLE, _LONG_DOUBLE, _SINGLE)),
    "erlang": ("erl hrl", ("%" + _REST,), (r"\$\\?.", _LONG_DOUBLE, _SINGLE)),
    "go": ("go go.mod", (_SLASHES, _BLOCK), (r"`[^`]*+`?", _DOUBLE, _CHARACTER)),
    "haskell": (
        "hs elm purs",
        (r"--+(?![!#$%&*+./<=>?@\\^~])" + _REST, r"\{-"),
        (_DOUBLE, _CHARACTER),
    ),
    "ini": ("ini cfg conf properties editorconfig gitignore", (r"^[ \t]*+[#;]" + _REST,), ()),
    "java": (
        "java groovy gradle jenkinsfile proto",
        (_SLASHES, _BLOCK),
        (_TRIPLE_DOUBLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    ),
    "javascript": (
        "js jsx mjs cjs ts tsx mts cts json5 jsonc node",
        (_SLASHES_BUT_NO_URL, _BLOCK),
        # An apostrophe within a word is in JSX's text.
        (_DOUBLE, r"'(?<=\w')", _SINGLE, _TEMPLATE, _REGEX),
    ),
    "julia": ("jl", (_HASH,), (_TRIPLE_DOUBLE, _LONG_DOUBLE, _CHARACTER)),
    "kotlin": ("kt kts scala sbt", (_SLASHES, r"/\*"), (_RAW_TRIPLE, _DOUBLE, _CHARACTER)),
    "lisp": ("clj cljs cljc edn el lisp scm rkt", (";" + _REST,), (r"\\.", _LONG_DOUBLE)),
    "lua": (
        "lua",
        (r"--\[(?P<level>=*+)\[[\s\S]*?(?:\](?P=level)\]|\Z)", _DASHES),
        (r"\[(?P<end>=*+)\[[\s\S]*?(?:\](?P=end)\]|\Z)", _DOUBLE, _SINGLE),
    ),
    "make": (
        "makefile gnumakefile mk cmake cmakelists.txt env",
        (_HASH_AFTER_SPACE,),
        (_DOUBLE, _SINGLE),
    ),
    "markup": (
        "html htm xhtml xml svg vue svelte astro csproj xaml plist",
        (_MARKUP,),
        (
            r"<!\[CDATA\[[\s\S]*?(?:\]\]>|\Z)",
            r"<script\b[^>]*+>?(?P<javascript>[\s\S]*?)(?:</script|\Z)",
            r"<style\b[^>]*+>?(?P<scss>[\s\S]*?)(?:</style|\Z)",
        ),
    ),
    "ocaml": ("ml mli", (r"\(\*(?!\))",), (_LONG_DOUBLE, _CHARACTER)),
    "php": (
        "php",
        (r"(?://|#(?!\[))(?:[^\r\n?]++|\?(?!>))*+", _BLOCK),
        (r"(?:\A(?!<\?)|\?>)[\s\S]*?(?:<\?|\Z)", _UPPER_HERE_DOCUMENT, _LONG_DOUBLE, _LONG_SINGLE),
    ),
    "powershell": (
        "ps1 psm1",
        (r"<#[\s\S]*?(?:#>|\Z)", _HASH_AFTER_SPACE),
        (r'"(?:[^"`]++|`[\s\S])*+"?', r"'[^']*+'?"),
    ),
    "python": (
        "py pyi pyw pyx python bzl bazel star gd graphql gql",
        (_HASH,),
        (_TRIPLE_DOUBLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    ),
    "r": ("r", (_HASH,), (_LONG_DOUBLE, _LONG_SINGLE)),
    "ruby": (
        "rb rake gemspec gemfile rakefile ruby cr pl pm perl",
        (r"#(?<![$?]#)(?!\{)" + _REST, r"^=(?:begin|pod|head1)\b[\s\S]*?(?:^=(?:end|cut)\b|\Z)"),
        (_UPPER_HERE_DOCUMENT, _DOUBLE, _SINGLE, _REGEX),
    ),
    "rust": (
        "rs",
        (_SLASHES, r"/\*"),
        (r'r(?P<end>#*+)"[\s\S]*?(?:"(?P=end)|\Z)', _LONG_DOUBLE, _CHARACTER),
    ),
    "scss": ("scss sass less", (_SLASHES_BUT_NO_URL, _BLOCK), (_DOUBLE, _SINGLE)),
    "shell": (
        "sh bash zsh ksh dash fish bats",
        (r"#(?<![^\s;]#)" + _REST,),
        (r"\\.", r"<<(?<!<<<)-? ?\\?" + _HERE_DOCUMENT % "[A-Za-z_]", _LONG_DOUBLE, r"'[^']*+'?"),
    ),
    "sql": ("sql", (_DASHES, _BLOCK), (r"'[^']*+'?", r'"[^"]*+"?')),
    "swift": (
        "swift",
        (_SLASHES, r"/\*"),
        (r'#"[\s\S]*?(?:"#|\Z)', _TRIPLE_DOUBLE, _DOUBLE),
    ),
    "terraform": ("tf tfvars hcl", (_HASH, _SLASHES, _BLOCK), (_UPPER_HERE_DOCUMENT, _DOUBLE)),
    "toml": ("toml", (_HASH,), (_TRIPLE_DOUBLE, r"'''[\s\S]*?(?:'''|\Z)", _DOUBLE, r"'[^'\n]*+'?")),
    "yaml": (
        "yml yaml",
        (_HASH_AFTER_SPACE,),
        (
            # The lines of a `|` or `>` block: as far as they keep the first one's indentation.
            r"[|>](?<=[:-] .)[-+\d]{0,2}\s*?\n(?P<end> ++)(?=\S).*+(?:\n(?:(?P=end).*+|\r?$))*+",
            r"""["'](?<=[^\s\[{,].)""",
            _DOUBLE,
            r"'[^'\n]*+'?",
        ),
    ),
    "zig": ("zig", (_SLASHES,), (r"\\\\.*+", _DOUBLE, _CHARACTER)),
}
_BY_ENDING = {word: name for name, (words, _, _) in _LANGUAGES.items() for word in words.split()}
_scanners: dict[str, re.Pattern[str]] = {}


def comment_spans(name: str, text: str) -> list[tuple[int, int]]:
    """List where each comment starts and ends in `text`, the content of the file `name`.

    Prose has none, and nor has a language that is not known. A directive is no comment.
    """
    language = _language_of(name, text)
    if language is None:
        return []
    has_shebang = text.startswith(("#!/", "#! /"))
    return _scan(language, text, len(text.partition("\n")[0]) if has_shebang else 0, len(text))


def has_comments(name: str, text: str) -> bool:
    """Say whether the file `name` is in a language whose comments are known."""
    return _language_of(name, text) is not None


def blanked(text: str, spans: list[tuple[int, int]]) -> str:
    """Turn `spans` of `text` into spaces, so that every line and offset stays where it is."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], "\n".join(" " * len(row) for row in text[start:end].split("\n"))
        at = end
    return "".join([*pieces, text[at:]])


def without_comments(name: str, text: str) -> str:
    """Return the `text` of the file `name` with its comments `blanked`."""
    return blanked(text, comment_spans(name, text))


def _language_of(name: str, text: str) -> str | None:
    """Go by the file's name, then its ending, a name such as Dockerfile.dev, and its shebang."""
    base = name.rpartition("/")[2].lower()
    ending = base.rpartition(".")[2]
    if ending != base or base.endswith("file"):
        known = _BY_ENDING.get(base) or _BY_ENDING.get(ending)
        return known or ("dockerfile" if base.startswith("dockerfile.") else None)
    program = re.match(r"#! ?\S*/(?:env +(?:-S +)?)?([a-z]+)", text[:200])
    return _BY_ENDING.get(program[1]) if program else None


def _scan(language: str, text: str, at: int, end: int) -> list[tuple[int, int]]:
    search = _scanner(language).search
    spans = []
    while at < end and (found := search(text, at, end)):
        start, at = found.span()
        if found.lastgroup in _LANGUAGES:
            spans += _scan(found.lastgroup, text, *found.span(found.lastgroup))
        elif found.lastgroup and found.lastgroup.startswith("comment"):
            if at - start == 2 and found[0] in _NESTING:
                at = _end_of_nested(found[0], text, at, end)
            if not text.startswith(_DIRECTIVES, start):
                spans.append((start, at))
    return spans


def _scanner(language: str) -> re.Pattern[str]:
    if language not in _scanners:
        _, comments, strings = _LANGUAGES[language]
        # A comment's group comes last, as `re` is quickest when it can see each first letter.
        marked = [f"{comment}(?P<comment{n}>)" for n, comment in enumerate(comments)]
        _scanners[language] = re.compile("|".join([*marked, *strings]), re.MULTILINE)
    return _scanners[language]


def _end_of_nested(opener: str, text: str, at: int, end: int) -> int:
    depth = 1
    for mark in re.compile(_NESTING[opener]).finditer(text, at, end):
        depth += 1 if mark[0] == opener else -1
        if not depth:
            return mark.end()
    return end
