"""What Claude Code sends a hook on stdin."""

from __future__ import annotations

import os
import select
import sys

from knomit_hooks.base import jsondata, limits, reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.hook_names import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SOURCE = "the payload"
_INVALID = reasons.INVALID_PAYLOAD
_CHUNK_BYTES = 64 * 1024
# In seconds, and inside the shortest timeout that a hook is registered with.
_LONGEST_STALL = 2.5
_MOST_DRAINED = 16 * limits.PAYLOAD_BYTES


def read_payload() -> Any:
    """Parse stdin, as soon as it holds a whole JSON object: some clients never close the pipe."""
    if sys.stdin is None or sys.stdin.isatty():
        raise KnomitError(_INVALID, "a hook reads Claude Code's JSON payload from stdin")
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


def validate_payload(payload: object, hook: str) -> None:
    """Raise unless `payload` is one that this hook can act on."""
    if is_from_other_tool(payload, hook):
        raise KnomitError(reasons.OTHER_TOOL, f"this hook is for {', '.join(TOOLS[hook])}")
    schema.validate(payload, schema.load(hook), _SOURCE, _INVALID)


def is_from_other_tool(payload: object, hook: str) -> bool:
    """Say whether `payload` names a tool that this hook does not answer."""
    tools = TOOLS.get(hook)
    if not (tools and isinstance(payload, dict)):
        return False
    return payload.get("tool_name", tools[0]) not in tools


def working_folder(payload: object) -> str | None:
    """Return `cwd` even from a payload that is invalid, so that its project can hear of it."""
    cwd = payload.get("cwd") if isinstance(payload, dict) else None
    return cwd if isinstance(cwd, str) and "\0" not in cwd else None


def edited_path(payload: dict[str, Any]) -> str:
    """Return the path of the file that an editing tool was called on."""
    tool_input = payload["tool_input"]
    path: str = tool_input.get("file_path") or tool_input["notebook_path"]
    if "\0" in path:
        raise KnomitError(_INVALID, f"{_SOURCE}: the file's path holds a NUL character")
    return os.path.join(working_folder(payload) or "", path)


def answered_questions(payload: dict[str, Any]) -> list[tuple[str, str]]:
    """Pair each question of an AskUserQuestion call with its answer, if it got one."""
    holders = (payload.get("tool_response"), payload.get("tool_input"))
    found = (holder.get("answers") for holder in holders if isinstance(holder, dict))
    answers: dict[str, str | list[str] | None] = next(filter(None, found), {})
    pairs = ((question, _as_text(answer)) for question, answer in answers.items())
    return [(question, answer) for question, answer in pairs if answer.strip()]


def _as_text(answer: str | list[str] | None) -> str:
    if isinstance(answer, list):
        # An SDK host sends a list where the terminal joins the labels, like this.
        return ", ".join(f'"{label}"' if "," in label else label for label in answer)
    return answer or ""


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
