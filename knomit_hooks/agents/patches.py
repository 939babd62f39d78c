"""The patches that OpenAI's models write, in Codex and in Copilot CLI.

One patch can add, update, move and delete several files. Its hunks have no line numbers, so each
becomes a replacement. Where that cannot be undone, the file is compared as after a shell command.
"""

from __future__ import annotations

from knomit_hooks.agents import api
from knomit_hooks.agents.protocol import file_at
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError

_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File", "*** Update File", "*** Delete File", "*** Move to"
_END_OF_FILE = "*** End of File"


class _Section:
    """What a patch does to one file: its `action`, and the `hunks` of rows below that."""

    def __init__(self, action: str, path: str) -> None:
        self.action = action
        self.path = path
        self.moved_to = ""
        self.hunks: list[list[str]] = [[]]

    def edits(self, cwd: str) -> list[api.ReportedEdit]:
        """Describe the change. An added file may have replaced another, whose text is unknown."""
        hunks = filter(None, self.hunks) if self.action == _UPDATE else ()
        pairs = [(_side(rows, "-"), _side(rows, "+")) for rows in hunks]
        edit = api.ReportedEdit(
            file_at(cwd, self.moved_to or self.path),
            replacements=[(old, new) for old, new in pairs if old != new],
        )
        return [edit, api.ReportedEdit(file_at(cwd, self.path))] if self.moved_to else [edit]


def patch_applied(patch: object, **common: str) -> api.ToolUsed:
    """Return the event for a patch. If it cannot be read, the files' times must tell."""
    try:
        sections = _sections(patch if isinstance(patch, str) else "")
        edits = [edit for section in sections for edit in section.edits(common["cwd"])]
    except KnomitError as flaw:
        event = api.CommandRan("", [], **common)
        event.flaw = flaw
        return event
    if any(section.moved_to or section.action == _DELETE for section in sections):
        # Files go and are renamed as they do under `rm` and `mv`.
        return api.CommandRan("", edits, **common)
    return api.FilesEdited(edits, **common)


def _sections(patch: str) -> list[_Section]:
    """Split a patch by file. A shell's here-document may be around it."""
    if _BEGIN not in patch:
        raise _unreadable(f'it has no "{_BEGIN}"')
    sections: list[_Section] = []
    rows = patch.partition(_BEGIN)[2].replace("\r\n", "\n").rstrip().split("\n")
    for number, row in enumerate(rows[1:], 2):
        # In an update, a row that begins with a space is the file's own, whatever it says.
        is_updating = bool(sections) and sections[-1].action == _UPDATE
        marker, _, path = (row.rstrip() if is_updating else row.strip()).partition(": ")
        if marker == _END and sections:
            return sections
        if marker in (_ADD, _UPDATE, _DELETE):
            sections.append(_Section(marker, path.strip()))
        elif is_updating and marker == _MOVE:
            sections[-1].moved_to = path.strip()
        elif is_updating and (row.startswith("@@") or marker == _END_OF_FILE):
            sections[-1].hunks.append([])
        elif sections and row[:1] in ("", " ", "+", "-"):
            sections[-1].hunks[-1].append(row)
        elif row.strip():
            raise _unreadable(f"its line {number} is neither a header nor part of a hunk")
    raise _unreadable(f'it has no "{_END}"')


def _side(rows: list[str], sign: str) -> str:
    """Return a hunk's text before (`-`) or after (`+`) its change."""
    return "".join(f"{row[1:]}\n" for row in rows if row[:1] in ("", " ", sign))


def _unreadable(why: str) -> KnomitError:
    return KnomitError(reasons.UNREADABLE_PATCH, f"the patch cannot be read: {why}")
