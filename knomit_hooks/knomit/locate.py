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
    """Return the project that Claude Code was started in or, outside it, that holds `cwd`."""
    return locate_project(starting_folder(cwd))


def locate_project(start: str) -> Project:
    """Return the nearest project, from `start` upwards, whose .mcp.json has to do with knomit.

    A package of a monorepo can have MCP servers of its own, and still share the root's repo.
    """
    nearest = find_project(start)
    if outer := outer_projects(nearest):
        return next(filter(_may_name_a_scope, [nearest, *outer]), nearest)
    return nearest


def _may_name_a_scope(project: Project) -> bool:
    # Most projects never get here, and the hooks that need no binding are spared the import.
    from knomit_hooks.knomit.entries import find_entries, read_config
    from knomit_hooks.knomit.near_misses import find_near_miss

    settings = read_settings(project)
    paths = (os.path.join(project.root, name) for name in (MCP_JSON, MCP_COMPANION))
    try:
        configs = {path: read_config(path) for path in paths}
        return any(
            find_entries(config, path, settings) or find_near_miss(config, path)
            for path, config in configs.items()
        )
    except KnomitError:
        return True
