"""The words that make a message a correction when it opens with one."""

from knomit_hooks.signals import wording

_MARKERS = ("no", "nao", "dont", "stop", "wrong", "actually", "instead", "remove")
_IDIOMS = wording.Cues(
    idiom="""
    ^ no problem/problems/problemo/prob/probs/worries/worry/rush/hurry/pressure/biggie/sweat;
    ^ no idea/clue/doubt/wonder/matter/preference/objection/objections/offense/offence;
    ^ no big deal; ^ dont worry/know/mind; ^ nao sei/importa; ^ nao tem/ha problema/pressa;
    ^ nao se/te preocupe/preocupa/preocupes; ^ nao faz mal
    """
)
_LANGUAGES = wording.Cues(
    english="the; is; are; it; its; that; thats; this; not; dont; you; we; and; with; wrong",
    portuguese="""
    um; uma; que; para; pra; da; de; esta; isso; esse; essa; tem; voce; mais; tambem; arquivo;
    coloca; adiciona; cria; muda; troca; quero; pode; precisa; , o; , os
    """,
)
_DECORATION = ' \t"“*_'


def opens_with_marker(text: str) -> bool:
    opening = wording.unaccented(text[:200]).lstrip(_DECORATION)
    marker = next(filter(opening.startswith, _MARKERS), None)
    if marker is None or not _ends_word(opening[len(marker) :]):
        return False
    words = wording.words_of(opening)
    return not _IDIOMS.found_in(words) and not _means_in_the(words)


def without_idiom(words: list[str]) -> list[str]:
    """Drop an opening such as "no problem", whose "no" objects to nothing."""
    return [wording.START, *words[3:]] if _IDIOMS.found_in(words) else words


def _ends_word(rest: str) -> bool:
    """Tell "no, that" and "no,that" from "now", "no-op", "stop_words", "stop.py", "remove()"."""
    if not rest or rest[0].isspace():
        return True
    if rest[0] in "-_./":
        return not rest[1:2].isalnum()
    return not rest[0].isalnum() and rest[0] not in "(="


def _means_in_the(words: list[str]) -> bool:
    """In Portuguese, "no menu" is "in the menu"."""
    is_preposition = words[1] == "no" and words[2] != wording.PAUSE
    return is_preposition and _LANGUAGES.found_in(words) == {"portuguese"}
