"""Which project a hook or a command is working in."""

import os

from knomit_hooks.base import files
from knomit_hooks.base.checkout import Checkout, find_checkout, lineage

MCP_JSON = ".mcp.json"
MCP_COMPANION = ".mcp.json.knomit"


class Project:
    """A project's folders: `root` holds .mcp.json; `shared_root` is that in the main checkout."""

    __slots__ = ("checkout", "root", "shared_root")

    def __init__(self, root: str, shared_root: str, checkout: Checkout | None) -> None:
        self.root = root
        self.shared_root = shared_root
        self.checkout = checkout


def starting_folder(cwd: str | None = None) -> str:
    """Return the real path of where Claude Code was started or, outside it, of `cwd`."""
    return os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd or os.getcwd())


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


def outer_projects(project: Project) -> list[Project]:
    """List the configured folders above `project` in its checkout, nearest first."""
    checkout = project.checkout
    if checkout is None:
        return []
    return [
        Project(folder, checkout.in_main(folder), checkout)
        for folder in lineage(project.root)[1:]
        if files.is_inside(folder, checkout.top) and _is_configured(folder)
    ]


def names_in_project(project: Project, path: str) -> list[str]:
    """List what facts may call the file at `path`: its real name and, if it is a link, that too.

    Names are relative to whichever of the project's checkouts holds the file.
    """
    folder, name = os.path.split(path)
    spellings = (os.path.realpath(path), os.path.join(os.path.realpath(folder), name))
    return [
        os.path.relpath(spelling, top).replace(os.sep, "/")
        for spelling in dict.fromkeys(spellings)
        if (top := _top_holding(project, spelling))
    ]


def _top_holding(project: Project, path: str) -> str | None:
    if project.checkout is None:
        return project.root if files.is_inside(path, project.root) else None
    checkout = find_checkout(os.path.dirname(path))
    while checkout and checkout.repository != project.checkout.repository:
        # A submodule's README.md is not the project's, so it keeps the submodule's folder.
        parent = os.path.dirname(checkout.top)
        checkout = find_checkout(parent) if parent != checkout.top else None
    return checkout.top if checkout else None


def _is_configured(folder: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in (MCP_JSON, MCP_COMPANION))


def _nearest_configured(start: str, top: str | None) -> str | None:
    for folder in lineage(start):
        if _is_configured(folder):
            return folder
        if folder == top:
            break
    return None
