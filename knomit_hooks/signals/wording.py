"""Finding classes of phrases in prose, without the cost of compiling regular expressions."""

START = "^"
PAUSE = ","

_ANY = "*"
_PAUSES = b",.;:!?()\n"
_TO_WORDS = bytes(
    ord(PAUSE) if byte in _PAUSES else byte if chr(byte).isalnum() or byte == 0x5F else 0x20
    for byte in range(256)
)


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
    plain = unaccented(text).encode("ascii", "replace").translate(_TO_WORDS).decode()
    return [START, *plain.lstrip(", ").replace(PAUSE, " , ").split(), PAUSE]


def without_code(text: str) -> str:
    """Drop the fenced blocks of Markdown."""
    return "\n".join(text.split("```")[::2])


class Cues:
    """Named classes of phrases.

    Phrases are separated by ";". In one, "a/b" is either word and "*" is any word.
    """

    def __init__(self, **classes: str) -> None:
        self._by_first_word: dict[str, list[tuple[str, list[list[str]]]]] = {}
        # Most phrases fail at their second word, so one look-up there spares trying each.
        self._second_words: dict[str, set[str]] = {}
        for name, phrases in classes.items():
            for phrase in phrases.split(";"):
                first, *rest = (choices.split("/") for choices in phrase.split())
                for word in first:
                    self._by_first_word.setdefault(word, []).append((name, rest))
                    self._second_words.setdefault(word, set()).update(rest[0] if rest else _ANY)

    def found_in(self, words: list[str]) -> set[str]:
        """Name the classes that have a phrase in `words`, which end with a PAUSE."""
        found = set()
        for position, word in enumerate(words[:-1], 1):
            seconds = self._second_words.get(word)
            if seconds and (words[position] in seconds or _ANY in seconds):
                for name, rest in self._by_first_word[word]:
                    if name not in found and _continues(words, position, rest):
                        found.add(name)
        return found


def _continues(words: list[str], position: int, rest: list[list[str]]) -> bool:
    if position + len(rest) > len(words):
        return False
    for choices in rest:
        if words[position] not in choices and (choices[0] != _ANY or words[position] == PAUSE):
            return False
        position += 1
    return True
