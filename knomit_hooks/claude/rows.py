"""Turning one transcript row into events.

The format is not a stable interface, so a row or field of any other shape yields nothing.
"""

from __future__ import annotations

from knomit_hooks.claude import events, speech
from knomit_hooks.claude.hook_names import EDIT_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    Row = dict[str, Any]

_DEFAULT_READ_LINES = 2000
_SUBJECT_FIELDS = ("file_path", "notebook_path", "command", "pattern", "url", "skill", "plan")


def events_in(row: Row) -> Iterable[events.Event]:
    read = _READERS.get(_text(row, "type"))
    # A sidechain is a subagent's conversation: its "user" is the main agent.
    if read is None or row.get("isSidechain"):
        return ()
    origin = events.Origin(_text(row, "uuid"), _text(row, "timestamp"), _text(row, "cwd"))
    return read(row, origin)


def _assistant(row: Row, origin: events.Origin) -> Iterator[events.Event]:
    message = _object(row, "message")
    if message.get("model") == "<synthetic>" or row.get("isApiErrorMessage"):
        return
    for block in _blocks(message.get("content")):
        if block.get("type") == "tool_use":
            yield _tool_call(block, origin)
        elif block.get("type") == "text" and (text := _text(block, "text").strip()):
            yield events.Reply(origin, text)


def _tool_call(block: Row, origin: events.Origin) -> events.ToolCall:
    call_id, tool, given = _text(block, "id"), _text(block, "name"), _object(block, "input")
    subject = _first_text(given, _SUBJECT_FIELDS)
    if tool == "Bash":
        return events.ShellCommand(origin, call_id, tool, subject)
    # Pages of a PDF have no lines to compare.
    if tool == "Read" and subject and not given.get("pages"):
        lines = _span(given.get("offset"), given.get("limit"))
        return events.FileRead(origin, call_id, subject, lines)
    if tool in EDIT_TOOLS:
        written = _first_text(given, ("new_string", "content", "new_source"))
        return events.FileEdit(origin, call_id, tool, subject, written)
    if tool == "Grep" and subject:
        return events.Search(origin, call_id, tool, subject)
    return events.ToolCall(origin, call_id, tool, subject)


def _user(row: Row, origin: events.Origin) -> Iterator[events.Event]:
    if row.get("isCompactSummary"):
        yield events.Compaction(origin)
        return
    texts = []
    for block in _blocks(_object(row, "message").get("content")):
        if block.get("type") == "tool_result":
            yield from _tool_result(row, block, origin)
        elif speech.is_interruption(text := _text(block, "text")):
            yield events.Interruption(origin)
        else:
            texts.append(text)
    if texts and _is_from_person(row) and (words := _typed_words(texts)):
        yield events.Message(origin, words)


def _tool_result(row: Row, block: Row, origin: events.Origin) -> Iterator[events.Event]:
    details = _object(row, "toolUseResult")
    failed = bool(block.get("is_error"))
    file = _object(details, "file")
    lines = _span(file.get("startLine"), file["numLines"]) if "numLines" in file else None
    yield events.ToolResult(origin, _text(block, "tool_use_id"), failed, lines)
    if failed:
        yield from _refusal(row, "\n".join(_texts(block.get("content"))), origin)
    elif "answers" in details:
        yield from _answers(_object(details, "answers"), origin)


def _refusal(row: Row, error: str, origin: events.Origin) -> Iterator[events.Event]:
    feedback = _text(row, "userFeedback")
    if feedback or speech.is_refusal(error):
        words = speech.typed_words(feedback or speech.feedback_in(error))
        yield events.Feedback(origin, words) if words else events.Interruption(origin)


def _answers(answers: Row, origin: events.Origin) -> Iterator[events.Event]:
    for question, answer in answers.items():
        labels = answer if isinstance(answer, list) else [answer]
        if chosen := ", ".join(label for label in labels if isinstance(label, str)).strip():
            yield events.Answer(origin, question, chosen)


def _attachment(row: Row, origin: events.Origin) -> Iterator[events.Event]:
    attachment = _object(row, "attachment")
    if (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode", "prompt") == "prompt"
        and _is_from_person(attachment)
        and (words := _queued_words(attachment.get("prompt")))
    ):
        yield events.Message(origin, words)


def _queue_operation(row: Row, origin: events.Origin) -> Iterator[events.Event]:
    if row.get("operation") == "enqueue" and (words := _queued_words(row.get("content"))):
        yield events.QueuedMessage(origin, words)


def _system(row: Row, origin: events.Origin) -> Iterator[events.Event]:
    if row.get("subtype") == "compact_boundary":
        yield events.Compaction(origin)
    elif row.get("subtype") == "microcompact_boundary":
        yield events.ResultsCleared(origin)


_READERS: dict[str, Callable[[Row, events.Origin], Iterator[events.Event]]] = {
    "assistant": _assistant,
    "user": _user,
    "attachment": _attachment,
    "queue-operation": _queue_operation,
    "system": _system,
}
ROW_TYPES = tuple(_READERS)


def _is_from_person(holder: Row) -> bool:
    by_machine = holder.get("isMeta") or holder.get("planContent")
    return not by_machine and _object(holder, "origin").get("kind", "human") == "human"


def _typed_words(texts: list[str]) -> str:
    return "\n".join(filter(None, map(speech.typed_words, texts)))


def _queued_words(content: object) -> str:
    words = _typed_words(_texts(content))
    return "" if speech.is_slash_command(words) else words


def _span(first: object, count: object) -> tuple[int, int]:
    start = _positive(first) or 1
    return start, start + (_positive(count) or _DEFAULT_READ_LINES) - 1


def _positive(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        value = int(value)
    return int(value) if isinstance(value, (int, float)) and 0 < value < 1e9 else None


def _blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _texts(content: object) -> list[str]:
    return [_text(block, "text") for block in _blocks(content)]


def _object(holder: Row, field: str) -> Row:
    value = holder.get(field)
    return value if isinstance(value, dict) else {}


def _text(holder: Row, field: str) -> str:
    value = holder.get(field)
    return value if isinstance(value, str) else ""


def _first_text(holder: Row, fields: tuple[str, ...]) -> str:
    for field in fields:
        if isinstance(value := holder.get(field), str):
            return value
    return ""
