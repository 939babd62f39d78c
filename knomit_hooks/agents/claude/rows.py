"""Turning one row of a Claude Code transcript into events, and telling whose words it holds.

The format is not a stable interface, so a row or field of any other shape yields nothing.
"""

from __future__ import annotations

from knomit_hooks.agents import events
from knomit_hooks.agents.claude.triggers import EDIT_TOOLS
from knomit_hooks.agents.jsonl import object_at, text_at, without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    Row = dict[str, Any]

_INTERRUPTED = "[Request interrupted by user"
_REFUSED = ("The user doesn't want to proceed", "The user doesn't want to take this action")
_BEFORE_FEEDBACK = "the user said:"
_AFTER_FEEDBACK = "\n\nNote: The user's next message"

# The client puts these elements around or beside the person's words.
_INSERTED_ELEMENTS = (
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "pasted_content",
    "system-reminder",
    "system_instruction",
)
_PLACEHOLDERS = ("[Image #", "[Image: ", "[Pasted text #")
_MACHINE_OPENINGS = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification",
    "<agent-notification",
    "<teammate-message",
    "<cross-session-message",
    "<user-prompt-submit-hook",
    _INTERRUPTED,
    "Another Claude session sent a message",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "Implement the following plan:",
    "Operation stopped by hook",
    "Stop hook feedback",
    "This session is being continued from",
)

_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_TAKEN_BACK = ("popAll", "popOne")
_BEGINNING = "beginning"
_SUBJECT_FIELDS = ("file_path", "notebook_path", "command", "pattern", "url", "skill", "plan")


def events_in(row: Row, offset: int | None = None) -> Iterable[events.Event]:
    """Return the events that `row` records, in order. `offset` is where its line starts."""
    read = _READERS.get(text_at(row, "type"))
    # A sidechain is a subagent's conversation: its "user" is the main agent.
    if read is None or row.get("isSidechain"):
        return ()
    uuid, at, cwd = row.get("uuid"), row.get("timestamp"), row.get("cwd")
    if not (isinstance(uuid, str) and isinstance(at, str) and isinstance(cwd, str)):
        uuid, at, cwd = text_at(row, "uuid"), text_at(row, "timestamp"), text_at(row, "cwd")
    return read(row, events.Source(uuid, at, cwd, offset))


def typed_words(text: str) -> str:
    """Return the part of a user's text that they typed as prose, which may be none of it."""
    if "<" in text:
        for name in _INSERTED_ELEMENTS:
            text = without(text, f"<{name}", f"</{name}", ">")
    if "[" in text:
        for placeholder in _PLACEHOLDERS:
            text = without(text, placeholder, "]")
    text = text.strip().lstrip("\ufeff")
    is_json = text.startswith('{"') and text.endswith("}")
    is_compact = text[:9].rstrip() == "/compact"
    is_machine = text.startswith(_MACHINE_OPENINGS) or _is_envelope(text)
    return "" if is_machine or is_json or is_compact else text


def options_offered(asked: Row) -> tuple[str, ...]:
    """Return the label of every option in the input or the result of AskUserQuestion."""
    questions = _blocks(asked.get("questions"))
    return tuple(
        text_at(one, "label") for each in questions for one in _blocks(each.get("options"))
    )


def _assistant(row: Row, origin: events.Source) -> Iterator[events.Event]:
    message = object_at(row, "message")
    if message.get("model") == "<synthetic>" or row.get("isApiErrorMessage"):
        return
    for block in _blocks(message.get("content")):
        if block.get("type") == "tool_use":
            yield _tool_call(block, origin)
            if block.get("name") in _SCHEDULERS:
                yield events.ScheduledPrompt(origin, text_at(object_at(block, "input"), "prompt"))
        elif block.get("type") == "text" and (text := text_at(block, "text").strip()):
            yield events.Reply(origin, text)


