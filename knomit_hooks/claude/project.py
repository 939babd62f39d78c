"""Which project a hook or a command is working in."""

import os

from knomit_hooks.base.checkout import Checkout, find_checkout, lineage

MCP_JSON = ".mcp.json"
MCP_COMPANION = ".mcp.json.knomit"


class Project:
    """`root` holds .mcp.json. `shared_root` is the same folder in the main checkout."""

    __slots__ = ("checkout", "root", "shared_root")

    def __init__(self, root: str, shared_root: str, checkout: Checkout | None) -> None:
        self.root = root
        self.shared_root = shared_root
        self.checkout = checkout


def starting_folder(cwd: str | None = None) -> str:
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


def current_project(cwd: str | None = None) -> Project:
    return find_project(starting_folder(cwd))


def _nearest_configured(start: str, top: str | None) -> str | None:
    for folder in lineage(start):
        if any(os.path.lexists(os.path.join(folder, name)) for name in (MCP_JSON, MCP_COMPANION)):
            return folder
        if folder == top:
            break
    return None
