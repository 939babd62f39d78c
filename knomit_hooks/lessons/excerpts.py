"""Reducing a message to the words that could teach something, and those to a given length."""

import re
from typing import NamedTuple

from knomit_hooks.base import secrets, text
from knomit_hooks.lessons.signals import languages, prose
from knomit_hooks.lessons.signals.judging import rule_in
from knomit_hooks.lessons.vocabulary import APPROVALS, UNSPACED_APPROVALS

PASTED = "[pasted]"

# How much of each end of a very long message is examined. Redaction takes twice this at once.
_END_LENGTH = 7_900
_LONGEST_APPROVAL = 60
_LONGEST_RULE = 200
_GAP = " … "

# A detector can afford to skip a doubtful line, but what the digest drops is never read. So this
# has the lines that only a program writes, and any other sign of output needs a second one.
_OUTPUT = r"""(?x)
    \W{0,2} (?: \d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ,]{1,2} | [A-Z][a-z]{2}\ {1,2}\d\d?\ )?
        \d\d?:\d\d:\d\d (?!\ [a-z]++\ [a-z])
  | \[ (?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL) \]
  | at\ (?: \S++\ ){0,3} \(? \S{1,300}:\d++\)?$
  | File\ "[^"]++",\ line\ \d | Traceback\ \( | goroutine\ \d | thread\ '[^']++'\ panicked
  | (?:Uncaught\ )? [\w.]{1,80}(?:Error|Exception) (?:\ \[\w++\])? :\  | Exception\ in\ thread
  | [\w./\\-]{1,200}\.\w{1,6} (?: :\d++:\d++:?\ (?:-\ )? | :\d++:\ | \(\d++,\d++\):\ )
        (?:error|warning|[A-Z]++\d)
  | (?:FAILED|PASSED|ERROR)\ \S{1,300}:: | ---\ FAIL: | ={4,}+\ [^=]++={4}
  | npm\ (?:ERR!|WARN|error|warn) | error(?:\[E|\ TS)\d | diff\ --git\ | @@\ -\d
"""
_LIKE_OUTPUT = r"""(?x)
    [}\u2500-\u259f✓✔✗✘✖⎿❯➜] | "[^"]{1,80}":\ | >\ \S+@\d | [-=_~^*]{3} | ``` | \|\ ?+[\W\d]
  | (?:FAIL|PASS|ok|E)(?:$|\t|\ \ ) | (?:hint|remote):\ | \d++(?::\d++)?\ ++(?:\||error|warning)
  | [\w@./-]{1,200}:(?:\d|\w++:) | .{0,50}?\d\d:\d\d:\d\d
"""
_INDENTS = ("  ", "\t")
# People start lines like this themselves: lists, headings, tables and quotations.
_MARKDOWN = ("#", ">", "|", "[", *_INDENTS)
_CODE_ENDINGS = ("{", "}", ");", "},", "};")
# Five plain words in a row, or eight letters of a script that has no spaces.
_SENTENCE = r"(?:(?<!\S)[^\W\d_][^\W\d_]*+['’]?[^\W\d_]*+[,.?!]?(?: |$)){5}|[\u3040-\u9fff]{8}"


class Extent(NamedTuple):
    """The length of a text, in characters and in bytes of UTF-8."""

    characters: int
    encoded: int

    @classmethod
    def of(cls, text: str) -> "Extent":
        return cls(len(text), len(text.encode()))


def condensed(message: str) -> str:
    """Return a message as one line without its pasted output, or "" if it can teach nothing.

    The result is for comparing and measuring. It is not redacted, so it must never be shown.
    """
    return _without_output("\n".join(_ends_of(message)))


def redacted_and_condensed(message: str) -> str:
    """Return a message `condensed` and safe to show. Secrets go first, while they have labels."""
    return _without_output("\n".join(map(secrets.redact, _ends_of(text.inert(message)))))


