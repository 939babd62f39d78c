"""A transcript of Claude Code's."""

from __future__ import annotations

from knomit_hooks.agents.claude import rows
from knomit_hooks.agents.jsonl import JsonlTranscript

_HEAD_BYTES = 512
_TYPE_KEY = b'"type":"'
_WANTED_TYPES = tuple(f'{name}"'.encode() for name in rows.ROW_TYPES)
# Searching is several times faster for bytes that end in a rare one.
_ROW_MARK = b'{"parentU'


class ClaudeTranscript(JsonlTranscript):
    """Each row stands alone, and the file is named for its conversation."""

    compaction_marks = (b"compact_boundary", b"isCompactSummary")
    events_in = new_events_in = staticmethod(rows.events_in)

    def is_surely_unwanted(self, line: bytes) -> bool:
        key = line.find(_TYPE_KEY, 0, _HEAD_BYTES)
        return (
            key > 0
            and not line.startswith(_WANTED_TYPES, key + len(_TYPE_KEY))
            # With another brace before it, this would be the type of something inside the row.
            and line.find(b"{", 1, key) < 0
            # A second row can follow on the same line.
            and line.find(_ROW_MARK, 1) < 0
            and (b"}{" not in line or b'}{"' not in line)
        )


TRANSCRIPT = ClaudeTranscript
