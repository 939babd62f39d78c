"""Finding classes of phrases in prose, from the cue files of the languages that it is in.

Each language is one file in `cues/`, whose README.md gives the format. A hook is a new process
every turn, so no regular expression is compiled, a file is read only for a text in its script,
and each group of cues in it is indexed only when it is asked for.
"""

from __future__ import annotations

import os
from functools import cache, cached_property

START = "^"
PAUSE = ","

LATIN = "latin"

_ANY = "*"
_ENDING = "~"
_LONGEST_GAP = 24
_PAUSES = b",.;:!?()\n"
_TO_WORDS = bytes(
    ord(PAUSE) if byte in _PAUSES else byte if chr(byte).isalnum() or byte == 0x5F else 0x20
    for byte in range(256)
)
_TO_UNSPACED = {
    **dict.fromkeys(map(ord, ".;:!()\n、。「」…"), PAUSE),
    **dict.fromkeys(map(ord, " \t\r*`"), ""),
    ord("?"): f"{PAUSE}?{PAUSE}",
}

_FOLDER = os.path.join(os.path.dirname(__file__), "cues")
# People mix English into every language, so its cues always apply.
_ENGLISH = "en.latin.txt"
_SAMPLE_LENGTH = 600
_ASCII = frozenset(map(chr, range(128)))
_SCRIPT_NAMES = {"hiragana": "cjk", "katakana": "cjk"}


def unaccented(text: str) -> str:
    """Lower `text`, and drop the accents and apostrophes that people type as often as not."""
    text = text.lower().replace("'", "")
    if text.isascii():
        return text
    import unicodedata

    for mark, plain in (("’", ""), ("‘", ""), ("ʼ", ""), ("´", ""), ("—", ", "), ("–", ", ")):
        text = text.replace(mark, plain)
    text = unicodedata.normalize("NFKD", text)
    for accent in "\u0300\u0301\u0302\u0303\u0308\u0327":
        text = text.replace(accent, "")
    return text


def words_of(text: str) -> list[str]:
    """Split `text` into plain words, with START first and PAUSE for punctuation."""
    letters = unaccented(text).replace("ß", "ss").replace("œ", "oe")
    plain = letters.encode("ascii", "replace").translate(_TO_WORDS).decode()
    return [START, *plain.lstrip(", ").replace(PAUSE, " , ").split(), PAUSE]


def unspaced(text: str) -> str:
    """Return `text` in lower case with no spaces, with START first and PAUSE for punctuation."""
    import unicodedata

    plain = unicodedata.normalize("NFKC", text).lower().translate(_TO_UNSPACED)
    return f"{START}{plain.lstrip(PAUSE + '-')}{PAUSE}"


def without_code(text: str) -> str:
    """Drop the fenced blocks of Markdown."""
    return "\n".join(text.split("```")[::2])


class Cues:
    """Named classes of phrases, to be found among words.

    Phrases are separated by ";". In one, "a/b" is either word, "*" is any word, and "~ed/~ing" is
    any word with either ending. The last two cannot come first.
    """

    def __init__(self, **classes: str) -> None:
        # A hook judges one message, so a phrase is split up only once its first word is seen.
        self._unsplit: dict[str, list[tuple[str, str]]] = {}
        self._by_first_word: dict[str, dict[str, list[tuple[str, list[list[str]]]]]] = {}
        for name, phrases in classes.items():
            for phrase in phrases.split(";"):
                first, _, rest = phrase.strip().partition(" ")
                for word in first.split("/"):
                    self._unsplit.setdefault(word, []).append((name, rest))

    def found_in(self, words: list[str]) -> set[str]:
        """Name the classes that have a phrase in `words`, which end with a PAUSE."""
        found, known = set(), self._unsplit
        for position, word in enumerate(words[:-1], 1):
            if word in known:
                by_second = self._by_first_word.get(word) or self._split(word)
                for name, rest in by_second.get(words[position]) or by_second[_ANY]:
                    if name not in found and _continues(words, position, rest):
                        found.add(name)
        return found

    def _split(self, word: str) -> dict[str, list[tuple[str, list[list[str]]]]]:
        """Index the phrases that begin with `word` by their second, where most of them fail."""
        by_second = self._by_first_word[word] = {_ANY: []}
        for name, unsplit in self._unsplit[word]:
            rest = [choices.split("/") for choices in unsplit.split()]
            for second in rest[0] if rest and rest[0][0][0] != _ENDING else _ANY:
                by_second.setdefault(second, []).append((name, rest))
        for second in by_second.keys() - {_ANY}:
            by_second[second] += by_second[_ANY]
        return by_second