def head_and_tail(line: str, limit: int) -> str:
    """Shorten a line to `limit` characters by leaving out its middle, bar a standing rule there."""
    if len(line) <= limit:
        return line
    ends = _joined_ends(line, limit)
    rule = text.clip(rule_in(line), limit // 2)
    return ends if rule.removesuffix("…") in ends else _joined_ends(line, limit, rule)


def tail(line: str, limit: int) -> str:
    """Return the last `limit` characters at most, from the start of a word if one is near."""
    if len(line) <= limit:
        return line
    return re.sub(r"^\S{0,12} ", "", line[-limit:])


def _joined_ends(line: str, limit: int, *middle: str) -> str:
    room = limit - len(_GAP.join(("", *middle, "")))
    head = re.sub(r" \S{0,12}$", "", line[: room // 2])
    return _GAP.join((head, *middle, tail(line, room - len(head))))


def _ends_of(message: str) -> list[str]:
    """Return a message whole, or the two ends of a very long one, with no word cut in half."""
    if len(message) <= 2 * _END_LENGTH:
        return [message]
    not_space = "".join(map(chr, range(0x21, 0x7F)))
    start, end = message[:_END_LENGTH].rstrip(not_space), message[-_END_LENGTH:].lstrip(not_space)
    # Redaction knows a private key by its first line, which may have been in the middle.
    return [start, re.sub(r"(?s)\A.*END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z -]*", "", end)]


def _without_output(message: str) -> str:
    """Return a message as one line with PASTED for each run of output, or "" if that is all."""
    # A short block of code is part of the sentence around it, and may be the rule itself.
    message = re.sub(r"```\w*+\n([^`]{1,200})\n```", r"\1", message)
    pieces: list[str] = []
    follows_output = False
    for paragraph in re.split(r"\n\s*\n", message):
        lines = [line.rstrip("\\ \r") for line in paragraph.split("\n") if line.strip()]
        span = _span_of_output(lines, follows_output)
        follows_output = bool(span)
        for number, line in enumerate(lines):
            if number not in span or _is_typed(line):
                pieces.append(line.replace("```", ""))
                continue
            if pieces[-1:] != [PASTED]:
                pieces.append(PASTED)
            if number == span[-1] and len(pieces) > 1:
                pieces += _typed_ending(line)
    typed = text.one_line(" ".join(piece for piece in pieces if piece != PASTED))
    return "" if _is_bare_approval(typed) else text.one_line(" ".join(pieces))


def _span_of_output(lines: list[str], follows_output: bool) -> range:
    """Return a paragraph's first line of output to its last, with the lines that continue it."""
    marked = [
        number
        for number, line in enumerate(lines)
        if _starts_as_output(line)
        or line.endswith(_CODE_ENDINGS)
        or (follows_output and not number and line.startswith(_INDENTS))
    ]
    is_sure = any(re.match(_OUTPUT, lines[number].lstrip()) for number in marked)
    if len(marked) + follows_output < 2 and not is_sure:
        return range(0)
    is_diff = any(line.startswith("@@ ") for line in lines)
    goes_on = (" ", "+", "-") if is_diff else _INDENTS
    end = marked[-1] + 1
    while end < len(lines) and lines[end].startswith(goes_on):
        end += 1
    return range(marked[0], end)


def _starts_as_output(line: str) -> bool:
    is_like = prose.is_pasted(line) and not line.startswith(_MARKDOWN)
    return is_like or any(re.match(pattern, line.lstrip()) for pattern in (_OUTPUT, _LIKE_OUTPUT))


def _is_typed(line: str) -> bool:
    """Say whether a line among output is the person's: a sentence, or a rule behind a label."""
    if line.startswith(_INDENTS):
        return False
    if _starts_as_output(line):
        label, _, rest = line[:_LONGEST_RULE].partition(": ")
        return label.isalpha() and bool(rule_in(rest))
    return bool(re.search(_SENTENCE, line) or rule_in(line[:_LONGEST_RULE]))


def _typed_ending(line: str) -> list[str]:
    """Return the sentences that follow a paste on its last line, if there are any."""
    ending = re.split(r"\. | <-+ ", line, maxsplit=1)[1:]
    return [words for words in ending if re.search(_SENTENCE, words)]


def _is_bare_approval(line: str) -> bool:
    """Say whether a line only says yes, thanks or go on, or picks an option by its label."""
    if len(line) > _LONGEST_APPROVAL:
        return False
    spaced = re.sub("|".join(UNSPACED_APPROVALS), " ", line)
    words = re.findall(r"[^\W_]+", languages.unaccented(spaced))
    return all(
        word in APPROVALS or word.isdigit() or (len(word) == 1 and word.isascii()) for word in words
    )
