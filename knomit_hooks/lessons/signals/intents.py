"""Moments of a conversation that are worth capturing: causes, discoveries, decisions, traps."""

import re

from knomit_hooks.agents import events
from knomit_hooks.base import secrets, text
from knomit_hooks.lessons.signals.detectors import Timeline
from knomit_hooks.lessons.signals.finding import TEXT_LENGTH, Finding
from knomit_hooks.lessons.signals.judging import is_decision
from knomit_hooks.lessons.signals.languages import Language, Text, without_code, words_of

USER = "user"
ASSISTANT = "assistant"

_LONGEST_TYPED = 2000
_TOOL_EVENTS = (events.ToolCall, events.ToolResult)

_GROUP = "insight"
_ENOUGH = 6
_OUTRIGHT = 8
_MOST_EXAMINED = 16_000
_MOST_PASSAGES = 3
_PASSAGE_LENGTH = 600
_SHORTEST_STATEMENT = 45
_BETWEEN_SENTENCES = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.) |(?<=[。！？]) ?+(?=.)"
_PARAGRAPH_LENGTH, _ESSAY_LENGTH = 280, 650

# For each class of wording: what it adds, and the intent that it points to. Strongest first.
_MEANINGS = {
    "named_cause": (_OUTRIGHT, "fix-bug"),
    "named_gotcha": (_OUTRIGHT, "gotcha"),
    "named_decision": (_OUTRIGHT, "decision"),
    "named_discovery": (_OUTRIGHT, "discovery"),
    # Said in passing, with the next step, this is mostly a typo or the like.
    "reported_cause": (_OUTRIGHT - 1, "fix-bug"),
    "diagnosis": (4, "fix-bug"),
    "finding": (3, "discovery"),
    "choice": (3, "decision"),
    "warning": (2, "gotcha"),
    "cause": (2, "discovery"),
    "behaviour": (1, "discovery"),
    "contrast": (1, "decision"),
}
_EMPTY_WORDS = frozenset(
    words_of(
        "Ah, good, great, perfect, now I see, I've found it: that's the real root cause, the "
        "actual issue. Here's what the problem, bug or fix is, was. I understand, identified this"
    )
)
_NAMED = frozenset(cue for cue, (weight, _) in _MEANINGS.items() if weight >= _ENOUGH)


class Intent:
    """One such moment, with its `text` redacted.

    `kind` is discovery, decision, fix-bug, gotcha, or the name of a signal such as correction.
    `context` is what a correction was a reply to.
    """

    def __init__(self, uuid: str, role: str, kind: str, text: str, context: str = "") -> None:
        self.uuid = uuid
        self.role = role
        self.kind = kind
        self.text = text
        self.context = context


class Intents:
    """Gather the intents in a stream of events, leaving out what the person took back."""

    def __init__(self) -> None:
        self._found: dict[str, Intent] = {}
        self._timeline = Timeline()

    def observe(self, event: events.Event, quotations: list[Finding]) -> None:
        """Take in one event, with all the quotations that it brought to light."""
        if not quotations and isinstance(event, _TOOL_EVENTS):
            return
        event, uuid = self._timeline.follow(event), event.origin.uuid
        for quoted in quotations:
            context = quoted.said or quoted.did
            self._keep(quoted.key, Intent(quoted.uuid, USER, quoted.signal, quoted.text, context))
        if isinstance(event, events.Reply):
            for kind, passage in insights_in(event.text):
                self._keep(f"{uuid} {passage}", Intent(uuid, ASSISTANT, kind, passage))
        elif isinstance(event, events.Message) and not quotations and _is_typed(event.text):
            for kind, passage in insights_in(event.text, named_only=True):
                # Keyed by its words alone, since a queued message can come twice.
                self._keep(f"{USER} {passage}", Intent(uuid, USER, kind, passage))
        elif isinstance(event, events.Answer) and is_decision(event.answer, event.options):
            choice = secrets.excerpt(f"{event.question} → {event.answer}", TEXT_LENGTH)
            self._keep(f"{uuid} {choice}", Intent(uuid, USER, "decision", choice))

    def found(self) -> list[Intent]:
        """Return the intents, oldest first."""
        taken_back = self._timeline.taken_back
        return [each for key, each in self._found.items() if each.text and key not in taken_back]

    def _keep(self, key: str, intent: Intent) -> None:
        self._found[key] = intent
        self._timeline.tie(key)


