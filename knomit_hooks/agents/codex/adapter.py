"""Codex CLI as an `Agent`. It edits with patches, and reads through the shell."""

from __future__ import annotations

from knomit_hooks.agents import api
from knomit_hooks.agents.codex.triggers import SHELL_TOOL, TRIGGERS
from knomit_hooks.agents.guest import GuestAgent
from knomit_hooks.agents.protocol import as_object, text_in
from knomit_hooks.base.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings


class Codex(GuestAgent):
    """The adapter for Codex CLI."""

    name = "codex"
    title = "Codex"
    triggers = TRIGGERS
    skill_form = "${}"
    review_form = "$review-proposals"

    def length(self, text: str) -> int:
        return len(encode(text))

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        command = text_in(as_object(payload["tool_input"]), "command") or ""
        if payload["tool_name"] == SHELL_TOOL:
            return api.CommandRan(command, [], **common)
        from knomit_hooks.agents.patches import patch_applied

        return patch_applied(command, **common)

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.agents.codex.config import own_entries

        return own_entries(project)


AGENT = Codex()
