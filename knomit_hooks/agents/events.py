"""The events of a conversation, and the transcript that gives them: the same for every agent."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Self

    from knomit_hooks.base.errors import KnomitError

# How many lines a read is taken to show when nothing says where it ends.
DEFAULT_READ_LINES = 2000


class Transcript(ABC):
    """An open transcript, which each adapter reads in its agent's format. It may still be growing.

    `offset` is the end of the last line whose events were all given; set it to read from elsewhere.
    `rows_read` and `broken_lines` count what has been understood, and what has been passed over.
    `conversation` is the id that the agent's hooks are given for it.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.conversation = os.path.basename(path).removesuffix(".jsonl")
        self.offset = 0
        self.rows_read = 0
        self.broken_lines = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def events(self, seconds: float = float("inf")) -> Iterator[Event]:
        """Yield what follows `offset`. Stop after `seconds`, or at a half-written line."""

    @abstractmethod
    def events_at(self, offset: int) -> list[Event]:
        """Return the events of the line that starts at `offset`, without disturbing `events`."""

    @abstractmethod
    def bookmark(self, offset: int) -> str:
        """Hash the bytes just before `offset`, so that a replaced file can be noticed."""

    @abstractmethod
    def stretch_starts(self) -> list[int]:
        """List the offsets at which the agent's context began afresh, newest first."""

    @abstractmethod
    def damage(self) -> KnomitError | None:
        """Return an error that says what was skipped, if it may have mattered."""

    @abstractmethod
    def close(self) -> None:
        """Close the file."""


class Source:
    """The transcript row that an event came from. A field that the row lacks is empty.

    `offset` is where the row's line starts, if it was read from a file.
    """

    __slots__ = ("at", "cwd", "offset", "uuid")

    def __init__(self, uuid: str, at: str, cwd: str, offset: int | None = None) -> None:
        self.uuid = uuid
        self.at = at
        self.cwd = cwd
        self.offset = offset


class Event:
    """Something that happened. `origin` is the row that records it."""

    def __init__(self, origin: Source) -> None:
        self.origin = origin


class Turn(Event):
    """A prompt or a command begins a turn. `parent` is the row that it follows on from.

    `is_scripted` means that it came through a program, though a person may be behind that.
    """

    def __init__(self, origin: Source, parent: str, is_scripted: bool = False) -> None:
        self.origin = origin
        self.parent = parent
        self.is_scripted = is_scripted


class Message(Event):
    """Words that the person typed."""

    def __init__(self, origin: Source, text: str) -> None:
        self.origin = origin
        self.text = text


class QueuedMessage(Message):
    """A message typed ahead of the agent. The same words may come again as a Message."""


class Feedback(Message):
    """A message typed while refusing a tool call."""


class SlashCommand(Event):
    """The person ran the command `name`, and typed `arguments` after it."""

    def __init__(self, origin: Source, name: str, arguments: str) -> None:
        self.origin = origin
        self.name = name
        self.arguments = arguments


class NotSent(Event):
    """Words that the person did not send, even if the queue held them.

    They are a draft that was taken back, or a prompt that the client wrote.
    """

    def __init__(self, origin: Source, text: str) -> None:
        self.origin = origin
        self.text = text


class ScheduledPrompt(NotSent):
    """Words that the client will queue, or has queued, on a timer."""


class Answer(Event):
    """The person's answer to a multiple-choice question: one of `options`, or free text."""

    def __init__(
        self, origin: Source, question: str, answer: str, options: tuple[str, ...] = ()
    ) -> None:
        self.origin = origin
        self.question = question
        self.answer = answer
        self.options = options

    @property
    def is_typed(self) -> bool:
        """Say whether the person wrote something, beyond any options that they picked."""
        rest = f"{self.answer}, "
        while picked := next((one for one in self.options if rest.startswith(f"{one}, ")), None):
            rest = rest.removeprefix(f"{picked}, ")
        return bool(rest)


class Interruption(Event):
    """The person stopped the agent, or refused a tool call without a word."""


class Reply(Event):
    """Words that the agent addressed to the person."""

    def __init__(self, origin: Source, text: str) -> None:
        self.origin = origin
        self.text = text


class ToolCall(Event):
    """A use of a tool. `subject` is what it was used on: a path, a pattern or a command.

    `tool` is the agent's own name for it, and is only for showing. The subclass says what was done.
    """

    def __init__(self, origin: Source, call_id: str, tool: str, subject: str) -> None:
        self.origin = origin
        self.call_id = call_id
        self.tool = tool
        self.subject = subject


class FileRead(ToolCall):
    """The agent read a file. `lines` are the first and last that were asked for."""

    def __init__(
        self, origin: Source, call_id: str, tool: str, path: str, lines: tuple[int, int]
    ) -> None:
        super().__init__(origin, call_id, tool, path)
        self.lines = lines


class FileEdit(ToolCall):
    """The agent edited a file. `written` is the new text."""

    def __init__(self, origin: Source, call_id: str, tool: str, path: str, written: str) -> None:
        super().__init__(origin, call_id, tool, path)
        self.written = written


class Search(ToolCall):
    """The agent searched files. `path` is where, or empty for the working folder."""

    def __init__(
        self, origin: Source, call_id: str, tool: str, subject: str, path: str = ""
    ) -> None:
        super().__init__(origin, call_id, tool, subject)
        self.path = path


class ShellCommand(ToolCall):
    """The agent ran a command line, in PowerShell or else in a POSIX shell."""

    def __init__(
        self, origin: Source, call_id: str, tool: str, line: str, is_powershell: bool = False
    ) -> None:
        super().__init__(origin, call_id, tool, line)
        self.is_powershell = is_powershell


class ToolResult(Event):
    """The result of a tool call.

    Where the row says, `lines` are the first and last that a read returned, and `changed` the
    files that a shell command changed.
    """

    def __init__(
        self,
        origin: Source,
        call_id: str,
        failed: bool,
        lines: tuple[int, int] | None,
        changed: tuple[str, ...] = (),
    ) -> None:
        self.origin = origin
        self.call_id = call_id
        self.failed = failed
        self.lines = lines
        self.changed = changed


class ResultsCleared(Event):
    """The client dropped earlier tool results from the agent's context."""


class Compaction(ResultsCleared):
    """The client replaced the conversation so far with a summary."""


class Rewind(ResultsCleared):
    """The person went back to before the turn whose row is `to`, or by a number of `turns`.

    Where no row says so, a Timeline infers it, and gives neither.
    """

    def __init__(self, origin: Source, to: str = "", turns: int = 0) -> None:
        self.origin = origin
        self.to = to
        self.turns = turns


class Rewritten(Event):
    """The row that began a turn was written again, so its earlier words no longer stand."""
