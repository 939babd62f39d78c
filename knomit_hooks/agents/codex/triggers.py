"""Which of Codex's events and tools run each hook.

Codex approves an entry by its hash and its position, and skips it silently once either changes.
So a release must leave these as they are.
"""

from knomit_hooks.agents.hook_table import Trigger

PATCH_TOOL = "apply_patch"
# Codex reads files through the shell too, so it has no use for post-read.
SHELL_TOOL = "Bash"

TRIGGERS = {
    # It comes again after a compaction.
    "session-start": (Trigger("SessionStart", timeout=10),),
    "post-edit": (Trigger("PostToolUse", (PATCH_TOOL, SHELL_TOOL)),),
    # Codex allows SessionEnd no longer.
    "propose-knowledge-update": (Trigger("Stop", timeout=10), Trigger("SessionEnd", timeout=3)),
}
