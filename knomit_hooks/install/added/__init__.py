"""The agents that `init --agent` adds beside Claude Code, with copies of what that one has."""
