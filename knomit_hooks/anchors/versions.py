"""The files that checks read, on the disk or in git: no link, binary file, ignored file or fact."""

from __future__ import annotations

import os
import stat

from knomit_hooks.base import files, limits
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.code import LARGEST_FILE, read_code
from knomit_hooks.project.address import LOCAL_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from knomit_hooks.facts.code import Code

TOO_LARGE = limits.too_large("it", LARGEST_FILE)

_MOST_FOLDERS = 100
_BATCH_BYTES = 16 * limits.MIB


def project_files(top: str, folders: Collection[str] = ()) -> list[str]:
    """List the files that git tracks or would add, or outside git all. Some may have been deleted.

    Files outside `folders`, if any are given, may be left out.
    """
    if _is_in_git(top):
        from knomit_hooks.base import git

        only = folders if len(folders) <= _MOST_FOLDERS and "" not in folders else ()
        listing = ("-z", "--cached", "--others", "--exclude-standard", "--", *sorted(only))
        names = os.fsdecode(git.run(top, "ls-files", *listing)).split("\0")[:-1]
    else:
        names = list(_walk(top))
    return [name for name in dict.fromkeys(names) if is_code(name)]


def is_code(name: str) -> bool:
    """Say whether a file is outside the store, whose facts quote all that they forbid."""
    return LOCAL_FOLDER not in name or LOCAL_FOLDER not in name.split("/")


def ignored(top: str, names: Collection[str]) -> set[str]:
    """Return those of `names` that git ignores."""
    if not (names and _is_in_git(top)):
        return set()
    from knomit_hooks.base import git

    # Led by `./`, no name reads as a pathspec's magic.
    asked = os.fsencode("".join(f"./{name}\0" for name in names))
    variables = {"GIT_LITERAL_PATHSPECS": "0"}
    try:
        found = git.run(top, "check-ignore", "-z", "--stdin", stdin=asked, variables=variables)
    except KnomitError:
        # That is also how git says that it ignores none.
        return set()
    return {name.removeprefix("./") for name in os.fsdecode(found).split("\0")[:-1]}


def content_on_disk(top: str, name: str) -> bytes | None:
    """Return a regular file's content, cut just past the largest that is checked, or else None."""
    path = os.path.join(top, name)
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        if "/" in name and not files.is_inside(os.path.realpath(os.path.dirname(path)), top):
            return None
        with open(path, "rb") as file:
            return file.read(LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


class Version:
    """The project's files at one moment. `unchecked` says why `read` left any of them out."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.unchecked: dict[str, str] = {}

    def names(self) -> list[str]:
        """List the files."""
        raise NotImplementedError

    def read(self, names: Iterable[str]) -> Iterator[Code]:
        """Yield the code of each of `names` that is a text file here."""
        for name, data in self._contents(names):
            if (code := read_code(name, data)) and len(data) > LARGEST_FILE:
                self.unchecked[name] = TOO_LARGE
            elif code:
                yield code

    def _contents(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        raise NotImplementedError


class OnDisk(Version):
    """The working tree."""

    def names(self) -> list[str]:
        return project_files(self.top)

    def _contents(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for name in names:
            try:
                data = content_on_disk(self.top, name)
            except OSError as error:
                self.unchecked[name] = f"it cannot be read ({error.strerror})"
                continue
            if data is not None:
                yield name, data


class InGit(Version):
    """A commit, or the index: `blobs` maps each file to the id of its content."""

    def __init__(self, top: str, blobs: dict[str, str]) -> None:
        super().__init__(top)
        self.blobs = blobs

    @classmethod
    def of_commit(cls, top: str, commit: str) -> InGit:
        """Return the files of a commit."""
        from knomit_hooks.base import git

        return cls(top, _regular_files(git.run(top, "ls-tree", "-rz", commit), id_column=2))

    @classmethod
    def of_index(cls, top: str) -> InGit:
        """Return what is staged, or in a hook of git's, what is about to be committed."""
        from knomit_hooks.base import git

        listing = git.run(top, "ls-files", "-z", "--stage", variables=index_variables())
        return cls(top, _regular_files(listing, id_column=1))

    def names(self) -> list[str]:
        return list(filter(is_code, self.blobs))

    def _contents(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        from knomit_hooks.anchors.blobs import read_blobs

        for batch in self._batches([name for name in names if name in self.blobs]):
            contents = read_blobs(self.top, (self.blobs[name] for name in batch))
            yield from ((name, contents[self.blobs[name]][: LARGEST_FILE + 1]) for name in batch)

    def _batches(self, names: list[str]) -> Iterator[list[str]]:
        """Group `names` so that little is in memory at once."""
        from knomit_hooks.base import git

        asked = "".join(f"{self.blobs[name]}\n" for name in names).encode()
        answers = git.run(self.top, "cat-file", "--batch-check", stdin=asked) if names else b""
        batch: list[str] = []
        total = 0
        for name, answer in zip(names, answers.splitlines(), strict=True):
            if not (size := answer.split()[-1]).isdigit():
                self.unchecked[name] = "this clone lacks its content; fetch it"
                continue
            batch.append(name)
            if (total := total + int(size)) > _BATCH_BYTES:
                yield batch
                batch, total = [], 0
        yield batch


def index_variables() -> dict[str, str]:
    """Return the variable by which git tells its hooks of the index that it is about to commit."""
    return {name: os.environ[name] for name in ["GIT_INDEX_FILE"] if os.environ.get(name)}


def _regular_files(listing: bytes, id_column: int) -> dict[str, str]:
    rows = (row.partition("\t") for row in os.fsdecode(listing).split("\0"))
    return {name: about.split()[id_column] for about, _, name in rows if about.startswith("100")}


def _is_in_git(top: str) -> bool:
    return os.path.exists(os.path.join(top, ".git"))


def _walk(top: str) -> Iterator[str]:
    from knomit_hooks.base import git

    for folder, folders, names in os.walk(top):
        git.check_time()
        folders[:] = [name for name in folders if name not in (".git", ".octopus", LOCAL_FOLDER)]
        prefix = os.path.join(folder, "")[len(os.path.join(top, "")) :].replace(os.sep, "/")
        yield from (prefix + name for name in names)
