"""knomit's eight MCP tools, served from the local store."""
