"""A changed file as post-edit sees it: where it is, and its text before and after."""

from __future__ import annotations

import os

from knomit_hooks.base import files
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import names_in_project
from knomit_hooks.knomit.address import LOCAL_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.claude.edits import ReportedEdit
    from knomit_hooks.claude.project import Project


class ChangedFile:
    """One changed file of the project.

    top        the checkout that holds it
    names      what facts may call it, relative to `top`
    report     what the client said of the change; None if only the file's times tell of it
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


def locate(project: Project, path: str, report: ReportedEdit | None = None) -> ChangedFile | None:
    """Place the file at `path` in one of the project's checkouts. None means that it is outside."""
    names = names_in_project(project, path)
    if not names:
        return None
    folder, name = os.path.split(path)
    real = os.path.realpath(path)
    # A link may lead out of the project, and is then known by its own name alone.
    if not real.replace(os.sep, "/").endswith(f"/{names[0]}"):
        real = os.path.join(os.path.realpath(folder), name)
    return ChangedFile(real[: -len(names[0]) - 1] or os.sep, names, report)
