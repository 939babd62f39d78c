"""What set-up and doctor ask of an agent that is added beside Claude Code."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from knomit_hooks.install.api import SET_UP, Diagnosis, Flags, Level, SharedFile
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import Target
from knomit_hooks.install.plan import Plan


class SettingsPart(ABC):
    """One thing of ours in an agent's settings file, such as its MCP entry."""

    @abstractmethod
    def put_in(self, plan: Plan, draft: Draft) -> None:
        """Add it to the draft, or bring it up to date."""

    @abstractmethod
    def take_out(self, plan: Plan, draft: Draft) -> None:
        """Remove it from the draft, and nothing else."""

    @abstractmethod
    def check(self, plan: Plan, draft: Draft) -> Iterable[Diagnosis]:
        """Check that the draft has it, as `put_in` would write it."""


class AddedFile(SharedFile):
    """An agent's settings file. Its parts are worked out from the plan, and not rendered."""

    def __init__(self, target: Target, *parts: SettingsPart) -> None:
        self.target = target
        self.parts = parts

    def alone(self, plan: Plan) -> str:
        """Return our parts as a file of their own."""
        draft = Draft(self.target.name, "")
        self.put_in(plan, draft, "", Flags())
        return draft.text

    def put_in(self, plan: Plan, draft: Draft, ours: str, flags: Flags) -> None:
        for part in self.parts:
            part.put_in(plan, draft)

    def take_out(self, plan: Plan, draft: Draft) -> None:
        for part in reversed(self.parts):
            part.take_out(plan, draft)

    def is_refreshed_in_place(self, plan: Plan) -> bool:
        if (draft := plan.draft(self.target)) is None:
            return False
        text = draft.text
        self.take_out(plan, draft)
        return draft.text != text


class AddedAgent(ABC):
    """One agent's side of a project. `name` is the word after `--agent`, and `title` its own.

    `approval` is what its user must agree to.
    """

    name: str
    title: str
    approval: str
    files: tuple[AddedFile, ...] = ()

    def copies(self, root: Path) -> dict[str, str]:
        """Map each file that is wholly ours, such as a skill, to its text."""
        return {}

    @abstractmethod
    def check_approvals(self, plan: Plan, start: str) -> Iterable[Diagnosis]:
        """Check that the agent would load its set-up when started in `start`. This runs nothing."""

    def trust(self, *, is_trusted: bool) -> Diagnosis:
        """Word what was found of the user's trust in the folder."""
        if is_trusted:
            return Diagnosis("approval", Level.OK, "the folder is trusted")
        detail = f"the folder is not trusted yet, so {self.title} loads no hook and no tool"
        return Diagnosis("approval", Level.WARNING, detail, self.start_and("trust the folder"))

    def start_and(self, what: str) -> str:
        """Word a remedy that the user carries out in the agent."""
        return f"start `{self.name}` here, and {what}"


def lacking(name: str, detail: str) -> Diagnosis:
    """Report something broken that set-up mends."""
    return Diagnosis(name, Level.BROKEN, detail, SET_UP)
