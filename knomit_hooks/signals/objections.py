"""Judge whether a message with no marker is likely to be a correction.

Where a message stands in the conversation, and whether the agent then gives way, count most,
since they hold for any writer and script. Wording comes in broad classes, each counted once,
whose phrases are in the language files.
"""

from knomit_hooks.signals import markers, prose
from knomit_hooks.signals.languages import Text

AFTER_REPLY = "after the agent's reply"
AFTER_QUESTION = "after the agent's question"
MID_TURN = "while the agent was working"
AFTER_STOPPING = "after stopping the agent"
ON_REFUSING = "on refusing a tool call"

ENOUGH = 4

_HEAD_STARTS = {MID_TURN: 1, AFTER_STOPPING: ENOUGH, ON_REFUSING: ENOUGH}
_NOTHING_TYPED = -1
_CURT_WORDS = 2
_PROSE_EXAMINED = 500
_TERSE_WORDS = 30
_OPENING_LENGTH = 160
_BRIEFING_LENGTH = 900

_WEIGHTS = {
    **dict.fromkeys(("verdict", "reminder", "blame", "failure", "challenge", "redirect"), 4),
    "denial": 3,
    **dict.fromkeys(("negation", "counter_fact", "stated_fault", "hesitation", "doubt"), 2),
    **dict.fromkeys(("contrast", "expectation", "fault", "revision"), 1),
    **dict.fromkeys(("new_task", "approval", "uncertainty"), -2),
    "own_slip": -3,
    "addition": -1,
    "condition": -3,
}
# In a short message, a "not" or a "broken" is the point. In a long one it is bound to turn up.
_POINTED = frozenset(("denial", "negation", "counter_fact", "fault"))

# A rule for later is worded like an objection, and is filed as a standing rule instead.
_PART_OF_A_RULE = frozenset(("rule", "redirect", "negation", "expectation", "revision"))
# "If the user is not logged in" describes what to build.
_PART_OF_A_CONDITION = frozenset(("negation", "fault"))


def score(text: str, moment: str) -> int:
    """Weigh a message that was sent at `moment`. With ENOUGH, it is likely to be a correction."""
    own_words = prose.own_words(text[: 20 * _PROSE_EXAMINED])[:_PROSE_EXAMINED]
    length = prose.word_count(own_words)
    if not length:
        return _NOTHING_TYPED
    cues = _cues_in(own_words, moment)
    total = _HEAD_STARTS.get(moment, 0) + sum(_WEIGHTS[cue] for cue in cues)
    if moment == AFTER_STOPPING and length <= _CURT_WORDS and not cues:
        total -= 1
    if length <= _TERSE_WORDS and cues & _POINTED:
        total += 1
    if len(text) > _BRIEFING_LENGTH:
        total -= 2
    return total + 3 * _annotates_quote(text)


def concession(reply: str) -> int:
    """Return what the opening of the agent's reply adds to the score of the message before it."""
    cues = Text(reply[:_OPENING_LENGTH]).cues("concession")
    return ENOUGH if "admission" in cues else 2 * bool(cues)


def moment_after(reply: str) -> str:
    """Return the moment at which a message that follows `reply` arrives."""
    return AFTER_QUESTION if prose.is_question(reply) else AFTER_REPLY


def _cues_in(own_words: str, moment: str) -> set[str]:
    """Name the classes of wording that count in a message sent at `moment`."""
    text = Text(own_words)
    text.words = markers.without_idiom(text.words)
    cues = text.cues("objection")
    if "rule" in cues:
        cues -= _PART_OF_A_RULE
    if "condition" in cues:
        cues -= _PART_OF_A_CONDITION
    if moment == ON_REFUSING:
        # What would open a new task is here what to do instead.
        cues.discard("new_task")
    elif moment == AFTER_QUESTION:
        # A "no" is here an answer.
        cues -= {"denial", "negation"}
    return cues


def _annotates_quote(text: str) -> bool:
    return " <- " in text or " <-- " in text or (text.startswith("> ") and "\n" in text)
