"""`.octopus/proposals/`, the only place in a project that a hook writes to."""

import codecs
import json
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import Project

RELATIVE_PATH = os.path.join(".octopus", "proposals")
DISPOSITIONS = "dispositions.jsonl"

_IGNORE_ALL = b"# Proposals quote conversations, so they stay out of git.\n*\n"


def timestamp(moment: float | None = None) -> str:
    """Write a time, by default the present, in the form that both file formats use."""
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
    return KnomitError("newer_format", f"{what} is in a newer format; upgrade knomit-claude")


class ProposalFolder:
    """A cloned project can hold links to anywhere, so none is ever followed."""

    def __init__(self, project: Project) -> None:
        self.path = os.path.join(project.shared_root, RELATIVE_PATH)
        _refuse_link(os.path.dirname(self.path))
        _refuse_link(self.path)

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def proposal_names(self) -> list[str]:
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

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Create the folder if need be, and be its only writer."""
        try:
            os.makedirs(self.path, files.PRIVATE_FOLDER, exist_ok=True)
            with files.Lock(_refuse_link(self.path_of(".lock"))):
                self._remove_drafts()
                if not os.path.lexists(ignore := self.path_of(".gitignore")):
                    files.write_atomically(ignore, _IGNORE_ALL, durable=True)
                yield
        except OSError as error:
            message = f"cannot write in {self.path}: {error.strerror}; nothing there was harmed"
            raise KnomitError("unwritable_queue", message) from error

    def revise(self, name: str, revision: Callable[[str], str]) -> None:
        """Pass a file's text through `revision`, keeping the encoding and mode that it has."""
        path, before = self.path_of(name), self._read_bytes(name)
        encoding, errors = _exact_codec(before)
        try:
            after = revision(before.decode(encoding, errors)).encode(encoding, errors)
        except UnicodeError:
            message = f"{path} is damaged {encoding.upper()} text; save it as UTF-8"
            raise KnomitError("unreadable_file", message) from None
        if after != before:
            mode = stat.S_IMODE(os.stat(path).st_mode) if before else files.PRIVATE_FILE
            files.write_atomically(path, after, mode, durable=True)

    def append(self, name: str, lines: str) -> None:
        """Add whole lines at the end of a file."""

        def with_lines(content: str) -> str:
            separator = "\n" if content and not content.endswith("\n") else ""
            return content + separator + lines

        self.revise(name, with_lines)

    def _read_bytes(self, name: str) -> bytes:
        return files.read_bytes(_refuse_link(self.path_of(name))) or b""

    def _remove_drafts(self) -> None:
        """Clear away what a writer that was killed left behind."""
        for name in os.listdir(self.path):
            if files.is_draft(name):
                files.remove_if_present(self.path_of(name))


def _exact_codec(data: bytes) -> tuple[str, str]:
    """Name a codec and an error handler under which `data` comes back byte for byte."""
    encoding: str = json.detect_encoding(data)
    if encoding.startswith("utf-8"):
        return "utf-8", "surrogateescape"
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    return encoding, "surrogatepass"


def _refuse_link(path: str) -> str:
    if os.path.islink(path):
        message = f"{path} is a symbolic link, which is never followed; remove the link"
        raise KnomitError("unsafe_path", message)
    return path
