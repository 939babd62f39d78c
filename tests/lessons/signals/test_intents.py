import pytest

from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.intents import Intents
from knomit_hooks.project.settings import Settings
from tests.support.transcripts import RECORDINGS, Conversation, scan


def intents(talk):
    detectors, found = Detectors("s1", Settings({}), None), Intents()
    for event in talk.events():
        found.observe(event, detectors.observe(event))
    return [(intent.role, intent.kind, intent.text) for intent in found.found()]


@pytest.mark.parametrize(
    ("intent", "reply"),
    [
        ("fix-bug", "The root cause is that totals.py rounds each line, e.g. 0.005 becomes 0.01."),
        ("fix-bug", "A causa raiz é que o worker lê a fila antes do commit."),
        ("discovery", 'It turns out "src/my cart/totals.py" is loaded twice.'),
        ("decision", "I went with one file a day, so pruning is a delete."),
        ("gotcha", "Watch out: the emulator ignores the proxy setting."),
    ],
)
def test_each_intent_is_kept_as_a_whole_sentence(box, intent, reply):
    assert intents(Conversation(box).agent(reply)) == [("assistant", intent, reply)]


def test_a_lead_in_brings_what_follows_and_leaves_the_next_step(box):
    reply = "## Root cause\n\nTwo writers share one temp file.\n\nLet me fix that."

    ((_, _, passage),) = intents(Conversation(box).agent(reply))

    assert passage == "Root cause: Two writers share one temp file."


@pytest.mark.parametrize(
    "reply",
    [
        "Now I understand the module. Opening the tests.",
        "I found the root cause.",
        "The issue is a stray bracket.",
        "Let me see whether the root cause is the locale.",
        "Is the root cause the locale setting on the server?",
        "```\nThe root cause is that two writers share a file.\n```",
    ],
)
def test_narration_guesses_and_code_are_not_intents(box, reply):
    assert intents(Conversation(box).agent(reply)) == []


def test_what_the_client_writes_as_the_agent_is_not_an_intent(box):
    talk = Conversation(box).agent("The root cause is an overloaded API.", isApiErrorMessage=True)

    assert intents(talk) == []


def test_the_person_corrects_and_decides_too(box):
    talk = Conversation(box).begin().correct("no, use tabs")
    talk.correct("We decided to keep the orders in SQLite.")

    assert intents(talk) == [
        ("user", "correction", "no, use tabs"),
        ("user", "decision", "We decided to keep the orders in SQLite."),
    ]


def test_a_reply_can_both_concede_and_explain(box):
    cause = "The root cause is that cron runs in UTC."
    talk = Conversation(box).begin().user("mine ran at nine").agent(f"You're right.\n\n{cause}")

    assert intents(talk) == [
        ("user", "correction", "mine ran at nine"),
        ("assistant", "fix-bug", cause),
    ]


def test_an_answer_to_a_question_is_a_decision(box):
    found = scan(box, RECORDINGS / "interactive.jsonl")["intents"]

    assert ("decision", "Which money type? → Decimal") in [(f["intent"], f["text"]) for f in found]
