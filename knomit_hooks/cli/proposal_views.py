"""How the queue and its items are printed. Plain text, since a model reads it as often as not."""

import os
import shutil
import sys
import textwrap

from knomit_hooks.base import text
from knomit_hooks.lessons import proposal
from knomit_hooks.lessons.dispositions import Disposition
from knomit_hooks.lessons.folder import ProposalFolder, moment_of, timestamp
from knomit_hooks.lessons.grouping import SET_ASIDE, Item, verb_of
from knomit_hooks.lessons.history.moves import Moves
from knomit_hooks.lessons.layout import SHORT_BYTES
from knomit_hooks.lessons.proposal import FiledFinding
from knomit_hooks.lessons.verdicts import Quotation, SiftedPage

NEXT_STEP = (
    "Review with /octopus:review-proposals in your agent, or `knomit-hooks proposals show ID`."
)

_EMPTY = (
    "Nothing is waiting. /octopus:review-proposals in your agent looks for lessons in earlier "
    "conversations, and `knomit-hooks proposals backfill` queues their findings."
)
_PIPED_WIDTH = 400
_NARROWEST = 20
# In fewer columns than this, the signal makes way for the text.
_WIDTH_WITH_SIGNAL = 60
_MOST_SHOWN = 8
_MOST_IN_BRIEF = 2
_LONGEST_IN_BRIEF = 600
_HOMES = proposal.HOMES | {"history": "a knomit fact, if today's code still bears it out"}


def as_json(item: Item) -> dict[str, object]:
    """Describe an item for scripts. Only what a sift has touched has more than five keys."""
    fields: dict[str, object] = {
        "id": item.id,
        "signal": signal_of(item),
        "text": item.text,
        "sessions": item.sessions,
        "recurred": item.recurred,
    }
    if item.lessons:
        fields |= {"sifted": True, "sure": item.sure, "written_in": item.written_in}
    if item.status == SET_ASIDE:
        fields["set_aside"] = True
    return fields


def signal_of(item: Item) -> str:
    return "history" if item.is_from_history else item.signal


def reach_of(item: Item) -> str:
    """Say in how many places an item came up."""
    return f"in {text.counted(item.sessions, 'place' if item.is_from_history else 'conversation')}"


def files_of(quotation: Quotation, moves: Moves) -> str:
    """List the files of a commit or a comment by today's names, marking those that are gone."""
    return ", ".join(
        text.one_line(moves.get(name, name) or f"{name} (gone)") for name in quotation.files
    )


def listing(items: list[Item], more: int = 0, set_aside: int = 0) -> str:
    """Return a table as wide as the terminal at most, and say how many items it leaves out."""
    width = _width()
    notes = [NEXT_STEP if items else _EMPTY]
    left_out = [f"{more} more"] * bool(more) + [f"{set_aside} set aside"] * bool(set_aside)
    if left_out:
        notes.insert(0, f"Not shown: {', and '.join(left_out)}. `list --all` shows everything.")
    footer = [line for note in notes for line in textwrap.wrap(note, width, break_on_hyphens=False)]
    return "\n".join([*_table(items, width), "", *footer] if items else footer)


def sifted(verdict: SiftedPage, left: int, is_history: bool) -> str:
    """Say what a verdict recorded, and what to do next."""
    found = text.counted(len(verdict.lessons), "lesson")
    lines = [f"Sifted page {verdict.page}: {found}. Its other entries are set aside."]
    lines += [f"{lesson.id} {lesson.text}" for lesson in verdict.lessons]
    if left:
        command = f"knomit-hooks proposals digest{' --history' * is_history}"
        lines.append(f"Entries left: {left}. `{command}` prints the next page.")
    else:
        lines.append("Nothing is left to sift. `knomit-hooks proposals review` shows the lessons.")
    return "\n".join(lines)


def details(item: Item, folder: ProposalFolder, moves: Moves) -> str:
    """Describe an item with its decisions and its latest quotations, each with its date."""
    lines = [
        f"{item.id}: {signal_of(item)}, {reach_of(item)}",
        f"Text: {item.text}",
        *(
            f"Also worded: {w}"
            for w in dict.fromkeys(x.text for x in item.lessons)
            if w != item.text
        ),
        f"Suggested home: {_HOMES.get(signal_of(item), 'none')}",
        *([f"Already written in: {item.written_in}"] if item.written_in else []),
        *map(_decision, item.decisions),
    ]
    if item.recurred and item.promotion:
        lines.append("Recurred: it was written down, and has happened again since.")
    elif item.recurred:
        lines.append("Recurred: it is written down, before or after the dates below.")
    elif item.status == SET_ASIDE:
        lines.append("Set aside: a sift found no lesson in it.")
    quotations = item.quotations
    for entry in item.entries[::-1][:_MOST_SHOWN]:
        quoted = quotations.get(entry.finding.key)
        if quoted and quoted.source:
            lines += ["", *_from_repository(quoted, moves)]
            continue
        lines += ["", _source(entry, quoted.at if quoted else entry.finding.at, folder)]
        lines += [f"  {line}" for line in _evidence(entry, folder)]
    if len(item.entries) > _MOST_SHOWN:
        lines += ["", f"({len(item.entries) - _MOST_SHOWN} earlier ones left out)"]
    return "\n".join(lines)


