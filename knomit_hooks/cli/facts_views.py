"""How facts are printed: for a terminal, for a pipe, and as JSON."""

import sys
from collections.abc import Iterable, Mapping, Sequence

from knomit_hooks.anchors.marks import Mark
from knomit_hooks.base import text
from knomit_hooks.cli.console import console
from knomit_hooks.facts.fact import Fact, topic_of

Marks = Mapping[str, Sequence[Mark]]
# Some text, the style that it has in a terminal, and how far it is indented.
_Line = tuple[str, str, int]

_INDENT = 2


def listed_as_json(fact: Fact | Fact, marks: Marks) -> dict[str, object]:
    """Return a fact's row. `stale` is there only when it is, as in the local store's tools."""
    row: dict[str, object] = {
        "fact": fact.path,
        "title": fact.title,
        "topic": topic_of(fact.path),
        "entities": fact.entities,
    }
    if stale := marks.get(fact.path):
        row["stale"] = [{"file": mark.file, "status": mark.status} for mark in stale]
    return row


def whole_as_json(fact: Fact, marks: Marks) -> dict[str, object]:
    names = ("kind", "type", "domain", "confidence", "sources", "origin", "refs", "body")
    return listed_as_json(fact, marks) | {name: getattr(fact, name) for name in names}


def print_facts(facts: Iterable[Fact | Fact], marks: Marks) -> None:
    """Print each fact's title and path: on two lines in a terminal, and on one in a pipe."""
    lines: list[_Line] = []
    for fact in facts:
        title, path = text.one_line(fact.title), text.one_line(fact.path)
        stale = _staleness(marks.get(fact.path, ()))
        if sys.stdout.isatty():
            lines.append((f"[{stale}] {title}", "yellow", 0) if stale else (title, "", 0))
            lines.append((path, "dim", _INDENT))
        else:
            lines.append((f"{path}  {title}" + (f"  [{stale}]" if stale else ""), "", 0))
    _print(lines)


def print_fact(fact: Fact, marks: Marks) -> None:
    """Print all of one fact."""
    lines: list[_Line] = [(text.one_line(fact.title), "bold", 0)]
    lines.append((text.one_line(fact.path), "dim", 0))
    if stale := _staleness(marks.get(fact.path, ())):
        lines.append((stale, "yellow", 0))
    if fact.body:
        lines += [(line, "", 0) for line in f"\n{text.inert(fact.body)}".split("\n")]
    sources = text.counted(fact.sources, "source")
    lines += [("", "", 0), (f"type: {text.one_line(fact.type)}", "", 0)]
    lines.append((f"confidence: {fact.confidence:g}, from {sources}", "", 0))
    for name, values in (("domain", fact.domain), ("entities", fact.entities), ("refs", fact.refs)):
        if values:
            lines += [(f"{name}:", "", 0), *((text.one_line(v), "", _INDENT) for v in values)]
    _print(lines)


def print_lines(*sentences: str) -> None:
    """Print sentences of our own."""
    _print([(sentence, "", 0) for sentence in sentences])


def print_summary(*sentences: str) -> None:
    """Print closing remarks in a terminal. A pipe gets none, so that each line there is a fact."""
    if sentences and sys.stdout.isatty():
        print_lines("", *sentences)


def stale_advice(marks: Marks) -> list[str]:
    """Say what to do about stale facts, if there are any."""
    if not marks:
        return []
    return [
        f"{len(marks)} stale: `knomit-hooks stale --diff` shows what changed, and "
        "`knomit-hooks facts confirm FACT` clears one that still holds."
    ]


def _staleness(marks: Sequence[Mark]) -> str:
    files = dict.fromkeys(f"{text.one_line(mark.file)} {mark.status}" for mark in marks)
    return f"stale: {', '.join(files)}" if files else ""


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
