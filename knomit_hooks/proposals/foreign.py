"""Proposal files that we did not write, such as the shell hook's. Each is one item, as it is."""

from knomit_hooks.base import text
from knomit_hooks.proposals.parsing import FiledFinding
from knomit_hooks.signals import redaction
from knomit_hooks.signals.finding import CORRECTION, REGREP, REREAD, Finding, short_id

_SUMMARY_LENGTH = 300
_TELLTALES = {CORRECTION: "correction", REREAD: "read", REGREP: "grep"}


def as_entry(name: str, content: str) -> FiledFinding:
    """Return a whole file as one finding, summed up in a line."""
    lines = safe_lines(content)
    headings = " ".join(line.lower() for line in lines if line.startswith("##"))
    signal = next((s for s, word in _TELLTALES.items() if word in headings), CORRECTION)
    listed = [line[2:] for line in lines if line.startswith(("- ", "* ", "> "))]
    summary = text.one_line(f"{name}: {' / '.join(listed) or ' '.join(lines)}", _SUMMARY_LENGTH)
    entry = FiledFinding(Finding(signal, short_id(name), summary), name, conversation=name)
    entry.is_whole_file = True
    return entry


def safe_lines(content: str) -> list[str]:
    """Return a file's lines, redacted and safe to print."""
    return [text.one_line(line) for line in redaction.redact(content).splitlines()]
