"""After AskUserQuestion: prompt the agent to record a decision before it acts on it."""

from knomit_hooks.agents.claude import output
from knomit_hooks.agents.claude.payload import answered_questions
from knomit_hooks.agents.claude.rows import options_offered
from knomit_hooks.base import reasons, text
from knomit_hooks.hooks.call import Call, Outcome, skipped
from knomit_hooks.lessons.signals.judging import is_decision
from knomit_hooks.project import activity

_HEADING = "knomit: the user has just answered:"
_CLOSING = (
    "If that settles a trade-off, run /knomit-decided before you start the work it authorises. "
    "The skill says what is worth recording."
)


def respond(call: Call) -> Outcome:
    """Repeat each question that was decided, and point to /knomit-decided."""
    asked = call.payload.get("tool_input")
    options = options_offered(asked) if isinstance(asked, dict) else ()
    answers = [pair for pair in answered_questions(call.payload) if is_decision(pair[1], options)]
    if not answers:
        return skipped(reasons.NO_ANSWERS, "no question was answered with a decision")
    items = [
        f"{text.one_line(question, 700)} → {text.one_line(answer, 1400)}"
        for question, answer in answers
    ]
    context = output.tool_context(output.bulleted(_HEADING, items, _CLOSING))
    return Outcome(context, told={activity.DECISION_PROMPTS: 1})
