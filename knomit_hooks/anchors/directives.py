"""What looks like a comment or like layout, and is not: text that some program obeys or keeps.

No list of tools is complete, so a comment is taken for prose only if it starts as prose does.
"""

import re
from collections.abc import Iterator
from functools import cache

_MARKER = re.compile(r"\s*(?:/\*+|//+|#+|--+|<!--+|\*+(?!/))?\s*(?P<words>.*)")
# `#SBATCH`, `#cloud-config`, `--changeset`, and MySQL's `5--1`.
_JOINED_TO_MARKER = re.compile(r"\s*(?:--\w|(?:#|//|/\*)(?:[A-Z]{2}|\w+-\w))")
_REMARK = re.compile(r"(?:TODO|FIXME|NOTE|XXX|HACK|BUG|WARNING)\b")
_NOT_PROSE = re.compile(
    # A sigil: `+goose Up`, `@ts-ignore`, `!40101`, `<reference`, `$Id`, `#__PURE__`, `-*- mode`.
    r"[+@!<>$%#:/\[{|&^~?]|-\*-|(?i:(?:up|down|undo)(?: migration)?\W*$)"
    # A setting or a tool's word: `type: int`, `syntax=`, `c8 ignore`, `webpackIgnore`.
    r"|[a-z][\w./-]*\s?[:=]|[a-z]+[A-Z\d_]|\w+[:=]\S|[\w-]+-(?:ignore|disable|enable|next|line)\b"
    r"|(?:globals?|exported|export|extern|line|changeset|rollback|preconditions?|language)\s"
    r"|(?:Deprecated|Requires|Provides|Code generated|ReSharper)\b"
)
_TOOL_WORD = re.compile(
    r"(?i)\b(?:no(?:qa|sec|lint\w*|sonar|pmd|inspection|cov|semgrep|doc)|pragma|(?:en)?coding[:=]"
    r"|(?:es|ts|js|style|py|hado|swift|kt|yaml|ox|tf)lint|jshint|shellcheck|istanbul|liquibase"
    r"|rubocop|checkstyle|clang-format|cppcheck|coverity|iwyu|lcov_excl\w*|falls?[ -]?thr(?:ough|u)"
    r"|(?:type|fmt|isort|ruff|mypy|pyright|knomit|vim?):\s*\w|ko\s+\w+:|sourceMappingURL)"
    r"|\{[{%]|<[%?]|\$\{"
)

