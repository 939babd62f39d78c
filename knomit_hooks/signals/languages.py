"""Load the cues of the languages that a text is written in.

Each language is one file in `cues/`, whose README.md gives the format. A hook is a new process
every turn, so a file is read only for a text in its script, and each group of cues in it is
indexed only when it is asked for.
"""

from __future__ import annotations

import os
from functools import cache, cached_property

from knomit_hooks.signals import wording

LATIN = "latin"

_FOLDER = os.path.join(os.path.dirname(__file__), "cues")
# People mix English into every language, so its cues always apply.
_ENGLISH = "en.latin.txt"
_SAMPLE_LENGTH = 600
_ASCII = frozenset(map(chr, range(128)))
_SCRIPT_NAMES = {"hiragana": "cjk", "katakana": "cjk"}


class Language:
    """The cues of one language, from its file."""

    def __init__(self, path: str) -> None:
        self.code, self.script, _ = os.path.basename(path).split(".")
        with open(path, encoding="utf-8") as file:
            _, *sections = file.read().split("\n[")
        self.sections = dict(section.split("]\n", 1) for section in sections)
        self.common = frozenset(self._section("common").split())
        self._variants = {ord(pair[0]): pair[1] for pair in self._section("variants").split()}
        self._groups: dict[str, wording.Cues | wording.Fragments] = {}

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
        return set(everything.split()) - {wording.START, wording.PAUSE}

    def cues_in(self, text: Text, group: str) -> set[str]:
        """Name the classes of `group` that have a phrase in `text`."""
        cues = self._groups.get(group) or self._groups.setdefault(group, self._index(group))
        if isinstance(cues, wording.Cues):
            return cues.found_in(self._without_ignored(text.words))
        return cues.found_in(text.unspaced.translate(self._variants))

    def _without_ignored(self, words: list[str]) -> list[str]:
        if "ignore" not in self.sections:
            return words
        line = f"{' '.join(words)} "
        for phrase in self._phrases(self.sections["ignore"]).split(";"):
            line = line.replace(f" {phrase.strip()} ", f" {wording.PAUSE} ")
        return line.split()

    def _index(self, group: str) -> wording.Cues | wording.Fragments:
        classes = {name: self._phrases(body) for name, body in self._under(group).items()}
        if self.script == LATIN:
            return wording.Cues(**classes)
        return wording.Fragments(classes, ignored=self._phrases(self._section("ignore")))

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
        self.words = wording.words_of(prose)
        self.vocabulary = set(self.words[:_SAMPLE_LENGTH])
        self.scripts = _scripts_in(prose[:_SAMPLE_LENGTH])
        self.unspaced = wording.unspaced(prose) if self.scripts else ""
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
