"""Codex CLI as an `Agent`. It edits with patches, and reads through the shell."""

from __future__ import annotations

import os

from knomit_hooks.agents import api
from knomit_hooks.agents.codex import config
from knomit_hooks.agents.codex.triggers import SHELL_TOOL, TRIGGERS
from knomit_hooks.agents.guest import GuestAgent
from knomit_hooks.agents.protocol import as_object, text_in
from knomit_hooks.base.text import encode
from knomit_hooks.project.root import find_project, is_configured
from knomit_hooks.project.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project


class Codex(GuestAgent):
    """The adapter for Codex CLI."""

    name = "codex"
    title = "Codex"
    triggers = TRIGGERS
    skill_form = "${}"
    review_form = "$review-proposals"
    keeps_briefing_on_resume = True

    def length(self, text: str) -> int:
        return len(encode(text))

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        command = text_in(as_object(payload["tool_input"]), "command") or ""
        if payload["tool_name"] == SHELL_TOOL:
            return api.CommandRan(command, [], **common)
        from knomit_hooks.agents.patches import patch_applied

        return patch_applied(command, **common)

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        # Codex expands no variable, so set-up has a shell do it, which sees no settings file.
        return config.own_entries(project, Settings({"the environment": dict(os.environ)}))

    def has_block(self, project: Project) -> bool:
        return config.reads_block(project, self.starting_folder())

    def launch_folder(self) -> str | None:
        # It runs a hook where it was started, while a payload has the folder of one command.
        here = os.getcwd()
        return here if is_configured(find_project(here).root) else None


AGENT = Codex()
