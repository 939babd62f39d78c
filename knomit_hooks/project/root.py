"""Which project and git checkout a hook or a command is working in, and their folders.

A checkout is found from its files alone, since starting git is too slow for a hook.
"""

import os

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError

MCP_JSON = ".mcp.json"
MCP_COMPANION = ".mcp.json.knomit"

QUEUE_FOLDER = os.path.join(".octopus", "proposals")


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


def find_checkout(folder: str, known: Checkout | None = None) -> Checkout | None:
    """Return the innermost checkout that holds `folder`, which must be a real path.

    One that is `known` is not read again.
    """
    for top in lineage(folder):
        if known and top == known.top:
            return known
        if os.path.exists(os.path.join(top, ".git")):
            return _read_checkout(top)
    return None


class Project:
    """A project's folders: `root` holds .mcp.json; `shared_root` is that in the main checkout."""

    __slots__ = ("checkout", "root", "shared_root")

    def __init__(self, root: str, shared_root: str, checkout: Checkout | None) -> None:
        self.root = root
        self.shared_root = shared_root
        self.checkout = checkout

    @property
    def top(self) -> str:
        """The folder that facts name files from: the checkout's top or, outside git, `root`."""
        return self.checkout.top if self.checkout else self.root


def find_project(start: str) -> Project:
    """Walk up from `start`, a real path, to the nearest .mcp.json within the repository."""
    checkout = find_checkout(start)
    if checkout is None:
        root = _nearest_configured(start, top=None) or start
        return Project(root, root, None)
    if here := _nearest_configured(start, checkout.top):
        return Project(here, checkout.in_main(here), checkout)
    # A linked worktree lacks a .mcp.json that is not committed.
    if in_main := _nearest_configured(checkout.in_main(start), checkout.main):
        return Project(in_main, in_main, checkout)
    return Project(checkout.top, checkout.main, checkout)


def in_worktree(project: Project, folder: str) -> Project | None:
    """Return the project with the checkout that holds `folder`, if that is one of its own.

    Its `root` stays, since an agent keeps the settings and the servers that it started with.
    """
    own = project.checkout
    if own is None or folder == own.top:
        return project
    if (other := _checkout_holding(own, os.path.realpath(folder))) is None:
        return None
    if other.top == own.top:
        return project
    below = os.path.relpath(project.shared_root, own.main)
    return Project(project.root, os.path.normpath(os.path.join(other.main, below)), other)


def outer_projects(project: Project) -> list[Project]:
    """List the configured folders above `project` in its checkout, nearest first."""
    checkout = project.checkout
    if checkout is None:
        return []
    return [
        Project(folder, checkout.in_main(folder), checkout)
        for folder in lineage(project.root)[1:]
        if files.is_inside(folder, checkout.top) and is_configured(folder)
    ]


def names_in_project(project: Project, path: str) -> list[str]:
    """List what facts may call the file at `path`: its real name and, if it is a link, that too."""
    return [name for _, name in places_in_project(project, path)]


def places_in_project(project: Project, path: str) -> list[tuple[str, str]]:
    """Give each of those names after the top of the project's checkout that it is relative to."""
    folder, name = os.path.split(path)
    folder = os.path.realpath(folder)
    spellings = (_real_in(folder, name), os.path.join(folder, name))
    return [
        (top, os.path.relpath(spelling, top).replace(os.sep, "/"))
        for spelling in dict.fromkeys(spellings)
        if (top := _top_holding(project, spelling))
    ]


def queue_path(project: Project) -> str:
    """Return the folder that all of the project's worktrees share, whether or not it exists."""
    root = project.shared_root
    return os.path.join(
        project.checkout.in_common(root) if project.checkout else root, QUEUE_FOLDER
    )


def is_configured(folder: str) -> bool:
    """Say whether `folder` has a .mcp.json, or the companion of one."""
    return any(os.path.lexists(os.path.join(folder, name)) for name in (MCP_JSON, MCP_COMPANION))


def git_folder(top: str) -> str:
    """Return the folder that holds the HEAD of the checkout at `top`."""
    dot_git = os.path.join(top, ".git")
    return _follow(dot_git, b"gitdir:") or _real_in(top, ".git")


def _real_in(folder: str, name: str) -> str:
    """Return the real path of `name` in `folder`, which is one already, and so is not walked."""
    path = os.path.join(folder, name)
    return os.path.realpath(path) if os.path.islink(path) else os.path.normpath(path)


def _read_checkout(top: str) -> Checkout:
    git_dir = git_folder(top)
    repository = _follow(os.path.join(git_dir, "commondir")) or git_dir
    if repository == git_dir:
        return Checkout(top, repository, top)
    if os.path.basename(repository) == ".git":
        return Checkout(top, repository, os.path.dirname(repository))
    return Checkout(top, repository, top, common=repository)


def _follow(pointer: str, prefix: bytes = b"") -> str | None:
    """Return the folder that one of git's pointer files names."""
    try:
        content = files.read_bytes(pointer) if os.path.isfile(pointer) else None
    except KnomitError:
        return None
    if not content or b"\0" in content:
        return None
    target = os.fsdecode(content.removeprefix(prefix).strip())
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))


def _top_holding(project: Project, path: str) -> str | None:
    if project.checkout is None:
        return project.root if files.is_inside(path, project.root) else None
    checkout = _checkout_holding(project.checkout, os.path.dirname(path))
    return checkout.top if checkout else None


def _checkout_holding(own: Checkout, folder: str) -> Checkout | None:
    """Return the worktree of the same repository as `own` that holds `folder`."""
    checkout = find_checkout(folder, own)
    while checkout and checkout.repository != own.repository:
        # A submodule's README.md is not the project's, so it keeps the submodule's folder.
        parent = os.path.dirname(checkout.top)
        checkout = find_checkout(parent, own) if parent != checkout.top else None
    return checkout


def _nearest_configured(start: str, top: str | None) -> str | None:
    for folder in lineage(start):
        if is_configured(folder):
            return folder
        if folder == top:
            break
    return None