def insights_in(content: str, *, named_only: bool = False) -> list[tuple[str, str]]:
    """Return (intent, passage) pairs. `named_only` wants words such as "root cause".

    What is worth keeping explains something, and explanations take room. So length and causal
    wording add up, and narration of the next step counts against.
    """
    prose = without_code(content[:_MOST_EXAMINED])
    if len(prose) < _SHORTEST_STATEMENT // 2:
        return []
    whole = Text(prose)
    cues = whole.cues(_GROUP)
    if not (cues & _NAMED) and (named_only or _score(prose, cues) < _ENOUGH):
        return []
    sentences = _sentences(without_code(secrets.redact(content)))
    stated = [_stated_cues(sentence, whole.languages) for sentence, _ in sentences]
    kept = set().union(*stated)
    if _score(prose, kept | (cues & {"guess"})) < _ENOUGH or (named_only and not kept & _NAMED):
        return []
    return _best_passages(sentences, stated)


def _stated_cues(sentence: str, languages: list[Language]) -> set[str]:
    """Return a sentence's cues. A question or a guess states nothing, whatever words it uses."""
    cues = Text(f"a, {sentence}", languages).cues(_GROUP)
    return set() if "guess" in cues or sentence.endswith(("?", "？")) else cues


def _weight(cues: set[str]) -> int:
    return sum(_MEANINGS[cue][0] for cue in cues if cue in _MEANINGS)


def _score(prose: str, cues: set[str]) -> int:
    if len(prose) >= _ESSAY_LENGTH:
        return _weight(cues) + 2
    is_midway = "guess" in cues or prose.rstrip().endswith(":")
    return _weight(cues) + (len(prose) >= _PARAGRAPH_LENGTH or not is_midway) - 2 * is_midway


def _sentences(prose: str) -> list[tuple[str, bool]]:
    """Return each sentence, and whether it ends its paragraph or its item of a list."""
    sentences = []
    for block in re.split(r"\n(?=\n|[ \t]{0,8}(?:[-*+#>|]|\d{1,3}[.)] ))", prose):
        block = re.sub(r"^(?:[-*+>]|\d{1,3}[.)]) ", "", block.strip())
        if block.startswith("#"):
            heading, _, body = block.lstrip("# ").partition("\n")
            block = f"{heading.rstrip(':')}: {body}"
        line = text.one_line(block.replace("**", ""))
        parts = re.split(_BETWEEN_SENTENCES, line) if line else []
        sentences += [(part, number == len(parts)) for number, part in enumerate(parts, 1)]
    return sentences


def _best_passages(
    sentences: list[tuple[str, bool]], stated: list[set[str]]
) -> list[tuple[str, str]]:
    """Return the weightiest passage, and any others that name their intent, in order."""
    passages: dict[int, tuple[str, str]] = {}
    used: set[int] = set()
    for best in sorted(range(len(stated)), key=lambda index: -_weight(stated[index])):
        cues = stated[best]
        if not cues or len(passages) == _MOST_PASSAGES or (passages and not cues & _NAMED):
            break
        span = _span_around(sentences, best, has_own_subject=bool(cues & _NAMED))
        passage = " ".join(sentences[index][0] for index in span)
        if best not in used and _says_something(passage):
            used.update(span)
            intent = next(intent for cue, (_, intent) in _MEANINGS.items() if cue in cues)
            passages[best] = (intent, text.clip(passage, 2 * _PASSAGE_LENGTH))
    return [passages[index] for index in sorted(passages)]


def _span_around(sentences: list[tuple[str, bool]], index: int, has_own_subject: bool) -> range:
    """Go on to the end of the paragraph, and past it after a lead-in such as "The cause:"."""
    first = last = index
    length = len(sentences[index][0])
    if not has_own_subject and index and not sentences[index - 1][1]:
        first -= 1
        length += len(sentences[first][0])
    while last + 1 < len(sentences):
        sentence, ends_paragraph = sentences[last]
        is_lead_in = length < _SHORTEST_STATEMENT or sentence.endswith(":")
        length += len(sentences[last + 1][0]) + 1
        if not is_lead_in and (ends_paragraph or length > _PASSAGE_LENGTH):
            break
        if "guess" in Text(sentences[last + 1][0]).cues(_GROUP) or last - index > 6:
            break
        last += 1
    return range(first, last + 1)


def _says_something(passage: str) -> bool:
    """Tell "I found the root cause." from a sentence that gives it."""
    # In a script that `words_of` does not split, only length can tell.
    is_long_enough = sum(not letter.isascii() for letter in passage) >= _SHORTEST_STATEMENT // 3
    return is_long_enough or len(set(words_of(passage)) - _EMPTY_WORDS) >= 2


def _is_typed(message: str) -> bool:
    """Say whether a message is short enough to have been typed rather than pasted."""
    return len(message) <= _LONGEST_TYPED
