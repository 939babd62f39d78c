"""Which of the ranges that facts cite in a file a change has touched.

The conversation remembers where each range sat after the last change, and its digest. That spares
later edits a git process, and tells what a shell command did when no earlier text is known.
"""

from __future__ import annotations

from knomit_hooks.anchors.digests import cited_lines, digest_of, find_digest
from knomit_hooks.anchors.lines import Edit, Span, clamped, split_lines, with_lf
from knomit_hooks.base import state, text
from knomit_hooks.facts.refs import parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.api import Call, Hunk
    from knomit_hooks.memory.conversation import Conversation
    from knomit_hooks.memory.watch import ChangedFile


def touched_ranges(
    call: Call,
    conversation: Conversation,
    change: ChangedFile,
    refs: set[str],
    digests: dict[str, str],
) -> dict[str, bool]:
    """Say of each of `refs` whether `change` touched its lines. Those in doubt are left out."""
    report, on_disk = change.report, change.read()
    after = as_bytes(report.after) if report and report.after is not None else on_disk
    if after is None:
        return {}
    ranges = _Ranges(call, change.top, _plain(after), digests, conversation.load(_record(change)))
    # git cannot follow lines through a file that it does not see as lines.
    ranges.can_ask_git = on_disk is None or _plain(on_disk) == on_disk
    before = _text_before(change, _plain(after))
    if before is not None:
        touched = ranges.compare_with(_plain(before), refs)
    else:
        touched = ranges.compare_with_digests(refs)
        if change.committed is not None:
            touched |= ranges.compare_with(_plain(change.committed), refs - set(touched))
        ranges.place(refs - set(touched))
    conversation.save(_record(change), ranges.to_remember())
    return touched


def forget_ranges(conversation: Conversation, change: ChangedFile) -> None:
    """Forget where the ranges of a file sat, since a checkout has replaced its text."""
    if conversation.load(_record(change)):
        conversation.save(_record(change), {})


def _record(change: ChangedFile) -> str:
    return f"ranges-{state.fingerprint(change.path)}"


def _plain(content: bytes) -> bytes:
    """Return a file that is in UTF-16, or whose lines end in CR alone, as UTF-8 with LF."""
    if text.is_wide(content):
        content = as_bytes(text.decode(content))
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _text_before(change: ChangedFile, after: bytes) -> bytes | None:
    if change.report is None:
        return None
    if change.report.before is not None:
        return as_bytes(change.report.before)
    if (lines := undo(change.report.hunks, split_lines(after))) is not None:
        return b"".join(line + b"\n" for line in lines)
    return undo_replacements(change.report.replacements, with_lf(after))


def undo(hunks: list[Hunk], lines: list[bytes]) -> list[bytes] | None:
    """Return `lines` as they were before `hunks`, or None if there are none or they do not fit."""
    if not hunks:
        return None
    before: list[bytes] = []
    position = 0
    for first_line, rows in hunks:
        start = max(first_line - 1, position)
        before += lines[position:start]
        position = start
        for row in rows:
            if row.startswith("-"):
                before.append(as_bytes(row[1:].removesuffix("\r")))
            elif row.startswith(" "):
                # The file's own line, since the client turns an Edit's tabs into spaces.
                before += lines[position : position + 1]
            position += row.startswith(("+", " "))
    return before + lines[position:] if position <= len(lines) else None


def undo_replacements(replacements: list[tuple[str, str]], content: bytes) -> bytes | None:
    """Return `content` as it was before `replacements`, or None if the place of one is in doubt."""
    for old, new in reversed(replacements):
        if not (old and new and content.count(as_bytes(new)) == 1):
            return None
        content = content.replace(as_bytes(new), as_bytes(old))
    return content if replacements else None


def as_bytes(text: str) -> bytes:
    """Encode a file's text as an agent reported it."""
    return text.encode("utf-8", "replace")


def _resized(edit: Edit, span: Span) -> Span | None:
    """Return the new span if the whole edit lies within `span`. Most do, and need no difflib."""
    (first, last), growth = span, len(edit.new) - len(edit.old)
    is_within = edit.old[: first - 1] == edit.new[: first - 1] and (
        first <= last + growth and edit.old[last:] == edit.new[last + growth :]
    )
    return (first, last + growth) if is_within else None


class _Ranges:
    """Follows cited ranges into the new text of a file. A place of None is a removed range."""

    def __init__(
        self, call: Call, top: str, after: bytes, digests: dict[str, str], saved: dict[str, object]
    ) -> None:
        self._call = call
        self._top = top
        self._text = after
        self._digests = digests
        self._saved = saved
        self._places: dict[str, Span | None] = {}
        self._shift = 0
        self._lines = split_lines(after)
        self.can_ask_git = True

    def compare_with(self, before: bytes, refs: set[str]) -> dict[str, bool]:
        """Judge each of `refs` by the file's earlier text."""
        edit = Edit(split_lines(before), self._lines)
        found = (
            (ref, self._as_last_seen(ref, edit.old) or self._as_cited(ref, edit.old))
            for ref in sorted(refs)
        )
        spans = {ref: span for ref, span in found if span}
        spans |= self._locate(before, refs - set(spans))
        touched = {}
        for ref in refs:
            if ref not in spans and self.can_ask_git:
                # Its lines were removed before this change.
                self._places[ref], touched[ref] = None, False
            elif ref in spans and (span := clamped(spans[ref], edit.old)):
                intact = edit.find_intact(span)
                touched[ref] = intact is None
                self._places[ref] = intact or _resized(edit, span) or edit.find_changed(span)
        return touched

    def compare_with_digests(self, refs: set[str]) -> dict[str, bool]:
        """Judge those of `refs` that were seen before, or are still as their fact has them."""
        touched = {}
        for ref in sorted(refs):
            if ref in self._saved:
                self._places[ref] = self._as_last_seen(ref, self._lines)
                touched[ref] = self._saved[ref] is not None and self._places[ref] is None
            elif place := self._as_cited(ref, self._lines):
                self._places[ref], touched[ref] = place, False
        self.place({ref for ref in touched if touched[ref]})
        return touched

    def place(self, refs: set[str]) -> None:
        """Find where `refs` sit in the new text, so that the next change can be judged."""
        self._places |= self._locate(self._text, refs)

    def to_remember(self) -> dict[str, object]:
        """Return the place and digest of each range that was judged."""
        return {
            ref: [*span, digest] if span and (digest := digest_of(self._lines, span)) else None
            for ref, span in self._places.items()
        }

    def _as_last_seen(self, ref: str, lines: list[bytes]) -> Span | None:
        match self._saved.get(ref):
            case [int(first), int(last), str(digest)]:
                return self._find(lines, (first, last), digest)
        return None

    def _as_cited(self, ref: str, lines: list[bytes]) -> Span | None:
        cited = parse_ref(ref)
        if cited and cited.lines and ref in self._digests:
            return self._find(lines, cited.lines, self._digests[ref])
        return None

    def _find(self, lines: list[bytes], span: Span, digest: str) -> Span | None:
        """Find lines by their digest. They have often moved just as far as the last ones found."""
        for shift in (0, self._shift):
            if digest_of(lines, guess := (span[0] + shift, span[1] + shift)) == digest:
                return guess
        if found := find_digest(lines, span, digest):
            self._shift = found[0] - span[0]
        return found

    def _locate(self, content: bytes, refs: set[str]) -> dict[str, Span]:
        if not (refs and self.can_ask_git):
            return {}
        return cited_lines(
            self._top, content, refs, self._digests, self._call.deadline.seconds_left()
        )
