"""Setting a project up, keeping it current, checking it and undoing it."""