_HEREDOC = r"<<(?!<)[-~]?[ \t]*\\?['\"`]?(?P<end>{})\b(?s:.*?)(?:^[ \t]*(?P=end)\b|\Z)"
_ANY_HEREDOC = _HEREDOC.format(r"\w+")
_LONG_STRING = r'"""(?s:.*?)(?:"""|\Z)'
_UNLESS_A_COMMENT = r"^[ \t]*[^#\s].*"
# A lexer that has lost its way takes the rest of a URL for a comment.
_URL = r"url\([^()\n]*//"
_PREPROCESSED = [
    r"^[ \t]*#.*[\"']",
    r"^[ \t]*#[ \t]*if[ \t]+0[ \t]*[^\s/](?s:.*?)(?:#[ \t]*endif|\Z)",
]
# The end of a regular expression, as in `/a\//`.
_ESCAPED_SLASH = r"\\/[/*]"
# In each language, the text that its lexer cannot be trusted with. Every pattern that opens a
# block also accepts the end of the file, so that none is quadratic.
_LITERAL = {
    "Bash": [_ANY_HEREDOC, r"^### BEGIN INIT INFO(?s:.*?)(?:^### END|\Z)", r"\\[ \t]+$"],
    "C": _PREPROCESSED,
    "C#": [_LONG_STRING],
    "C++": _PREPROCESSED,
    "CSS": [_URL],
    "Docker": [_ANY_HEREDOC, _UNLESS_A_COMMENT],
    "Go": [r"^[ \t]*// ?(?i:(?:unordered )?output):.*(?:\n[ \t]*//.*)*"],
    "HTML": [
        r"(?i:<(?P<tag>pre|textarea|script|style)\b(?s:.*?)(?:</(?P=tag)|\Z))",
        r"\{[{%].*",
    ],
    "JSX": [_ESCAPED_SLASH],
    # An escaped line break ends a comment.
    "Java": [_LONG_STRING, r"\\u+000[aAdD]"],
    "JavaScript": [_ESCAPED_SLASH],
    "Kotlin": [_LONG_STRING, r'\$\{[^${}\n]*"'],
    "LessCss": [_URL],
    "Makefile": [r"^define\b(?s:.*?)(?:^endef|\Z)", r"^\t.*", r"\\\n.*", _UNLESS_A_COMMENT],
    "PHP": [_ANY_HEREDOC],
    "Python": [r"^# /// \S+.*(?:\n#.*)*", r"\{[^{}\n]{0,200}[^=!<>]=\s*[}!:]"],
    "Ruby": [_HEREDOC.format("[A-Z_][A-Z_0-9]*"), r"^__END__(?s:.*)", r"\w (?:[-*&]\w|[\[(])"],
    "Rust": [r"^[ \t]*//[/!] *```(?s:.*?)(?:```|\Z)"],
    "SCSS": [_URL],
    "SQL": [
        r"\$(?P<tag>\w*)\$(?s:.*?)(?:\$(?P=tag)\$|\Z)",
        r"(?i:\bfrom\s+stdin\b)(?s:.*?)(?:^\\\.|\Z)",
        r"\\'|[`\[]\w+[ -]",
    ],
    "Swift": [_LONG_STRING, '#"'],
    "TOML": [_LONG_STRING, r"'''(?s:.*?)(?:'''|\Z)"],
    "TSX": [_ESCAPED_SLASH],
    "Terraform": [_ANY_HEREDOC],
    "TypeScript": [_ESCAPED_SLASH],
    "YAML": [
        r"^(?P<margin> *+)(?:.*[ \t])?[|>][-+\d]{0,2}[ \t]*(?:#.*)?$"
        r"(?:\n(?:[ \t]*\n)*+(?P=margin) .*)*"
    ],
}
_WITH_JSX = frozenset({"JSX", "JavaScript", "TSX"})
_OPENING_TAG = re.compile(r"<([\w.:-]+|(?=>))")
_CLOSING_TAG = re.compile(r"</([\w.:-]*)\s*>")
_DECLARATION = re.compile(r"(?m)^(?=(?:export|function|class|const|let|var)\s)")
_CGO_IMPORT = re.compile(r'(?m)^(?:import)?[ \t]*"C"')


def is_directive(comment: str) -> bool:
    """Say whether a comment, given with its marker, may be meant for a program."""
    if _TOOL_WORD.search(comment):
        return True
    for line in comment.removesuffix("*/").removesuffix("-->").splitlines():
        if not (parts := _MARKER.match(line)) or _REMARK.match(words := parts["words"]):
            continue
        if _JOINED_TO_MARKER.match(line) or _NOT_PROSE.match(words):
            return True
    return False


def literal_lines(language: str, source: str) -> dict[int, str]:
    """Map the number of each line of `source` that counts letter for letter to its text."""
    lines = source.split("\n")
    found = {}
    position, number = 0, 1
    for start, end in sorted(_literal_spans(language, source)):
        number += source.count("\n", position, start)
        position = start
        for line in range(number, number + source.count("\n", start, end) + 1):
            # JSX drops the white space at both ends of a line.
            found[line] = lines[line - 1].strip() if language in _WITH_JSX else lines[line - 1]
    return found


def _literal_spans(language: str, source: str) -> Iterator[tuple[int, int]]:
    for pattern in _patterns(language):
        yield from (match.span() for match in pattern.finditer(source))
    if language in _WITH_JSX:
        yield from _jsx_elements(source)
    if language == "Go" and (imports := list(_CGO_IMPORT.finditer(source))):
        # The comments above `import "C"` are C.
        yield max(source.find("\npackage ", 0, imports[0].start()), 0), imports[-1].end()


@cache
def _patterns(language: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.MULTILINE) for pattern in _LITERAL.get(language, ())]


def _jsx_elements(source: str) -> Iterator[tuple[int, int]]:
    """Yield, for each declaration, a stretch that holds all its elements which have children."""
    offset = 0
    for part in _DECLARATION.split(source):
        ends = {tag[1]: tag.end() for tag in _CLOSING_TAG.finditer(part)}
        if ends:
            starts = (tag.start() for tag in _OPENING_TAG.finditer(part) if tag[1] in ends)
            yield offset + next(starts, 0), offset + max(ends.values())
        offset += len(part)
