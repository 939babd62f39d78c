"""Doctor's checks of Claude Code, which share one reading of its settings files."""

import os
from collections.abc import Iterator

from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.check_entries import check_entries
from knomit_hooks.install.claude.check_hooks import check_hooks
from knomit_hooks.install.claude.check_settings import check_switches, read_settings_files
from knomit_hooks.install.claude.check_subfolders import check_subfolders
from knomit_hooks.install.layout import SETTINGS
from knomit_hooks.install.probes import Prober
from knomit_hooks.project.entries import McpEntry
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings


class ClaudeDoctor:
    """The `AgentDoctor` of Claude Code."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings
        self._files, self._file_checks = read_settings_files(project)
        variables = settings.variables() | {"CLAUDE_PROJECT_DIR": project.root}
        self.prober = Prober(project.root, variables)

    def check_hooks(self) -> Iterator[Diagnosis]:
        yield from self._file_checks
        yield from check_switches(self._files, self._settings)
        yield from check_hooks(self._project, self._files, self.prober)

    def check_entries(self, used: McpEntry | None) -> Iterator[Diagnosis]:
        return check_entries(self._project, self._settings, self._files, used)

    def check_start(self, start: str) -> Iterator[Diagnosis]:
        yield from _check_worktree(self._project)
        yield check_subfolders(self._project, self._files, start)


def _check_worktree(project: Project) -> Iterator[Diagnosis]:
    """Check that a linked worktree has the set-up: Claude Code borrows only the local hooks."""
    checkout = project.checkout
    if checkout is None or checkout.top == checkout.main or project.root != project.shared_root:
        return
    here = os.path.join(checkout.top, os.path.relpath(project.root, checkout.main))
    if not os.path.exists(os.path.join(here, SETTINGS.name)):
        yield Diagnosis(
            "worktree",
            Level.BROKEN,
            f"the set-up above is the main checkout's; {checkout.top} has no tools or skills",
            "commit the set-up, and merge it into this worktree's branch",
        )
