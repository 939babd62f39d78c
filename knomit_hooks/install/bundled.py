"""The parts of the installed template that can be read without rendering it."""

import hashlib
from pathlib import Path

from knomit_hooks.base import files, jsondata

ROOT = Path(files.BUNDLE)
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
