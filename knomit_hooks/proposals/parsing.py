"""Read a proposal file back, however it has been edited since."""

import os
import re

from knomit_hooks.base import text
from knomit_hooks.proposals import document
from knomit_hooks.proposals.folder import RELATIVE_PATH, newer_format
from knomit_hooks.signals.finding import TEXT_LENGTH, Finding
from knomit_hooks.signals.registry import SIGNALS

_HEADER = re.compile(r"(?m)^\s{0,8}+<!-- ++knomit:proposal ++v(\d{1,9}) ++conversation=([\w-]++)")
_TAG_OPENING = "<!--"
_SIGNAL = f"knomit:({'|'.join(SIGNALS)})"
_TAG = re.compile(
    rf" *+{_SIGNAL} ++(\w++) ++at=(\S++) ++"
    r"(?:rule=(\w++)|count=(\d{1,9})) *+-->"
)
_ANY_TAG = re.compile(rf"{_SIGNAL}\s")
_LIST_MARKS = ("- ", "* ", "+ ")
_OTHER_LABELS = (document.SAID, document.DID, document.SUGGESTED)


class FiledFinding:
    """A finding as a file has it. `title` is the heading above it, `notes` the lines below."""

    def __init__(self, finding: Finding, file: str, conversation: str, title: str = "") -> None:
        self.finding = finding
        self.file = file
        self.conversation = conversation
        self.title = title
        self.notes: list[str] = []
        self.is_whole_file = False


# The name in release 0.1.0.
Entry = FiledFinding


class Proposal:
    """A parsed proposal file. It is ours if it has a header or findings; a newer one is refused."""

    def __init__(self, name: str, content: str) -> None:
        header = _HEADER.search(content)
        if header and int(header[1]) > document.VERSION:
            raise newer_format(os.path.join(RELATIVE_PATH, name))
        self.conversation = header[2] if header else ""
        lines = _unwrapped(content)
        self.entries = _entries(lines, name, self.conversation or name)
        self.has_broken_tag = any(map(_has_broken_tag, lines))
        self.is_ours = bool(header or self.entries)


def _unwrapped(content: str) -> list[str]:
    """List the lines, with each item of a list on one, however an editor has wrapped it."""
    lines: list[list[str]] = []
    is_open = False
    for line in map(str.strip, content.splitlines()):
        if is_open and line and not line.startswith((*_LIST_MARKS, "#")):
            lines[-1].append(line)
        elif line:
            lines.append([line])
        is_open = bool(line) and lines[-1][0].startswith(_LIST_MARKS) and not line.endswith("-->")
    return [" ".join(pieces) for pieces in lines]


def _label(line: str) -> str:
    return line.partition(":")[0].lstrip("-*+ ")


def _tag_in(line: str) -> tuple[str, re.Match[str] | None]:
    """Return what comes before the line's tag, and the tag. The agent's words can quote one."""
    visible, _, comment = line.rpartition(_TAG_OPENING)
    return visible, _TAG.match(comment) if visible and _label(line) not in _OTHER_LABELS else None


def _has_broken_tag(line: str) -> bool:
    return (
        bool(_ANY_TAG.search(line)) and _label(line) not in _OTHER_LABELS and not _tag_in(line)[1]
    )


def _entries(lines: list[str], name: str, conversation: str) -> list[FiledFinding]:
    entries = []
    context: dict[str, str] = {}
    title = ""
    notes: list[str] = []
    for line in lines:
        visible, tag = _tag_in(line)
        if tag:
            finding = _finding(tag, _quotation(visible), context)
            entry = FiledFinding(finding, name, conversation, title)
            entries.append(entry)
            context, notes = {}, entry.notes
            notes += filter(None, [tag.string[tag.end() :].strip()])
        elif line.startswith("#"):
            context, notes, title = {}, [], text.one_line(line.lstrip("# "))
        elif (label := _label(line)) in (document.SAID, document.DID):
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
