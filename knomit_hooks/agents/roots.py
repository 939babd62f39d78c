"""The folders in which a conversation about one project can have begun."""

import os
import re

from knomit_hooks.base import files, git
from knomit_hooks.project.root import Project, find_project


class Roots:
    """`folders` are a project's root, and the same place in each of its worktrees."""

    def __init__(self, project: Project) -> None:
        self.folders = {project.root, project.shared_root}
        self._held: dict[str, bool] = {}
        checkout = project.checkout
        if checkout and os.path.isdir(os.path.join(checkout.repository, "worktrees")):
            below_top = os.path.relpath(project.shared_root, checkout.main)
            listing = git.ask(checkout.top, "worktree", "list", "--porcelain") or ""
            tops = re.findall("(?m)^worktree (.+)", listing)
            self.folders.update(os.path.normpath(os.path.join(top, below_top)) for top in tops)

    def hold(self, cwd: str) -> bool:
        """Say whether `cwd` is in the project, and not in another one that is nested in it."""
        if cwd not in self._held:
            self._held[cwd] = os.path.isabs(cwd) and self._hold(cwd)
        return self._held[cwd]

    def _hold(self, cwd: str) -> bool:
        if not os.path.isdir(cwd):
            return any(files.is_inside(cwd, root) for root in self.folders)
        return (
            cwd in self.folders or find_project(os.path.realpath(cwd)).shared_root in self.folders
        )
