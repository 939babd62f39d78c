"""What a hook hears from a coding agent and says back, in words that belong to no one agent.

To add an agent, subclass `Agent` in agents/NAME/adapter.py, and give it a row in `ADAPTERS`.
"""

from __future__ import annotations

import os
import time
from abc import ABC, abstractmethod

from knomit_hooks.base import reasons
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import one_line
from knomit_hooks.project import whereabouts
from knomit_hooks.project.root import find_project, in_worktree, outer_projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.events import Transcript
    from knomit_hooks.agents.hook_table import Trigger
    from knomit_hooks.base.text import Room
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

    # The number of a hunk's first line in the new text, and its rows as in a unified diff.
    Hunk = tuple[int, list[str]]

# Each module has an `AGENT`, and is imported only when that agent is asked for.
ADAPTERS = {
    name: f"knomit_hooks.agents.{name}.adapter"
    for name in ("claude", "codex", "gemini", "copilot", "cursor")
}
DEFAULT_AGENT = "claude"
_SERVED_VARIABLE = "_KNOMIT_AGENT"

# All of a hook's waiting for the store ends this many seconds after the hook began.
DEADLINE = 2.0


def agent_named(name: str | None = None) -> Agent:
    """Return the adapter for one of `ADAPTERS`, by default the agent that this process serves."""
    name = os.environ.get(_SERVED_VARIABLE, DEFAULT_AGENT) if name is None else name
    if name not in ADAPTERS:
        message = f'there is no agent "{one_line(name, 40)}"; the agents are {", ".join(ADAPTERS)}'
        raise KnomitError(reasons.UNKNOWN_AGENT, message)
    agent: Agent = __import__(ADAPTERS[name], fromlist=["AGENT"]).AGENT
    return agent


def serve(name: str) -> None:
    """Make this process, and any that it starts, work for the agent called `name`."""
    os.environ[_SERVED_VARIABLE] = name


class HookEvent:
    """Something that an agent runs a hook for. A field that the agent left out is empty.

    conversation  the id that the main agent and its subagents share
    subagent      the id of the subagent that acted
    cwd           the folder that the agent is in now
    transcript    the path of the conversation's transcript
    flaw          what could not be read of a payload that is still of use
    """

    flaw: KnomitError | None = None

    def __init__(
        self, conversation: str = "", subagent: str = "", cwd: str = "", transcript: str = ""
    ) -> None:
        self.conversation = conversation
        self.subagent = subagent
        self.cwd = cwd
        self.transcript = transcript


class SessionStarted(HookEvent):
    """The agent's context began afresh: in a new conversation, a resumed one or a compacted one."""

    # Whether the agent tells of that only with the next prompt.
    is_at_prompt = False

    def __init__(self, *, is_new: bool, is_compacted: bool, **common: str) -> None:
        super().__init__(**common)
        self.is_new = is_new
        self.is_compacted = is_compacted


class ToolUsed(HookEvent):
    """A tool call ended. `seconds` is how long it took, if the agent says."""

    has_failed = False
    seconds: float | None = None


class FilesEdited(ToolUsed):
    """An editing tool changed files."""

    def __init__(self, edits: list[ReportedEdit], **common: str) -> None:
        super().__init__(**common)
        self.edits = edits


class FilesRead(ToolUsed):
    """A reading tool showed files to the model. A shell command that does is a `CommandRan`."""

    def __init__(self, reads: list[ReportedRead], **common: str) -> None:
        super().__init__(**common)
        self.reads = reads


class CommandRan(ToolUsed):
    """A shell command ran. It may have changed files even if the agent reports no `edits`."""

    is_powershell = False

    def __init__(self, command: str, edits: list[ReportedEdit], **common: str) -> None:
        super().__init__(**common)
        self.command = command
        self.edits = edits


class WorktreeSwitched(ToolUsed):
    """The agent entered a worktree, or left one. It is now in `cwd`."""


