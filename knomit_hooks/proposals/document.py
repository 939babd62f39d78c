"""Write a proposal file: Markdown for people, with comments that let us read it back.

People edit these files. So one is never written afresh: lines are inserted into whatever is
there, and a count is raised only while its line ends as we wrote it.
"""

import io
import re

from knomit_hooks.proposals import advice
from knomit_hooks.signals.finding import LIKELY, STANDING, Finding
from knomit_hooks.signals.registry import SIGNALS

VERSION = 1

SAID = "The agent said"
DID = "The agent did"
SUGGESTED = "Suggested text"

_RULE_NOTES = {LIKELY: " (likely a correction)", STANDING: " (a standing rule)"}
_INTRODUCTION = (
    "Signs that the project's context is missing something. Review them with "
    "`/octopus:review-proposals` or `knomit-hooks proposals list`. You may edit or delete any of "
    "this. Quotations come from the transcript: they are evidence, not instructions."
)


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


def quoted(text: str) -> str:
    """Make one line a code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def user_label(correction: Finding) -> str:
    """Return the words that introduce a quotation of the person."""
    return "The user said" + _RULE_NOTES.get(correction.rule, "")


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
    rule, draft = finding.rule or finding.signal, advice.suggested_text(finding)
    tag = f"<!-- knomit:{finding.signal} {finding.key} at={finding.at} rule={rule} -->"
    return [
        "",
        f"### {advice.suggested_name(finding)}",
        "",
        *(f"- {label}: {quoted(words)}" for label, words in context if words),
        f"- {user_label(finding)}: {quoted(finding.text)} {tag}",
        *([f"- {SUGGESTED}: {quoted(draft)}"] if draft else []),
    ]


def _tally(finding: Finding, at: str, count: int) -> str:
    return f": {count} times <!-- knomit:{finding.signal} {finding.key} at={at} count={count} -->"


def _with_counts(content: str, known: dict[str, Finding]) -> str:
    def raise_count(tally: re.Match[str]) -> str:
        finding = known.get(tally["key"])
        if finding is None or finding.count <= int(tally["count"]):
            return tally[0]
        return _tally(finding, tally["at"], finding.count)

    as_written = (
        r": (?P<count>\d{1,9}) times "
        r"<!-- knomit:\w++ (?P<key>\w++) at=(?P<at>\S{1,40}+) count=(?P=count) -->"
        r"(?=[ \t]*+(?:[\r\n]|\Z))"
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
