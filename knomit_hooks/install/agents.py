"""The coding agents that set-up and doctor cover."""

from knomit_hooks.install.api import AgentSetup, SharedFile
from knomit_hooks.install.claude.setup import ClaudeSetup

# Claude Code comes first: every project has its files, and its MCP entry binds the project.
AGENTS: tuple[AgentSetup, ...] = (ClaudeSetup(),)


def shared_files() -> list[SharedFile]:
    """List every agent's files that hold a part of ours."""
    return [file for agent in AGENTS for file in agent.files]
