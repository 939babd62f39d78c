"""Finding a git checkout from its files alone, since starting git is too slow for a hook."""

import os

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError


class Checkout:
    """A working tree. Every worktree of one repository has the same `repository`.

    `main` is the main checkout, or `top` if there is none to be found, as for a bare repository.
    `common` is a folder that outlasts this worktree: `main`, or failing that `repository`.
    """

    __slots__ = ("common", "main", "repository", "top")

    def __init__(self, top: str, repository: str, main: str, common: str | None = None) -> None:
        self.top = top
        self.repository = repository
        self.main = main
        self.common = common or main

    def in_common(self, path: str) -> str:
        """Return the place in `common` that corresponds to `path` in the main checkout."""
        if self.common == self.main:
            return path
        return os.path.normpath(os.path.join(self.common, os.path.relpath(path, self.main)))

    def in_main(self, path: str) -> str:
        """Return the place in the main checkout that corresponds to `path` in this one."""
        return os.path.normpath(os.path.join(self.main, os.path.relpath(path, self.top)))


def lineage(folder: str) -> list[str]:
    """Return `folder` and each folder above it, nearest first."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def find_checkout(folder: str) -> Checkout | None:
    """Return the innermost checkout that holds `folder`, which must be a real path."""
    for top in lineage(folder):
        if os.path.exists(dot_git := os.path.join(top, ".git")):
            return _read_checkout(top, dot_git)
    return None


def _read_checkout(top: str, dot_git: str) -> Checkout:
    git_dir = _follow(dot_git, b"gitdir:") or os.path.realpath(dot_git)
    repository = _follow(os.path.join(git_dir, "commondir")) or git_dir
    if repository == git_dir:
        return Checkout(top, repository, top)
    if os.path.basename(repository) == ".git":
        return Checkout(top, repository, os.path.dirname(repository))
    return Checkout(top, repository, top, common=repository)


def _follow(pointer: str, prefix: bytes = b"") -> str | None:
    """Return the folder that one of git's pointer files names."""
    try:
        content = files.read_bytes(pointer)
    except KnomitError:
        return None
    if not content or b"\0" in content:
        return None
    target = os.fsdecode(content.removeprefix(prefix).strip())
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
