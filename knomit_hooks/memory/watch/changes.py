"""The files that an agent has changed: those that it reports, and those whose times show it."""

from __future__ import annotations

import os
import stat
import time

from knomit_hooks.base import files, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import folders_above
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import places_in_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knomit_hooks.agents.api import CommandRan, ReportedEdit
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.conversation import Conversation
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.index import Index

# The stamp of a file that is not there.
_GONE = 0.0
# A look at more files than this takes longer than the rest of the hook.
_MANY_FILES = 2000
_CONVERSIONS = (b"filter", b"working-tree-encoding", b"ident")


class ChangedFile:
    """One changed file of the project.

    top        the checkout that holds it
    names      what facts may call it, relative to `top`
    report     what the agent said of the change; None if only the file's times tell of it
    committed  after a shell command, its text in the last commit that the command did not make
    """

    __slots__ = ("committed", "is_deleted", "names", "report", "top")

    def __init__(self, top: str, names: list[str], report: ReportedEdit | None = None) -> None:
        self.top = top
        self.names = names
        self.report = report
        self.committed: bytes | None = None
        self.is_deleted = False

    @property
    def path(self) -> str:
        """The file's absolute path."""
        return os.path.join(self.top, *self.names[0].split("/"))

    @property
    def is_fact_file(self) -> bool:
        """Whether it lies in a local store's folder."""
        return LOCAL_FOLDER in self.names[0].split("/")

    def read(self) -> bytes | None:
        """Return the file's content now, or None if it is gone, unreadable or huge."""
        try:
            return files.read_bytes(self.path)
        except KnomitError:
            return None

    def text_before(self, after: bytes) -> bytes | None:
        """Return the text that the change turned into `after`, if the report is enough to tell."""
        from knomit_hooks.anchors import lines

        if self.report is None:
            return None
        if self.report.before is not None:
            return text.encode(self.report.before)
        after = lines.as_plain_text(after)
        if (rows := lines.undo_hunks(self.report.hunks, lines.split_lines(after))) is not None:
            return b"".join(row + b"\n" for row in rows)
        return lines.undo_replacements(self.report.replacements, lines.with_lf(after))


def locate(project: Project, path: str, report: ReportedEdit | None = None) -> ChangedFile | None:
    """Place the file at `path` in one of the project's checkouts. None means that it is outside."""
    places = places_in_project(project, path)
    return ChangedFile(places[0][0], [name for _, name in places], report) if places else None


def names_a_conversion(top: str, names: list[str]) -> bool:
    """Say whether git might filter or re-encode one of these files. Mostly it need not be asked."""
    folders = {folder for name in names for folder in folders_above(name)}
    for file in [".git/info/attributes", *(os.path.join(f, ".gitattributes") for f in folders)]:
        rules = (files.read_bytes(os.path.join(top, file)) or b"").replace(b"filter=lfs", b"")
        if any(word in rules for word in _CONVERSIONS):
            return True
    return False


def working_top(project: Project, cwd: str) -> str:
    """Return the top of the checkout that the agent is in, which may be another worktree."""
    here = locate(project, os.path.join(cwd, "file"))
    return here.top if here else project.top


