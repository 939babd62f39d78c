"""What `init`, `merge`, `update`, `uninstall` and `doctor` ask of the template's agent.

claude/ implements `AgentSetup`. An agent that is added beside it implements added/api.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import Target
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.probes import Prober
from knomit_hooks.project.entries import McpEntry, Scope
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

SET_UP = "knomit-hooks init --merge"
UPDATE = "knomit-hooks update"


@dataclass(frozen=True)
class Flags:
    """What the user asked for. None is a flag that was not given."""

    scope: Scope | None = None
    server: str | None = None
    bridge: str | None = None
    local_if_new: bool = False
    auto_if_new: bool = False
    agents: tuple[str, ...] = ()


class Level(StrEnum):
    """How much a result matters. Only BROKEN changes the exit code."""

    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    BROKEN = "broken"


@dataclass(frozen=True)
class Diagnosis:
    """One row of the report. `fix` is empty if nothing is wrong, or `detail` holds the remedy."""

    name: str
    status: Level
    detail: str
    fix: str = ""


class SharedFile(ABC):
    """A file of the user's that holds a part of ours. `ours` is that part, as a file of its own."""

    target: Target
    # `merge` brings such a file up to date even when it has no companion.
    registers_hooks = False

    def merged(self, plan: Plan, ours: str, flags: Flags) -> Draft:
        """Return the file with our part merged in. Nothing changes until the plan accepts it."""
        existing = plan.draft(self.target)
        draft = existing or Draft(self.target.name, ours)
        if existing and not draft.text.strip():
            draft.before.blank = draft.text
        self.put_in(plan, draft, ours, flags)
        return draft

    @abstractmethod
    def put_in(self, plan: Plan, draft: Draft, ours: str, flags: Flags) -> None:
        """Add our part to the draft, or bring it up to date."""

    @abstractmethod
    def take_out(self, plan: Plan, draft: Draft) -> None:
        """Remove our part from the draft, and nothing else."""

    @abstractmethod
    def is_refreshed_in_place(self, plan: Plan) -> bool:
        """Say whether `update` edits the file itself. If not, it writes a companion."""

    def preview(self, plan: Plan, ours: str, tried: Draft) -> list[str]:
        """Return what the user should know of a merge that was `tried`, and is left to them."""
        return []


class AgentDoctor(Protocol):
    """Doctor's checks of one agent in one project. `prober` runs commands as that agent would."""

    prober: Prober

    def check_hooks(self) -> Iterable[Diagnosis]:
        """Check that the agent accepts its settings, and runs each hook once."""

    def check_entries(self, used: McpEntry | None) -> Iterable[Diagnosis]:
        """Check the agent's MCP entries. `used` is the one that binds the project."""

    def check_start(self, start: str) -> Iterable[Diagnosis]:
        """Check that the agent finds the set-up when it is started in the folder `start`."""


class AgentSetup(Protocol):
    """One agent's side of a project's set-up. `tips` are what to try after a first one."""

    files: tuple[SharedFile, ...]
    tips: tuple[str, ...]

    def notes(self, plan: Plan) -> list[str]:
        """Say what the user should know about setting this folder up."""

    def add_personal(self, plan: Plan, *, may_edit_tracked: bool) -> None:
        """Plan what each person needs beside the shared files, once those are planned."""

    def remove_personal(self, plan: Plan) -> None:
        """Plan to take out what `add_personal` added."""

    def obstacles(self, plan: Plan) -> list[str]:
        """List what the user must fix, or the agent will not run our set-up as planned."""

    def approvals(self, plan: Plan) -> list[str]:
        """List what the user must approve in the agent. Set-up never does that for them."""

    def check_files(self, root: Path, refresh: str) -> Iterable[Diagnosis]:
        """Check that the agent can read its files. `refresh` is the command that renews them."""

    def doctor(self, project: Project, settings: Settings) -> AgentDoctor:
        """Start the checks that depend on the agent's settings."""
