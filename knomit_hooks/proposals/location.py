"""Where a project's queue is. Light enough to import on every turn."""

import os

from knomit_hooks.claude.project import Project

RELATIVE_PATH = os.path.join(".octopus", "proposals")


def queue_path(project: Project) -> str:
    """Return the folder that all of the project's worktrees share, whether or not it exists."""
    root = project.shared_root
    return os.path.join(
        project.checkout.in_common(root) if project.checkout else root, RELATIVE_PATH
    )
