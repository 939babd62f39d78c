"""The one score of a fact against a text: cosine + 0.5 * BM25 / (10 + the sum of the terms' idf).

The divisor makes the part for words the share of the text that was matched, less for a short
text, and so comparable between queries. Without a model, that part is the whole score.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

# What a term counts for in each of a fact's columns: title, tags, body and near terms.
COLUMN_WEIGHTS = (3.0, 2.0, 1.0, 0.3)
# From this score up two facts are alike: with a cosine, and by words alone.
# `make bench ARGS=search` shows what each finds.
ALIKE, ALIKE_BY_WORDS = 0.66, 0.12

_WORDS_WEIGHT, _SHORT_QUERY = 0.5, 10
_K1, _B = 1.2, 0.75
# A few facts cannot show that a word is rare, so a smaller store counts as having this many.
_FEWEST_FACTS = 50


class Corpus:
    """The facts' mean number of terms, how many hold each term, and so how telling it is."""

    def __init__(self, facts: int, mean_length: float, holders: Mapping[str, int]) -> None:
        self.mean_length = mean_length
        self.holders = holders
        total = max(facts, _FEWEST_FACTS) + 1
        self.idf = {term: math.log(total / (count + 0.5)) for term, count in holders.items()}


class WordScorer:
    """The part of the score that is for words. A term that is given twice counts twice."""

    def __init__(self, terms: Iterable[str], corpus: Corpus) -> None:
        self._idf = {term: times * corpus.idf[term] for term, times in Counter(terms).items()}
        self._scale = _WORDS_WEIGHT * (_K1 + 1) / (_SHORT_QUERY + sum(self._idf.values()))
        self._mean_length = corpus.mean_length or 1

    def score(self, columns: Sequence[str], length: int) -> float:
        """Score a fact of `length` terms, given its columns as the catalog holds them."""
        counts: dict[str, float] = {}
        for weight, column in zip(COLUMN_WEIGHTS, columns, strict=True):
            for term in filter(self._idf.__contains__, column.split()):
                counts[term] = counts.get(term, 0) + weight
        damping = _K1 * (1 - _B + _B * length / self._mean_length)
        return self._scale * sum(self._idf[term] * n / (n + damping) for term, n in counts.items())


def likeness(by_words: float, cosine: float | None, alike: float = ALIKE) -> float:
    """Give the score of one fact against another as a multiple of what makes them alike."""
    return by_words / ALIKE_BY_WORDS if cosine is None else (cosine + by_words) / alike
