"""Telling "A, not B" from "B, not A", whatever A and B are.

`Lesson` compares stems and synonyms and ignores small words, any of which can make A and B look
the same. This compares the words as they were typed.
"""

from knomit_hooks.proposals import vocabulary
from knomit_hooks.signals import wording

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
            plain = wording.unaccented(exact).strip('`"').replace("-", "") or exact
            if plain in vocabulary.NEGATIONS and (position or plain != "no"):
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
    return any(not word.startswith(_EXACT) and word not in vocabulary.FILLERS for word in words)
