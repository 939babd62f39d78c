"""The table of hooks. The runner, the template's settings, doctor and the manual all read it.

To add a hook called `some-name`, write `respond` in hooks/some_name.py, describe its payload in
schemas/some-name.schema.json, and give it an entry in `REGISTRY`.
"""

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")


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


class Hook:
    """One hook. `name` is the word after `knomit-hooks hook`; `module` has its `respond`."""

    __slots__ = ("module", "name", "summary", "triggers")

    def __init__(self, name: str, module: str, summary: str, *triggers: Trigger) -> None:
        self.name = name
        self.module = f"knomit_hooks.hooks.{module}"
        self.summary = summary
        self.triggers = triggers

    @property
    def tools(self) -> tuple[str, ...]:
        """Every tool that the hook answers."""
        return tuple(dict.fromkeys(tool for trigger in self.triggers for tool in trigger.tools))


REGISTRY = {
    hook.name: hook
    for hook in (
        Hook(
            "session-start",
            "session_start",
            "Briefs Claude on the team's facts, and says how many proposals are waiting",
            Trigger("SessionStart", timeout=10, must_match=("startup",)),
        ),
        Hook(
            "post-edit",
            "post_edit",
            "Lists the facts about a file that Claude has just changed",
            Trigger("PostToolUse", EDIT_TOOLS + SHELL_TOOLS, must_match=("Edit", "Write")),
            Trigger("PostToolUseFailure", SHELL_TOOLS, is_optional=True),
        ),
        Hook(
            "post-ask",
            "post_ask",
            "Repeats each question with its answer, and points to `/knomit-decided`",
            Trigger("PostToolUse", ("AskUserQuestion",), must_match=("AskUserQuestion",)),
        ),
        Hook(
            "pre-compact",
            "pre_compact",
            "Asks the summariser to keep corrections, discoveries, decisions, fixes and gotchas",
            Trigger("PreCompact", timeout=10, must_match=("auto",)),
        ),
        Hook(
            "propose-knowledge-update",
            "stop",
            "Files corrections, re-reads and repeated searches as [proposals](proposals.md)",
            Trigger("Stop", timeout=10),
            Trigger("SessionEnd"),
        ),
    )
}

# Two views of the table: the events that each hook needs, and the tools that it answers.
HOOKS = {
    name: tuple(trigger.event for trigger in hook.triggers if not trigger.is_optional)
    for name, hook in REGISTRY.items()
}
TOOLS = {name: hook.tools for name, hook in REGISTRY.items() if hook.tools}
