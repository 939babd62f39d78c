"""Claude Code's files in a project: the hook registrations and the MCP entry."""
