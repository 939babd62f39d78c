"""Which of Claude Code's events and tools run each hook.

The template's settings.json, doctor and the manual are all made from `TRIGGERS`.
"""

AFTER_TOOL = "PostToolUse"
AFTER_FAILED_TOOL = "PostToolUseFailure"
SESSION_END = "SessionEnd"

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")
WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree")


class Trigger:
    """One registration of a hook: an event of Claude Code's, and the tools that it is limited to.

    `timeout` is in seconds. `must_match` holds the tools or sources that a user's own matcher may
    not leave out. Without a trigger that `is_optional`, the hook still does its main job.
    """

    __slots__ = ("event", "is_optional", "must_match", "timeout", "tools")

    def __init__(
        self,
        event: str,
        tools: tuple[str, ...] = (),
        *,
        timeout: int = 5,
        must_match: tuple[str, ...] = (),
        is_optional: bool = False,
    ) -> None:
        self.event = event
        self.tools = tools
        self.timeout = timeout
        self.must_match = must_match
        self.is_optional = is_optional

    @property
    def matcher(self) -> str:
        """The `matcher` for settings.json, or "" where the hook answers every case."""
        return "|".join(self.tools)


TRIGGERS = {
    "session-start": (Trigger("SessionStart", timeout=10, must_match=("startup",)),),
    "post-edit": (
        Trigger(
            AFTER_TOOL, EDIT_TOOLS + SHELL_TOOLS + WORKTREE_TOOLS, must_match=("Edit", "Write")
        ),
        Trigger(AFTER_FAILED_TOOL, SHELL_TOOLS, is_optional=True),
    ),
    "post-ask": (Trigger(AFTER_TOOL, ("AskUserQuestion",), must_match=("AskUserQuestion",)),),
    "pre-compact": (Trigger("PreCompact", timeout=10, must_match=("auto",)),),
    "propose-knowledge-update": (Trigger("Stop", timeout=10), Trigger(SESSION_END)),
}
