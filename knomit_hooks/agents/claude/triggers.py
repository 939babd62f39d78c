"""Which of Claude Code's events and tools run each hook.

The template's settings.json, doctor and the manual are all made from `TRIGGERS`.
"""

from knomit_hooks.agents.hook_table import Trigger

AFTER_TOOL = "PostToolUse"
AFTER_FAILED_TOOL = "PostToolUseFailure"

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")
WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree")


TRIGGERS = {
    "session-start": (Trigger("SessionStart", timeout=10, must_match=("startup",)),),
    "post-edit": (
        Trigger(
            AFTER_TOOL, EDIT_TOOLS + SHELL_TOOLS + WORKTREE_TOOLS, must_match=("Edit", "Write")
        ),
        Trigger(AFTER_FAILED_TOOL, SHELL_TOOLS, is_optional=True),
    ),
    "post-ask": (Trigger(AFTER_TOOL, ("AskUserQuestion",), must_match=("AskUserQuestion",)),),
    "post-read": (Trigger(AFTER_TOOL, ("Read",), is_optional=True),),
    "pre-compact": (Trigger("PreCompact", timeout=10, must_match=("auto",)),),
    "propose-knowledge-update": (Trigger("Stop", timeout=10), Trigger("SessionEnd")),
}
