"""Working out what a correction asks for and rules out, and whether two teach the same thing.

Merging different lessons hides one of them, while splitting a lesson only ranks it lower. So the
doubtful cases stay apart.
"""

import functools
import re

from knomit_hooks.base import stemming
from knomit_hooks.lessons.signals import languages
from knomit_hooks.lessons.vocabulary import (
    ACTS,
    AFFIRMATIONS,
    CLAUSE_BREAKS,
    FILLERS,
    NEGATIONS,
    OPENERS,
    OPPOSITES,
    PORTUGUESE,
    PRECONDITIONS,
    REVERSALS,
    SETTINGS,
    SYNONYMS,
    UNSTEMMED,
)

_TOKENS = r"[^\W_](?:[\w+#]|[./](?=\w))*+|[,.;:!?()]"
_WANTED, _REJECTED, _SETTING = "wanted", "rejected", "setting"
# The role of the "without" in "don't commit without tests", where what follows must come first.
_PRECONDITION = "precondition"
_MOST_TERMS = 24

_PUNCTUATION = ",.;:!?"
# Starts a word's exact spelling, beside its plain one, so that `Id` can be told from `id`.
_EXACT = " "


class Lesson:
    """The terms of one correction, by their role.

    In "use tabs, not spaces, in Go", tab is wanted, space is rejected and go is just a term.
    """

    __slots__ = ("acts", "earlier", "head", "later", "rejected", "terms", "wanted")

    def __init__(self, text: str) -> None:
        tokens = _tokens(text)
        found = _as_terms(tokens)
        wanted = [term for term, role in found if role == _WANTED]
        rejected = frozenset(term for term, role in found if role == _REJECTED)
        self.terms = frozenset(term for term, _ in found)
        self.wanted = frozenset(wanted) - rejected
        self.rejected = rejected.difference(wanted)
        self.head = next((term for term in wanted if term in self.wanted), None)
        self.acts = {ACTS[token] for token in tokens if token in ACTS}
        self.earlier, self.later = _order_asked_for(found)

    def is_like(self, other: "Lesson") -> bool:
        """Say whether the two teach the same thing."""
        shared = len(self.terms & other.terms)
        fewer, more = sorted((len(self.terms), len(other.terms)))
        if not shared or self.contradicts(other):
            return False
        if shared == 1:
            return self._has_same_one_point(other)
        if self._makes_same_swap(other):
            is_exact = self.rejected == other.rejected or shared == fewer
            return (4 if is_exact else 2) * shared >= more
        if shared == fewer:
            # "Don't force push to main" allows some of what "don't push to main" forbids.
            narrows = fewer == 2 and (self.terms ^ other.terms) & (self.rejected | other.rejected)
            return 5 * shared >= 2 * more and not (narrows and self.rejected and other.rejected)
        return not self.is_variant_of(other) and 10 * shared >= 3 * (fewer + more)

    def is_variant_of(self, other: "Lesson") -> bool:
        """Say whether they differ by one word, as two rules of the same pattern do."""
        mine, theirs = self.terms - other.terms, other.terms - self.terms
        if not len(mine) == len(theirs) == 1:
            return False
        # Where much else agrees, a word that only one of them rules out is no exchange.
        in_same_role = (mine <= self.rejected) == (theirs <= other.rejected)
        return in_same_role or len(self.terms & other.terms) < 3 or not self.wanted & other.wanted

    def contradicts(self, other: "Lesson") -> bool:
        """Say whether one rules out what the other asks for, or reverses its order."""
        clashes = bool(self.wanted & other.rejected) + bool(self.rejected & other.wanted)
        # "Don't indent with spaces" agrees with "indent with tabs, not spaces".
        if clashes > bool(self.rejected & other.rejected):
            return True
        if self.earlier & other.later and self.later & other.earlier:
            return True
        mine, theirs = self.terms - other.terms, other.terms - self.terms
        return any(OPPOSITES.get(term) in theirs for term in mine)

    def _has_same_one_point(self, other: "Lesson") -> bool:
        """Say whether one shared word is enough, as in "use pnpm" and "use pnpm, not npm"."""
        if self.acts and other.acts and self.acts.isdisjoint(other.acts):
            return False
        short, long = sorted((self, other), key=lambda lesson: len(lesson.terms))
        adds_only_the_rival = len(long.rejected) == 1 and long.terms - long.rejected == short.wanted
        return len(short.terms) == 1 and (long.terms == short.terms or adds_only_the_rival)

    def _makes_same_swap(self, other: "Lesson") -> bool:
        """Say whether both rule out the same thing in favour of the same thing."""
        fewer, more = sorted((self.rejected, other.rejected), key=len)
        wants_the_same = self.head in other.terms and other.head in self.terms
        return wants_the_same and bool(fewer) and fewer <= more


