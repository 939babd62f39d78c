"""A transcript of Codex's, which it calls a rollout.

Only `event_msg` rows are read. `response_item` rows repeat them, and give the user's role to
instructions and to the output of hooks too. A row or field of any other shape yields nothing.
"""

from __future__ import annotations

from knomit_hooks.agents import events
from knomit_hooks.agents.jsonl import (
    JsonlTranscript,
    first_rows,
    object_at,
    objects_at,
    text_at,
    without,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from knomit_hooks.agents.jsonl import Row

_HEAD_BYTES = 96
_REPEAT = b'"type":"response_item","payload":'
_ROW_MARK = b'{"timestamp":"2'
_OTHER_TYPES = (
    "session_meta",
    "response_item",
    "turn_context",
    "world_state",
    "token_usage_record",
)

# The client puts these elements around or beside the person's words.
_INSERTED_ELEMENTS = (
    "environment_context",
    "user_instructions",
    "hook_prompt",
    "skill",
    "subagent_notification",
    "turn_aborted",
    "user_shell_command",
)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_MACHINE_OPENINGS = ("# AGENTS.md instructions", "Generate a file named AGENTS.md")
# Without "paginated" history, the dialogue is in rows of these types, and not in items.
_PLAIN_MESSAGES = {"user_message": "UserMessage", "agent_message": "AgentMessage"}


def header_of(path: str) -> Row:
    """Return what the first row says of the conversation, such as its `id` and `cwd`."""
    row = next(first_rows(path), {})
    return object_at(row, "payload") if row.get("type") == "session_meta" else {}


def is_subagents(header: Row) -> bool:
    """Say whether a conversation's "user" is another agent."""
    return "subagent" in object_at(header, "source") or header.get("thread_source") == "subagent"


class CodexTranscript(JsonlTranscript):
    """The first row names the conversation and its folder, wherever reading starts."""

    compaction_marks = (b'"compacted"',)

    def __init__(self, path: str, *, batch_bytes: int = 0) -> None:
        header = header_of(path)
        super().__init__(path, batch_bytes=batch_bytes)
        self.conversation = text_at(header, "id") or self.conversation
        self._cwd = text_at(header, "cwd")
        self._is_scripted = header.get("source") == "exec"
        self._is_subagents = is_subagents(header)
        self._has_items = header.get("history_mode") == "paginated"

    def is_surely_unwanted(self, line: bytes) -> bool:
        # A writer that was killed leaves half a row, and the next one appends to it.
        return line.find(_REPEAT, 0, _HEAD_BYTES) > 0 and (
            line.endswith(b"}}\n") and line.find(_ROW_MARK, 1) < 0
        )

    def events_in(self, row: Row, offset: int) -> Iterable[events.Event]:
        if self._is_subagents:
            return ()
        if (kind := row.get("type")) not in ("event_msg", "compacted"):
            self.has_strange_rows |= kind not in _OTHER_TYPES
            return ()
        payload = object_at(row, "payload")
        item = object_at(payload, "item")
        cwd = _folder(text_at(item, "cwd")) or self._cwd
        origin = events.Source(text_at(item, "id"), text_at(row, "timestamp"), cwd, offset)
        if kind == "compacted":
            return [events.Compaction(origin)]
        return self._happened(text_at(payload, "type"), payload, origin)

    def _happened(self, what: str, payload: Row, origin: events.Source) -> Iterable[events.Event]:
        if what == "item_completed":
            return self._item(object_at(payload, "item"), origin)
        if what in _PLAIN_MESSAGES and not self._has_items:
            content = [{"text": text_at(payload, "message")}]
            origin.uuid = f"{self.conversation}-{origin.offset}"
            return self._item({"type": _PLAIN_MESSAGES[what], "content": content}, origin)
        if what == "turn_aborted" and payload.get("reason") == "interrupted":
            return [events.Interruption(origin)]
        if what == "thread_rolled_back" and isinstance(turns := payload.get("num_turns"), int):
            return [events.Rewind(origin, turns=turns)]
        # An answer that no message has shown.
        self.has_strange_rows |= bool(what == "task_complete" and payload.get("last_agent_message"))
        return ()

    def _item(self, item: Row, origin: events.Source) -> Iterator[events.Event]:
        kind = item.get("type")
        if kind not in ("UserMessage", "AgentMessage"):
            yield from _tool_use(item, origin)
            return
        self.has_dialogue = True
        texts = [text_at(part, "text") for part in objects_at(item, "content")]
        if kind == "UserMessage":
            yield events.Turn(origin, "", self._is_scripted)
            yield from _typed("\n".join(filter(None, map(_typed_words, texts))), origin)
        elif words := "\n".join(texts).strip():
            yield events.Reply(origin, words)


def _typed(words: str, origin: events.Source) -> Iterator[events.Event]:
    """Yield the person's words. `$name` at their start calls a skill."""
    name, _, arguments = words.partition(" ")
    if name[:1] == "$" and name[1:].replace("-", "").isalpha() and name.islower():
        yield events.SlashCommand(origin, name, arguments.strip())
    elif words:
        yield events.Message(origin, words)


def _typed_words(text: str) -> str:
    text = text.split(_AFTER_EDITOR_CONTEXT, 1)[-1]
    if "<" in text:
        for name in _INSERTED_ELEMENTS:
            text = without(text, f"<{name}", f"</{name}", ">")
    text = without(text, "[Image #", "]").strip()
    return "" if text.startswith(_MACHINE_OPENINGS) else text


def _tool_use(item: Row, origin: events.Source) -> Iterator[events.Event]:
    """Yield a call and its result, which one item records together."""
    if not (calls := _calls(item, origin)):
        return
    yield from calls
    status = item.get("status")
    yield events.ToolResult(origin, origin.uuid, status in ("failed", "declined"), None)
    if status == "declined":
        yield events.Interruption(origin)


def _calls(item: Row, origin: events.Source) -> list[events.ToolCall]:
    kind, call_id = item.get("type"), origin.uuid
    if kind == "CommandExecution" and item.get("source") != "user_shell":
        return [_shell_command(item.get("command"), origin)]
    if kind == "FileChange":
        changes = object_at(item, "changes")
        return [
            events.FileEdit(origin, call_id, "apply_patch", path, _added(object_at(changes, path)))
            for path in changes
        ]
    if kind == "McpToolCall":
        return [events.ToolCall(origin, call_id, text_at(item, "tool"), "")]
    return []


def _shell_command(command: object, origin: events.Source) -> events.ShellCommand:
    """Take the command line out of a list such as ["/bin/bash", "-lc", LINE]."""
    words = list(map(str, command)) if isinstance(command, list) else [str(command or "")]
    flag = words[-2] if len(words) > 2 else ""
    line = words[-1] if flag in ("-c", "-lc", "-Command") else " ".join(words)
    return events.ShellCommand(origin, origin.uuid, "shell", line, flag == "-Command")


def _added(change: Row) -> str:
    if change.get("type") == "add":
        return text_at(change, "content")
    rows = text_at(change, "unified_diff").split("\n")
    return "\n".join(row[1:] for row in rows if row.startswith("+"))


def _folder(address: str) -> str:
    """Return the path in a file: URL."""
    path = address.removeprefix("file://")
    if "%" not in path or path == address:
        return path
    from urllib.parse import unquote

    return unquote(path)


TRANSCRIPT = CodexTranscript
