"""The installed template's text, and telling a change to its words from one to its formatting."""

import functools
import hashlib
import re
from pathlib import Path

from knomit_hooks.base import bundle, jsondata

# The parts of the installed template that can be read without rendering it.

ROOT = Path(bundle.ROOT)
TEMPLATE = ROOT / "template"
PARTS = TEMPLATE / "_parts"
MANIFEST = PARTS / "revision.json"
WORDINGS = PARTS / "wordings.json"


def revision() -> int:
    """Return the installed template's revision number."""
    return int(jsondata.read(MANIFEST)["revision"])


def line_above_block() -> str:
    """Return the comment that we put above the block's opening marker."""
    return _text(PARTS / "above-block.md").rstrip("\n")


def block() -> str:
    """Return our part of CLAUDE.md, from its opening marker to its closing one."""
    return _text(PARTS / "block.md").rstrip("\n")


def agents_import() -> str:
    """Return how a CLAUDE.md of our making begins, in a project that has an AGENTS.md."""
    return _text(PARTS / "agents-import.md")


def settings() -> str:
    """Return the hook registrations, as JSON, with no URL in the install command."""
    return _text(PARTS / "settings.json")


def owned_files() -> dict[str, str]:
    """Map the project path of each skill, and of the review command, to its text."""
    paths = sorted((TEMPLATE / ".claude").rglob("*.md"))
    return {path.relative_to(TEMPLATE).as_posix(): _text(path) for path in paths}


def digest(text: str) -> str:
    """Fingerprint a text as the template does, ignoring the line ends that git may change."""
    data = text.replace("\r\n", "\n").encode("utf-8", "replace")
    return hashlib.sha256(data).hexdigest()[:12]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


# Telling a change to the words of our Markdown from a change to its formatting.
# A project's formatter may rewrap our text, pad its tables, and respell its emphasis, bullets and
# quotes. None of that is an edit.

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