class Contrast:
    """The words that one wording asks for, and those that it rules out, as they were typed.

    This tells "A, not B" from "B, not A" where `Lesson` cannot: its stems, synonyms and ignored
    small words can each make A and B look the same.
    """

    __slots__ = ("letters", "rejected", "wanted", "words")

    def __init__(self, text: str) -> None:
        self.words = text.split()
        self.letters = "".join(sorted("".join(self.words)))
        wanted: set[str] = set()
        rejected: set[str] = set()
        side = wanted
        for position, word in enumerate(self.words):
            exact = word.rstrip(_PUNCTUATION) or word
            plain = languages.unaccented(exact).strip('`"').replace("-", "") or exact
            if plain in NEGATIONS and (position or plain != "no"):
                side = rejected
            else:
                side.update((plain, _EXACT + exact))
            if exact != word:
                side = wanted
        self.wanted, self.rejected = wanted - rejected, rejected - wanted

    def reverses(self, other: "Contrast") -> bool:
        """Say whether each asks for a word that the other rules out."""
        mine, theirs = self.wanted & other.rejected, self.rejected & other.wanted
        if not (mine and theirs):
            return False
        # "Don't use spaces, indent with tabs" agrees with "don't indent with spaces, use tabs".
        agree = _has_meaning(self.rejected & other.rejected)
        return not agree or (_has_meaning(mine) and _has_meaning(theirs))


class Contrasts:
    """The wordings of one item, none of which a newcomer may reverse."""

    def __init__(self) -> None:
        self._unread: list[str] = []
        self._by_letters: dict[str, list[str]] = {}
        self._by_rejected: dict[str, list[Contrast]] = {}

    def add(self, text: str) -> None:
        # Most items never meet a similar wording, so theirs are not taken apart until one does.
        self._unread.append(text)

    def is_reversed_by(self, text: str) -> bool:
        while self._unread:
            known = Contrast(self._unread.pop())
            self._by_letters[known.letters] = known.words
            for word in known.rejected:
                self._by_rejected.setdefault(word, []).append(known)
        new = Contrast(text)
        # The same letters in another order: this needs no grammar, so it holds in any language.
        if self._by_letters.get(new.letters, new.words) != new.words:
            return True
        rivals = (known for word in new.wanted for known in self._by_rejected.get(word, ()))
        return any(map(new.reverses, rivals))


def topic_words(text: str) -> list[str]:
    """Return the words that carry the meaning, with "no" before each run that is ruled out."""
    words: list[str] = []
    previous = None
    for word, role in _words_with_roles(_tokens(text)):
        if word not in words:
            words += ["no", word] if role == _REJECTED != previous else [word]
            previous = role
    return words


def _order_asked_for(found: list[tuple[str, str]]) -> tuple[set[str], set[str]]:
    """Return the terms that are to come earlier and later, if the lesson is about order."""
    for position, (term, role) in enumerate(found):
        if term in ("before", "antes"):
            left, right = (
                {t for t, _ in side} for side in (found[:position], found[position + 1 :])
            )
            return (right, left) if role == _PRECONDITION else (left, right)
    return set(), set()


def _tokens(text: str) -> list[str]:
    return re.findall(_TOKENS, languages.unaccented(text).replace("hard-cod", "hardcod"))


def _words_with_roles(tokens: list[str]) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    role, has_topic = _WANTED, False
    for position, token in enumerate(tokens):
        if token in CLAUSE_BREAKS:
            role, has_topic = _WANTED, False
        elif token in PRECONDITIONS and role == _REJECTED and has_topic:
            # "Don't commit without tests" is "tests before commit", and rules neither out.
            found = [(word, _WANTED) for word, _ in found]
            found.append((PRECONDITIONS[token], _PRECONDITION))
            role = _WANTED
        elif token in NEGATIONS:
            if _negates(token, tokens[position + 1 : position + 2], position):
                role, has_topic = _REJECTED, False
        elif token in SETTINGS and has_topic:
            role = _SETTING
        elif token in AFFIRMATIONS and has_topic:
            role, has_topic = _WANTED, False
        elif token in REVERSALS:
            is_negated = role == _REJECTED and not has_topic
            role, has_topic = _WANTED if is_negated else _REJECTED, False
        elif token not in FILLERS:
            found.append((token, role))
            has_topic = True
    return found


def _negates(token: str, following: list[str], position: int) -> bool:
    """Tell "instead of tabs" from "tabs instead", and "no mocks" from "no use the real one"."""
    if token in ("instead", "rather"):
        return following in (["of"], ["than"])
    if token == "no" and position == 0:
        return not OPENERS.intersection(following)
    return True


def _as_terms(tokens: list[str]) -> list[tuple[str, str]]:
    """Return each term with its role. Synonyms become one term, unless the lesson has both."""
    stems = [(_stem(word), role) for word, role in _words_with_roles(tokens)[:_MOST_TERMS]]
    if not PORTUGUESE.isdisjoint(tokens):
        # After the English stemmer, since the technical words are English in any case.
        stems = [(_stem(stem, "portuguese"), role) for stem, role in stems]
    synonyms = _synonyms()
    present = [synonyms.get(stem) for stem in {stem for stem, _ in stems} if stem in synonyms]
    return [
        (synonyms[stem] if present.count(synonyms.get(stem)) == 1 else stem, role)
        for stem, role in stems
    ]


@functools.cache
def _synonyms() -> dict[str, str]:
    groups = ([_stem(word) for word in group] for group in SYNONYMS)
    return {stem: stems[0] for stems in groups for stem in stems}


@functools.cache
def _stem(word: str, language: str = "english") -> str:
    """Reduce the forms of a word to one string, which need not be a word."""
    is_plain = word.isascii() and word.isalpha() and word not in UNSTEMMED
    return stemming.stem(word, language) if is_plain else word


def _has_meaning(words: set[str]) -> bool:
    return any(not word.startswith(_EXACT) and word not in FILLERS for word in words)
