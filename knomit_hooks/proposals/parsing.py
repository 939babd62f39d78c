"""Reading a proposal file back, however it has been edited since."""

import os
import re

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.proposals import document
from knomit_hooks.proposals.folder import RELATIVE_PATH
from knomit_hooks.signals.finding import TEXT_LENGTH, Finding

_HEADER = re.compile(r"(?m)^\s{0,8}+<!-- ++knomit:proposal ++v(\d{1,9}) ++conversation=([\w-]++)")
_TAG_OPENING = "<!--"
_TAG = re.compile(
    r" *+knomit:(correction|reread|regrep) ++(\w++) ++at=(\S++) ++"
    r"(?:rule=(\w++)|count=(\d{1,9})) *+-->[^`]*+"
)


class Entry:
    """A finding as a file has it. `title` is the heading above it, `notes` the lines below."""

    def __init__(self, finding: Finding, file: str, conversation: str, title: str = "") -> None:
        self.finding = finding
        self.file = file
        self.conversation = conversation
        self.title = title
        self.notes: list[str] = []
        self.is_whole_file = False


class Proposal:
    """A file of ours has a header or findings. One in a newer format is refused."""

    def __init__(self, name: str, content: str) -> None:
        header = _HEADER.search(content)
        if header and int(header[1]) > document.VERSION:
            message = f"{os.path.join(RELATIVE_PATH, name)} is in a newer format"
            raise KnomitError("newer_format", f"{message}; upgrade knomit-claude")
        self.conversation = header[2] if header else ""
        self.entries = _entries(content, name, self.conversation or name)
        self.is_ours = bool(header or self.entries)


def _entries(content: str, name: str, conversation: str) -> list[Entry]:
    entries = []
    context: dict[str, str] = {}
    title = ""
    notes: list[str] = []
    for line in filter(None, map(str.strip, content.splitlines())):
        visible, _, comment = line.rpartition(_TAG_OPENING)
        if tag := _TAG.fullmatch(comment) if visible else None:
            entry = Entry(_finding(tag, _quotation(visible), context), name, conversation, title)
            entries.append(entry)
            context, notes = {}, entry.notes
        elif line.startswith("#"):
            context, notes, title = {}, [], text.one_line(line.lstrip("# "))
        elif (label := line.partition(":")[0].lstrip("-*+ ")) in (document.SAID, document.DID):
            context[label] = _quotation(line)
        else:
            notes.append(line)
    return [entry for entry in entries if entry.finding.text]


def _finding(tag: re.Match[str], words: str, context: dict[str, str]) -> Finding:
    signal, key, at, rule, count = tag.groups()
    return Finding(
        signal,
        key,
        words,
        at=at,
        count=int(count or 1),
        rule=rule or "",
        said=context.get(document.SAID, ""),
        did=context.get(document.DID, ""),
    )


def _quotation(line: str) -> str:
    """Return a line's code span, or what follows its label if a person wrote there freely."""
    label, opening, rest = line.partition("`")
    if not opening or label.partition(":")[2].strip():
        return text.one_line(line.partition(":")[2], TEXT_LENGTH)
    fence = "`" * (len(rest) - len(rest.lstrip("`")) + 1)
    inside, closing, after = rest.lstrip("`").rpartition(fence)
    # Words added after a message are part of it. After a path or a pattern comes its count.
    added = after if ":" in label or not closing else ""
    return text.one_line(inside + added, TEXT_LENGTH)