class QuestionAnswered(ToolUsed):
    """The person answered. `answers` are (question, answer); `options` are all those offered."""

    def __init__(
        self, answers: list[tuple[str, str]], options: tuple[str, ...], **common: str
    ) -> None:
        super().__init__(**common)
        self.answers = answers
        self.options = options


class Compacting(HookEvent):
    """The conversation is about to be replaced with a summary."""


class TurnEnded(HookEvent):
    """The agent has finished replying."""


class SessionEnded(HookEvent):
    """The conversation is over, and nobody is left to read a response."""


class ReportedEdit:
    """One changed file, with as much of its text as the agent gave.

    `hunks` turn the text `before` into the text `after`. So do `replacements`, which are the
    (old, new) strings that the tool was asked for.
    """

    __slots__ = ("after", "before", "hunks", "path", "replacements")

    def __init__(
        self,
        path: str,
        before: str | None = None,
        after: str | None = None,
        hunks: list[Hunk] | None = None,
        replacements: list[tuple[str, str]] | None = None,
    ) -> None:
        self.path = path
        self.before = before
        self.after = after
        self.hunks = hunks or []
        self.replacements = replacements or []


class ReportedRead:
    """One file that was shown, by its absolute `path`.

    `lines` are the first and the last, counted from 1, or back from -1. None is the whole file.
    """

    __slots__ = ("lines", "path")

    def __init__(self, path: str, lines: tuple[int, int] | None = None) -> None:
        self.path = path
        self.lines = lines


class Response:
    """What a hook has to say to the model and to the person. Either may be empty.

    `cause` says why the hook did only part of its work, or none. `told` counts what the model is
    being told, for `knomit-hooks status`.
    """

    __slots__ = ("cause", "for_model", "for_user", "told")

    def __init__(
        self,
        for_model: str = "",
        for_user: str = "",
        *,
        cause: KnomitError | None = None,
        told: dict[str, int] | None = None,
    ) -> None:
        self.for_model = for_model
        self.for_user = for_user
        self.cause = cause
        self.told = told or {}


def skipped(reason: str, detail: str) -> Response:
    """Return the response of a hook that had nothing to do."""
    return failed(KnomitError(reason, detail))


def failed(cause: KnomitError) -> Response:
    """Return the response of a hook that `cause` kept from doing anything."""
    return Response(cause=cause)


