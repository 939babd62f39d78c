"""The block of instructions, and whether the files that an agent reads give it.

Where they do not, session start does.
"""

from __future__ import annotations

import os
import re

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project, lineage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# The closing one, since an agent may cut a long file short.
_MARKER = "<!-- /knomit:integration"
_IMPORT = r"(?<!\S)@(\S+)"


def block() -> str:
    """Return the block, without the comments that mark it in a file."""
    lines = read(os.path.join(files.BUNDLE, "template", "_parts", "block.md")).splitlines()
    return "\n".join(line for line in lines if not line.startswith("<!--"))


def read(path: str) -> str:
    """Return a file of instructions as an agent reads it: as UTF-8, or else not at all."""
    try:
        return (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")
    except KnomitError:
        return ""


def with_imports(paths: Iterable[str]) -> dict[str, str]:
    """Map the real path of each file, and of each that an `@path` brings in, to its text."""
    waiting = list(paths)
    found: dict[str, str] = {}
    while waiting:
        path = waiting.pop()
        if "\0" in path or (real := os.path.realpath(path)) in found:
            continue
        found[real] = read(real)
        # An import in a fenced block is not followed.
        prose = " ".join(found[real].split("```")[::2])
        waiting += (os.path.join(os.path.dirname(path), n) for n in re.findall(_IMPORT, prose))
    return found


def holds_block(content: str) -> bool:
    """Say whether a file with this text gives the block."""
    return _MARKER in content


def folders_read(project: Project, start: str) -> list[str]:
    """List the folders whose instructions an agent reads, from `start` up to the checkout's top."""
    inside = start if files.is_inside(start, project.root) else project.root
    folders = [folder for folder in lineage(inside) if files.is_inside(folder, project.top)]
    return folders or [project.root]
