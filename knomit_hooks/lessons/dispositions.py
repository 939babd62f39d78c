"""The decisions that a person has made, one JSON object a line, beside the proposals."""

import json
import re
from typing import NamedTuple

from knomit_hooks.base import jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.folder import (
    DISPOSITIONS,
    ProposalFolder,
    moment_of,
    newer_format,
    timestamp,
)
from knomit_hooks.lessons.signals.registry import SIGNALS

VERSION = 1

PROMOTED = "promoted"
ARCHIVED = "archived"
DISCARDED = "discarded"
_DECISIONS = (PROMOTED, ARCHIVED, DISCARDED)


class Disposition(NamedTuple):
    """A person's decision on an item.

    `findings` maps each key that was decided on to its text, which outlives the proposal file.
    `apart` holds the keys of similar findings that were in other items, and so were not decided on.
    """

    id: str
    decision: str
    at: str
    to: str | None
    signal: str
    findings: dict[str, str]
    apart: tuple[str, ...] = ()


def read_dispositions(folder: ProposalFolder, warnings: list[str]) -> list[Disposition]:
    """Return the decisions oldest first, adding to `warnings` for each line that is not one."""
    found = []
    for number, line in enumerate(folder.read(DISPOSITIONS).splitlines(), 1):
        if line.strip():
            where = f"{folder.path_of(DISPOSITIONS)}, line {number}"
            if disposition := _parse(line, where):
                found.append(disposition)
            else:
                warnings.append(f"{where} is not a decision and was ignored; fix or delete it")
    return found


def check_format(folder: ProposalFolder) -> None:
    """Raise if any decision is in a newer format, without the cost of parsing them all."""
    if re.search(rf'"version":\s*+(?!{VERSION}\b)\d', folder.read(DISPOSITIONS)):
        read_dispositions(folder, [])


def append(folder: ProposalFolder, disposition: Disposition, *others: Disposition) -> None:
    """Add decisions to the file in one write. Call it inside `folder.writing()`."""
    records = ({"version": VERSION, **each._asdict()} for each in (disposition, *others))
    folder.append(DISPOSITIONS, "".join(f"{json.dumps(record)}\n" for record in records))


def _parse(line: str, where: str) -> Disposition | None:
    try:
        record = jsondata.parse(line, where)
    except KnomitError:
        return None
    match record:
        case {"version": int(version)} if version > VERSION:
            raise newer_format(where)
        case {
            "id": str(identifier),
            "decision": str(decision),
            "at": str(at),
            "signal": str(signal),
            "findings": dict(findings),
        } if decision in _DECISIONS and signal in SIGNALS and (moment := moment_of(at)):
            texts = {key: text.one_line(str(words)) for key, words in findings.items()}
            to = None if record.get("to") is None else str(record["to"])
            listed = record.get("apart")
            apart = tuple(map(str, listed)) if isinstance(listed, list) else ()
            # Times are compared as text, which takes one spelling.
            identifier, at = text.one_line(identifier), timestamp(moment)
            return Disposition(identifier, decision, at, to, signal, texts, apart)
    return None
