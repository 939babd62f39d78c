"""The edge of every hook: read stdin, call the hook, print, record the run, and never fail."""

from __future__ import annotations

import os
import select
import sys
import time

from knomit_hooks.agents.api import (
    ADAPTERS,
    Call,
    Response,
    Workspace,
    agent_named,
    failed,
    serve,
    skipped,
)
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.agents.protocol import sender_of
from knomit_hooks.base import jsondata, limits, reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project import activity
from knomit_hooks.project.settings import DEBUG, DISABLE_HOOKS, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knomit_hooks.agents.api import HookEvent
    from knomit_hooks.project.root import Project

_SOURCE = "the payload"
_INVALID = reasons.INVALID_PAYLOAD
_CHUNK_BYTES = 64 * 1024
# In seconds, and inside the shortest timeout that a hook is registered with.
_LONGEST_STALL = 2.5
_MOST_DRAINED = 16 * limits.PAYLOAD_BYTES


class Outcome:
    """The result of one run of a hook: the `output` to print, and what to record."""

    __slots__ = ("cause", "output", "told")

    def __init__(self, response: Response, output: str = "") -> None:
        self.output = output
        self.cause = response.cause
        self.told = response.told


def run_hook(hook: str, agent_name: str | None = None) -> None:
    """Run the hook called `hook` on stdin and stdout. Nothing is raised, whatever happens.

    With no `agent_name`, the payload says which agent it is from.
    """
    run = _Run(hook)
    try:
        outcome = run.perform(agent_name)
    except BaseException as error:
        outcome = Outcome(failed(_as_fault(error)))
    try:
        run.report(outcome)
    except (OSError, ValueError, AttributeError, KnomitError):
        # A full disk, a closed stderr or a busy lock: there is nowhere left to say so.
        return


def dispatch(name: str, payload: object, workspace: Workspace) -> Outcome:
    """Return the outcome of the hook called `name`. Neither stdin nor stdout is touched."""
    if refusal := _refusal(name, payload, workspace):
        if refusal.cause and refusal.cause.reason == reasons.DISABLED:
            # A hook that is switched off must not leave the tools in a worktree.
            _note_whereabouts(payload, name, workspace)
        return Outcome(refusal)
    try:
        event = workspace.agent.parse(name, payload)
        workspace.agent.note_whereabouts(workspace.project, event)
        response = _respond(name, Call(workspace, event))
    except KnomitError as fault:
        return Outcome(failed(fault))
    response.cause = event.flaw or response.cause
    return Outcome(response, workspace.agent.render(event, response))


def _respond(name: str, call: Call) -> Response:
    # Each hook pays only for its own imports, and importlib would be one more.
    module = __import__(HOOKS[name].module, fromlist=["respond"])
    respond: Callable[[Call, HookEvent], Response] = module.respond
    if call.agent.starts_after_compaction:
        return respond(call, call.event)
    from knomit_hooks.hooks import rebriefing

    rebriefing.note_context(call)
    return rebriefing.with_any_briefing(call, respond(call, call.event))


def _note_whereabouts(payload: object, name: str, workspace: Workspace) -> None:
    """Note where the payload shows the agent to be, if it is valid."""
    try:
        workspace.agent.note_whereabouts(workspace.project, workspace.agent.parse(name, payload))
    except KnomitError:
        return


def _refusal(name: str, payload: object, workspace: Workspace) -> Response | None:
    """Say why the hook is not to run at all, if that is so."""
    if name not in HOOKS:
        return skipped(reasons.UNKNOWN_EVENT, f"the hooks are {', '.join(HOOKS)}")
    if name not in workspace.agent.triggers:
        return skipped(reasons.OTHER_AGENT, f"{workspace.agent.title} does not use this hook")
    if {name, "all"}.intersection(workspace.settings.disabled_hooks()):
        return skipped(reasons.DISABLED, f"switched off by {DISABLE_HOOKS}")
    if os.environ.get("COPILOT_CLI"):
        from knomit_hooks.agents.repeats import is_repeat

        if is_repeat(name, payload):
            return skipped(reasons.REPEATED, "this event has been answered")
    tools = workspace.agent.tools_for(name)
    if tools and workspace.agent.tool_in(payload) not in (None, *tools):
        return skipped(reasons.OTHER_TOOL, f"this hook is for {', '.join(tools)}")
    return None