class Fragments:
    """Named classes of phrases, to be found in `unspaced` text wherever a word begins or ends.

    Phrases are written as for Cues, but their parts join up, and "*" is a few characters within
    a clause. What matches a phrase in `ignored` is taken out first.
    """

    def __init__(self, classes: dict[str, str], ignored: str) -> None:
        self._classes = {name: _spellings(phrases) for name, phrases in classes.items()}
        self._ignored = [spelling for pieces in _spellings(ignored) for spelling in pieces[0]]

    def found_in(self, text: str) -> set[str]:
        """Name the classes that have a phrase in `text`."""
        for spelling in self._ignored:
            text = text.replace(spelling, PAUSE)
        return {
            name
            for name, phrases in self._classes.items()
            if any(_occurs(pieces, text, 0, len(text)) for pieces in phrases)
        }


class Language:
    """The cues of one language, from its file."""

    def __init__(self, path: str) -> None:
        self.code, self.script, _ = os.path.basename(path).split(".")
        with open(path, encoding="utf-8") as file:
            _, *sections = file.read().split("\n[")
        self.sections = dict(section.split("]\n", 1) for section in sections)
        self.common = frozenset(self._section("common").split())
        self._variants = {ord(pair[0]): pair[1] for pair in self._section("variants").split()}
        self._groups: dict[str, Cues | Fragments] = {}

    def familiarity(self, text: Text) -> int:
        """Count how many of this language's common words, or characters, `text` has."""
        if self.script == LATIN:
            return len(self.common & text.vocabulary)
        return len(
            self.common.intersection(text.unspaced[:_SAMPLE_LENGTH].translate(self._variants))
        )

    def knows_any(self, words: list[str]) -> bool:
        """Say whether any of `words` occurs in this language's file."""
        return not self._vocabulary.isdisjoint(words)

    @cached_property
    def _vocabulary(self) -> set[str]:
        everything = " ".join(self.sections.values()).replace("/", " ").replace(";", " ")
        return set(everything.split()) - {START, PAUSE}

    def cues_in(self, text: Text, group: str) -> set[str]:
        """Name the classes of `group` that have a phrase in `text`."""
        cues = self._groups.get(group) or self._groups.setdefault(group, self._index(group))
        if isinstance(cues, Cues):
            return cues.found_in(self._without_ignored(text.words))
        return cues.found_in(text.unspaced.translate(self._variants))

    def _without_ignored(self, words: list[str]) -> list[str]:
        line = whole = f"{' '.join(words)} "
        for phrase in self._ignored:
            line = line.replace(phrase, f" {PAUSE} ")
        return words if line == whole else line.split()

    @cached_property
    def _ignored(self) -> list[str]:
        phrases = self._phrases(self._section("ignore")).split(";")
        return [f" {phrase.strip()} " for phrase in phrases if phrase]

    def _index(self, group: str) -> Cues | Fragments:
        classes = {name: self._phrases(body) for name, body in self._under(group).items()}
        if self.script == LATIN:
            return Cues(**classes)
        return Fragments(classes, ignored=self._phrases(self._section("ignore")))

    def _phrases(self, body: str) -> str:
        """Return a section as phrases between semicolons, with its aliases spelt out."""
        if not body.islower():
            # The longest goes first, since one name can begin another.
            for alias, choices in sorted(self._under("alias").items(), reverse=True):
                body = body.replace(alias, "".join(choices.split()))
        return ";".join(line for line in body.split("\n") if line.strip())

    def _section(self, name: str) -> str:
        return self.sections.get(name, "")

    def _under(self, group: str) -> dict[str, str]:
        prefix = f"{group}."
        return {n[len(prefix) :]: body for n, body in self.sections.items() if n.startswith(prefix)}


