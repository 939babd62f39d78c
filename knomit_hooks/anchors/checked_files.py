"""The files that checks read: those of the working tree, or of one commit.

Links, what git ignores and the memory's own files are never among them. git is run only when a
check needs a listing, so checks that name their files work without it.
"""

from __future__ import annotations

import bisect
import os
import stat

from knomit_hooks.anchors import blobs
from knomit_hooks.base import files, limits
from knomit_hooks.facts.checks import is_in
from knomit_hooks.facts.code import LARGEST_FILE, read_code
from knomit_hooks.facts.refs import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knomit_hooks.facts.code import Code
    from knomit_hooks.project.root import Project

    # A file's code, or why it could not be read, or None for a file that is passed over.
    Content = Code | str | None

TOO_LARGE = f"it is over {limits.size(LARGEST_FILE)}"

# A fact's own file holds the text of its checks, and so do its copies and drafts.
_OUR_FOLDERS = ("/.knomit/", "/.claude/knomit-saved/", "/.octopus/proposals/")
# Outside git nothing says what is ignored, so the usual folders of tools are left out.
_TOOLS_FOLDERS = (".git", ".hg", ".svn", "node_modules", "__pycache__")
_SNIFFED_BYTES = 8192
_BLOBS_AT_ONCE = 200


def is_ours(name: str) -> bool:
    """Say whether a file is one of the memory's own, which no check reads."""
    return any(folder in f"/{name}" for folder in _OUR_FOLDERS)


class Files:
    """The working tree below `top`, as it is when first asked.

    With `trusts_names`, a file that a check names is read without asking whether git ignores it.
    """

    def __init__(self, top: str, *, is_in_git: bool, trusts_names: bool = False) -> None:
        self.top = top
        self.is_in_git = is_in_git
        self._trusts_names = trusts_names
        self._spellings: dict[str, str] = {}
        self._sorted: list[str] | None = None
        self._found: dict[tuple[str, str], list[str]] = {}
        self._left_out: set[str] = set()
        self._is_real_folder: dict[str, bool] = {}

    @classmethod
    def of(cls, project: Project, *, trusts_names: bool = False) -> Files:
        """Return the files that the project's facts name theirs from."""
        top = project.checkout.top if project.checkout else project.root
        return cls(top, is_in_git=bool(project.checkout), trusts_names=trusts_names)

    def at(self, place: tuple[str, str]) -> list[str]:
        """List the files at a place that `places_of` made. It raises if git fails."""
        if place not in self._found:
            self._found[place] = self._find(*place)
        return self._found[place]

    def read(self, names: list[str]) -> Iterator[tuple[str, Content]]:
        """Read files one by one."""
        for name in names:
            try:
                yield name, self._read(name)
            except OSError as error:
                yield name, f"it cannot be read ({error.strerror})"

    def _find(self, path: str, glob: str) -> list[str]:
        if self._trusts_names and not glob and not is_ours(path) and self._is_plain_file(path):
            return [path]
        if self._sorted is None:
            self._spellings = {composed(name): name for name in self._list() if not is_ours(name)}
            self._sorted = sorted(self._spellings)
        if not glob and path in self._spellings:
            return [self._spellings[path]]
        names = self._sorted
        if path:
            # "0" is the character after the slash.
            start, end = (bisect.bisect_left(names, path + mark) for mark in "/0")
            names = names[start:end]
        return [self._spellings[name] for name in names if is_in([(path, glob)], name)]

    def _list(self) -> Iterator[str]:
        from knomit_hooks.base import git

        if self.is_in_git:
            listing = ("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
            for row in os.fsdecode(git.run(self.top, *listing)).split("\0")[:-1]:
                git.check_time()
                if self._is_plain_file(name := row[2:]):
                    yield name
                elif row[0] == "S" and not os.path.lexists(os.path.join(self.top, name)):
                    self._left_out.add(name)
                    yield name
            return
        for folder, below, names in os.walk(self.top):
            git.check_time()
            if "pyvenv.cfg" in names:
                below.clear()
                continue
            below[:] = [name for name in below if name not in _TOOLS_FOLDERS]
            paths = (os.path.relpath(os.path.join(folder, name), self.top) for name in names)
            yield from filter(self._is_plain_file, (path.replace(os.sep, "/") for path in paths))

    def _is_plain_file(self, name: str) -> bool:
        """Say whether there is such a file, and neither it nor a folder above it is a link."""
        folder = name.rpartition("/")[0]
        try:
            if folder not in self._is_real_folder:
                written = os.path.normpath(os.path.join(os.path.realpath(self.top), folder))
                self._is_real_folder[folder] = os.path.realpath(written) == written and (
                    blobs.is_safe_path(f"{folder}/_".lstrip("/"))
                    and files.is_inside(written, os.path.realpath(self.top))
                )
            mode = os.lstat(os.path.join(self.top, name)).st_mode
        except (OSError, ValueError):
            return False
        return self._is_real_folder[folder] and stat.S_ISREG(mode)

    def _read(self, name: str) -> Content:
        if name in self._left_out:
            return "a sparse checkout leaves it out"
        with open(os.path.join(self.top, name), "rb") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_FILE:
                return TOO_LARGE if read_code(name, file.read(_SNIFFED_BYTES)) else None
            return read_code(name, file.read())


class CommittedFiles(Files):
    """The files of one commit."""

    def __init__(self, top: str, commit: str) -> None:
        super().__init__(top, is_in_git=True)
        self._commit = commit
        self._blobs: dict[str, str] = {}

    def read(self, names: list[str]) -> Iterator[tuple[str, Content]]:
        for start in range(0, len(names), _BLOBS_AT_ONCE):
            batch = names[start : start + _BLOBS_AT_ONCE]
            contents = blobs.read_blobs(self.top, filter(None, map(self._blobs.get, batch)))
            for name in batch:
                if name not in self._blobs:
                    yield name, TOO_LARGE
                elif (data := contents.get(self._blobs[name])) is None:
                    yield name, "this clone lacks it"
                else:
                    yield name, read_code(name, data)

    def _list(self) -> Iterator[str]:
        from knomit_hooks.base import git

        listing = git.run(self.top, "ls-tree", "-z", "-r", "--long", self._commit)
        for row in os.fsdecode(listing).split("\0")[:-1]:
            details, _, name = row.partition("\t")
            mode, _, blob, size = details.split()
            if mode.startswith("100"):
                if not size.isdecimal() or int(size) <= LARGEST_FILE:
                    self._blobs[name] = blob
                yield name
