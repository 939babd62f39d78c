"""What Claude Code sends a hook on stdin, and what that says about the files it changed."""

from __future__ import annotations

import os
import select
import sys

from knomit_hooks.agents.hook_table import TOOLS
from knomit_hooks.base import jsondata, limits, reasons, schema
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What Claude Code sends a hook on stdin.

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


# What a tool's payload says about the files that the tool changed.


class ReportedEdit:
    """One changed file, with as much of its text as the client gave.

    `hunks` are as the client wrote them. They turn the text `before` into the text `after`, and
    so do `replacements`, which are the (old, new) strings that the tool was asked for.
    """

    __slots__ = ("after", "before", "hunks", "path", "replacements")

    def __init__(
        self, path: str, before: str | None = None, after: str | None = None, hunks: object = None
    ) -> None:
        self.path = path
        self.before = before
        self.after = after
        self.hunks = hunks
        self.replacements: list[tuple[str, str]] = []


def tool_edit(payload: dict[str, Any]) -> ReportedEdit:
    """Describe the change that an editing tool made."""
    asked, response = payload["tool_input"], _object(payload.get("tool_response"))
    hunks = response.get("structuredPatch")
    before = _text(response, "originalFile", "original_file")
    if response.get("type") == "create":
        before = ""
    after = _text(asked | response, "content", "updated_file")
    if before and after is None:
        after = _replaced(before, asked, response)
    # Without either, the file on disk may be the work of any number of edits.
    is_traceable = after is not None or bool(hunks)
    report = ReportedEdit(edited_path(payload), before if is_traceable else None, after, hunks)
    steps = asked.get("edits")
    report.replacements = [
        (_text(step, "old_string") or "", _text(step, "new_string") or "")
        for step in map(_object, steps if isinstance(steps, list) else [asked])
    ]
    return report


def shell_edits(payload: dict[str, Any]) -> list[ReportedEdit] | None:
    """List the files that the client saw a shell command change, or None if it does not say.

    The client calls `bashEditDiff` internal, so any shape that we do not know counts as silence.
    """
    diff = _object(_object(payload.get("tool_response")).get("bashEditDiff"))
    changed, detailed = diff.get("changedFiles"), diff.get("files")
    if not (changed and isinstance(changed, list)):
        return None
    details = map(_object, detailed if isinstance(detailed, list) else [])
    hunks = {_text(file, "filePath"): file.get("hunks") for file in details}
    folder = working_folder(payload) or ""
    return [
        ReportedEdit(os.path.join(folder, path), hunks=hunks.get(path))
        for path in changed
        if isinstance(path, str) and "\0" not in path
    ]


def undo(hunks: object, lines: list[bytes]) -> list[bytes] | None:
    """Return `lines` as they were before `hunks`, or None if those are missing or do not fit."""
    if not (hunks and isinstance(hunks, list)):
        return None
    before: list[bytes] = []
    position = 0
    for hunk in map(_object, hunks):
        start, rows = hunk.get("newStart"), hunk.get("lines")
        if not (isinstance(start, int) and isinstance(rows, list)):
            return None
        start = max(start - 1, position)
        before += lines[position:start]
        position = start
        for row in map(str, rows):
            if row.startswith("-"):
                before.append(as_bytes(row[1:].removesuffix("\r")))
            elif row.startswith(" "):
                # The file's own line, since the client turns an Edit's tabs into spaces.
                before += lines[position : position + 1]
            position += row.startswith(("+", " "))
    return before + lines[position:] if position <= len(lines) else None


def undo_replacements(replacements: list[tuple[str, str]], content: bytes) -> bytes | None:
    """Return `content` as it was before `replacements`, or None if the place of one is in doubt."""
    for old, new in reversed(replacements):
        if not (old and new and content.count(as_bytes(new)) == 1):
            return None
        content = content.replace(as_bytes(new), as_bytes(old))
    return content if replacements else None


def as_bytes(text: str) -> bytes:
    """Encode a file's text from a payload."""
    return text.encode("utf-8", "replace")


def _replaced(before: str, asked: dict[str, Any], response: dict[str, Any]) -> str | None:
    """Carry out an Edit. The response has the strings as the client really matched them."""
    old = _text(asked | response, "oldString", "old_string")
    new = _text(asked | response, "newString", "new_string")
    # When it deletes text, the client may take the line's end too.
    if not (old and new and old in before):
        return None
    return before.replace(old, new, -1 if asked.get("replace_all") else 1)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(holder: dict[str, Any], *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := holder.get(key), str)), None)
