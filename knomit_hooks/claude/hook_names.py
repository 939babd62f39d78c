"""Our hooks, and the events and tools of Claude Code's that each one answers."""

HOOKS = {
    "session-start": ("SessionStart",),
    "post-edit": ("PostToolUse",),
    "post-ask": ("PostToolUse",),
    "pre-compact": ("PreCompact",),
    "propose-knowledge-update": ("Stop", "SessionEnd"),
}

TOOLS = {
    "post-edit": ("Edit", "Write", "MultiEdit", "NotebookEdit"),
    "post-ask": ("AskUserQuestion",),
}
