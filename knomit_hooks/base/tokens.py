"""About how many tokens a text costs a model. No tokenizer serves them all, so this errs high."""

import re

# A short word or a piece of a long one, a few capitals or digits, an indent, or any other sign.
_ASCII_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}| {2,8}|[\x00-\x1f!-\x7f]")
# By its length in UTF-8: an accented or Cyrillic letter, an ideograph, an emoji.
_BY_BYTES = {1: 0, 2: 1, 3: 2, 4: 3}


def estimate(text: str) -> int:
    """Count the tokens of `text`. For its length, Chinese costs several times what English does."""
    others = (
        0 if text.isascii() else sum(_BY_BYTES[len(c.encode("utf-8", "replace"))] for c in text)
    )
    return len(_ASCII_TOKEN.findall(text)) + others
