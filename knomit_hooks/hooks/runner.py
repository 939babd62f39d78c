"""The edge of every hook: read stdin, call the hook, print, record the run, and never fail."""

from __future__ import annotations

import os
import sys
import time

from knomit_hooks.agents.claude.config import current_project
from knomit_hooks.agents.claude.payload import (
    is_from_other_tool,
    read_payload,
    validate_payload,
    working_folder,
)
from knomit_hooks.agents.hook_table import REGISTRY
from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.hooks.call import Call, Outcome, failed, skipped
from knomit_hooks.project import activity
from knomit_hooks.project.settings import DEBUG, DISABLE_HOOKS, Settings, read_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.project.root import Project


def run_hook(hook: str) -> None:
    """Run the hook called `hook` on stdin and stdout. Nothing is raised, whatever happens."""
    run = _Run(hook)
    try:
        outcome = run.perform()
    except BaseException as error:
        outcome = failed(_as_fault(error))
    try:
        run.report(outcome)
    except (OSError, ValueError, AttributeError, KnomitError):
        # A full disk, a closed stderr or a busy lock: there is nowhere left to say so.
        return


def dispatch(name: str, call: Call) -> Outcome:
    """Return the outcome of the hook called `name`. Neither stdin nor stdout is touched."""
    hook = REGISTRY.get(name)
    if hook is None:
        return skipped(reasons.UNKNOWN_EVENT, f"the hooks are {', '.join(REGISTRY)}")
    if {name, "all"}.intersection(call.settings.disabled_hooks()):
        return skipped(reasons.DISABLED, f"switched off by {DISABLE_HOOKS}")
    if is_from_other_tool(call.payload, name):
        return skipped(reasons.OTHER_TOOL, f"this hook is for {', '.join(hook.tools)}")
    try:
        validate_payload(call.payload, name)
        # Each hook pays only for its own imports, and importlib would be one more.
        outcome: Outcome = __import__(hook.module, fromlist=["respond"]).respond(call)
    except KnomitError as fault:
        return failed(fault)
    return outcome


class _Run:
    """Holds whatever was learnt before a failure, so that the failure can be recorded."""

    def __init__(self, hook: str) -> None:
        self.hook = hook
        self.started = time.monotonic()
        self.project: Project | None = None
        self.settings = Settings({"the environment": dict(os.environ)})

    def perform(self) -> Outcome:
        payload = None
        try:
            payload = read_payload()
        finally:
            self.project = current_project(working_folder(payload))
            self.settings = read_settings(self.project)
        outcome = dispatch(self.hook, Call(payload, self.project, self.settings))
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
        if self.project and self.hook in REGISTRY:
            run = activity.Run(time.time(), round((time.monotonic() - self.started) * 1000, 1))
            if cause:
                run.reason, run.detail = cause.reason, text.one_line(str(cause), 1000)
            activity.record_run(self.project, self.hook, run)
            if outcome.told:
                from knomit_hooks.project.activity import record_told

                record_told(self.project, outcome.told)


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
