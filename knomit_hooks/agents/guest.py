"""What is the same for every agent that joins a project beside Claude Code.

It goes by the team's settings, which are in Claude Code's files, and by the entry in .mcp.json
unless it has one of its own. The hooks' texts name skills as Claude Code does, and are reworded.
"""

from __future__ import annotations

import os
import re

from knomit_hooks.agents import api
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.agents.protocol import JsonAgent, as_reply, utf16_length
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import Room

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

# Codex takes 10,000 bytes, and Copilot about as many characters. Gemini takes more than it needs.
_MOST_OUTPUT = 9_900
# A path can begin in the same way.
_SKILL = r"(?<= )/(knomit-[a-z]++)(?![-/.]\w)"
REVIEW = "/octopus:review-proposals"


class GuestAgent(JsonAgent):
    """An agent other than Claude Code.

    skill_form       how it is told to use a skill, with {} for the name
    review_form      what its user types to review proposals
    folder_variable  the variable in which it tells a hook where it was started, if it has one
    reads_mcp_json   whether it loads .mcp.json itself, before any file of its own
    """

    skill_form = "/{}"
    review_form = "`knomit-hooks proposals list`"
    folder_variable = ""
    reads_mcp_json = False

    def __init__(self) -> None:
        self.room = Room(_MOST_OUTPUT, lambda text: self.length(self.reworded(text)))

    def length(self, text: str) -> int:
        """Count `text` as the agent does when it applies its cap."""
        return utf16_length(text)

    def reworded(self, text: str) -> str:
        """Name skills and the review in this agent's way."""
        text = text.replace(REVIEW, self.review_form)
        if "/knomit-" not in text:
            return text
        return re.sub(_SKILL, lambda skill: self.skill_form.format(skill[1]), text)

    def schema_for(self, hook: str) -> str:
        return "tool-use" if self.tools_for(hook) else hook

    def render(self, event: api.HookEvent, response: api.Response) -> str:
        is_heard = isinstance(event, (api.SessionStarted, api.ToolUsed))
        for_model = self.reworded(response.for_model) if is_heard else ""
        return self.reply(event, for_model, self.reworded(response.for_user))

    def reply(self, event: api.HookEvent, for_model: str, for_user: str) -> str:
        """Put reworded texts into the agent's form of output."""
        hook = "session-start" if isinstance(event, api.SessionStarted) else "post-edit"
        return as_reply(self.triggers[hook][0].event, for_model, for_user)

    def settings(self, project: Project) -> Settings:
        return read_settings(project)

    def servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.agents.claude.config import ClientServers

        team = ClientServers(project, settings)
        if self.reads_mcp_json and team.shared:
            return team.shared
        own = team.with_teams_scope(self.own_servers(project, settings))
        return own or team.shared or team.in_use()

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        """List the knomit entries in the strongest of the agent's own files that has any."""
        return []

    def instructions(self, project: Project) -> str:
        try:
            if self.has_block(project):
                return ""
        except KnomitError:
            # The same broken file keeps the facts from being read, and is reported for that.
            pass
        from knomit_hooks.agents.instructions import block

        return block()

    def has_block(self, project: Project) -> bool:
        """Say whether the files of instructions that the agent reads give it the block."""
        return True

    def current_project(self, cwd: str | None = None) -> Project:
        # Its tools stay with the worktree where it was started, so its hooks do too.
        return self.locate_project(self.starting_folder(cwd))

    def note_whereabouts(self, project: Project, event: api.HookEvent) -> None:
        """Leave no word, since nothing follows this agent."""

    def launch_folder(self) -> str | None:
        return os.environ.get(self.folder_variable)

    def process_id(self) -> int | None:
        return None


def failed_tool() -> KnomitError:
    """Return the reason for saying nothing after a read or an edit that did not happen."""
    return KnomitError(reasons.TOOL_FAILED, "the tool failed, so no file was read or changed")
