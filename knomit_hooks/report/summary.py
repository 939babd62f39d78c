"""A pull request's summary, as GitHub's Markdown.

A backslash does not stop GitHub from making a mention, a reference or a link. A code span does,
so every word of other people's text that is not plainly a word goes into one.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knomit_hooks.base import text
from knomit_hooks.facts.code import WAIVER
from knomit_hooks.facts.refs import is_hash
from knomit_hooks.memory.audit.impact import Impact, Remark

# Eight sections of this size stay well under the 1 MiB that GitHub shows of a job's summary.
_SECTION_BYTES = 100_000
_MOST_ITEMS = 200
_LONGEST_TEXT = 500

_WORD = re.compile(r"(?:`[^`]+`|\S)+")
_LETTERS = r"[A-Za-z\x80-\U0010ffff]+"
_PLAIN = re.compile(rf"""[("]?(?P<word>{_LETTERS}(?:['-]{_LETTERS})*|\d+(?:-\d+)?)[)"]?[,.;:!?]?""")
_LIST_MARKER = re.compile(r"^\d+[.)](?= |$)")
_AS_CODE = re.compile(r"`([^`]+)`([,.;:!?]?)")


class Part(NamedTuple):
    """One section of the summary. `advice` is our own Markdown."""

    heading: str
    items: Sequence[Remark]
    advice: str = ""

    @property
    def number(self) -> int:
        """How many facts it is about. What is about no fact counts by itself."""
        return len({item.path or item for item in self.items})


def parts_of(impact: Impact) -> list[Part]:
    """List the sections that have something to say, the gravest first."""
    parts = [
        Part(
            "Contradicted",
            impact.contradicted,
            "Restore the code, or run `/knomit-update FACT` or `/knomit-retract FACT`.",
        ),
        Part(
            "Rules broken",
            impact.broken,
            f"Change the code or, if it is meant, say why in a comment with `{WAIVER}`.",
        ),
        Part(
            "Made stale" if impact.since else "Stale",
            impact.stale,
            "If a fact still holds, run `knomit-hooks facts confirm FACT`. If not, "
            "`/knomit-update FACT`.",
        ),
        Part("Not checked", impact.unchecked, "These may hide something that is wrong."),
        Part("Added", impact.added),
        Part("Changed", impact.changed),
        Part("Retracted", impact.retracted),
        Part("Added or changed on the server", impact.saved),
    ]
    return [part for part in parts if part.items]


def headline(impact: Impact) -> str:
    """Sum up in a sentence or two. It is an all-clear only if everything was checked."""
    said = [f"{part.heading}: {part.number}" for part in parts_of(impact)]
    if impact.contradicted or impact.broken or impact.stale or impact.unchecked:
        return " · ".join(said)
    if not (impact.facts or said):
        return "The memory has no facts yet, so there was nothing to check."
    clear = "No rule is broken, and no fact is contradicted or stale."
    if impact.since:
        clear = "This branch breaks no rule, contradicts no fact and makes none stale."
    return f"{' · '.join(said)}. {clear}" if said else clear


def render_summary(impact: Impact) -> str:
    """Return the whole summary."""
    since = f", since {as_code(impact.since)}" if impact.since else ""
    blocks = [f"## Project memory: {as_prose(impact.repo)}{since}"]
    blocks += [f"> **Note:** {as_prose(note)}" for note in impact.notes]
    blocks.append(headline(impact))
    for part in parts_of(impact):
        blocks += [f"### {part.heading} ({part.number})", "\n".join(_lines(part)), part.advice]
    return text.paragraphs(*blocks) + "\n"


def as_prose(words: str) -> str:
    """Return Markdown that shows `words` on one line, and does nothing else."""
    line = " ".join(map(_as_word, _WORD.findall(text.one_line(words, _LONGEST_TEXT))))
    return _LIST_MARKER.sub(r"`\g<0>`", line)


def as_code(words: str) -> str:
    """Return a code span that `words` cannot end."""
    if not (line := text.one_line(words, _LONGEST_TEXT)):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def _as_word(word: str) -> str:
    if (plain := _PLAIN.fullmatch(word)) and not is_hash(plain["word"].lower()):
        return word
    if (code := _AS_CODE.fullmatch(word)) and code[1].strip():
        return as_code(code[1]) + code[2]
    return as_code(word)


def _lines(part: Part) -> Iterator[str]:
    left = _SECTION_BYTES
    for number, item in enumerate(part.items):
        line = _line(item)
        left -= len(text.encode(line)) + 1
        if left < 0 or number == _MOST_ITEMS:
            yield f"- and {len(part.items) - number} more"
            return
        yield line


def _line(item: Remark) -> str:
    fact = f"{as_prose(item.title)} ({as_code(item.path)})" if item.path else ""
    detail = as_code(item.detail) if item.is_code else as_prose(item.detail)
    found = ": ".join(filter(None, [as_code(item.place), detail]))
    return "- " + "\n  - ".join(filter(None, [fact, found]))
