"""Claude Code: its payloads, its hook output, its configuration and its transcripts."""