class Text:
    """A piece of prose, ready to be searched for cues. `languages` are guessed unless given.

    `scripts` names those, other than Latin, that it has letters of.
    """

    def __init__(self, prose: str, languages: list[Language] | None = None) -> None:
        self.words = words_of(prose)
        self.vocabulary = set(self.words[:_SAMPLE_LENGTH])
        self.scripts = _scripts_in(prose[:_SAMPLE_LENGTH])
        self.unspaced = unspaced(prose) if self.scripts else ""
        self.languages = languages or self._guess_languages()

    def cues(self, group: str) -> set[str]:
        """Name the classes of `group` that this text has a phrase of, in any of its languages."""
        found: set[str] = set()
        for language in self.languages:
            found |= language.cues_in(self, group)
        return found

    def _guess_languages(self) -> list[Language]:
        """Return English, and in each script of the text the languages that fit it best."""
        english = _load(_ENGLISH)
        if self.scripts:
            best = [one for script in self.scripts for one in self._best(written_in(script), 0)]
            if best:
                return [english, *best]
        others, their_common_words = _beside_english()
        familiarity = english.familiarity(self)
        if familiarity and their_common_words.isdisjoint(self.vocabulary):
            return [english]
        best = self._best(others, familiarity / 2)
        # A word or two can fit every language equally, and most have no cue with that word.
        return [english, *(language for language in best if language.knows_any(self.words))]

    def _best(self, candidates: list[Language], least: float) -> list[Language]:
        """Return the `candidates` that are most familiar with this text, and at least `least`."""
        scores = [language.familiarity(self) for language in candidates]
        best = max([least, *scores])
        return [one for one, score in zip(candidates, scores, strict=True) if score == best]


@cache
def written_in(script: str) -> list[Language]:
    """Return every language that has a file for `script`."""
    return [_load(name) for name in sorted(os.listdir(_FOLDER)) if name.endswith(f".{script}.txt")]


def _continues(words: list[str], position: int, rest: list[list[str]]) -> bool:
    if position + len(rest) > len(words):
        return False
    for choices in rest:
        if words[position] not in choices and not _fits_pattern(words[position], choices):
            return False
        position += 1
    return True


def _fits_pattern(word: str, choices: list[str]) -> bool:
    if choices[0][0] == _ENDING:
        return any(word.endswith(ending[1:]) for ending in choices)
    return choices[0] == _ANY and word != PAUSE


def _spellings(phrases: str) -> list[list[list[str]]]:
    """For each phrase, and each piece of it between gaps, list the ways to spell that piece."""
    return [
        [_joined(piece.split()) for piece in phrase.replace("?", f"{PAUSE}?").split(_ANY)]
        for phrase in phrases.split(";")
        if phrase
    ]


def _joined(parts: list[str]) -> list[str]:
    spellings = [""]
    for part in parts:
        spellings = [start + choice for start in spellings for choice in part.split("/")]
    return spellings


def _occurs(pieces: list[list[str]], text: str, earliest: int, latest: int) -> bool:
    """Say whether the first piece starts between the two positions, and the others follow it."""
    for spelling in pieces[0]:
        start = text.find(spelling, earliest, latest + len(spelling))
        while start >= 0:
            end = start + len(spelling)
            clause_end = min(text.find(PAUSE, end) % len(text), end + _LONGEST_GAP)
            if len(pieces) == 1 or _occurs(pieces[1:], text, end, clause_end):
                return True
            start = text.find(spelling, start + 1, latest + len(spelling))
    return False


@cache
def _beside_english() -> tuple[list[Language], frozenset[str]]:
    """Return the other languages of the Latin script, and all their common words."""
    others = [language for language in written_in(LATIN) if language is not _load(_ENGLISH)]
    return others, frozenset(word for language in others for word in language.common)


@cache
def _load(name: str) -> Language:
    return Language(os.path.join(_FOLDER, name))


def _scripts_in(sample: str) -> list[str]:
    """Name the scripts, other than Latin, that `sample` has letters of."""
    if sample.isascii():
        return []
    letters = filter(str.isalpha, set(sample) - _ASCII)
    return sorted(set(map(_script_of, letters)) - {LATIN})


@cache
def _script_of(letter: str) -> str:
    import unicodedata

    # Full-width, ordinal and mathematical letters are forms of ordinary ones.
    letter = unicodedata.normalize("NFKC", letter)[0]
    name = unicodedata.name(letter, LATIN).replace("-", " ").split()[0].lower()
    return _SCRIPT_NAMES.get(name, name)
