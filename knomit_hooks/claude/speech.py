"""Tell what a person typed from what the client writes under their name."""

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


def typed_words(text: str) -> str:
    """Return the part of a user's text that they typed as prose, which may be none of it."""
    if "<" in text:
        for name in _INSERTED_ELEMENTS:
            text = _without(text, f"<{name}", f"</{name}", ">")
    if "[" in text:
        for placeholder in _PLACEHOLDERS:
            text = _without(text, placeholder, "]")
    text = text.strip().lstrip("\ufeff")
    is_json = text.startswith('{"') and text.endswith("}")
    is_compact = text[:9].rstrip() == "/compact"
    is_machine = text.startswith(_MACHINE_OPENINGS) or _is_envelope(text)
    return "" if is_machine or is_json or is_compact else text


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


def is_interruption(text: str) -> bool:
    """Say whether `text` is the client's note that the person pressed Escape."""
    return text.startswith(_INTERRUPTED)


def is_refusal(tool_error: str) -> bool:
    """Say whether a tool call failed because the person refused it."""
    return tool_error.startswith(_REFUSED)


def feedback_in(refusal: str) -> str:
    """Return what the person typed when they refused a tool call, if anything."""
    feedback = refusal.partition(_BEFORE_FEEDBACK)[2].partition(_AFTER_FEEDBACK)[0].strip()
    # For some buttons the client fills in the feedback itself, in the third person.
    return "" if feedback.startswith(("The user wants to clarify", "The user has ")) else feedback


def is_slash_command(text: str) -> bool:
    """Tell "/review now" from "/src/cart.py is wrong". Only a queued command has no tags."""
    if not text.startswith("/"):
        return False
    name = text[:200].split()[0][1:]
    return "/" not in name and "." not in name


def _without(text: str, opening: str, *closing: str) -> str:
    """Cut each span that runs from `opening` through each of `closing` in turn."""
    kept: list[str] = []
    position = 0
    while (start := text.find(opening, position)) >= 0:
        end = start
        for mark in closing:
            if (end := text.find(mark, end)) < 0:
                return "".join([*kept, text[position:]])
            end += len(mark)
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]])
