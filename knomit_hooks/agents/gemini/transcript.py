"""A transcript of Gemini CLI's.

A message is written again, whole and under the same id, each time that it changes, and the last
row wins. So each row gives only what is new in it. A row or field of another shape gives nothing.
"""

from __future__ import annotations

import json
import os

from knomit_hooks.agents import events
from knomit_hooks.agents.gemini.triggers import EDIT_TOOLS, READ_TOOL, SHELL_TOOL
from knomit_hooks.agents.jsonl import (
    JsonlTranscript,
    first_rows,
    object_at,
    objects_at,
    parse,
    text_at,
    without,
)
from knomit_hooks.base import files, limits
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from knomit_hooks.agents.events import Event
    from knomit_hooks.agents.jsonl import Row

_MOST_REMEMBERED = 2000
# How far before the place where reading starts a message's earlier row is looked for.
_LOOK_BACK_BYTES = 256 * 1024

_HEAD_BYTES = 160
# A longer row mostly holds a result, and to search it first would only add to parsing it.
_SHORT_ROW_BYTES = 1024
_SILENT_ROW = b'"type":"gemini","content":""'
_RESULT_ROW = b'"type":"user","content":[{"functionResponse"'

_NOTICES = ("info", "warning", "error")
_SUMMARY = "<state_snapshot>"
_INSERTED_ELEMENTS = ("hook_context", "session_context")
_BEFORE_ATTACHED_FILES = "--- Content from referenced files ---"
_MACHINE_OPENINGS = (
    "System: ",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up",
)
_MACHINE_PROMPT = "Please continue."
_ENDINGS = ("success", "error", "cancelled")
_ENDED = tuple(f'"{status}"'.encode() for status in _ENDINGS)


def project_root_of(path: str) -> str:
    """Return the folder that Gemini was started in, which it notes beside its `chats` folder."""
    note = os.path.join(os.path.dirname(os.path.dirname(path)), ".project_root")
    try:
        return os.fsdecode(files.read_bytes(note, limits.CONFIG_BYTES) or b"").strip()
    except KnomitError:
        return ""


class GeminiTranscript(JsonlTranscript):
    """The first row names the conversation. A tool call counts once it has ended."""

    compaction_marks = (_SUMMARY.encode(),)

    def __init__(self, path: str, *, batch_bytes: int = 0) -> None:
        header = next(first_rows(path), {})
        super().__init__(path, batch_bytes=batch_bytes)
        self.conversation = text_at(header, "sessionId") or self.conversation
        self._cwd = project_root_of(path)
        self._is_subagents = header.get("kind") == "subagent"
        # For each recent message: a mark for each event that it has given.
        self._given: dict[str, set[int]] = {}
        self._before = b""

    def events(self, seconds: float = float("inf")) -> Iterator[Event]:
        self._given, self._before = {}, self._bytes_before(self.offset, _LOOK_BACK_BYTES)
        return super().events(seconds)

    def is_surely_unwanted(self, line: bytes) -> bool:
        if line.startswith(b'{"$set":{"lastUpdated"'):
            return b'{"id"' not in line
        if len(line) <= _SHORT_ROW_BYTES and line.find(_SILENT_ROW, 0, _HEAD_BYTES) > 0:
            # Until one of its calls ends. Any other `content` could be a second row's.
            return not any(map(line.__contains__, _ENDED)) and line.count(b'"content"') == 1
        # A result is in its call's row too. In a string, a quotation mark would be escaped.
        is_result = line.find(_RESULT_ROW, 0, _HEAD_BYTES) > 0
        return is_result and line.endswith(b"}}}]}\n") and b'{"tex' not in line

    def events_in(self, row: Row, offset: int) -> Iterable[Event]:
        if self._is_subagents:
            return ()
        origin = events.Source(text_at(row, "id"), text_at(row, "timestamp"), self._cwd, offset)
        kind = row.get("type")
        if kind in ("user", "gemini") and "content" in row:
            self.has_dialogue = True
        elif kind not in _NOTICES and "id" in row:
            self.has_strange_rows = True
        if kind == "user":
            return _user(row, origin)
        if kind == "gemini":
            return _agent(row, origin)
        if kind == "info" and row.get("content") == "Request cancelled.":
            return [events.Interruption(origin)]
        if first_dropped := text_at(row, "$rewindTo"):
            return [events.Rewind(origin, to=first_dropped)]
        return [events.ResultsCleared(origin)] if "removeIds" in object_at(row, "$patch") else ()

    def new_events_in(self, row: Row, offset: int) -> Iterable[Event]:
        found = list(self.events_in(row, offset))
        if not found or not (message := found[0].origin.uuid):
            return found
        given = self._given.pop(message, None) or self._given_before(message)
        marks = list(map(_mark, found))
        self._given[message] = set(marks)
        if len(self._given) > _MOST_REMEMBERED:
            del self._given[next(iter(self._given))]
        if not given:
            return found
        if isinstance(found[0], events.Turn) and given != set(marks):
            return [events.Rewritten(found[0].origin), *found]
        return [e for e, mark in zip(found, marks, strict=True) if mark not in given]

    def _given_before(self, message: str) -> set[int]:
        """Mark the events of a message's last row before the place where reading started."""
        if not (before := self._before):
            return set()
        needle, end = json.dumps(message).encode(), len(before)
        while (position := before.rfind(needle, 0, end)) >= 0:
            end = before.rfind(b"\n", 0, position) + 1
            for row in parse(before[end : before.find(b"\n", position) + 1])[0]:
                if row.get("id") == message:
                    return set(map(_mark, self.events_in(row, 0)))
        return set()


