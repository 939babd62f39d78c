"""The block of instructions, for an agent that does not read it in CLAUDE.md.

Copilot CLI reads every agent's file, so a copy in AGENTS.md or GEMINI.md would reach it twice.
Session start gives the block instead, unless the user has had their own files bring it in.
"""

from __future__ import annotations

import os

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project, lineage

_MARKER = "<!-- knomit:integration"


def block() -> str:
    """Return the block, without the comments that mark it in a file."""
    lines = read(os.path.join(files.BUNDLE, "template", "_parts", "block.md")).splitlines()
    return "\n".join(line for line in lines if not line.startswith("<!--"))


def read(path: str) -> str:
    """Return the text of a file of instructions, which is empty if the file cannot be read."""
    try:
        return text.decode(files.read_bytes(path) or b"")
    except KnomitError:
        return ""


def holds_block(content: str) -> bool:
    """Say whether a file with this text gives the block."""
    return _MARKER in content


def folders_read(project: Project, start: str) -> list[str]:
    """List the folders whose instructions an agent reads, from `start` up to the checkout's top."""
    inside = start if files.is_inside(start, project.root) else project.root
    folders = [folder for folder in lineage(inside) if files.is_inside(folder, project.top)]
    return folders or [project.root]
