"""Our hooks, and the events and tools of Claude Code's that each one answers."""

HOOKS = {
    "session-start": ("SessionStart",),
    "post-edit": ("PostToolUse",),
    "post-ask": ("PostToolUse",),
    "pre-compact": ("PreCompact",),
    "propose-knowledge-update": ("Stop", "SessionEnd"),
}

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")

TOOLS = {
    "post-edit": EDIT_TOOLS,
    "post-ask": ("AskUserQuestion",),
}
