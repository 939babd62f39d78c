"""The real Codex, Gemini and Copilot clients, each in a sandbox with a scripted model."""