def _tool_call(block: Row, origin: events.Source) -> events.ToolCall:
    call_id, tool, given = text_at(block, "id"), text_at(block, "name"), object_at(block, "input")
    subject = _first_text(given, _SUBJECT_FIELDS)
    if tool in ("Bash", "PowerShell"):
        return events.ShellCommand(
            origin, call_id, tool, subject, is_powershell=tool == "PowerShell"
        )
    # Pages of a PDF have no lines to compare.
    if tool == "Read" and subject and not given.get("pages"):
        lines = _span(given.get("offset"), given.get("limit"))
        return events.FileRead(origin, call_id, tool, subject, lines)
    if tool in EDIT_TOOLS:
        written = _first_text(given, ("new_string", "content", "new_source"))
        return events.FileEdit(origin, call_id, tool, subject, written)
    if tool == "Grep" and subject:
        return events.Search(origin, call_id, tool, subject, text_at(given, "path"))
    return events.ToolCall(origin, call_id, tool, subject)


def _user(row: Row, origin: events.Source) -> Iterator[events.Event]:
    if row.get("isCompactSummary"):
        yield events.Compaction(origin)
        return
    texts, begins_turn = [], True
    for block in _blocks(object_at(row, "message").get("content")):
        if block.get("type") == "tool_result":
            begins_turn = False
            yield from _tool_result(row, block, origin)
        elif _is_interruption(text := text_at(block, "text")):
            begins_turn = False
            yield events.Interruption(origin)
        else:
            texts.append(text)
    if texts and begins_turn and _is_from_person(row):
        yield events.Turn(origin, _parent(row), _is_scripted(row))
        yield from _commands(texts, origin)
    if texts and (words := _typed_in_all(texts)):
        yield _sent(row, origin, words)


def _is_scripted(row: Row) -> bool:
    """Say whether a prompt came by `claude -p` or an SDK, with no sign of a keyboard."""
    is_typed = row.get("promptSource") == "typed" or object_at(row, "origin").get("kind") == "human"
    return text_at(row, "entrypoint").startswith("sdk") and not is_typed


def _commands(texts: list[str], origin: events.Source) -> Iterator[events.Event]:
    for text in texts:
        if text.lstrip().startswith("<command-") and (given := _inside(text, "command-args")):
            yield events.SlashCommand(origin, _inside(text, "command-name"), typed_words(given))


def _inside(text: str, element: str) -> str:
    return text.partition(f"<{element}>")[2].rpartition(f"</{element}>")[0].strip()


def _parent(row: Row) -> str:
    """Return the row that a prompt follows on from, or "" if that is unknown."""
    # Only in the rows of a client that numbers its turns does "no parent" surely mean the start.
    return text_at(row, "parentUuid") or (_BEGINNING if "turnPosition" in row else "")


def _sent(holder: Row, origin: events.Source, words: str) -> events.Event:
    """Return the event for `words` reaching the agent, which depends on who wrote them."""
    if _is_from_person(holder):
        return events.Message(origin, words)
    kind = events.ScheduledPrompt if holder.get("scheduledTaskId") else events.NotSent
    return kind(origin, words)


def _tool_result(row: Row, block: Row, origin: events.Source) -> Iterator[events.Event]:
    details = object_at(row, "toolUseResult")
    failed = bool(block.get("is_error"))
    file = object_at(details, "file")
    lines = _span(file.get("startLine"), file["numLines"]) if "numLines" in file else None
    diff = details.get("bashEditDiff")
    changed = _strings(diff.get("changedFiles")) if isinstance(diff, dict) else ()
    yield events.ToolResult(origin, text_at(block, "tool_use_id"), failed, lines, changed)
    if failed:
        yield from _refusal(row, "\n".join(_texts(block.get("content"))), origin)
    elif "answers" in details:
        yield from _answers(details, origin)


def _refusal(row: Row, error: str, origin: events.Source) -> Iterator[events.Event]:
    feedback = text_at(row, "userFeedback")
    if feedback or _is_refusal(error):
        words = typed_words(feedback or _feedback_in(error))
        yield events.Feedback(origin, words) if words else events.Interruption(origin)


def _answers(details: Row, origin: events.Source) -> Iterator[events.Event]:
    options = options_offered(details)
    for question, answer in object_at(details, "answers").items():
        notes = text_at(object_at(object_at(details, "annotations"), question), "notes")
        parts = (*_strings(answer if isinstance(answer, list) else [answer]), notes)
        if chosen := ", ".join(filter(None, dict.fromkeys(parts))).strip():
            yield events.Answer(origin, question, chosen, options)


