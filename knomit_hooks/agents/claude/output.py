"""What a hook may print, in the shapes and sizes that Claude Code accepts."""

import json

# Over 10,000 characters, the model is given only a preview.
MAX_LENGTH = 9_900
_ROOM_FOR_COUNT = 40


def length(text: str) -> int:
    """Count as the client does, in UTF-16 units: an emoji is two."""
    return len(text) + (0 if text.isascii() else sum(char > "\uffff" for char in text))


def how_many_fit(heading: str, items: list[str], closing: str = "", room: int = MAX_LENGTH) -> int:
    """Count the `items` that `bulleted` would show."""
    room -= length(heading) + length(closing) + _ROOM_FOR_COUNT
    for count, item in enumerate(items):
        room -= length(f"- {item}\n")
        if room < 0:
            return count
    return len(items)


def bulleted(heading: str, items: list[str], closing: str = "", room: int = MAX_LENGTH) -> str:
    """List the one-line `items` that fit in `room`, and count the rest."""
    shown = how_many_fit(heading, items, closing, room)
    lines = [heading, *(f"- {item}" for item in items[:shown])]
    if shown < len(items):
        lines.append(f"({len(items) - shown} more left out)")
    return "\n".join([*lines, closing] if closing else lines)


def paragraphs(*sections: str) -> str:
    """Join those of `sections` that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, sections))


def tool_context(text: str, event: str = "PostToolUse") -> str:
    """Address the model after a tool call. The client drops context that names another event."""
    context = {"hookEventName": event, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": context}, ensure_ascii=False)


def user_message(text: str) -> str:
    """Address the person. On Stop, this is the only output that does not restart the model."""
    return json.dumps({"systemMessage": text}, ensure_ascii=False)
