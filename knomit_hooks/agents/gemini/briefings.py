"""Which of Gemini CLI's events carries the briefing: the session's start, or a prompt.

A prompt does after a compression, of which no event tells, and after `/clear`, whose start is not
heard. So it does in a run with no terminal: there Gemini would put the briefing before the person's
words, then miss a slash command in them, and drop them on a resume.
"""

from __future__ import annotations

import contextlib
import os

from knomit_hooks.agents.api import SessionStarted
from knomit_hooks.base import reasons, state
from knomit_hooks.base.errors import KnomitError

_RECORD = "briefing"
_SECONDS_FOR_THE_TRANSCRIPT = 1.0


def at_start(event: SessionStarted, *, is_cleared: bool) -> SessionStarted:
    """Return the start that is to be answered, or raise the reason why a prompt will be."""
    saved = {} if event.is_new else state.load(_folder(event), _RECORD)
    # A resumed conversation keeps what came with a prompt, and loses what came at its start.
    event.is_new = not saved.get("is_kept")
    is_put_off = is_cleared or _is_headless()
    if _save(event, saved | {"is_put_off": is_put_off}) and is_put_off:
        raise KnomitError(reasons.REPEATED, "the prompt will carry the briefing")
    return event


def at_prompt(event: SessionStarted) -> SessionStarted:
    """Return the start that a prompt stands for, or raise the reason why it stands for none."""
    saved = state.load(_folder(event), _RECORD)
    is_compressed, offset = _read_on(event.transcript, saved.get("offset"))
    is_due, was_kept = is_compressed or bool(saved.get("is_put_off")), bool(saved.get("is_kept"))
    if not (_save(event, {"offset": offset, "is_kept": was_kept or is_due}) and is_due):
        raise KnomitError(reasons.REPEATED, "the agent has the briefing")
    event.is_new, event.is_compacted = not (was_kept or is_compressed), is_compressed
    event.is_at_prompt = True
    return event


def _read_on(path: str, offset: object) -> tuple[bool, int | None]:
    """Say whether a transcript has a compression after `offset`, and where to look on from."""
    from knomit_hooks.agents.events import Compaction
    from knomit_hooks.agents.gemini.transcript import GeminiTranscript

    try:
        if not isinstance(offset, int):
            return False, os.path.getsize(path)
        with GeminiTranscript(path) as transcript:
            transcript.offset = offset
            kinds = set(map(type, transcript.events(_SECONDS_FOR_THE_TRANSCRIPT)))
            return Compaction in kinds, transcript.offset
    except (OSError, ValueError, KnomitError):
        # The hook at the turn's end reads the same file, and says what is wrong with it.
        return False, None


def _is_headless() -> bool:
    """Say whether Gemini has `--prompt` or no terminal. No payload tells, and only Linux does."""
    process = f"/proc/{os.getppid()}"
    with contextlib.suppress(OSError):
        # A shell may stand between it and this hook.
        for _ in range(2):
            program, *words = _read(f"{process}/cmdline").split("\0")
            script = next((word for word in words if not word.startswith("-")), "")
            if os.path.basename(program) == "node" and "gemini" in script:
                has_prompt = any(word.partition("=")[0] in ("-p", "--prompt") for word in words)
                stdin = os.readlink(f"{process}/fd/0")
                return has_prompt or not stdin.startswith(("/dev/pts/", "/dev/tty"))
            process = f"/proc/{_read(f'{process}/stat').rpartition(')')[2].split()[1]}"
    return False


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _folder(event: SessionStarted) -> str:
    return state.entry("briefings", event.conversation)


def _save(event: SessionStarted, record: dict[str, object]) -> bool:
    """Say whether that worked. Without a record, the start briefs and no prompt does."""
    try:
        state.save(_folder(event), _RECORD, record)
    except OSError:
        return False
    return True