class FileWatch:
    """When a conversation last looked at one checkout, and which changes there it has dealt with.

    Each worktree has its own, since subagents work in several at once. It looks after every shell
    command, so it only asks the system for times, and starts git only when files come or go in a
    folder that facts cover. With no earlier look on record, it goes back to `began_at`.
    """

    def __init__(self, conversation: Conversation, top: str, began_at: float) -> None:
        self._began_at = began_at
        self._conversation = conversation
        self.failure: KnomitError | None = None
        self._top = top
        self._name = f"watch-{state.fingerprint(top)}"

    def begin(self) -> None:
        """Start afresh: nothing that was done before `began_at` is the conversation's doing."""
        record = {"since": self._began_at, "stamps": {}, "listing": _listing(self._top)}
        self._conversation.save(self._name, record)

    def dealt_with(self, names: list[str]) -> None:
        """Keep changes that the agent has reported from being noticed a second time."""
        with self._conversation.lock(self._name):
            record = self._load()
            record["stamps"].update((name, _stamp(f"{self._top}/{name}")) for name in names)
            self._conversation.save_locked(self._name, record)

    def changes(
        self, index: Index, command: CommandRan | None, deadline: Deadline, *, is_index_whole: bool
    ) -> list[ChangedFile]:
        """List the files that facts are about and that changed or went since the last look.

        After a `command` that only reads, a long look is left to the next, which covers its time.
        """
        top = self._top
        with self._conversation.lock(self._name):
            record, now = self._load(), time.time()
            if command and record.get("is_long") and _only_reads(command):
                return []
            since, stamps = record["since"], record["stamps"]
            listing = _listing(top)
            outermost = _changed(top, {*listing, *record["listing"]}, since)
            recent = {name: stamp for name, stamp in outermost if index.facts_citing(name)}
            places = set(index.places())
            names = places.union(index.nested_files())
            named, folders = _changed_nested(top, names, since)
            # A folder that has gone is known only by its name.
            gone = (text.encode(name) for name in named if named[name] == _GONE)
            covered = places.intersection([*folders, *gone])
            others = self._files_below(covered, deadline) - names if covered else set()
            named |= _changed_nested(top, others, since)[0]
            # A file that a tool made since the last look is in no listing, and may have gone again.
            named.update(_changed(top, {name for name in stamps if stamps[name] != _GONE}, since))
            record["is_long"] = len(names) + len(others) > _MANY_FILES
            recent.update((name, named[name]) for name in named if _matters(name, index))
            found = [name for name, stamp in recent.items() if stamps.get(name) != stamp]
            # Until the index is whole, the next look must cover this stretch of time again.
            if is_index_whole and not self.failure:
                record["since"] = since = max(since, now - files.CLOCK_LAG)
                record["listing"] = listing
            stamps.update(recent)
            record["stamps"] = {n: at for n, at in stamps.items() if at > since or at == _GONE}
            self._conversation.save_locked(self._name, record)
        return [ChangedFile(top, [name]) for name in sorted(found)]

    def _files_below(self, folders: set[bytes], deadline: Deadline) -> set[bytes]:
        """List the files in `folders`, now and at the last look. If git fails, none are known."""
        from knomit_hooks.memory.watch.kept_listing import files_below

        try:
            return files_below(self._top, folders, self._conversation, deadline)
        except KnomitError as failure:
            self.failure = failure
            return set()

    def _load(self) -> dict[str, Any]:
        record = self._conversation.load(self._name)
        match record:
            case {"since": float(), "stamps": dict(), "listing": list()}:
                return record
        # No session has started here, so only this tool call is known to be the conversation's.
        return {"since": self._began_at, "stamps": {}, "listing": []}


def _only_reads(command: CommandRan) -> bool:
    from knomit_hooks.agents.readers import only_reads

    return only_reads(command.command, powershell=command.is_powershell)


def _changed(top: str, names: set[str], since: float) -> Iterator[tuple[str, float]]:
    """Yield each of `names` that has changed or gone, with its stamp."""
    for name in names:
        stamp = _stamp(f"{top}/{name}")
        if stamp > since or (stamp == _GONE and not os.path.lexists(f"{top}/{name}")):
            yield name, stamp


def _changed_nested(
    top: str, names: set[bytes], since: float
) -> tuple[dict[str, float], list[bytes]]:
    """Do the same for thousands of names, some of which never were files. Folders come second."""
    prefix = os.fsencode(top) + b"/"
    recent, missing, folders = [], [], []
    for name in names:
        try:
            status = os.stat(prefix + name)
        except (OSError, ValueError):
            missing.append(name)
            continue
        if status.st_mode & stat.S_IFDIR:
            folders.append(name)
        elif status.st_ctime > since or status.st_mtime > since:
            recent.append(name)
    known: dict[bytes, float] = {}
    # Deleting a file changes its folder, or the nearest one that is left.
    recent += [name for name in missing if _folder_stamp(prefix, name, known) > since]
    changed = _changed(top, {name.decode("utf-8", "replace") for name in recent}, since)
    return dict(changed), folders


def _matters(name: str, index: Index) -> bool:
    return index.is_checked(name) or bool(index.facts_naming(name))


def _folder_stamp(prefix: bytes, name: bytes, known: dict[bytes, float]) -> float:
    parts = name.split(b"/")[:-1]
    for depth in range(len(parts), -1, -1):
        folder = b"/".join(parts[:depth])
        if folder not in known:
            known[folder] = _stamp(prefix + folder, stat.S_IFDIR)
        if known[folder] != _GONE:
            break
    return known[folder]


def _stamp(path: str | bytes, kind: int = stat.S_IFREG) -> float:
    """Return when a file of this kind last changed. `mv` and `cp -p` move only its ctime."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _GONE
    return max(status.st_ctime, status.st_mtime) if stat.S_IFMT(status.st_mode) == kind else _GONE


def _listing(top: str) -> list[str]:
    try:
        return os.listdir(top)
    except OSError:
        return []
