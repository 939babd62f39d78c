"""The coding agents that set-up and doctor cover."""

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.added.api import AddedAgent
from knomit_hooks.install.added.codex import CodexSetup
from knomit_hooks.install.added.copilot import CopilotSetup
from knomit_hooks.install.added.cursor import CursorSetup
from knomit_hooks.install.added.gemini import GeminiSetup
from knomit_hooks.install.api import AgentSetup, SharedFile
from knomit_hooks.install.claude.setup import ClaudeSetup
from knomit_hooks.install.layout import RECORD
from knomit_hooks.install.record import Record

# Every project has Claude Code's files, and its MCP entry binds the project.
AGENTS: tuple[AgentSetup, ...] = (ClaudeSetup(),)
# What `init --agent` can add.
ADDABLE = {
    agent.name: agent for agent in (CodexSetup(), GeminiSetup(), CopilotSetup(), CursorSetup())
}


def added_agents(record: Record) -> list[AddedAgent]:
    """List the agents that a project has added."""
    if unknown := sorted(record.agents.keys() - ADDABLE.keys()):
        raise KnomitError(
            "downgrade",
            f'{RECORD} names the agent "{text.one_line(unknown[0], 40)}", which this version does '
            "not know; upgrade knomit-claude",
        )
    return [agent for name, agent in ADDABLE.items() if name in record.agents]


def shared_files() -> list[SharedFile]:
    """List the template's files that hold a part of ours."""
    return [file for agent in AGENTS for file in agent.files]
