"""The folder of fact files: its format, the paths that it allows, and reading a file."""

import contextlib
import os
import re
import shutil
from typing import NamedTuple

from knomit_hooks.base import files, limits, processes, reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.stores.api import Unreadable
from knomit_hooks.stores.local import sparse
from knomit_hooks.stores.local.confirmations import ConfirmationFolder, Confirmed
from knomit_hooks.stores.local.scan import (
    LINK,
    Scan,
    is_allowed_name,
    is_fact_name,
    stamp_at,
    stamp_of,
)

# A store with no FORMAT_FILE has format 1, so today no file is shared between facts.
FORMAT = 1
FORMAT_FILE = "format"

_STAGING = ".writing-"


class Listing(NamedTuple):
    """Each fact file's stamp, what had to be left out, and any folders' stamps to trust later."""

    stamps: dict[str, int]
    skipped: list[Unreadable]
    folders: dict[str, int]


class FactFile(NamedTuple):
    """A file as it was read: its fact, as last `confirmed`, or why it has none."""

    path: str
    stamp: int
    modified_at: float
    data: bytes
    content: Fact | Unreadable
    confirmed: Confirmed | None


class FactFolder:
    """The .knomit folder in `home`. A fact's path is relative to it."""

    def __init__(self, home: str) -> None:
        self.home = home
        self.top = os.path.join(home, LOCAL_FOLDER)
        self.confirmations = ConfirmationFolder(home)

    def check_usable(self) -> None:
        """Raise unless this version can use the folder."""
        if not os.path.isdir(self.home):
            raise KnomitError(
                reasons.STORE_UNUSABLE, f"the project's folder, {self.home}, has gone"
            )
        for folder in (self.top, os.path.join(self.top, ROOT)):
            if os.path.islink(folder):
                raise KnomitError(reasons.STORE_UNUSABLE, f"{folder}: {LINK}")
            if os.path.lexists(folder) and not os.path.isdir(folder):
                raise KnomitError(
                    reasons.STORE_UNUSABLE, f"{folder} must be a folder; move it away"
                )
        if not os.path.isdir(os.path.join(self.top, ROOT)) and sparse.left_out(self.home):
            raise KnomitError(reasons.STORE_UNUSABLE, f"{self.top}: {sparse.LEFT_OUT}")
        marker = os.path.join(self.top, FORMAT_FILE)
        declared = files.read_bytes(marker)
        if declared is not None and text.decode(declared).strip() != str(FORMAT):
            raise KnomitError(
                reasons.STORE_UNUSABLE,
                f"{marker} names a format other than {FORMAT}; upgrade knomit-claude",
            )

    def locate(self, path: str) -> str:
        """Return the file for a fact's path. Refuse any path that could lead out of the store."""
        names = path.split("/")
        if not (names[0] == ROOT and all(map(is_allowed_name, names)) and is_fact_name(names[-1])):
            raise KnomitError(
                "invalid_path",
                f'"{text.one_line(path, 200)}" is not the path of a fact, which looks like '
                f"{ROOT}/TOPIC/CATEGORY/NAME.md and has no part that starts with a dot",
            )
        return below(self.home, [LOCAL_FOLDER, *names])

    def scan(self) -> Listing:
        """List the fact files, without opening any."""
        self.check_usable()
        found = Scan(self.home)
        found.skipped |= dict.fromkeys(sparse.left_out(self.home), sparse.LEFT_OUT)
        skipped = [unreadable(path, 1, why) for path, why in found.skipped.items()]
        return Listing(found.stamps, skipped, found.folders if found.is_settled else {})

    def name_staging(self) -> str:
        """Name a new folder for this process's drafts: on the store's disk, but outside kb/."""
        return os.path.join(self.top, f"{_STAGING}{os.getpid()}-{os.urandom(4).hex()}")

    def clear_leftovers(self) -> None:
        """Delete the drafts of writers that were killed."""
        with contextlib.suppress(OSError):
            for name in os.listdir(self.top):
                owner = re.fullmatch(rf"{re.escape(_STAGING)}(\d{{1,9}})-\w{{8}}", name)
                if owner and not processes.is_alive(int(owner[1])):
                    shutil.rmtree(os.path.join(self.top, name))

    def stamp(self, path: str) -> int | None:
        """Return the file's stamp as a scan would, or None if it is gone."""
        return stamp_at(f"{self.top}/{path}")

    def lacks(self, ref: str) -> bool:
        """Say whether `ref` is the path of a fact, and there is no file for it."""
        is_path = ref.startswith(f"{ROOT}/") and all(map(is_allowed_name, ref.split("/")))
        return is_path and is_fact_name(ref) and self.stamp(ref) is None

    def load(self, path: str) -> FactFile | None:
        """Read and parse a file, or return None if there is none."""
        return self._load(path, self.locate(path))

    def load_listed(self, path: str) -> FactFile | None:
        """Load a file that was once listed. One that is now behind a link counts as gone."""
        try:
            return self.load(path)
        except KnomitError:
            return None

    def _load(self, path: str, file: str) -> FactFile | None:
        # A sync that finds no change is spared the YAML parser.
        from knomit_hooks.facts.file import FactFileError
        from knomit_hooks.stores.local.reading import read_in_project

        try:
            # Taken first, so that a change made during the read is noticed later.
            status = os.lstat(file)
        except OSError:
            return None
        content: Fact | Unreadable
        data, confirmed = b"", None
        try:
            data = files.read_bytes(file, limits.FACT_BYTES) or b""
            confirmed = self.confirmations.of(read_in_project(self.home, path, data))
            content = confirmed.fact
        except FactFileError as error:
            content = unreadable(path, error.line, error.problem)
        except KnomitError as error:
            content = unreadable(path, 1, str(error).replace(file, "the file"))
        return FactFile(path, stamp_of(status), status.st_mtime, data, content, confirmed)


def fact_in(file: FactFile | None) -> Fact | None:
    """Return the fact in `file`. One that cannot be read is an error, so it is never replaced."""
    if file is None:
        return None
    if isinstance(file.content, Unreadable):
        raise KnomitError("unreadable_fact", str(file.content))
    return file.content


def below(folder: str, names: list[str]) -> str:
    """Join `names` to `folder`, refusing a link at any of them."""
    for name in names:
        folder = os.path.join(folder, name)
        if os.path.islink(folder):
            raise KnomitError("invalid_path", f"{text.one_line(folder)}: {LINK}")
    return folder


def unreadable(path: str, line: int, problem: str) -> Unreadable:
    """Describe the file of the fact at `path`, which has `problem`."""
    return Unreadable(f"{LOCAL_FOLDER}/{path}", line, problem)
