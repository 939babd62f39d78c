"""The MCP relay between stdio and the server."""