class Agent(ABC):
    """The adapter for one coding agent: the only code that knows its payloads and its files.

    name      its key in `ADAPTERS`
    title     what people call it
    triggers  what runs each of the hooks that it has
    room      how much a hook may tell the model, counted as this agent counts it

    With `keeps_briefing_on_resume`, a resumed conversation still holds what session start said.
    With `starts_after_compaction`, session start runs again once a compaction has dropped that.
    """

    name: str
    title: str
    triggers: dict[str, tuple[Trigger, ...]]
    room: Room
    keeps_briefing_on_resume = False
    starts_after_compaction = True

    def tools_for(self, hook: str) -> tuple[str, ...]:
        """List the tools that `hook` answers, or none if it does not follow a tool call."""
        return tuple(dict.fromkeys(tool for one in self.triggers[hook] for tool in one.tools))

    @abstractmethod
    def tool_in(self, payload: object) -> str | None:
        """Return the tool that `payload` names, if any. The payload may be invalid."""

    @abstractmethod
    def cwd_in(self, payload: object) -> str | None:
        """Return the working folder even of an invalid payload, so that its project hears of it."""

    @abstractmethod
    def parse(self, hook: str, payload: object) -> HookEvent:
        """Turn the JSON that `hook` was sent into an event, or raise an error that says why not."""

    @abstractmethod
    def render(self, event: HookEvent, response: Response) -> str:
        """Return what to print so that `response` reaches its readers, or "" for nothing."""

    @abstractmethod
    def settings(self, project: Project) -> Settings:
        """Read the variables that a hook would see in `project`."""

    @abstractmethod
    def servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        """List the knomit MCP entries that the agent uses in `project`."""

    @abstractmethod
    def launch_folder(self) -> str | None:
        """Return the folder that the agent was started in, if it has told this process."""

    @abstractmethod
    def process_id(self) -> int | None:
        """Return the agent's process id, if it has told this process."""

    def instructions(self, project: Project) -> str:
        """Return the block of instructions, if the agent has no file that gives it."""
        return ""

    def launch_conversation(self) -> str:
        """Return the id of the conversation that this process was started for, if it was told."""
        return ""

    def starting_folder(self, cwd: str | None = None) -> str:
        """Return the real path of where the agent was started or, outside it, of `cwd`."""
        return os.path.realpath(self.launch_folder() or cwd or os.getcwd())

    def current_project(self, cwd: str | None = None) -> Project:
        """Return the project that the agent was started in or, outside it, that holds `cwd`.

        It has the checkout that the agent is in now, or was last in if `cwd` is in none of them.
        """
        project = self.locate_project(self.starting_folder(cwd))
        if not self.launch_folder():
            return project
        try:
            here = in_worktree(project, cwd or os.getcwd())
        except FileNotFoundError:
            here = None
        return here or whereabouts.last_seen(project, str(self.process_id()))

    def note_whereabouts(self, project: Project, event: HookEvent) -> None:
        """Leave word of the agent's checkout for `follow`. A subagent's is not its parent's."""
        if event.subagent or not (event.conversation and event.cwd):
            return
        client = str(self.process_id() or event.conversation)
        try:
            whereabouts.note(project, client, event.conversation)
        except (OSError, KnomitError):
            # State that cannot be written must not cost a hook its output.
            return

    def follow(self, project: Project) -> Project:
        """Return `project` with the checkout that the agent which started this process is in."""
        if not (conversation := self.launch_conversation()):
            return project
        client = whereabouts.client_of(project, conversation, str(os.getppid()))
        return whereabouts.last_seen(project, client)

    def locate_project(self, start: str) -> Project:
        """Return the nearest project, from `start` upwards, whose .mcp.json has to do with knomit.

        A package of a monorepo can have MCP servers of its own, and still share the root's repo.
        """
        nearest = find_project(start)
        if not (outer := outer_projects(nearest)):
            return nearest
        from knomit_hooks.project.binding import may_name_a_scope

        ours = (one for one in (nearest, *outer) if may_name_a_scope(one, self.settings(one)))
        return next(ours, nearest)

    def workspace(self, cwd: str | None = None) -> Workspace:
        """Return the current project, with this agent's settings for it."""
        return Workspace(self, self.current_project(cwd))


class Workspace:
    """A project as one agent sees it: its settings, and the store that they bind it to."""

    def __init__(self, agent: Agent, project: Project, settings: Settings | None = None) -> None:
        self.agent = agent
        self.project = project
        self.settings = settings or agent.settings(project)

    def entries(self) -> list[McpEntry]:
        """List the knomit MCP entries in use."""
        return self.agent.servers(self.project, self.settings)

    def binding(self) -> Binding:
        """Work out what the agent's tools use, or raise an error that says why that is unclear."""
        # The hooks that read no facts are spared this import.
        from knomit_hooks.project.binding import find_binding

        return find_binding(self.project, self.settings, self.entries())


class Call(Workspace):
    """One run of a hook: its event, where that happened, and the time that is left.

    A step that did only part of its work notes why in `partial_failure`, for the hook's response.
    """

    def __init__(self, workspace: Workspace, event: HookEvent) -> None:
        super().__init__(workspace.agent, workspace.project, workspace.settings)
        self.event = event
        self.partial_failure: KnomitError | None = None
        self.started_at = time.time()
        self.deadline = Deadline(DEADLINE)

    def open_transcript(self) -> Transcript:
        """Open the transcript of the event's conversation."""
        if not self.event.transcript:
            raise KnomitError(reasons.NO_TRANSCRIPT, "the payload has no transcript_path")
        # Most hooks read none, and are spared this import.
        from knomit_hooks.agents.transcripts import open_transcript

        return open_transcript(self.event.transcript)
