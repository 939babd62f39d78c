"""About how many tokens a text costs a model. No tokenizer serves them all, so this errs high."""

import re

# A short word or a piece of a long one, a few capitals or digits, an indent, or any other sign.
_TOKEN = r"[A-Z]?[a-z]{1,%d}|[A-Z]{1,2}|[0-9]{1,2}| {2,8}|[\x00-\x1f!-\x7f]"
# Other languages, and the abbreviations of code, fall into shorter pieces than English does.
_IN_ENGLISH, _IN_OTHER_TEXT = re.compile(_TOKEN % 6), re.compile(_TOKEN % 3)
_ENGLISH = re.compile(r"(?i) (?:the|and|are|that|with|from|when|this|was|it|by) ")
# By its length in UTF-8: an accented or Cyrillic letter, an ideograph, an emoji.
_BY_BYTES = {1: 0, 2: 1, 3: 2, 4: 3}


def estimate(text: str) -> int:
    """Count the tokens of `text`. For its length, Chinese costs several times what English does."""
    others = (
        0 if text.isascii() else sum(_BY_BYTES[len(c.encode("utf-8", "replace"))] for c in text)
    )
    return others + sum(
        len((_IN_ENGLISH if _ENGLISH.search(line) else _IN_OTHER_TEXT).findall(line))
        for line in text.splitlines(keepends=True)
    )
