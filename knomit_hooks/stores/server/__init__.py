"""A knomit server as a store: its REST routes and its MCP endpoint."""
