"""The table of hooks, which is the same for every agent.

To add a hook, write `respond(call, event)` in a module of hooks/, and give it a row in `HOOKS`.
Each adapter then says what runs it and how its payload reads: see claude/triggers.py.
"""


class Hook:
    """One hook. `module` has its `respond`, and is imported only when the hook runs."""

    __slots__ = ("module", "summary")

    def __init__(self, module: str, summary: str) -> None:
        self.module = f"knomit_hooks.hooks.{module}"
        self.summary = summary


class Trigger:
    """One registration of a hook: an event of one agent's, and the tools that it is limited to.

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
        """The `matcher` for the agent's settings, or "" where the hook answers every case."""
        return "|".join(self.tools)


# A key is the word after `knomit-hooks hook`. Projects have these registered, so none may change.
HOOKS = {
    "session-start": Hook(
        "session_start",
        "Briefs the agent on the team's facts, and says how many proposals are waiting",
    ),
    "post-edit": Hook("post_edit", "Lists the facts about a file that the agent has just changed"),
    "post-ask": Hook(
        "post_ask", "Repeats each question with its answer, and points to `/knomit-decided`"
    ),
    "post-read": Hook("post_read", "Gives the titles of a few facts about a file that was read"),
    "pre-compact": Hook(
        "pre_compact",
        "Asks the summariser to keep corrections, discoveries, decisions, fixes and gotchas",
    ),
    "propose-knowledge-update": Hook(
        "stop", "Files corrections, re-reads and repeated searches as [proposals](lessons.md)"
    ),
}
