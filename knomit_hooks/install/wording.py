"""Telling a change to the words of our Markdown from a change to its formatting.

A project's formatter may rewrap our text, pad its tables, and respell its emphasis, bullets and
quotes. None of that is an edit.
"""

import functools
import re

from knomit_hooks.base import jsondata
from knomit_hooks.install.bundled import WORDINGS, digest

# The rule below a table's heading, and the marks that begin a list item or a quoted line.
_LINE_MARKUP = re.compile(r"^[ \t|:-]++$|^(?:[ \t]*+(?:>|[-+*](?=\s)))++", re.MULTILINE)
# A word, or any other character but those of emphasis, escaping and quoting.
_TOKEN = re.compile(r"""[^\W_]+|[^\w\s*\\'"]""")


def wording_of(text: str) -> str:
    """Return a digest of `text` that reformatting leaves the same."""
    lines = "\n".join(text.splitlines())
    return digest(" ".join(_TOKEN.findall(_LINE_MARKUP.sub("", lines))))


def is_same_wording(one: str, other: str) -> bool:
    """Say whether two texts differ in nothing but formatting."""
    return one == other or wording_of(one) == wording_of(other)


def is_our_wording(name: str, text: str) -> bool:
    """Say whether any revision of the template gave the project's file `name` these words."""
    shipped = {wordings[name] for wordings in _history() if name in wordings}
    return bool(shipped) and wording_of(text) in shipped


@functools.cache
def _history() -> list[dict[str, str]]:
    return list(jsondata.read(WORDINGS).values())
