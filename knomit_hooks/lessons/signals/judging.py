"""Judging a person's message by its cues: a correction, a lasting rule or a decision."""

from knomit_hooks.lessons.signals import languages, prose
from knomit_hooks.lessons.signals.languages import PAUSE, START, Text, unaccented, words_of

AFTER_REPLY = "after the agent's reply"
AFTER_QUESTION = "after the agent's question"
MID_TURN = "while the agent was working"
AFTER_STOPPING = "after stopping the agent"
ON_REFUSING = "on refusing a tool call"

ENOUGH = 4

_MARKERS = ("no", "nao", "dont", "stop", "wrong", "actually", "instead", "remove")
_DECORATION = ' \t"“*_¡'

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

_EXAMINED_FOR_RULE = 6000
_RULE_CUES = "standing"

_EXAMINED_OF_ANSWER = 2000


def opens_with_marker(text: str) -> bool:
    """Say whether `text` starts with a marker, as a whole word and in no idiom."""
    opening = unaccented(text[:200]).lstrip(_DECORATION)
    marker = next(filter(opening.startswith, _MARKERS), None)
    if marker is None or not _ends_word(opening[len(marker) :]):
        return False
    words = words_of(opening)
    cues = _opening_cues(words)
    # In Portuguese, "no menu" is "in the menu".
    may_be_preposition = words[1] == "no" and words[2] != PAUSE
    return "idiom" not in cues and not (may_be_preposition and cues == {"preposition_no"})


def score(text: str, moment: str) -> int:
    """Weigh a message that was sent at `moment`. With ENOUGH, it is likely to be a correction.

    Where a message stands in the conversation, and whether the agent then gives way, count most,
    since they hold for any writer and script. Wording comes in broad classes, each counted once,
    whose phrases are in the language files.
    """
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


def rule_in(message: str) -> str:
    """Return the first sentence of `message` that states a standing rule, or ""."""
    own_words = prose.own_words(message[:_EXAMINED_FOR_RULE])
    whole = Text(own_words)
    # Most messages have no such cue anywhere, and are spared a look at each sentence.
    if not _may_state_rule(whole.cues(_RULE_CUES)):
        return ""
    for sentence in prose.sentences(own_words):
        text = Text(sentence, whole.languages)
        cues = text.cues(_RULE_CUES)
        # Amid another script, "Always ..." is mostly the name of a setting.
        if "statement" in cues or text.scripts:
            cues.discard("order")
        only_asks = prose.is_question(sentence) and "request" not in cues
        if _may_state_rule(cues) and "veto" not in cues and not only_asks:
            return sentence
    return ""


def is_decision(answer: str, options: tuple[str, ...] = ()) -> bool:
    """Say whether `answer` picks one of `options`, or has a sentence that states a choice."""
    if answer in options or any(option and answer.startswith(f"{option}, ") for option in options):
        return True
    return any(
        not prose.is_question(sentence) and not Text(sentence).cues("answer")
        for sentence in prose.sentences(answer[:_EXAMINED_OF_ANSWER])
    )


def _without_idiom(words: list[str]) -> list[str]:
    """Drop an opening such as "no problem", whose "no" objects to nothing."""
    is_idiom = words[1] in _MARKERS and "idiom" in _opening_cues(words)
    return [START, *words[3:]] if is_idiom else words


def _opening_cues(words: list[str]) -> set[str]:
    text = languages.Text(" ".join(words), languages.written_in(languages.LATIN))
    return text.cues("opening")


def _ends_word(rest: str) -> bool:
    """Tell "no, that" and "no,that" from "now", "no-op", "stop_words", "stop.py", "remove()"."""
    if not rest or rest[0].isspace():
        return True
    if rest[0] in "-_./":
        return not rest[1:2].isalnum()
    return not rest[0].isalnum() and rest[0] not in "(="


def _cues_in(own_words: str, moment: str) -> set[str]:
    """Name the classes of wording that count in a message sent at `moment`."""
    text = Text(own_words)
    text.words = _without_idiom(text.words)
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


def _may_state_rule(cues: set[str]) -> bool:
    is_habit, is_to_be_saved = {"habit", "command"} <= cues, {"memory", "save"} <= cues
    return "rule" in cues or "order" in cues or is_habit or is_to_be_saved
