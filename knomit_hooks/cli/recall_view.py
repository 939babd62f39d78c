"""The text of `facts recall`, which is written for a model's context and so has a fixed size."""

import functools
import itertools
import re

from knomit_hooks.base import text, tokens
from knomit_hooks.facts.fact import Fact, describe
from knomit_hooks.facts.refs import SCHEME, is_file_ref, parse_ref
from knomit_hooks.facts.verdict import advice_on, left_out_in_words
from knomit_hooks.memory.recall import Marked
from knomit_hooks.memory.recollection import Recollection

MOST_CHARACTERS = 6000
MOST_TOKENS = 1500

# Shares of the whole: for one body, and for all bodies before the other facts get their titles.
_ONE_BODY, _BODIES_FIRST = 0.3, 0.8
_MOST_PLACES = 3
_LINE_LENGTH = 200
_ANCHOR = re.compile(rf"{SCHEME}[^\s`'\"<>]*[^\s`'\"<>.,;:)\]]")
_HOW_TO_READ_ON = "`knomit-hooks facts show PATH` prints the whole of a fact."
_NOTHING = "No fact was found. Try other words, or `knomit-hooks facts list`."

# The lines are measured again for each fact that is tried.
_tokens_in = functools.cache(tokens.estimate)


def recalled(found: Recollection, files: list[str]) -> str:
    """Word a recall of `files`. The kinds of fact take turns, so none crowds out another."""
    page = _Page(found, files)
    turns = itertools.zip_longest(
        found.about_files.facts, found.principles.facts, found.matches.facts
    )
    facts = [marked for turn in turns for marked in turn if marked]
    titles = {marked.fact.path: _title(marked) for marked in facts}
    wholes = {fact.path: "\n".join([titles[fact.path], *_details(fact)]) for fact, _ in facts}
    for path, whole in wholes.items():
        if not page.show(path, whole, _BODIES_FIRST):
            break
    for path, title in titles.items():
        if path not in page.entries:
            page.show(path, title if title == wholes[path] else f"{title} …")
    for path in list(page.entries):
        page.show(path, wholes[path])
    return page.text()


class _Page:
    """The `entries` that are shown, by path, and the text that they make."""

    def __init__(self, found: Recollection, files: list[str]) -> None:
        named = text.one_line(", ".join(files), _LINE_LENGTH)
        self._sections = {
            "Principles:": found.principles,
            f"Facts about {named}:": found.about_files,
            "Best matches, which may not be relevant:": found.matches,
        }
        has_none = files and not found.about_files.facts
        self._remark = f"Facts about {named}: none." if has_none else ""
        self._left_out = _cut(left_out_in_words(found.unreadable), _ONE_BODY)
        self.entries: dict[str, str] = {}

    def show(self, path: str, entry: str, share: float = 1) -> bool:
        """Give a fact this entry if the page then keeps to a `share` of its size, and say if so."""
        before = dict(self.entries)
        self.entries[path] = entry
        if not (fits := _fits(self.text(), share)):
            self.entries = before
        return fits

    def text(self) -> str:
        parts: list[str] = []
        shown: list[Marked] = []
        for heading, (facts, more) in self._sections.items():
            listed = [marked for marked in facts if marked.fact.path in self.entries]
            lines = [self.entries[marked.fact.path] for marked in listed]
            if rest := more + len(facts) - len(listed):
                lines.append(f"({rest} more left out)")
            parts.append("\n".join([heading, *lines]) if lines else "")
            shown += listed
        if not any(parts):
            return text.paragraphs(_NOTHING, self._left_out)
        is_cut = any(entry.endswith("…") for entry in self.entries.values())
        advice = [advice_on(marked.verdict for marked in shown), _HOW_TO_READ_ON if is_cut else ""]
        return text.paragraphs(*parts, self._remark, " ".join(filter(None, advice)), self._left_out)


def _fits(words: str, share: float) -> bool:
    """Say whether `words`, and the end of their last line, keep to a share of both limits."""
    lines = words.split("\n")
    return (
        len(words) < MOST_CHARACTERS * share
        and len(lines) + sum(map(_tokens_in, lines)) <= MOST_TOKENS * share
    )


def _cut(words: str, share: float) -> str:
    words = text.clip(words, int(MOST_CHARACTERS * share) - 1)
    while not _fits(words, share):
        words = text.clip(words, len(words) * 9 // 10)
    return words


def _title(marked: Marked) -> str:
    fact = marked.fact
    notes = [
        "untested hypothesis" if fact.type == "hypothesis" else "",
        "expired" if fact.expired else "",
        text.clip(marked.verdict.in_words(most=2), 2 * _LINE_LENGTH),
    ]
    return f"- {describe(fact.path, fact.title)}" + "".join(f" [{n}]" for n in notes if n)


def _details(fact: Fact) -> list[str]:
    """Word what a fact cites and forbids, and its body. Indented, that cannot pose as ours."""
    cited = (ref for ref in fact.refs if parse_ref(ref) or is_file_ref(ref))
    places = list(dict.fromkeys(map(_place, cited)))[:_MOST_PLACES]
    lines = [f"Cites {', '.join(places)}"] if places else []
    lines += [f"Rule: {check}" for check in fact.checks if fact.is_rule][:_MOST_PLACES]
    lines = [text.one_line(line, _LINE_LENGTH) for line in lines]
    body = _ANCHOR.sub(lambda anchor: _place(anchor[0]), fact.body[: 2 * MOST_CHARACTERS])
    lines += filter(str.strip, text.inert(body).splitlines())
    return [_cut("\n".join(f"  {line.rstrip()}" for line in lines), _ONE_BODY)] if lines else []


def _place(written: str) -> str:
    """Shorten an anchor to its file and lines."""
    return ref.place if (ref := parse_ref(written)) else written