def _mark(event: events.Event) -> int:
    """Tell an event from the others of its message."""
    return hash((type(event), getattr(event, "call_id", ""), getattr(event, "text", "")))


def _user(row: Row, origin: events.Source) -> Iterator[events.Event]:
    # Where the client added to a prompt, `displayContent` is what was typed.
    text = "\n".join(_texts(row, "displayContent" if row.get("displayContent") else "content"))
    if _SUMMARY in text and text.lstrip().startswith("<"):
        yield events.Compaction(origin)
    elif words := _typed_words(text):
        yield events.Turn(origin, "")
        name, _, arguments = words.partition(" ")
        if name[0] == "/" and not {"/", "."} & set(name[1:]):
            yield events.SlashCommand(origin, name, arguments.strip())
        else:
            yield events.Message(origin, words)


def _typed_words(text: str) -> str:
    text = text.partition(_BEFORE_ATTACHED_FILES)[0]
    for name in _INSERTED_ELEMENTS:
        # The client cuts off a long context, and its closing tag with it.
        text = without(text, f"<{name}>", f"</{name}>").partition(f"<{name}>")[0]
    text = text.strip()
    return "" if text == _MACHINE_PROMPT or text.startswith(_MACHINE_OPENINGS) else text


def _agent(row: Row, origin: events.Source) -> Iterator[events.Event]:
    if words := "".join(_texts(row, "content")).strip():
        yield events.Reply(origin, words)
    ended = [call for call in objects_at(row, "toolCalls") if call.get("status") in _ENDINGS]
    for call in ended:
        yield _tool_call(call, origin)
        yield events.ToolResult(origin, text_at(call, "id"), call["status"] != "success", None)
    if any(call["status"] == "cancelled" for call in ended):
        yield events.Interruption(origin)


def _tool_call(call: Row, origin: events.Source) -> events.ToolCall:
    call_id, tool, given = text_at(call, "id"), text_at(call, "name"), object_at(call, "args")
    path, pattern = text_at(given, "file_path"), text_at(given, "pattern")
    if tool == SHELL_TOOL:
        if folder := text_at(given, "dir_path"):
            cwd = os.path.join(origin.cwd, folder)
            origin = events.Source(origin.uuid, origin.at, cwd, origin.offset)
        return events.ShellCommand(origin, call_id, tool, text_at(given, "command"))
    if tool == READ_TOOL and path:
        return events.FileRead(origin, call_id, tool, path, _lines(given))
    if tool in EDIT_TOOLS:
        written = text_at(given, "new_string") or text_at(given, "content")
        return events.FileEdit(origin, call_id, tool, path, written)
    if tool in ("grep_search", "search_file_content") and pattern:
        return events.Search(origin, call_id, tool, pattern, text_at(given, "dir_path"))
    return events.ToolCall(origin, call_id, tool, path or pattern)


def _lines(given: Row) -> tuple[int, int]:
    first, last = given.get("start_line"), given.get("end_line")
    start = first if isinstance(first, int) and first > 0 else 1
    is_given = isinstance(last, int) and last >= start
    return start, given["end_line"] if is_given else start + events.DEFAULT_READ_LINES - 1


def _texts(row: Row, field: str) -> list[str]:
    """List the texts in content, which is a string or a list of parts. A thought is not said."""
    if text := text_at(row, field):
        return [text]
    return [text_at(part, "text") for part in objects_at(row, field) if not part.get("thought")]


TRANSCRIPT = GeminiTranscript
