"""Pick out of a message what the person wrote themselves, leaving out code and pasted output."""

from knomit_hooks.lessons.signals import languages

_QUOTED = (
    *("  ", "\t", ">", "$ ", "[", "{", "|", "#", "+++", "\x1b[", "E   ", "✗ ", "✕ ", "✖ ", "× "),
    *(
        "Traceback",
        "Exception in thread",
        "thread '",
        "npm ERR",
        "npm error",
        "npm WARN",
        "npm warn",
    ),
)
_LEVELS = frozenset(
    "TRACE DEBUG INFO NOTICE WARN WARNING ERR ERROR SEVERE CRITICAL FATAL PANIC FAIL FAILED".split()  # noqa: SIM905
)
_LABELS = ("error", "exception", "failed", "warning", "fatal", "panic", "bash", "zsh", "make")
_FIELDS = ("level=", "time=", "ts=", "msg=")
_RULES = (*(sign * 3 for sign in '-=_*~#"─━═—–'), "- - -", "* * *")
_WORDS_EXAMINED = 6
_SHAPES = str.maketrans("0123456789", "9" * 10)
_TIME_SHAPES = ("9:99:99", "9999-99-99T", "99/99/9999:")
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")


def own_words(message: str) -> str:
    """Return `message` without its code blocks, quotations and lines of pasted output."""
    lines = _without_ruled_off(languages.without_code(message).split("\n"))
    return "\n".join(_remark_on(line) if is_pasted(line) else line for line in lines).strip("\n")


def _without_ruled_off(lines: list[str]) -> list[str]:
    """Leave out what stands between two ruled lines, as people set off a paste."""
    rules = [number for number, line in enumerate(lines) if _is_ruled(line.strip())]
    for start, end in reversed(list(zip(rules[::2], rules[1::2], strict=False))):
        del lines[start : end + 1]
    return lines


def _is_ruled(line: str) -> bool:
    """Say whether `line` is a rule, with or without a caption, as in "=== output ==="."""
    is_emphasis = line.startswith(("*", "_", "#", '"')) and any(map(str.isalnum, line))
    return line.startswith(_RULES) and line.endswith(_RULES) and not is_emphasis


def _remark_on(pasted: str) -> str:
    """Return what the person added to a pasted line after an arrow."""
    return pasted.replace(" <-- ", " <- ").partition(" <- ")[2] if pasted[0] not in " \t" else ""


def is_pasted(line: str) -> bool:
    """Say whether a line looks like a quotation, code or a program's output."""
    # "#12 is wrong" is about an issue, and no heading or comment.
    if line.startswith(_QUOTED) and line[:2].translate(_SHAPES) != "#9":
        return True
    words = line[:200].split()[:_WORDS_EXAMINED]
    return bool(words) and (_has_error_label(line) or _names_program(words) or _is_log_entry(words))


def sentences(prose: str) -> list[str]:
    """Split `prose` at each line's end and each sentence's, in any script."""
    for end in _SENTENCE_ENDS:
        prose = prose.replace(end, f"{end}\n")
    return [sentence for line in prose.split("\n") if (sentence := line.strip())]


def is_question(sentence: str) -> bool:
    """Say whether `sentence` ends in a question mark, of any script."""
    return sentence.rstrip("*_)）」 ").endswith(("?", "？", "؟"))


def word_count(prose: str) -> int:
    """Count the words of `prose` in any script. Two letters of an East Asian one make a word."""
    if prose.isascii():
        words = languages.words_of(prose)
        return len(words) - words.count(languages.START) - words.count(languages.PAUSE)
    unspaced = sum(_is_unspaced(letter) and letter.isalpha() for letter in prose)
    spaced = "".join(" " if _is_unspaced(letter) else letter for letter in prose)
    return (unspaced + 1) // 2 + sum(any(map(str.isalnum, word)) for word in spaced.split())


def _is_unspaced(letter: str) -> bool:
    """Say whether `letter` is of a script that packs several words between spaces."""
    is_thai_to_burmese, is_khmer = "\u0e00" <= letter < "\u10a0", "\u1780" <= letter < "\u1800"
    return letter >= "\u2e80" or is_thai_to_burmese or is_khmer


def _has_error_label(line: str) -> bool:
    """Tell the pasted "TypeError: ..." and "error[E0308]: ..." from the typed "same error: ..."."""
    label, colon, _ = line[:60].partition(":")
    is_label = bool(colon) and (" " not in label or label.endswith("Error"))
    return is_label and label.partition("[")[0].lower().endswith(_LABELS)


def _names_program(words: list[str]) -> bool:
    """Say whether a line starts as "cat: notes.txt: ..." or Compose's "web-1 | ..." does."""
    if len(words) < 3 or not (words[0].isascii() and words[0].islower()):
        return False
    is_container = words[1] == "|" and words[0][-1].isdigit()
    return is_container or (words[0].endswith(":") and words[1].endswith(":"))


def _is_log_entry(words: list[str]) -> bool:
    """Say whether a line's first words are a log's time and level, or a compiler's position."""
    shapes = [word.translate(_SHAPES) for word in words]
    levels = [word.strip("[]<>():") in _LEVELS for word in words]
    starts_with_date = "9" in shapes[0] or shapes[1:2] in (["9"], ["99"])
    has_time = any(mark in shape for shape in shapes[:4] for mark in _TIME_SHAPES)
    has_rough_time = "9999" in shapes[0] or "9:99" in shapes[0]
    has_position = "." in shapes[0] and shapes[0].endswith(("9:", "9):"))
    return (
        (levels[0] and not "".join(words).isupper())
        or (starts_with_date and has_time)
        or (has_rough_time and any(levels))
        or (has_position and any(_is_diagnostic(word) for word in words[1:2]))
        or words[0].startswith(_FIELDS)
    )


def _is_diagnostic(word: str) -> bool:
    """Say whether `word` is a severity, an exception or a code such as "E501"."""
    is_code = word[0].isupper() and word[-1].isdigit()
    return is_code or word.lower().rstrip(":").endswith((*_LABELS, "note", "undefined"))
