"""What happens in a conversation, free of how a transcript spells it."""


class Origin:
    """The transcript row that an event came from. A field that the row lacks is empty."""

    __slots__ = ("at", "cwd", "uuid")

    def __init__(self, uuid: str, at: str, cwd: str) -> None:
        self.uuid = uuid
        self.at = at
        self.cwd = cwd


class Event:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin


class Message(Event):
    """Words that the person typed."""

    def __init__(self, origin: Origin, text: str) -> None:
        self.origin = origin
        self.text = text


class QueuedMessage(Message):
    """Typed ahead of the agent. The same words may or may not come again as a Message."""


class Feedback(Message):
    """Typed while refusing a tool call."""


class Answer(Event):
    """The person's choice among options that the agent offered."""

    def __init__(self, origin: Origin, question: str, answer: str) -> None:
        self.origin = origin
        self.question = question
        self.answer = answer


class Interruption(Event):
    """The person stopped the agent, or refused a tool call without a word."""


class Reply(Event):
    """Words that the agent addressed to the person."""

    def __init__(self, origin: Origin, text: str) -> None:
        self.origin = origin
        self.text = text


class ToolCall(Event):
    """`subject` is what the tool was used on: a path, a pattern, a command."""

    def __init__(self, origin: Origin, call_id: str, tool: str, subject: str) -> None:
        self.origin = origin
        self.call_id = call_id
        self.tool = tool
        self.subject = subject


class FileRead(ToolCall):
    """`lines` are the first and last that were asked for."""

    def __init__(self, origin: Origin, call_id: str, path: str, lines: tuple[int, int]) -> None:
        super().__init__(origin, call_id, "Read", path)
        self.lines = lines


class FileEdit(ToolCall):
    def __init__(self, origin: Origin, call_id: str, tool: str, path: str, written: str) -> None:
        super().__init__(origin, call_id, tool, path)
        self.written = written


class Search(ToolCall):
    """A use of the Grep tool."""


class ShellCommand(ToolCall):
    """A use of the Bash tool, which is how current clients search."""


class ToolResult(Event):
    """`lines` are the first and last that a read returned, where the row says."""

    def __init__(
        self, origin: Origin, call_id: str, failed: bool, lines: tuple[int, int] | None
    ) -> None:
        self.origin = origin
        self.call_id = call_id
        self.failed = failed
        self.lines = lines


class ResultsCleared(Event):
    """The client dropped earlier tool results from the agent's context."""


class Compaction(ResultsCleared):
    """The client replaced the conversation so far with a summary."""
