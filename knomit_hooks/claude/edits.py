"""What a tool's payload says about the files that the tool changed."""

from __future__ import annotations

import os

from knomit_hooks.claude.payload import edited_path, working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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
