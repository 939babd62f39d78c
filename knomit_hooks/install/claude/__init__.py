"""Claude Code's files in a project: putting our parts in, taking them out, and checking them."""
