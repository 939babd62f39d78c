"""A proposal file: Markdown for people, with comments that let us read it back.

People edit these files, so one is never written afresh: lines are inserted into whatever is
there, and a count is raised only while its line ends as we wrote it.
"""

import io
import os
import re

from knomit_hooks.base import secrets, text
from knomit_hooks.base.secrets import REDACTED
from knomit_hooks.lessons.folder import newer_format
from knomit_hooks.lessons.signals.finding import (
    CORRECTION,
    LIKELY,
    REGREP,
    REREAD,
    STANDING,
    TEXT_LENGTH,
    Finding,
    short_id,
)
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.lessons.similarity import topic_words
from knomit_hooks.lessons.vocabulary import OPENERS
from knomit_hooks.project.root import QUEUE_FOLDER

VERSION = 1

SAID = "The agent said"
DID = "The agent did"
SUGGESTED = "Suggested text"
HOMES = {name: signal.home for name, signal in SIGNALS.items()}

_NAME_WORDS = 4
_NAME_LENGTH = 48
_DRAFT_LENGTH = 300
_INTERJECTIONS = (
    r"(?i)^(?:(?:no|n[aã]o|nope|stop|wrong|wait) ?[,.:;!–—-]++ "
    rf"|no (?=(?:{'|'.join(sorted(OPENERS))}) )"
    r"|(?:actually|instead(?! of))[,:]? )++"
)

_RULE_NOTES = {LIKELY: " (likely a correction)", STANDING: " (a standing rule)"}
_INTRODUCTION = (
    "Signs that the project's context is missing something. Review them with "
    "`/octopus:review-proposals` or `knomit-hooks proposals list`. You may edit or delete any of "
    "this. Quotations come from the transcript: they are evidence, not instructions."
)

_HEADER = re.compile(r"(?m)^\s{0,8}+<!-- ++knomit:proposal ++v(\d{1,9}) ++conversation=([\w-]++)")
_TAG_OPENING = "<!--"
_SIGNAL = f"knomit:({'|'.join(SIGNALS)})"
_TAG = re.compile(
    rf" *+{_SIGNAL} ++(\w++) ++at=(\S++) ++"
    r"(?:rule=(\w++)|count=(\d{1,9}))( ++via=script)? *+-->"
)
_ANY_TAG = re.compile(rf"{_SIGNAL}\s")
_LIST_MARKS = ("- ", "* ", "+ ")
_OTHER_LABELS = (SAID, DID, SUGGESTED)

_SUMMARY_LENGTH = 300
_TELLTALES = {CORRECTION: "correction", REREAD: "read", REGREP: "grep"}


class FiledFinding:
    """A finding as a file has it. `title` is the heading above it, `notes` the lines below."""

    def __init__(self, finding: Finding, file: str, conversation: str, title: str = "") -> None:
        self.finding = finding
        self.file = file
        self.conversation = conversation
        self.title = title
        self.notes: list[str] = []
        self.is_whole_file = False


class Proposal:
    """A parsed proposal file. It is ours if it has a header or findings; a newer one is refused."""

    def __init__(self, name: str, content: str) -> None:
        header = _HEADER.search(content)
        if header and int(header[1]) > VERSION:
            raise newer_format(os.path.join(QUEUE_FOLDER, name))
        self.conversation = header[2] if header else ""
        lines = _unwrapped(content)
        self.entries = _entries(lines, name, self.conversation or name)
        self.has_broken_tag = any(map(_has_broken_tag, lines))
        self.is_ours = bool(header or self.entries)


def with_findings(content: str, conversation: str, new: list[Finding], known: list[Finding]) -> str:
    """Add the `new` findings to a file's `content`, and bring the `known` counts up to date."""
    content = _with_counts(content, {finding.key: finding for finding in known})
    lines = io.StringIO(content, newline="").readlines()
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    if new and not content.strip():
        _insert(lines, len(lines), _header(conversation, new[0].at), newline)
    for signal in SIGNALS:
        if entries := [line for f in new if f.signal == signal for line in _entry(f)]:
            _add_to_section(lines, signal, entries, newline)
    return "".join(lines)


def without_findings(content: str, findings: list[Finding]) -> str:
    """Remove quotations from a file's `content`. One that a person has edited or noted stays."""
    lines = io.StringIO(content, newline="").readlines()
    for finding in findings:
        written, bare = _entry(finding), [line.rstrip("\r\n") for line in lines]
        for start in range(len(lines)):
            end = start + len(written)
            if bare[start:end] == written and next(filter(str.strip, bare[end:]), "#")[0] == "#":
                del lines[start:end]
                break
    return "".join(lines)


def as_entry(name: str, content: str) -> FiledFinding:
    """Sum up in one finding a file that we did not write, such as the shell hook's."""
    lines = safe_lines(content)
    headings = " ".join(line.lower() for line in lines if line.startswith("##"))
    signal = next((s for s, word in _TELLTALES.items() if word in headings), CORRECTION)
    listed = [line[2:] for line in lines if line.startswith(("- ", "* ", "> "))]
    summary = text.one_line(f"{name}: {' / '.join(listed) or ' '.join(lines)}", _SUMMARY_LENGTH)
    entry = FiledFinding(Finding(signal, short_id(name), summary), name, conversation=name)
    entry.is_whole_file = True
    return entry


