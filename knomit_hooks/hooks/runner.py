"""Read, validate, dispatch, log, and never fail."""

import os
import sys
import time

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import journal
from knomit_hooks.claude.hook_names import HOOKS
from knomit_hooks.claude.payload import read_payload, validate_payload, working_folder
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import DEBUG, DISABLE_HOOKS, Settings, read_settings
from knomit_hooks.hooks.call import Call
from knomit_hooks.knomit.locate import current_project


class _Run:
    """Holds whatever was learnt before a failure, so that the failure can be recorded."""

    def __init__(self, hook: str) -> None:
        self.hook = hook
        self.started = time.monotonic()
        self.project: Project | None = None
        self.settings = Settings({"the environment": dict(os.environ)})

    def perform(self) -> KnomitError | None:
        payload = None
        try:
            payload = read_payload()
        finally:
            self.project = current_project(working_folder(payload))
            self.settings = read_settings(self.project)
        self._check_wanted()
        validate_payload(payload, self.hook)
        call = Call(payload, self.project, self.settings)
        if output := _dispatch(self.hook, call):
            _print(sys.stdout.fileno(), output)
        return call.shortfall

    def _check_wanted(self) -> None:
        if self.hook not in HOOKS:
            raise KnomitError("unknown_event", f"the hooks are {', '.join(HOOKS)}")
        if {self.hook, "all"}.intersection(self.settings.disabled_hooks()):
            raise KnomitError("disabled", f"switched off by {DISABLE_HOOKS}")

    def report(self, skip: KnomitError | None) -> None:
        if self.settings.is_on(DEBUG):
            ignored = [KnomitError("invalid_settings", why) for why in self.settings.ignored]
            for fault in filter(None, [skip, *ignored]):
                _print(sys.stderr.fileno(), f"knomit-hooks {self.hook}: {fault.reason}: {fault}")
        if self.project and self.hook in HOOKS:
            run = journal.Run(time.time(), round((time.monotonic() - self.started) * 1000, 1))
            if skip:
                run.reason, run.detail = skip.reason, text.one_line(str(skip), 1000)
            journal.record_run(self.project, self.hook, run)


def run_hook(hook: str) -> None:
    run = _Run(hook)
    try:
        skip = run.perform()
    except BaseException as error:
        skip = _as_skip(error)
    try:
        run.report(skip)
    except (OSError, ValueError, AttributeError):
        # A full disk or a closed stderr: there is nowhere left to say so.
        return


def _dispatch(hook: str, call: Call) -> str:
    # Each hook pays only for its own imports, and importlib is one more.
    module = __import__(f"knomit_hooks.hooks.{hook.replace('-', '_')}", fromlist=["run"])
    output: str = module.run(call)
    return output


def _print(descriptor: int, line: str) -> None:
    """Write UTF-8 whatever the locale says, since that is what the client reads."""
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(line.encode("utf-8", "replace") + b"\n")


def _as_skip(error: BaseException) -> KnomitError:
    if isinstance(error, KnomitError):
        return error
    if isinstance(error, OSError):
        return KnomitError("io_error", str(error))
    import traceback

    # The exception's own text may quote the payload or the transcript, so only places are kept.
    frames = reversed(traceback.extract_tb(error.__traceback__))
    places = " < ".join(f"{os.path.basename(f.filename)}:{f.lineno}" for f in frames)
    return KnomitError(
        "internal_error", f"a bug in knomit-claude: {type(error).__name__} at {places}"
    )
