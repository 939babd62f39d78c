"""The files that checks read: those of the working tree, of one commit, or of git's index.

Links, what git ignores and the memory's own files are never among them. git is run only when a
check needs a listing, so checks that name their files work without it.
"""

from __future__ import annotations

import bisect
import os
import stat

from knomit_hooks.anchors import blobs
from knomit_hooks.base import files, git, limits
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import is_in
from knomit_hooks.facts.code import LARGEST_FILE, read_code
from knomit_hooks.facts.refs import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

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
_MOST_FOLDERS = 100


def is_ours(name: str) -> bool:
    """Say whether a file is one of the memory's own, which no check reads."""
    return "/." in (path := f"/{name}") and any(map(path.__contains__, _OUR_FOLDERS))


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
        self._is_file: dict[str, bool] = {}
        self._is_real_folder: dict[str, bool] = {}

    @classmethod
    def of(cls, project: Project, *, trusts_names: bool = False) -> Files:
        """Return the files that the project's facts name theirs from."""
        return cls(project.top, is_in_git=bool(project.checkout), trusts_names=trusts_names)

    @classmethod
    def at_top(cls, top: str, *, trusts_names: bool = False) -> Files:
        """Return the files below `top`, which may be another worktree of the project."""
        is_in_git = os.path.exists(os.path.join(top, ".git"))
        return cls(top, is_in_git=is_in_git, trusts_names=trusts_names)

    def at(self, place: tuple[str, str]) -> list[str]:
        """List the files at a place that `places_of` made. It raises if git fails."""
        if place not in self._found:
            self._found[place] = self._find(*place)
        return self._found[place]

    def among(self, names: Iterable[str]) -> list[str]:
        """Keep those of `names` that are files here."""
        self._listed()
        return [name for name in names if composed(name) in self._spellings and self._has(name)]

    def names_below(self, folders: Collection[str]) -> list[str]:
        """List quickly all that may be a file in `folders`, with links and lately deleted files."""
        if not self.is_in_git:
            return self.at(("", ""))
        only = folders if len(folders) <= _MOST_FOLDERS and "" not in folders else ()
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *only)
        return os.fsdecode(git.run(self.top, *listing)).split("\0")[:-1]

    def ignored(self, names: Collection[str]) -> set[str]:
        """Return those of `names` that no listing would have, without making one."""
        ours = set(filter(is_ours, names))
        if not (names and self.is_in_git):
            return ours | {n for n in names if set(n.split("/")).intersection(_TOOLS_FOLDERS)}
        # Led by `./`, no name reads as a pathspec's magic.
        asked = os.fsencode("".join(f"./{name}\0" for name in names))
        command, variables = ("check-ignore", "-z", "--stdin"), {"GIT_LITERAL_PATHSPECS": "0"}
        try:
            found = git.run(self.top, *command, stdin=asked, variables=variables)
        except KnomitError:
            # That is also how git says that it ignores none.
            return ours
        return ours | {name.removeprefix("./") for name in os.fsdecode(found).split("\0")[:-1]}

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
        names = self._listed()
        if not glob and path in self._spellings and self._has(self._spellings[path]):
            return [self._spellings[path]]
        if path:
            # "0" is the character after the slash.
            start, end = (bisect.bisect_left(names, path + mark) for mark in "/0")
            names = names[start:end]
        covered = (self._spellings[name] for name in names if is_in([(path, glob)], name))
        return list(filter(self._has, covered))

    def _listed(self) -> list[str]:
        if self._sorted is None:
            self._spellings = {composed(name): name for name in self._list() if not is_ours(name)}
            self._sorted = sorted(self._spellings)
        return self._sorted

    def _has(self, name: str) -> bool:
        """Say whether a listed name is a file. The disk is asked only of those that are wanted."""
        if name not in self._is_file:
            git.check_time()
            self._is_file[name] = name in self._left_out or self._is_plain_file(name)
        return self._is_file[name]

    def _list(self) -> Iterator[str]:
        if self.is_in_git:
            listing = ("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
            for row in os.fsdecode(git.run(self.top, *listing)).split("\0")[:-1]:
                if row[0] == "S" and not os.path.lexists(os.path.join(self.top, row[2:])):
                    self._left_out.add(row[2:])
                yield row[2:]
            return
        for folder, below, names in os.walk(self.top):
            git.check_time()
            if "pyvenv.cfg" in names:
                below.clear()
                continue
            below[:] = [name for name in below if name not in _TOOLS_FOLDERS]
            paths = (os.path.relpath(os.path.join(folder, name), self.top) for name in names)
            yield from (path.replace(os.sep, "/") for path in paths)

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


class _InGit(Files):
    """Files whose content git holds. `_list` notes the id of each in `_blobs`."""

    def __init__(self, top: str) -> None:
        super().__init__(top, is_in_git=True)
        self._blobs: dict[str, str] = {}

    def read(self, names: list[str]) -> Iterator[tuple[str, Content]]:
        for start in range(0, len(names), _BLOBS_AT_ONCE):
            batch = names[start : start + _BLOBS_AT_ONCE]
            sizes = self._sizes([self._blobs[name] for name in batch])
            small = (blob for blob, size in sizes.items() if size <= LARGEST_FILE)
            contents = blobs.read_blobs(self.top, small)
            for name in batch:
                if (blob := self._blobs[name]) in contents:
                    yield name, read_code(name, contents[blob])
                elif blob in sizes:
                    data = blobs.read_blobs(self.top, [blob]).get(blob, b"")
                    yield name, TOO_LARGE if read_code(name, data[:_SNIFFED_BYTES]) else None
                else:
                    yield name, "this clone lacks it"

    def _has(self, name: str) -> bool:
        return True

    def _sizes(self, ids: list[str]) -> dict[str, int]:
        answers = git.run(self.top, "cat-file", "--batch-check", stdin="\n".join(ids).encode())
        rows = map(str.split, answers.decode().splitlines())
        return {row[0]: int(row[-1]) for row in rows if row[-1].isdecimal()}

    def _regular_files(self, listing: bytes, id_column: int) -> Iterator[str]:
        for row in os.fsdecode(listing).split("\0"):
            details, _, name = row.partition("\t")
            if details.startswith("100"):
                self._blobs[name] = details.split()[id_column]
                yield name


class CommittedFiles(_InGit):
    """The files of one commit."""

    def __init__(self, top: str, commit: str) -> None:
        super().__init__(top)
        self._commit = commit

    def _list(self) -> Iterator[str]:
        return self._regular_files(git.run(self.top, "ls-tree", "-z", "-r", self._commit), 2)


class StagedFiles(_InGit):
    """The files that the next commit will have."""

    def _list(self) -> Iterator[str]:
        listing = git.run(self.top, "ls-files", "-z", "--stage", variables=index_variables())
        return self._regular_files(listing, 1)


def index_variables() -> dict[str, str]:
    """Return the variable by which git tells its hooks of the index that it is about to commit."""
    return {name: os.environ[name] for name in ["GIT_INDEX_FILE"] if os.environ.get(name)}