class _Run:
    """Holds whatever was learnt before a failure, so that the failure can be recorded."""

    def __init__(self, hook: str) -> None:
        self.hook = hook
        self.agent = activity.UNKNOWN_AGENT
        self.started = time.monotonic()
        self.project: Project | None = None
        self.settings = Settings({"the environment": dict(os.environ)})

    def perform(self, agent_name: str | None) -> Outcome:
        payload = None
        try:
            payload = _read_payload()
        finally:
            name = sender_of(payload) if agent_name is None else agent_name
            if name in ADAPTERS:
                self.agent = name
                serve(name)
            # Even a run for an unknown agent needs a project to be recorded in.
            agent = agent_named()
            self.project = agent.current_project(agent.cwd_in(payload))
            self.settings = agent.settings(self.project)
        outcome = dispatch(
            self.hook, payload, Workspace(agent_named(name), self.project, self.settings)
        )
        if outcome.output:
            _print(sys.stdout.fileno(), outcome.output)
        return outcome

    def report(self, outcome: Outcome) -> None:
        cause = outcome.cause
        if self.settings.is_on(DEBUG):
            ignored = [KnomitError(reasons.INVALID_SETTINGS, why) for why in self.settings.ignored]
            for fault in filter(None, [cause, *ignored]):
                line = f"knomit-hooks {self.hook}: {fault.reason}: {fault}"
                _print(sys.stderr.fileno(), text.inert(line))
        # The record is left to the run that answered the event.
        if self.project and self.hook in HOOKS and not (cause and cause.reason == reasons.REPEATED):
            run = activity.Run(time.time(), round((time.monotonic() - self.started) * 1000, 1))
            if cause:
                run.reason, run.detail = cause.reason, text.one_line(str(cause), 1000)
            activity.record_run(self.project, self.hook, run, self.agent)
            if outcome.told:
                activity.record_told(self.project, outcome.told)


def _read_payload() -> object:
    """Parse stdin, as soon as it holds a whole JSON object: some clients never close the pipe."""
    if sys.stdin is None or sys.stdin.isatty():
        raise KnomitError(_INVALID, "a hook reads the agent's JSON payload from stdin")
    data = bytearray()
    while chunk := _read_chunk():
        data += chunk
        if len(data) > limits.PAYLOAD_BYTES:
            _drain_stdin()
            raise KnomitError(reasons.TOO_LARGE, limits.too_large(_SOURCE, limits.PAYLOAD_BYTES))
        if _ends_like_an_object(data) and not _has_input(within=0):
            try:
                return jsondata.parse(bytes(data), _SOURCE, _INVALID)
            except KnomitError:
                continue
    return jsondata.parse(bytes(data), _SOURCE, _INVALID)


def _drain_stdin() -> None:
    """Spare the client a broken pipe, without holding what it sends."""
    drained = 0
    while drained < _MOST_DRAINED and (chunk := _read_chunk()):
        drained += len(chunk)


def _read_chunk() -> bytes:
    """Return what has arrived on stdin. It is empty at the end, and if the writer has stalled."""
    if _has_input(within=_LONGEST_STALL) is False:
        return b""
    chunk: bytes = sys.stdin.buffer.read1(_CHUNK_BYTES)  # type: ignore[union-attr]
    return chunk


def _has_input(within: float) -> bool | None:
    """Say whether stdin can be read within so many seconds. Windows cannot tell, of a pipe."""
    try:
        return bool(select.select([sys.stdin], [], [], within)[0])
    except (OSError, ValueError):
        return None


def _ends_like_an_object(data: bytearray) -> bool:
    # In UTF-16 and UTF-32, zero bytes pad each character.
    return data[-32:].rstrip(b"\0 \t\r\n").endswith(b"}")


def _print(descriptor: int, line: str) -> None:
    """Write UTF-8 whatever the locale says, since that is what the client reads."""
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(line.encode("utf-8", "replace") + b"\n")


def _as_fault(error: BaseException) -> KnomitError:
    if isinstance(error, KnomitError):
        return error
    if isinstance(error, OSError):
        return KnomitError(reasons.IO_ERROR, str(error))
    import traceback

    # The exception's own text may quote the payload or the transcript, so only places are kept.
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = " < ".join(f"{os.path.basename(f.filename)}:{f.lineno}" for f in frames)
    return KnomitError(
        reasons.INTERNAL_ERROR, f"a bug in knomit-claude: {type(error).__name__} at {places}"
    )
