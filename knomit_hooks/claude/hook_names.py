"""Our hooks, and the events of Claude Code's that each one answers."""

HOOKS = {
    "session-start": ("SessionStart",),
    "post-edit": ("PostToolUse",),
    "post-ask": ("PostToolUse",),
    "pre-compact": ("PreCompact",),
    "propose-knowledge-update": ("Stop", "SessionEnd"),
}
