"""The host: its project, settings, payloads, hook output and transcripts."""
