"""Every agent's transcripts: telling whose one is, opening it, and finding a project's.

A transcript is known by its own rows, since one agent can run another's hooks. To read a further
format, write agents/NAME/transcript.py and history.py, and name it in `_READ` and `_writer_of`.
"""

from __future__ import annotations

import os

from knomit_hooks.agents.jsonl import first_rows, text_at
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from knomit_hooks.agents.events import Transcript
    from knomit_hooks.agents.jsonl import Row
    from knomit_hooks.project.root import Project

_READ = ("claude", "codex", "gemini")
_WHAT_IS_READ = "lessons are read from the transcripts of Claude Code, Codex and Gemini CLI"

_CODEX_TYPES = ("session_meta", "event_msg", "response_item", "turn_context")
_CLAUDE_KEYS = ("parentUuid", "leafUuid", "sessionId", "messageId", "operation")


def open_transcript(path: str, *, batch_bytes: int = 0) -> Transcript:
    """Open a transcript. `batch_bytes` is the size of all that the caller is about to read."""
    reader = _module(_format_of(path), "transcript").TRANSCRIPT
    transcript: Transcript = reader(path, batch_bytes=batch_bytes)
    return transcript


def transcripts_of(project: Project) -> list[str]:
    """List the project's transcripts oldest first, from its subfolders and worktrees too."""
    from knomit_hooks.agents.roots import Roots

    roots = Roots(project)
    paths = [path for name in _READ for path in _module(name, "history").transcripts_of(roots)]
    return sorted(paths, key=lambda path: (os.path.getmtime(path), path))


def history_folders() -> list[str]:
    """List the folders under which the agents keep their transcripts."""
    return [os.path.join(_module(name, "history").history_folder(), "") for name in _READ]


def _format_of(path: str) -> str:
    """Name a transcript's format. With no row to go by, any reader can say what is wrong."""
    has_rows = False
    for row in first_rows(path):
        if (writer := _writer_of(row)) in _READ:
            return writer
        if writer:
            message = f"{path} is a {writer} transcript, a format that is not read"
            raise KnomitError(reasons.UNKNOWN_FORMAT, f"{message}; {_WHAT_IS_READ}")
        has_rows = True
    if has_rows:
        message = f"{path} is in an unknown format; {_WHAT_IS_READ}"
        raise KnomitError(reasons.UNKNOWN_FORMAT, message)
    return _READ[0]


def _writer_of(row: Row) -> str:
    kind = text_at(row, "type")
    if "projectHash" in row or "$set" in row or kind == "gemini":
        # Its earlier releases wrote one JSON document.
        return "former Gemini CLI" if "messages" in row else "gemini"
    if kind in _CODEX_TYPES and "payload" in row:
        return "codex"
    if "." in kind and "data" in row:
        return "Copilot CLI"
    is_message = kind in ("user", "assistant") and "message" in row
    return "claude" if is_message or (kind and any(key in row for key in _CLAUDE_KEYS)) else ""


def _module(agent: str, name: str) -> ModuleType:
    # importlib would add a millisecond to every turn.
    return __import__(f"{__package__}.{agent}.{name}", fromlist=[name])
