"""Turning text in any script into the terms that search compares.

A word gives exact terms: its stem and, for an identifier, the stems of its parts. It also gives
near terms, which count for less: its first letters, and the groups of synonyms that it is in.

A name that only its signs or capitals tell from a common word, such as `F#`, `.NET` or `CAN`, has
an exact term of its own.
"""

import functools
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from knomit_hooks.base import stemming

_CHUNK = re.compile(r"[^\0-/:-@\[-^`{-\x7f]+")
_SIGNED_LETTER = re.compile(
    r"(?<!\w)[A-Za-z](?:\+\+|#)(?![A-Za-z])|(?<!\S)[A-Z]\*(?![\w*])", re.ASCII
)
_DOTTED = re.compile(r"\.(?:(?<![\w.)\]]\.)[A-Za-z]++|[A-Z]{2,}+)(?!\w)", re.ASCII)
_CAPITALS = re.compile(r"(?<![A-Za-z'])[A-Z]{2,}+(?![a-z'])")
# FTS5 splits at ASCII signs, so a name's term is spelt with others.
_NAME = "§"
_SIGNS = str.maketrans("+#.*", "⁺♯·⁎")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HIRAGANA = re.compile("[\u3040-\u309f]+")

# Scripts go by the first word of their letters' Unicode names. Korean has spaces, but joins
# its particles to the word before.
_SYLLABIC = ("CJK", "HANGUL")
_UNSPACED = (*_SYLLABIC, "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")
# These join articles and prepositions to the front of a word.
_PREFIXING = ("ARABIC", "HEBREW")
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}

_FUNCTION = "function-words"
_PREFIX_LETTERS = 5
_LONGEST_WORD = 60
_CACHED_WORDS = 50_000


class Terms(NamedTuple):
    exact: list[str]
    near: list[str]


def terms_of(text: str) -> Terms:
    """Return the terms under which `text` is indexed."""
    names, chunks = _names_and_chunks(text)
    return _joined([Terms(names, []), *map(_chunk_terms, chunks)])


def telling_terms(text: str) -> Terms:
    """Return the terms of `text` once each, without function words unless it has no others."""
    names, chunks = _names_and_chunks(text)
    kept = [chunk for chunk in chunks if _fold(chunk) not in _word_list(_FUNCTION)]
    exact, near = _joined([Terms(names, []), *map(_chunk_terms, kept or chunks)])
    exact = [term for term in exact if not _HIRAGANA.fullmatch(term)] or exact
    return Terms(list(dict.fromkeys(exact)), list(dict.fromkeys(near)))


@functools.cache
def function_terms() -> frozenset[str]:
    """Return the exact terms of words such as "the", which say nothing of a subject."""
    return frozenset(map(_stem, _word_list(_FUNCTION)))


def is_name(term: str) -> bool:
    """Say whether `term` stands for a name such as `C++` or `US`."""
    return term.startswith(_NAME)


def _names_and_chunks(text: str) -> tuple[list[str], list[str]]:
    """Return the terms of the names in `text`, and its words. `C++` is not the word `C`."""
    names = _DOTTED.findall(text)
    names += [word for word in _CAPITALS.findall(text) if word.lower() in _word_list(_FUNCTION)]
    if "#" in text or "++" in text or "*" in text:
        names += _SIGNED_LETTER.findall(text)
        text = _SIGNED_LETTER.sub(" ", text)
    return [_NAME + name.lower().translate(_SIGNS) for name in names], _CHUNK.findall(text)


def _joined(several: Iterable[Terms]) -> Terms:
    whole = Terms([], [])
    for exact, near in several:
        whole.exact.extend(exact)
        whole.near.extend(near)
    return whole


@functools.lru_cache(_CACHED_WORDS)
def _chunk_terms(chunk: str) -> Terms:
    """Return the terms of text that holds no ASCII space or punctuation."""
    if chunk.isascii():
        return _identifier_terms(chunk)
    runs = itertools.groupby(unicodedata.normalize("NFKC", chunk), _splitter)
    return _joined(split("".join(run)) for split, run in runs)


@functools.cache
def _splitter(character: str) -> Callable[[str], Terms]:
    """Choose how a run of characters like this one is split."""
    if unicodedata.category(character)[0] not in "LMN" and character != "_":
        return _no_terms
    return _pair_terms if _script(character) in _UNSPACED else _identifier_terms


def _no_terms(punctuation: str) -> Terms:
    return Terms([], [])


def _pair_terms(run: str) -> Terms:
    """With no spaces to show where words end, each two neighbouring characters are a term."""
    pairs = [first + second for first, second in itertools.pairwise(run)]
    return Terms(pairs or [run], [c for c in run if _script(c) in _SYLLABIC])


def _identifier_terms(word: str) -> Terms:
    """Split `snake_case` and `camelCase`. Both spellings of a name also share one whole term."""
    plain = _without_accents(word)
    parts = _PART.findall(plain) if plain.isascii() else list(filter(None, word.split("_")))
    whole = ["".join(parts)] if len(parts) > 1 else []
    return _joined(_word_terms(part.casefold()[:_LONGEST_WORD]) for part in parts + whole)


def _word_terms(word: str) -> Terms:
    stem, letters = _stem(word), _fold(word)
    pieces = [f"{piece}…" for piece in _pieces(letters)]
    return Terms([stem] if stem else [], pieces + _synonym_groups(stem[:1]).get(stem, []))


def _pieces(word: str) -> list[str]:
    """Return what the forms of a word are likely to share, where no stemmer finds it."""
    if word and _script(word[0]) in _PREFIXING:
        return [word[start : start + 3] for start in range(len(word) - 2)]
    return [word[:_PREFIX_LETTERS]] if len(word) >= _PREFIX_LETTERS and not word.isdecimal() else []


@functools.lru_cache(_CACHED_WORDS)
def _stem(word: str) -> str:
    if not word or word.isdecimal():
        return word
    language = _STEMMERS.get(_script(word[0]), "english")
    word = _fold(word) if language == "english" else word
    return _fold(stemming.stem(word, language))


def _fold(word: str) -> str:
    return _without_accents(word.casefold()).translate(_PLAIN_LETTERS)


def _without_accents(word: str) -> str:
    return word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))


def _script(character: str) -> str:
    return unicodedata.name(character, "").replace("-", " ").partition(" ")[0]


@functools.cache
def _synonym_groups(initial: str) -> dict[str, list[str]]:
    """Map each stem with this first letter to a term for each group of synonyms that it is in.

    Stemming them all would take longer than a search. An English word keeps its first letter.
    """
    groups: dict[str, list[str]] = {}
    for words in _lines("synonyms"):
        for stem in {_stem(word) for word in words if word[0] == initial}:
            groups.setdefault(stem, []).append(f"≈{words[0]}")
    return groups


@functools.cache
def _word_list(name: str) -> frozenset[str]:
    return frozenset(_fold(word) for words in _lines(name) for word in words)


@functools.cache
def _lines(name: str) -> list[list[str]]:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.txt"), encoding="utf-8") as file:
        return [line.split() for line in file if line.strip() and not line.startswith("#")]
