"""Telling what a person typed from what the client writes under their name."""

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
    "<user-prompt-submit-hook",
    _INTERRUPTED,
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
    return "" if text.startswith(_MACHINE_OPENINGS) or is_json or is_compact else text


def is_interruption(text: str) -> bool:
    return text.startswith(_INTERRUPTED)


def is_refusal(tool_error: str) -> bool:
    return tool_error.startswith(_REFUSED)


def feedback_in(refusal: str) -> str:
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
