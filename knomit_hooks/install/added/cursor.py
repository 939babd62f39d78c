"""Cursor, from its documentation alone. It reads the skills in .claude, and gets no hook."""

from collections.abc import Iterator
from pathlib import Path

from knomit_hooks.agents import instructions
from knomit_hooks.install import bundled
from knomit_hooks.install.added.api import AddedAgent, AddedFile
from knomit_hooks.install.added.entries import EntryPart, JsonServers
from knomit_hooks.install.added.launch import RelayCommand
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.files import AGENTS_MD
from knomit_hooks.install.layout import CLAUDE_MD, CURSOR_MCP
from knomit_hooks.install.plan import Plan

_NAME = "cursor"
_RULE = ".cursor/rules/knomit.mdc"
_ALWAYS = "---\ndescription: The project's shared memory\nalwaysApply: true\n---\n"


class CursorSetup(AddedAgent):
    """The block is a rule of Cursor's own, since Copilot would read it again in AGENTS.md."""

    name = _NAME
    title = "Cursor"
    approval = "Open this folder in Cursor, trust it, and switch on knomit's MCP server if it asks"
    files = (AddedFile(CURSOR_MCP, EntryPart(_NAME, JsonServers, RelayCommand.as_plain_entry)),)

    def copies(self, root: Path) -> dict[str, str]:
        agents_md = root / AGENTS_MD
        is_linked = agents_md.resolve() == (root / CLAUDE_MD.name).resolve()
        if is_linked or instructions.holds_block(instructions.read(str(agents_md))):
            return {}
        return {_RULE: f"{_ALWAYS}{bundled.block()}\n"}

    def check_approvals(self, plan: Plan, start: str) -> Iterator[Diagnosis]:
        detail = "not checked: look for knomit among the MCP servers in Cursor's settings"
        yield Diagnosis("approval", Level.NOTE, detail)
