"""After AskUserQuestion: prompt the agent to record a decision before it acts on it."""

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import output
from knomit_hooks.claude.payload import answered_questions
from knomit_hooks.hooks.call import Call

_HEADING = "knomit: the user has just answered:"
_CLOSING = (
    "If that settles a trade-off, run /knomit-decided before you start the work it authorises. "
    "The skill says what is worth recording."
)


def run(call: Call) -> str:
    answers = answered_questions(call.payload)
    if not answers:
        raise KnomitError("no_answers", "no question was answered")
    items = [
        f"{text.one_line(question, 700)} → {text.one_line(answer, 1400)}"
        for question, answer in answers
    ]
    return output.tool_context(output.bulleted(_HEADING, items, _CLOSING))
