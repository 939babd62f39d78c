"""The project that a hook or a command serves, where a repository holds several .mcp.json."""

import os

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import (
    MCP_COMPANION,
    MCP_JSON,
    Project,
    find_project,
    outer_projects,
    starting_folder,
)
from knomit_hooks.claude.settings import read_settings


def current_project(cwd: str | None = None) -> Project:
    return locate_project(starting_folder(cwd))


def locate_project(start: str) -> Project:
    """A package of a monorepo can have MCP servers of its own, and still share the root's repo."""
    nearest = find_project(start)
    if outer := outer_projects(nearest):
        return next(filter(_may_name_a_scope, [nearest, *outer]), nearest)
    return nearest


def _may_name_a_scope(project: Project) -> bool:
    # Most projects never get here, and the hooks that need no binding are spared the import.
    from knomit_hooks.knomit.entries import read_entries

    settings = read_settings(project)
    paths = (os.path.join(project.root, name) for name in (MCP_JSON, MCP_COMPANION))
    try:
        return any(read_entries(path, settings) for path in paths)
    except KnomitError:
        return True
