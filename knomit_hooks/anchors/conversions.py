"""Files that git stores otherwise than they are on the disk: filtered, re-encoded or stamped."""

from __future__ import annotations

import os

from knomit_hooks.base import git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")
# Git LFS stores a pointer, which has none of the file's lines, and may download to undo that.
_NO_CONVERSION = ("unspecified", "unset", "lfs")


def converted(top: str, paths: Collection[str]) -> set[str]:
    """Pick the paths whose content git converts, beyond its line ends."""
    if not paths:
        return set()
    asked = os.fsencode("".join(f"{path}\0" for path in paths))
    answer = git.run(top, "check-attr", "-z", "--stdin", *_ATTRIBUTES, stdin=asked)
    fields = os.fsdecode(answer).split("\0")[:-1]
    values = zip(fields[::3], fields[2::3], strict=True)
    found = {path for path, value in values if value not in _NO_CONVERSION}
    return {path for path in found if not os.path.islink(os.path.join(top, path))}


def as_stored(top: str, path: str, content: bytes) -> bytes:
    """Return what a commit would hold for `content` at `path`. Nothing is left in .git."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        aside = {"GIT_OBJECT_DIRECTORY": scratch}
        storing = ("hash-object", "-w", "--stdin", f"--path={path}")
        blob = git.run(top, *storing, stdin=content, variables=aside).decode().strip()
        return git.run(top, "cat-file", "blob", blob, variables=aside)


def as_checked_out(top: str, commit: str, path: str) -> bytes:
    """Return what a checkout of `commit` would put at `path`."""
    return git.run(top, "cat-file", "--filters", f"{commit}:{path}")
