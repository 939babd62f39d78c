"""Find classes of phrases in prose, without the cost of compiling regular expressions."""

START = "^"
PAUSE = ","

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
