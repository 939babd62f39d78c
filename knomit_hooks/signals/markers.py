"""Recognise the words that make a message a correction when it opens with one."""

from knomit_hooks.signals import languages, wording

_MARKERS = ("no", "nao", "dont", "stop", "wrong", "actually", "instead", "remove")
_DECORATION = ' \t"“*_¡'


def opens_with_marker(text: str) -> bool:
    """Say whether `text` starts with a marker, as a whole word and in no idiom."""
    opening = wording.unaccented(text[:200]).lstrip(_DECORATION)
    marker = next(filter(opening.startswith, _MARKERS), None)
    if marker is None or not _ends_word(opening[len(marker) :]):
        return False
    words = wording.words_of(opening)
    cues = _opening_cues(words)
    # In Portuguese, "no menu" is "in the menu".
    may_be_preposition = words[1] == "no" and words[2] != wording.PAUSE
    return "idiom" not in cues and not (may_be_preposition and cues == {"preposition_no"})


def without_idiom(words: list[str]) -> list[str]:
    """Drop an opening such as "no problem", whose "no" objects to nothing."""
    is_idiom = words[1] in _MARKERS and "idiom" in _opening_cues(words)
    return [wording.START, *words[3:]] if is_idiom else words


def _opening_cues(words: list[str]) -> set[str]:
    text = languages.Text(" ".join(words), languages.written_in(languages.LATIN))
    return text.cues("opening")


def _ends_word(rest: str) -> bool:
    """Tell "no, that" and "no,that" from "now", "no-op", "stop_words", "stop.py", "remove()"."""
    if not rest or rest[0].isspace():
        return True
    if rest[0] in "-_./":
        return not rest[1:2].isalnum()
    return not rest[0].isalnum() and rest[0] not in "(="