def _attachment(row: Row, origin: events.Source) -> Iterator[events.Event]:
    attachment = object_at(row, "attachment")
    is_queued = attachment.get("type") == "queued_command"
    if is_queued and (words := _queued_words(attachment.get("prompt"))):
        yield _sent(attachment, origin, words)


def _queue_operation(row: Row, origin: events.Source) -> Iterator[events.Event]:
    operation = row.get("operation")
    if operation == "enqueue" and (words := _queued_words(row.get("content"))):
        yield events.QueuedMessage(origin, words)
    elif operation in _TAKEN_BACK:
        yield events.NotSent(origin, _typed_in_all(_texts(row.get("content"))))


def _system(row: Row, origin: events.Source) -> Iterator[events.Event]:
    if row.get("subtype") == "compact_boundary":
        yield events.Compaction(origin)
    elif row.get("subtype") == "microcompact_boundary":
        yield events.ResultsCleared(origin)


def _is_from_person(holder: Row) -> bool:
    """Say whether a user row, or a queued command, came from the keyboard."""
    return (
        not (holder.get("isMeta") or holder.get("planContent") or holder.get("scheduledTaskId"))
        and holder.get("promptSource") != "system"
        and holder.get("commandMode", "prompt") == "prompt"
        and object_at(holder, "origin").get("kind", "human") == "human"
    )


def _typed_in_all(texts: list[str]) -> str:
    return "\n".join(filter(None, map(typed_words, texts)))


def _queued_words(content: object) -> str:
    words = _typed_in_all(_texts(content))
    return "" if _is_slash_command(words) else words


def _span(first: object, count: object) -> tuple[int, int]:
    start = _positive(first) or 1
    return start, start + (_positive(count) or events.DEFAULT_READ_LINES) - 1


def _positive(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        value = int(value)
    return int(value) if isinstance(value, (int, float)) and 0 < value < 1e9 else None


def _blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _strings(values: object) -> tuple[str, ...]:
    return tuple(v for v in values if isinstance(v, str)) if isinstance(values, list) else ()


def _texts(content: object) -> list[str]:
    return [text_at(block, "text") for block in _blocks(content)]


def _first_text(holder: Row, fields: tuple[str, ...]) -> str:
    for field in fields:
        if isinstance(value := holder.get(field), str):
            return value
    return ""


def _is_envelope(text: str) -> bool:
    """Recognise an element in which the client delivers someone else's words.

    It gains new ones often, so this goes by shape: the element names a sender, or it has a
    name of the client's kind, such as "agent-message", and nothing was typed after it.
    """
    tag, is_closed, _ = text[1:300].partition(">")
    if not (text.startswith("<") and is_closed and tag[:1].isalpha()):
        return False
    name, *attributes = tag.split()
    has_sender = any(attribute.startswith(("from=", "source=")) for attribute in attributes)
    return has_sender or (("-" in name or "_" in name) and text.endswith(f"</{name}>"))


def _is_interruption(text: str) -> bool:
    """Say whether `text` is the client's note that the person pressed Escape."""
    return text.startswith(_INTERRUPTED)


def _is_refusal(tool_error: str) -> bool:
    """Say whether a tool call failed because the person refused it."""
    return tool_error.startswith(_REFUSED)


def _feedback_in(refusal: str) -> str:
    """Return what the person typed when they refused a tool call, if anything."""
    feedback = refusal.partition(_BEFORE_FEEDBACK)[2].partition(_AFTER_FEEDBACK)[0].strip()
    # For some buttons the client fills in the feedback itself, in the third person.
    return "" if feedback.startswith(("The user wants to clarify", "The user has ")) else feedback


def _is_slash_command(text: str) -> bool:
    """Tell "/review now" from "/src/cart.py is wrong". Only a queued command has no tags."""
    if not text.startswith("/"):
        return False
    name = text[:200].split()[0][1:]
    return "/" not in name and "." not in name


_READERS: dict[str, Callable[[Row, events.Source], Iterator[events.Event]]] = {
    "assistant": _assistant,
    "user": _user,
    "attachment": _attachment,
    "queue-operation": _queue_operation,
    "system": _system,
}
ROW_TYPES = tuple(_READERS)
