"""Which of Gemini CLI's events and tools run each hook.

PreCompress is not among them: it comes before every request, whether or not anything is compressed.
So session-start runs at each prompt too, and briefings.py says when it answers.
"""

from knomit_hooks.agents.hook_table import Trigger

READ_TOOL = "read_file"
EDIT_TOOLS = ("replace", "write_file")
SHELL_TOOL = "run_shell_command"
PROMPT_EVENT = "BeforeAgent"


class _AfterTool(Trigger):
    def __init__(self, *tools: str) -> None:
        super().__init__("AfterTool", tools)

    @property
    def matcher(self) -> str:
        """Gemini looks for a pattern anywhere in a name, as in an MCP server's `x_read_file`."""
        return f"^({super().matcher})$"


TRIGGERS: dict[str, tuple[Trigger, ...]] = {
    "session-start": (Trigger("SessionStart", timeout=10), Trigger(PROMPT_EVENT, timeout=10)),
    "post-read": (_AfterTool(READ_TOOL),),
    "post-edit": (_AfterTool(*EDIT_TOOLS, SHELL_TOOL),),
    "propose-knowledge-update": (Trigger("AfterAgent", timeout=10), Trigger("SessionEnd")),
}
