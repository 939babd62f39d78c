"""After a read, by a tool or the shell: the titles of a few facts about the file."""

from __future__ import annotations

import os

from knomit_hooks.agents.api import Call, CommandRan, FilesRead, ReportedRead, Response, skipped
from knomit_hooks.base import reasons, text
from knomit_hooks.memory.watch.reads import Hint, after_read
from knomit_hooks.project import activity
from knomit_hooks.project.settings import READ_FACTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.memory.watch.pointers import Pointer

_MOST_CHARACTERS = 700
_HEADING = "knomit: the team's facts about {}:"
_LAST_LINE = "knomit: reads will list no more facts. Run /knomit-recall before you change a file."
_FILE_LENGTH = 60
_MARKS_LENGTH = 140
# Titles are cut to each of these in turn, before a fact is left for a later read.
_TITLE_LENGTHS = (200, 150, 110, 80)
# Of the files that one command prints.
_MOST_FILES = 50


def respond(call: Call, event: FilesRead) -> Response:
    """Give the titles that are due after `event`."""
    return _titles(call, event.reads)


def respond_to_command(call: Call, event: CommandRan, size: int) -> Response | None:
    """Do the same for any files that a command printed, if `size` characters are room enough."""
    if "post-read" in call.settings.disabled_hooks() or size < _MOST_CHARACTERS:
        return None
    from knomit_hooks.agents.effects import files_printed

    printed = files_printed(event.command, event.cwd, event.is_powershell)
    reads = [ReportedRead(path, lines) for path, lines in printed if os.path.isfile(path)]
    return _titles(call, reads[:_MOST_FILES]) if reads else None


def _titles(call: Call, reads: list[ReportedRead]) -> Response:
    if not (most := call.settings.read_facts()):
        return skipped(reasons.DISABLED, f"switched off by {READ_FACTS}=0")
    room = call.agent.room.of(_MOST_CHARACTERS)
    hint = after_read(call, reads, most, lambda pointers, left: _word(pointers, room, left))
    told = {activity.READS_ANSWERED: 1, activity.FACTS_ON_READS: len(hint.pointers)}
    return Response(hint.text, cause=hint.cause, told=told if hint.pointers else None)


def _word(pointers: list[Pointer], room: text.Room, left: int) -> Hint:
    """Word what fits in `room`. Of the `left` characters, enough remain for the last line."""
    hint = _fitted(pointers, room)
    if room.of(left).after(hint.text + _LAST_LINE).size >= 0:
        return hint
    hint = _fitted(pointers, room.of(min(room.size, left)).after(f"\n{_LAST_LINE}"))
    return Hint(f"{hint.text}\n{_LAST_LINE}".lstrip(), hint.pointers, is_last=True)


def _fitted(pointers: list[Pointer], room: text.Room) -> Hint:
    """List the facts that fit, in their order. A path is never cut, since it is to be looked up."""
    hint = Hint()
    for pointer in pointers:
        more = [*hint.pointers, pointer]
        listings = (_listing(more, length) for length in _TITLE_LENGTHS)
        if listing := next((one for one in listings if room.after(one).size >= 0), ""):
            hint = Hint(listing, more)
    return hint


def _listing(pointers: list[Pointer], title_length: int) -> str:
    files = [_short_name(pointer.file) for pointer in pointers]
    is_one_file = len({pointer.file for pointer in pointers}) == 1
    lines = [_HEADING.format(files[0] if is_one_file else "these files")]
    for pointer, file in zip(pointers, files, strict=True):
        fact, verdict = pointer.fact, pointer.verdict
        line = f"{text.one_line(fact.title, title_length)} ({text.one_line(fact.path)})"
        if verdict is not None and (marks := verdict.in_words(most=1)):
            line += f" [{text.clip(marks, _MARKS_LENGTH)}]"
        lines.append(f"- {line}" if is_one_file else f"- {file}: {line}")
    return "\n".join(lines)


def _short_name(file: str) -> str:
    name = text.one_line(file)
    return name if len(name) <= _FILE_LENGTH else f"…{name[1 - _FILE_LENGTH :]}"