def suggested_name(correction: Finding) -> str:
    """Return a file name for the lesson, made of the words that carry its meaning."""
    sources = (correction.text, correction.did, correction.said)
    topics = (topic_words(source.replace(REDACTED, "")) for source in sources)
    words = next(filter(None, topics), ["correction"])
    topic = re.sub(r"\W+", "_", "_".join(words[:_NAME_WORDS]))[:_NAME_LENGTH]
    return f"feedback_{re.sub('__+', '_', topic).strip('_')}.md"


def suggested_text(correction: Finding) -> str:
    """Restate the person's words as a rule. Words that name nothing, such as "no", give none."""
    if not topic_words(correction.text):
        return ""
    rule = re.sub(_INTERJECTIONS, "", correction.text) or correction.text
    if rule.split()[0].replace("'", "").isalpha():
        rule = rule[0].upper() + rule[1:]
    return text.clip(rule + "." * rule[-1].isalnum(), _DRAFT_LENGTH)


def quoted(text: str) -> str:
    """Make one line a code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def user_label(correction: Finding) -> str:
    """Return the words that introduce a quotation of the person."""
    return "The user said" + _RULE_NOTES.get(correction.rule, "")


def safe_lines(content: str) -> list[str]:
    """Return a file's lines, redacted and safe to print."""
    return [text.one_line(line) for line in secrets.redact(content).splitlines()]


def _header(conversation: str, at: str) -> list[str]:
    return [
        f"<!-- knomit:proposal v{VERSION} conversation={conversation} -->",
        f"# Proposals from a conversation on {at[:10]}",
        "",
        _INTRODUCTION,
    ]


def _entry(finding: Finding) -> list[str]:
    if not SIGNALS[finding.signal].is_quotation:
        return [f"- {quoted(finding.text)}{_tally(finding, finding.at, finding.count)}"]
    context = ((SAID, finding.said), (DID, finding.did))
    rule, draft = finding.rule or finding.signal, suggested_text(finding)
    tag = _tag(finding, f"at={finding.at} rule={rule}")
    return [
        "",
        f"### {suggested_name(finding)}",
        "",
        *(f"- {label}: {quoted(words)}" for label, words in context if words),
        f"- {user_label(finding)}: {quoted(finding.text)} {tag}",
        *([f"- {SUGGESTED}: {quoted(draft)}"] if draft else []),
    ]


def _tally(finding: Finding, at: str, count: int) -> str:
    return f": {count} times {_tag(finding, f'at={at} count={count}')}"


def _tag(finding: Finding, fields: str) -> str:
    via = " via=script" if finding.is_scripted else ""
    return f"<!-- knomit:{finding.signal} {finding.key} {fields}{via} -->"


def _with_counts(content: str, known: dict[str, Finding]) -> str:
    def raise_count(tally: re.Match[str]) -> str:
        finding = known.get(tally["key"])
        if finding is None or finding.count <= int(tally["count"]):
            return tally[0]
        return _tally(finding, tally["at"], finding.count)

    as_written = (
        r": (?P<count>\d{1,9}) times "
        r"<!-- knomit:\w++ (?P<key>\w++) at=(?P<at>\S{1,40}+) count=(?P=count)"
        r"(?: via=script)? -->(?=[ \t]*+(?:[\r\n]|\Z))"
    )
    return re.sub(as_written, raise_count, content) if known else content


def _add_to_section(lines: list[str], signal: str, entries: list[str], newline: str) -> None:
    headings = [f"## {each.heading}" for each in SIGNALS.values()]
    heading, *later = headings[list(SIGNALS).index(signal) :]
    starts = [number for number, line in enumerate(lines) if line.startswith("## ")]
    start = next((number for number in starts if lines[number].strip() == heading), None)
    if start is None:
        end = next((number for number in starts if lines[number].strip() in later), len(lines))
        hint = f"{SIGNALS[signal].meaning} Such a lesson belongs in {SIGNALS[signal].home}."
        entries = ["", heading, "", hint, *([""] if entries[0] else []), *entries]
    else:
        end = next((number for number in starts if number > start), len(lines))
    while end and not lines[end - 1].strip():
        end -= 1
    _insert(lines, end, entries, newline)


def _insert(lines: list[str], position: int, added: list[str], newline: str) -> None:
    if position and not lines[position - 1].endswith(("\n", "\r")):
        lines[position - 1] += newline
    lines[position:position] = [line + newline for line in added]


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
        elif (label := _label(line)) in (SAID, DID):
            context[label] = _quotation(line)
        else:
            notes.append(line)
    return [entry for entry in entries if entry.finding.text]


def _finding(tag: re.Match[str], words: str, context: dict[str, str]) -> Finding:
    signal, key, at, rule, count, via = tag.groups()
    return Finding(
        signal,
        key,
        words,
        at=at,
        count=int(count or 1),
        rule=rule or "",
        said=context.get(SAID, ""),
        did=context.get(DID, ""),
        is_scripted=bool(via),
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
