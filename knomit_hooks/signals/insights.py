"""Finding the passages of a text that state a cause, a discovery, a decision or a trap.

What is worth keeping explains something, and explanations take room. So length and causal
wording add up, and narration of the next step counts against.
"""

import re

from knomit_hooks.base import text
from knomit_hooks.signals import redaction, wording

_ENOUGH = 6
_OUTRIGHT = 8
_MOST_EXAMINED = 16_000
_MOST_PASSAGES = 3
_PASSAGE_LENGTH = 600
_SHORTEST_STATEMENT = 45
_PARAGRAPH_LENGTH, _ESSAY_LENGTH = 280, 650

_FAULT = "bug/issue/problem/cause/culprit/failure/crash/leak/error"
_CUES = wording.Cues(
    named_cause=f"""
    root cause/causes; caused by; the culprit; the real/actual/underlying {_FAULT}/reason;
    happens/happened because; causa raiz; a causa e/era/foi; causado/causada por/pelo/pela
    """,
    reported_cause="the bug/cause is/was; the issue/problem/fix was; o problema/bug/erro era",
    named_discovery="""
    turns/turned out; i/we discovered/learned/learnt/realised/realized that/the;
    key insight/finding/discovery; descobri; descobrimos; acontece que
    """,
    named_decision="""
    i/we/ive/weve decided/chose/opted/settled; i/we went with; decided to/on/against;
    lets/well go with; decision ,; from now on; decidi; decidimos; optei; optamos; escolhi;
    vamos de
    """,
    named_gotcha="""
    gotcha; gotchas; pitfall; footgun; beware; watch out; the catch; ^/, careful ,;
    ^/, be careful; heads up; pegadinha; armadilha; cuidado
    """,
    diagnosis="""
    the issue/problem/fix/reason is; the reason; , problem/cause/bug/why/issue ,;
    the problem/issue/bug/cause ,; what happened; whats happening; thats/is why;
    that/this/which explains; found/see the bug/issue/problem/cause; found it; , why it/this was;
    failed/fails/failing/broke/crashed because; o problema/motivo e; por isso
    """,
    finding="""
    i found/noticed that; , interesting/interestingly/notably/surprisingly/insight/important ,;
    that/this confirms; key findings; percebi/notei que
    """,
    choice="""
    tradeoff; tradeoffs; trade off/offs; design decision/decisions/choice/choices;
    key decisions; deliberately; intentionally; on purpose;
    ill/im go/going with; in favor/favour of; rationale
    """,
    warning="""
    silently; caveat; limitation; quirk; subtle; workaround; race condition; even though/when/if;
    only works/fails/fires/runs/applies; no effect;
    doesnt/not support/supported; note that; keep in mind;
    undocumented; deadlock; silenciosamente; so funciona
    """,
    cause="""
    because; causing; causes; caused; due to; which/this/that means/meant; , meaning; otherwise;
    leads/led/leading to; resulting in; , so; , since;
    porque; causando; portanto; entao o/a; ja que; senao
    """,
    behaviour="""
    never; always; ignores; ignored; requires; expects; assumes; by default; stale; overwrites;
    doesnt; wasnt; werent; cant; cannot; does/was not; ignora; nunca; sempre; exige
    """,
    contrast="instead of; rather than; actually; previously; whereas; , but; em vez; na verdade",
    guess="""
    let me; lets check/see/look/try/find; i need to; might/could/may be; whether; probably; maybe;
    i suspect; i havent; to find/identify/understand the; looking for;
    vou verificar/ver/investigar; talvez
    """,
)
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
    wording.words_of(
        "Ah, good, great, perfect, now I see, I've found it: that's the real root cause, the "
        "actual issue. Here's what the problem, bug or fix is, was. I understand, identified this"
    )
)
_NAMED = frozenset(cue for cue, (weight, _) in _MEANINGS.items() if weight >= _ENOUGH)


def insights_in(content: str, *, named_only: bool = False) -> list[tuple[str, str]]:
    """Return (intent, passage) pairs. `named_only` wants words such as "root cause"."""
    prose = wording.without_code(content[:_MOST_EXAMINED])
    if len(prose) < _SHORTEST_STATEMENT // 2:
        return []
    cues = _cues_in(prose)
    if not (cues & _NAMED) and (named_only or _score(prose, cues) < _ENOUGH):
        return []
    sentences = _sentences(wording.without_code(redaction.redact(content)))
    stated = [_stated_cues(sentence) for sentence, _ in sentences]
    kept = set().union(*stated)
    if _score(prose, kept | (cues & {"guess"})) < _ENOUGH or (named_only and not kept & _NAMED):
        return []
    return _best_passages(sentences, stated)


def _cues_in(prose: str) -> set[str]:
    return _CUES.found_in(wording.words_of(prose))


def _stated_cues(sentence: str) -> set[str]:
    """A question or a guess states nothing, whatever words it uses."""
    cues = _cues_in(f"a, {sentence}")
    return set() if "guess" in cues or sentence.endswith("?") else cues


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
        parts = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.) ", line) if line else []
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
        if "guess" in _cues_in(sentences[last + 1][0]) or last - index > 6:
            break
        last += 1
    return range(first, last + 1)


def _says_something(passage: str) -> bool:
    """Tell "I found the root cause." from a sentence that gives it."""
    return len(set(wording.words_of(passage)) - _EMPTY_WORDS) >= 2
