"""How the queue and its items are printed. Plain text, since a model reads it as often as not."""

import shutil
import sys

from knomit_hooks.base import text
from knomit_hooks.proposals import advice, document, foreign
from knomit_hooks.proposals.dispositions import Disposition
from knomit_hooks.proposals.folder import ProposalFolder
from knomit_hooks.proposals.item import Item
from knomit_hooks.proposals.parsing import Entry
from knomit_hooks.signals.finding import CORRECTION, REREAD

NEXT_STEP = (
    "Review with /octopus:review-proposals in Claude Code, or `knomit-hooks proposals show ID`."
)

_EMPTY = "Nothing is waiting. `knomit-hooks proposals backfill` looks in earlier conversations."
_PIPED_WIDTH = 400
_NARROWEST = 70
_MOST_SHOWN = 8


def as_json(item: Item) -> dict[str, object]:
    return {
        "id": item.id,
        "signal": item.signal,
        "text": item.text,
        "sessions": item.sessions,
        "recurred": item.recurred,
    }


def listing(items: list[Item]) -> str:
    if not items:
        return _EMPTY
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    lines = [f"{'ID':<8}  {'SIGNAL':<10}  SESSIONS  TEXT"]
    for item in items:
        flag = "[recurred] " if item.recurred else ""
        line = f"{item.id:<8}  {item.signal:<10}  {item.sessions:>8}  {flag}{item.text}"
        lines.append(text.clip(line, max(width, _NARROWEST)))
    return "\n".join([*lines, "", NEXT_STEP])


def details(item: Item, folder: ProposalFolder) -> str:
    lines = [
        f"{item.id}: {item.signal}, in {text.counted(item.sessions, 'conversation')}",
        f"Text: {item.text}",
        f"Suggested home: {advice.HOMES.get(item.signal, 'none')}",
        *map(_decision, item.decisions),
    ]
    if item.recurred:
        lines.append("Recurred: it was written down, and has happened again since.")
    for entry in item.entries[::-1][:_MOST_SHOWN]:
        lines += ["", f"File: {text.one_line(folder.path_of(entry.file))}"]
        lines += [f"  {line}" for line in _evidence(entry, folder)]
    if len(item.entries) > _MOST_SHOWN:
        lines += ["", f"({len(item.entries) - _MOST_SHOWN} earlier ones left out)"]
    return "\n".join(lines)


def _decision(decided: Disposition) -> str:
    where = f" to {decided.to}" if decided.to else ""
    return text.one_line(f"{decided.decision.capitalize()}{where} on {decided.at[:10]}")


def _evidence(entry: Entry, folder: ProposalFolder) -> list[str]:
    finding = entry.finding
    if entry.is_whole_file:
        return ["As another tool wrote it:", *foreign.safe_lines(folder.read(entry.file))]
    if finding.signal != CORRECTION:
        verb = "Read" if finding.signal == REREAD else "Searched for"
        return [f"{verb} {finding.count} times: {finding.text}"]
    exchange = {
        document.SAID: finding.said,
        document.DID: finding.did,
        document.user_label(finding): finding.text,
        "Suggested name": entry.title,
    }
    notes = (text.one_line(note).removeprefix("- ") for note in entry.notes)
    return [*(f"{label}: {words}" for label, words in exchange.items() if words), *notes]
