"""After an answered question: prompt the agent to record a decision before it acts on it."""

from knomit_hooks.agents.api import Call, QuestionAnswered, Response, skipped
from knomit_hooks.base import reasons, text
from knomit_hooks.lessons.signals.judging import is_decision
from knomit_hooks.project import activity

_HEADING = "knomit: the user has just answered:"
_CLOSING = (
    "If that settles a trade-off, run /knomit-decided before you start the work it authorises. "
    "The skill says what is worth recording."
)


def respond(call: Call, event: QuestionAnswered) -> Response:
    """Repeat each question that was decided, and point to /knomit-decided."""
    answers = [pair for pair in event.answers if is_decision(pair[1], event.options)]
    if not answers:
        return skipped(reasons.NO_ANSWERS, "no question was answered with a decision")
    items = [
        f"{text.one_line(question, 700)} → {text.one_line(answer, 1400)}"
        for question, answer in answers
    ]
    prompt = call.agent.room.bulleted(_HEADING, items, _CLOSING)
    return Response(prompt, told={activity.DECISION_PROMPTS: 1})
