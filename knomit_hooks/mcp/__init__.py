"""The MCP server that an agent starts: a relay to a knomit server, or the local tools."""
