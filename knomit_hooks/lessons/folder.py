"""The queue's folder, `.octopus/proposals/`: the only place in a project that a hook writes to."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from knomit_hooks.base import files, limits, reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.revising import revise_file
from knomit_hooks.project import root
from knomit_hooks.project.root import Project

DISPOSITIONS = "dispositions.jsonl"
LEDGER = ".ledger.json"

_IGNORE_ALL = b"# Proposals quote conversations, so they stay out of git.\n*\n"
_COPIED = ".copied"


class ProposalFolder:
    """The files of one queue. A cloned project can hold links to anywhere, so none is followed.

    A writer waits `lock_seconds` for another to finish.
    """

    def __init__(self, project: Project, lock_seconds: float = 2.0) -> None:
        self.path = _refuse_links(root.queue_path(project))
        self._lock_seconds = lock_seconds
        in_worktree = os.path.join(project.shared_root, root.QUEUE_FOLDER)
        if in_worktree != self.path and os.path.isdir(in_worktree):
            self._take_over(_refuse_links(in_worktree))

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def proposal_names(self) -> list[str]:
        """List the Markdown files, whoever wrote them."""
        return self.names(".md")

    def names(self, suffix: str) -> list[str]:
        """List the regular files with this suffix, leaving out hidden ones."""
        if not self.exists():
            return []
        with os.scandir(self.path) as children:
            return sorted(
                child.name
                for child in children
                if child.name.endswith(suffix)
                and not child.name.startswith(".")
                and child.is_file(follow_symlinks=False)
            )

    def read(self, name: str) -> str:
        """Return a file's text, which is empty if there is no such file."""
        return text.decode(self._read_bytes(name))

    def is_misread(self, name: str) -> bool:
        """Say whether a file has bytes that `read` cannot turn into text."""
        data = self._read_bytes(name)
        try:
            data.decode(text.encoding_of(data))
        except UnicodeDecodeError:
            return True
        return False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Create the folder if need be, and be its only writer."""
        try:
            os.makedirs(self.path, files.PRIVATE_FOLDER, exist_ok=True)
            with files.Lock(_refuse_link(self.path_of(".lock")), self._lock_seconds):
                self._remove_drafts()
                self._keep_out_of_git()
                yield
        except OSError as error:
            message = f"cannot write in {self.path}: {error.strerror}; nothing there was harmed"
            raise KnomitError(reasons.UNWRITABLE_QUEUE, message) from error

    def revise(self, name: str, revision: Callable[[str], str]) -> None:
        """Pass a file's text through `revision`, keeping the encoding and mode that it has."""
        revise_file(_refuse_link(self.path_of(name)), revision, _limit_for(name))

    def append(self, name: str, lines: str) -> None:
        """Add whole lines at the end of a file."""

        def with_lines(content: str) -> str:
            separator = "\n" if content and not content.endswith("\n") else ""
            return content + separator + lines

        self.revise(name, with_lines)

    def _read_bytes(self, name: str) -> bytes:
        return files.read_bytes(_refuse_link(self.path_of(name)), _limit_for(name)) or b""

    def _remove_drafts(self) -> None:
        """Clear away what a writer that was killed left behind."""
        for name in os.listdir(self.path):
            if files.is_draft(name):
                files.remove_if_present(self.path_of(name))

    def _keep_out_of_git(self) -> None:
        """Make `*` the last rule of .gitignore. One that came with a clone may cover less."""
        rules = self._read_bytes(".gitignore")
        lines = [line.rstrip(b"\r ") for line in rules.split(b"\n")]
        harmless = (b"", b"!.gitignore", b"!/.gitignore", b"!.gitkeep")
        patterns = [line for line in lines if line not in harmless and not line.startswith(b"#")]
        if patterns[-1:] != [b"*"]:
            separator = b"\n" if lines[-1] else b""
            path = self.path_of(".gitignore")
            files.write_atomically(path, rules + separator + _IGNORE_ALL, durable=True)

    def _take_over(self, old: str) -> None:
        """Copy in, once, the queue that release 0.1.0 kept in a bare repository's worktree."""
        if os.path.lexists(mark := os.path.join(old, _COPIED)):
            return
        with os.scandir(old) as children:
            names = [child.name for child in children if child.is_file(follow_symlinks=False)]
        if not (names := [n for n in names if n.endswith(".md") or n in (DISPOSITIONS, LEDGER)]):
            return
        with self.writing():
            for name in names:
                self._copy_in(name, files.read_bytes(os.path.join(old, name), _limit_for(name)))
            files.write_atomically(
                mark, f"This queue goes on in {self.path}\n".encode(errors="replace")
            )

    def _copy_in(self, name: str, data: bytes | None) -> None:
        """Add another queue's file. Doing so twice changes nothing, in case a run is killed."""
        if data and name == DISPOSITIONS:
            known = set(self.read(name).splitlines())
            lines = text.decode(data).splitlines()
            self.append(name, "".join(f"{line}\n" for line in lines if line not in known))
        elif data and not (name == LEDGER and self._read_bytes(name)):
            while self._read_bytes(name) not in (b"", data):
                name = name.removesuffix(".md") + "_.md"
            files.write_atomically(self.path_of(name), data, durable=True)


def timestamp(moment: float | None = None) -> str:
    """Write a time, by default the present, in the form that all the queue's files use."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def moment_of(at: str) -> float | None:
    """Read a time in any ISO form. One with no zone is UTC."""
    # Imported only now, since filing the findings of the present turn needs no parsing.
    from datetime import UTC, datetime

    try:
        parsed = datetime.fromisoformat(at)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def newer_format(what: str) -> KnomitError:
    """Return the error for a file that a later release wrote."""
    return KnomitError(reasons.NEWER_FORMAT, f"{what} is in a newer format; upgrade knomit-claude")


def _limit_for(name: str) -> int:
    """Return a file's size limit. A full proposal goes on in a new file; a record cannot."""
    return limits.CONFIG_BYTES if name.endswith(".md") else limits.QUEUE_RECORD_BYTES


def _refuse_links(folder: str) -> str:
    _refuse_link(os.path.dirname(folder))
    return _refuse_link(folder)


def _refuse_link(path: str) -> str:
    if os.path.islink(path):
        message = f"{path} is a symbolic link, which is never followed; remove the link"
        raise KnomitError(reasons.UNSAFE_PATH, message)
    return path
