"""How facts are printed: for a terminal, for a pipe, and as JSON."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knomit_hooks.anchors.lines import describe_span
from knomit_hooks.base import text
from knomit_hooks.cli.console import console
from knomit_hooks.facts.checks import as_data
from knomit_hooks.facts.fact import describe, topic_of
from knomit_hooks.facts.verdict import CONTRADICTED, STALE

if TYPE_CHECKING:
    from knomit_hooks.memory.confirm import Confirmation
    from knomit_hooks.memory.recall import Marked

# Some text, the style that it has in a terminal, and how far it is indented.
_Line = tuple[str, str, int]

_INDENT = 2
_NEWLY_ANCHORED = (
    "which it only named. Any change to that file's code now makes the fact stale; "
    "/knomit-update can narrow the anchor to some lines"
)


def listed_as_json(marked: Marked) -> dict[str, object]:
    """Return a fact's row in a list."""
    fact = marked.fact
    return {
        "fact": fact.path,
        "title": fact.title,
        "topic": topic_of(fact.path),
        "entities": fact.entities,
        **({"checks": as_data(fact.checks)} if fact.checks else {}),
        **marked.verdict.as_json(),
    }


def whole_as_json(marked: Marked) -> dict[str, object]:
    """Return a fact's row with all its other fields."""
    names = ("kind", "type", "domain", "confidence", "sources", "origin", "refs", "body")
    return listed_as_json(marked) | {name: getattr(marked.fact, name) for name in names}


def print_facts(facts: Sequence[Marked], *remarks: str) -> None:
    """Print each fact's title and path: on two lines in a terminal, and on one in a pipe."""
    lines: list[_Line] = []
    for marked in facts:
        title, path = text.one_line(marked.fact.title), text.one_line(marked.fact.path)
        marks = marked.verdict.in_words()
        if sys.stdout.isatty():
            lines.append((f"[{marks}] {title}", "yellow", 0) if marks else (title, "", 0))
            lines.append((path, "dim", _INDENT))
        else:
            lines.append((f"{path}  {title}" + (f"  [{marks}]" if marks else ""), "", 0))
    _print(lines)
    _print_remarks(*remarks, *_advice(facts))


def print_fact(marked: Marked) -> None:
    """Print all of one fact."""
    fact = marked.fact
    lines: list[_Line] = [(text.one_line(fact.title), "bold", 0)]
    lines.append((text.one_line(fact.path), "dim", 0))
    if marks := marked.verdict.in_words():
        lines.append((marks, "yellow", 0))
    if fact.body:
        lines += [(line, "", 0) for line in f"\n{text.inert(fact.body)}".split("\n")]
    sources = text.counted(fact.sources, "source")
    lines += [("", "", 0), (f"type: {text.one_line(fact.type)}", "", 0)]
    lines.append((f"confidence: {fact.confidence:g}, from {sources}", "", 0))
    lists = {"domain": fact.domain, "entities": fact.entities, "refs": fact.refs}
    for name, values in (lists | {"checks": list(map(str, fact.checks))}).items():
        if values:
            lines += [(f"{name}:", "", 0), *((text.one_line(v), "", _INDENT) for v in values)]
    _print(lines)
    _print_remarks(*_advice([marked]))


def print_confirmation(result: Confirmation) -> None:
    """Print what confirming did to a fact, or on stderr why it was refused."""
    name = describe(result.fact.path, result.fact.title)
    if result.refusal:
        refusal = text.one_line(result.refusal)
        print(f"knomit-hooks: cannot confirm {name}: {refusal}", file=sys.stderr)
        return
    is_changed = result.renewed or result.outlived or result.followed or result.renamed
    print(f"Confirmed {name}" if is_changed else f"Nothing to renew in {name}")
    for ref in result.renewed:
        lines = describe_span(ref.lines) if ref.lines else "the whole file"
        detail = _NEWLY_ANCHORED if ref in result.added else lines
        print(f"  cites {text.one_line(ref.path)}, {detail}")
    for path in result.renamed:
        print(f"  names {text.one_line(path)} now")
    for check in result.followed:
        print(f"  checks {check.scope} now")
    for path in result.outlived:
        print(f"  holds without {text.one_line(path)}, which was retracted")
    for file, reason in result.left:
        print(f"  left {text.one_line(file)} as it was: {reason}")


def like_lines(facts: Sequence[Marked]) -> list[str]:
    """Name facts with their marks, since one that is retired or false may be said afresh."""
    lines = []
    for fact, verdict in facts:
        marks = verdict.in_words(most=1)
        lines.append(text.one_line(f"Like {fact.path}: {fact.title}") + f" [{marks}]" * bool(marks))
    return lines


def print_lines(*sentences: str) -> None:
    """Print sentences of our own."""
    _print([(sentence, "", 0) for sentence in sentences])


def _print_remarks(*sentences: str) -> None:
    """Print closing remarks in a terminal. A pipe gets none, so that each line there is a fact."""
    if sentences and sys.stdout.isatty():
        print_lines("", *sentences)


def _advice(facts: Sequence[Marked]) -> list[str]:
    """Say what to do about contradicted and stale facts, if there are any."""
    wrong = sum(bool(marked.verdict.marks(CONTRADICTED)) for marked in facts)
    stale = sum(bool(v.marks(STALE) and not v.marks(CONTRADICTED)) for _, v in facts)
    remarks = (
        (wrong, "contradicted: /knomit-update or /knomit-retract in your agent puts one right."),
        (
            stale,
            "stale: `knomit-hooks stale --diff` shows what changed, and "
            "`knomit-hooks facts confirm FACT` clears one that still holds.",
        ),
    )
    return [f"{count} {remark}" for count, remark in remarks if count]


def _print(lines: list[_Line]) -> None:
    """Print lines, in a terminal wrapped to its width."""
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{' ' * indent}{line}\n" for line, _, indent in lines)
        return
    from rich.segment import Segment, Segments
    from rich.text import Text

    terminal = console()
    segments = []
    for line, style, indent in lines:
        room = max(terminal.width - indent, 1)
        fits = line.isascii() and len(line) <= room and "\t" not in line
        for piece in [line] if fits else (t.plain for t in Text(line).wrap(terminal, room)):
            shown = Segment(piece.rstrip(), terminal.get_style(style or "none"))
            segments += [Segment(" " * indent), shown, Segment.line()]
    terminal.print(Segments(segments), end="")