def brief(item: Item, moves: Moves) -> list[str]:
    """Describe an item in the few lines that it takes to judge it, with its latest quotations."""
    written = item.written_in or (item.promotion.to if item.promotion else None)
    notes = [signal_of(item), reach_of(item), *["unsure"] * (item.sure is False)]
    notes += ["recurred"] * item.recurred + [f"written in {written}"] * bool(written)
    lines, quotations = [f"{item.id} {item.text} {{{', '.join(notes)}}}"], item.quotations
    for entry in item.entries[::-1][:_MOST_IN_BRIEF]:
        finding, quoted = entry.finding, quotations.get(entry.finding.key)
        words = text.clip(finding.text, _LONGEST_IN_BRIEF)
        if quoted and quoted.source:
            place = quoted.conversation[: None if quoted.source == "comment" else 12]
            words = f"{quoted.source} {place}: {words} {{files: {files_of(quoted, moves)}}}"
        elif verb := verb_of(finding.signal):
            words = f"{verb} {finding.count} times: {words}"
        elif len(words) <= SHORT_BYTES and (before := finding.did or finding.said):
            words += f" {{after: {text.clip(before, SHORT_BYTES * 2)}}}"
        lines.append(f"{(quoted.at if quoted else finding.at)[:10]} {words}")
    return [text.one_line(line) for line in lines]


def _width() -> int:
    if sys.stdout.isatty() or os.environ.get("COLUMNS"):
        return max(shutil.get_terminal_size().columns, _NARROWEST)
    return _PIPED_WIDTH


def _table(items: list[Item], width: int) -> list[str]:
    rows = [("ID", "SIGNAL", "SESSIONS", "TEXT")]
    rows += [
        (item.id, signal_of(item), str(item.sessions), _flag(item) + item.text) for item in items
    ]
    wide, narrow = "{0:<8}  {1:<10}  {2:>8}  {3}", "{0:<8}  {2:>8}  {3}"
    layout = wide if width >= _WIDTH_WITH_SIGNAL else narrow
    return [_fitted(layout.format(*row), width) for row in rows]


def _flag(item: Item) -> str:
    if item.recurred or item.status == SET_ASIDE:
        return f"[{item.status}] "
    return "[lesson] " if item.lessons else ""


def _fitted(line: str, width: int) -> str:
    """Clip a line to `width` columns, of which a Chinese character or an emoji takes two."""
    if line.isascii():
        return text.clip(line, width)
    from rich.cells import cell_len, set_cell_size

    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def _source(entry: FiledFinding, at: str, folder: ProposalFolder) -> str:
    """Say where a quotation is from, and when."""
    place = f"File: {folder.path_of(entry.file)}" if entry.file else ""
    moment = moment_of(at)
    date = f"Date: {timestamp(moment)[:10]}" if moment else ""
    lines = (date, place or f"Conversation: {entry.conversation}")
    return "\n".join(map(text.one_line, filter(None, lines)))


def _from_repository(quotation: Quotation, moves: Moves) -> list[str]:
    is_comment = quotation.source == "comment"
    return [
        f"Date: {quotation.at[:10]}",
        f"{'Comment' if is_comment else 'Commit'}: {quotation.conversation}",
        f"Files: {files_of(quotation, moves) or 'unknown'}",
        f"  The {quotation.source} says: {quotation.text}",
        *[f"  It is on: {quotation.did}"] * bool(quotation.did),
    ]


def _decision(decided: Disposition) -> str:
    where = f" to {decided.to}" if decided.to else ""
    return text.one_line(f"{decided.decision.capitalize()}{where} on {decided.at[:10]}")


def _evidence(entry: FiledFinding, folder: ProposalFolder) -> list[str]:
    finding = entry.finding
    if entry.is_whole_file:
        return ["As another tool wrote it:", *proposal.safe_lines(folder.read(entry.file))]
    if verb := verb_of(finding.signal):
        return [f"{verb} {finding.count} times: {finding.text}"]
    exchange = {
        proposal.SAID: finding.said,
        proposal.DID: finding.did,
        proposal.user_label(finding): finding.text,
        "Suggested name": entry.title,
    }
    notes = (text.one_line(note).removeprefix("- ") for note in entry.notes)
    return [*(f"{label}: {words}" for label, words in exchange.items() if words), *notes]
