"""Working out what a correction asks for and rules out, and whether two teach the same thing."""

import functools
import re
from collections.abc import Callable

from knomit_hooks.lessons.signals import languages

# The small words that grouping and the digest rely on, spelt without accents or apostrophes.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLAUSE_BREAKS = _words(", . ; : ! ? ( ) but because since so then mas porque pois")
NEGATIONS = _words(
    """
    no not dont doesnt didnt isnt arent never stop avoid without quit shouldnt mustnt
    cant cannot wont instead rather over nor nao nunca sem evite evita pare vez inves nem
    nicht kein keine statt pas jamais
    """
)
# These rule a thing out, and after a negation ask for it: "don't forget the changelog".
REVERSALS = _words(
    "remove removing drop dropping skip skipping forget forgetting remova tira esqueca esquece"
)
# Too common to count as terms, yet "don't run the migrations" is not "don't write migrations".
ACTS = {
    **dict.fromkeys(("run", "runs", "running"), "run"),
    **dict.fromkeys(("add", "adding", "create", "write", "writing"), "write"),
}
# After a negation, these name what has to come first.
PRECONDITIONS = {
    **dict.fromkeys(("before", "until", "unless", "without"), "before"),
    **dict.fromkeys(("antes", "sem"), "antes"),
}
# These begin what is wanted, even with no comma: "don't use npm use pnpm".
AFFIRMATIONS = _words("use always prefer just usa sempre")
# What follows these is where a rule applies, and is neither wanted nor ruled out.
SETTINGS = _words("for in on inside when while during para em na nas nos quando")
# Any of these shows that a lesson is in Portuguese.
PORTUGUESE = _words("nao nunca sempre sem antes usa evite evita errado voce uma nos para")
# After one of these, an opening "no" was an interjection.
OPENERS = _words(
    "use always just please we i you it its the that thats put keep make run do remove skip usa"
)

FILLERS = _words(
    """
    a about actually add added adding again all already also always am an and any anymore anything
    anywhere are around as at back bad be been being better both by call called can code come comes
    correct could create did directly do does doing done each either else ever every everything
    everywhere file files fine first fix for from get go goes going good got had has have here hey
    hmm how i id if ill im in incorrect inside into is it its ive just keep kept know last let lets
    like look looks made make makes making me mean meant more must my need needs nope now of oh ok
    okay on one ones only or other our ours out please pls prefer project put putting quite really
    redacted remember repo right run running runs said same say see seems should silently some
    something sorry still straight such sure tell telling than thank thanks that thats the their
    them there
    theres these they thing things think this those though time times to told too try u up us use
    used uses using very via wait want wanted was way we well were weve what when where which while
    why will with work working works would write writing wrong yeah yes yet you your youre
    agora ai ainda ao aos aqui as com como da das de deve disse dos e ela ele em errado essa esse
    esta este eu faca favor faz fazer foi isso isto ja mais na nas nos nosso o os ou outra outro
    para pode por pra projeto quando que quero se sempre ser so ta tem um uma usa usamos usar
    usando vc verdade voce
    """
)

SYNONYMS = [
    group.split("/")
    for group in _words(
        """
        directory/folder/dir database/db dependency/dep documentation/doc config/configuration
        javascript/js typescript/ts edit/change/modify/touch/alter old/existing function/method
        delete/erase log/logger environment/env main/master error/exception
        lint/linter format/formatter pr/prs
        """
    )
]

_PAIRS = "before/after above/below enable/disable min/max top/bottom antes/depois"
OPPOSITES = {
    word: opposite
    for pair in _PAIRS.split()
    for word, opposite in (pair.split("/"), pair.split("/")[::-1])
}
# Words that are matched as they are, or that are not the plural they look like.
UNSTEMMED = frozenset(OPPOSITES) | {"https"}

# A message of only these words says yes, thanks or go on.
APPROVALS = _words(
    """
    yes yeah yep yup ya ok okay kk sure fine good great nice cool perfect awesome excellent lgtm
    thanks thank you thx ty please pls plz go ahead on for it do that this continue proceed resume
    keep going carry next done approved agreed agree sounds looks to me all right alright correct
    exactly lets and is its thats very much hi hello
    sim pode isso certo beleza perfeito otimo obrigado obrigada valeu continua continuar por favor
    si vale claro dale gracias perfecto adelante sigue de acuerdo
    oui merci parfait daccord vas continuez super ja danke weiter genau gut passt bitte mach
    """
)
# The same for scripts without spaces. Where one begins another, the longer comes first.
UNSPACED_APPROVALS = """
    ありがとうございます ありがとう お願いします おねがいします お願い おねがい
    続けてください 続けて 進めて いいですね いいね はい うん 了解 では
    好的 好啊 好 可以 是的 继续 繼續 谢谢 謝謝 没问题 沒問題
    감사합니다 고마워 좋아요 좋아 계속해줘 계속해 계속 진행해줘 진행해 그래 네 응 ㅇㅋ ㅇㅇ
""".split()  # noqa: SIM905


# Working out what a correction asks for and rules out, and whether two teach the same thing.
# Merging different lessons hides one of them, while splitting a lesson only ranks it lower.
# So the doubtful cases stay apart.

_TOKENS = r"[^\W_](?:[\w+#]|[./](?=\w))*+|[,.;:!?()]"
_WANTED, _REJECTED, _SETTING = "wanted", "rejected", "setting"
# The role of the "without" in "don't commit without tests", where what follows must come first.
_PRECONDITION = "precondition"
_MOST_TERMS = 24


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
    return _stemmer(language)(word) if is_plain else word


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    # Imported only now: it takes 20 ms, and a hook that files a finding groups nothing.
    import snowballstemmer

    stem_word: Callable[[str], str] = snowballstemmer.stemmer(language).stemWord
    return stem_word


# Telling "A, not B" from "B, not A", whatever A and B are.
# `Lesson` compares stems and synonyms and ignores small words, any of which can make A and B look
# the same. This compares the words as they were typed.

_PUNCTUATION = ",.;:!?"
# Starts a word's exact spelling, beside its plain one, so that `Id` can be told from `id`.
_EXACT = " "


class Contrast:
    """The words that one wording asks for, and those that it rules out."""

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


def _has_meaning(words: set[str]) -> bool:
    return any(not word.startswith(_EXACT) and word not in FILLERS for word in words)
