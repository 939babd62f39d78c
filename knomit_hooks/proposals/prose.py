"""Reducing a message to the words that could teach something, and those to a given length."""

import re

from knomit_hooks.base import text
from knomit_hooks.proposals.vocabulary import APPROVALS, UNSPACED_APPROVALS
from knomit_hooks.signals import redaction, wording

PASTED = "[pasted]"

# How much of each end of a very long message is examined. Redaction takes twice this at once.
_END_LENGTH = 7_900
_LONGEST_APPROVAL = 60
_GAP = " … "

# Lines that only a program writes.
_OUTPUT = r"""(?x)
    \W{0,2} (?: \d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ,]{1,2} | [A-Z][a-z]{2}\ {1,2}\d\d?\ )?
        \d\d?:\d\d:\d\d
  | \[ (?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL) \]
  | at\ (?: \S++\ ){0,3} \(? \S{1,300}:\d++\)?$
  | File\ "[^"]++",\ line\ \d | Traceback\ \( | goroutine\ \d | thread\ '[^']++'\ panicked
  | (?:Uncaught\ )? [\w.]{1,80}(?:Error|Exception) (?:\ \[\w++\])? :\ | npm\ (?:ERR!|WARN)
  | [\w./\\-]{1,200}\.\w{1,6} (?: :\d++:\d++:?\ (?:-\ )? | :\d++:\ | \(\d++,\d++\):\ )
        (?:error|warning|[A-Z]++\d)
  | (?:FAILED|PASSED|ERROR)\ \S{1,300}:: | error(?:\[E|\ TS)\d | diff\ --git\ | @@\ -\d
"""
# Lines that a person may type too. Two in a row are output or code.
_LIKE_OUTPUT = r"""(?x)
    [$|{}\u2500-\u259f✓✔✗✘✖⎿❯➜] | "[^"]{1,80}":\ | >\ \S+@\d | [-=_~^*]{4} | ```
  | \W{0,2} (?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS|PASSED|ok|E)
        (?: [:\]\t] | \ \  | \ \S{0,200}[/.]\w )
  | (?:[Ee]rror|[Ww]arning|fatal|hint|remote|panic):\ | \d++(?::\d++)?\ ++(?:\||error|warning)
  | [\w@./-]{1,200}:(?:\d|\w++:) | \[[^\]]{2,60}\]\
"""
_CODE_ENDINGS = ("{", "}", ");", "},", "};")
# Five plain words in a row, or eight letters of a script that has no spaces.
_SENTENCE = r"(?:(?<!\S)[^\W\d_][^\W\d_]*+['’]?[^\W\d_]*+[,.?!]?(?: |$)){5}|[\u3040-\u9fff]{8}"


def own_words(message: str) -> str:
    """Return a message as one line without its pasted output, or "" if it can teach nothing.

    The result is not redacted: use it to compare messages, and `shown_words` to show one.
    """
    return _without_output("\n".join(_ends_of(message)))


def shown_words(message: str) -> str:
    """Return `own_words`, redacted. Redaction comes first, since a secret's label may be cut."""
    return _without_output("\n".join(map(redaction.redact, _ends_of(text.inert(message)))))


def head_and_tail(line: str, limit: int) -> str:
    """Shorten a line to `limit` characters by leaving out its middle."""
    if len(line) <= limit:
        return line
    room = limit - len(_GAP)
    head = _head(line, room // 2)
    return head + _GAP + tail(line, room - len(head))


def tail(line: str, limit: int) -> str:
    """Return the last `limit` characters at most, from the start of a word if one is near."""
    if len(line) <= limit:
        return line
    return re.sub(r"^\S{0,12} ", "", line[-limit:])


def _head(line: str, limit: int) -> str:
    return re.sub(r" \S{0,12}$", "", line[:limit])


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
    pieces: list[str] = []
    for paragraph in re.split(r"\n\s*\n", message):
        lines = [line.rstrip("\\ \r") for line in paragraph.split("\n") if line.strip()]
        span = _span_of_output(lines)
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


def _span_of_output(lines: list[str]) -> range:
    """Return a paragraph's first line of output to its last, with any indented lines after it."""
    marked = [
        n for n, line in enumerate(lines) if _starts_as_output(line) or line.endswith(_CODE_ENDINGS)
    ]
    if len(marked) < 2 and not any(re.match(_OUTPUT, lines[n].lstrip()) for n in marked):
        return range(0)
    end = marked[-1] + 1
    while end < len(lines) and _is_indented(lines[end]):
        end += 1
    return range(marked[0], end)


def _starts_as_output(line: str) -> bool:
    return any(re.match(pattern, line.lstrip()) for pattern in (_OUTPUT, _LIKE_OUTPUT))


def _is_indented(line: str) -> bool:
    return line.startswith(("  ", "\t"))


def _is_typed(line: str) -> bool:
    """Say whether a line among output is a sentence of the person's."""
    return not (_is_indented(line) or _starts_as_output(line)) and bool(re.search(_SENTENCE, line))


def _typed_ending(line: str) -> list[str]:
    """Return the sentences that follow a paste on its last line, if there are any."""
    ending = re.split(r"\. | <-+ ", line, maxsplit=1)[1:]
    return [words for words in ending if re.search(_SENTENCE, words)]


def _is_bare_approval(line: str) -> bool:
    """Say whether a line only says yes, thanks or go on, or picks an option by its label."""
    if len(line) > _LONGEST_APPROVAL:
        return False
    spaced = re.sub("|".join(UNSPACED_APPROVALS), " ", line)
    words = re.findall(r"[^\W_]+", wording.unaccented(spaced))
    return all(
        word in APPROVALS or word.isdigit() or (len(word) == 1 and word.isascii()) for word in words
    )
