"""What git knows of the fact files. Outside a repository there is no head and no history."""

import os

from knomit_hooks.anchors.blobs import read_blobs
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import find_checkout
from knomit_hooks.stores.api import Commit

_LOG = ("log", "-z", "--no-renames")
_HEAD_IF_ANY = ("--ignore-missing", "HEAD", "--")
_FACTS = f"{LOCAL_FOLDER}/{ROOT}"


class FactHistory:
    """Git's view of the .knomit folder in `home`. `timeout` bounds each call to git."""

    def __init__(self, home: str, timeout: float | None = None) -> None:
        self._home = home
        self._timeout = timeout

    def head(self) -> str:
        """Return the commit that is checked out, or ""."""
        return text.decode(self._ask("rev-parse", "--verify", "--quiet", "HEAD")).strip()

    def extends(self, earlier: str, head: str) -> bool:
        """Say whether every commit of `earlier` that touched a fact is in `head` too."""
        try:
            return not self._run("rev-list", "-1", earlier, f"^{head}", "--", _FACTS)
        except KnomitError:
            return False

    def last_commits(self, head: str, since: str = "") -> dict[str, Commit | None]:
        """Map each fact touched after `since` to its last commit, or to None if that deleted it."""
        span = [head, f"^{since}"] if since else [head]
        options = ("--name-status", "--relative", "--format=%x01%H %ct")
        fields = iter(self._run(*_LOG, *options, *span, "--", _FACTS).split(b"\0"))
        last: dict[str, Commit | None] = {}
        commit = None
        for field in filter(None, map(bytes.strip, fields)):
            if field.startswith(b"\x01"):
                id, time = field[1:].decode().split()
                commit = Commit(id, float(time))
            else:
                last.setdefault(_fact_path(next(fields)), None if field == b"D" else commit)
        return last

    def ever_committed(self) -> set[str]:
        """List every fact that HEAD or a commit before it has held. Raise if git cannot say."""
        if not find_checkout(self._home) or not self._run("rev-list", "-1", *_HEAD_IF_ANY):
            return set()
        options = ("--full-history", "--name-only", "--format=")
        return set(_fact_paths(self._run(*_LOG, *options, "HEAD", "--", _FACTS)))

    def edited(self) -> set[str]:
        """List the facts that differ from their committed text."""
        # Unlike `git diff`, this can be told not to lock the user's index.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
        return set(_fact_paths(self._run("status", *options, "--", _FACTS)))

    def ignored(self, paths: list[str]) -> list[str]:
        """List the facts at or below `paths` that git ignores, and so would never share."""
        options = ("-z", "--others", "--ignored", "--exclude-standard")
        return _fact_paths(self._ask("ls-files", *options, "--", *map(_in_project, paths)))

    def ignores_new_facts(self) -> bool:
        """Say whether git would ignore any fact that is saved from now on."""
        probe = ("check-ignore", f"{_FACTS}/gotchas/category/title.md")
        try:
            return bool(git.run(self._home, *probe, variables={"GIT_LITERAL_PATHSPECS": "0"}))
        except KnomitError:
            return False

    def revisions(self, path: str, most: int, start: str = "HEAD") -> list[Commit]:
        """List the commits that touched a fact, newest first."""
        options = (f"-{most}", "--format=%H %ct %s")
        listed = self._ask(*_LOG, *options, start, "--", _in_project(path)).split(b"\0")
        rows = (text.decode(row).split(" ", 2) for row in listed if row)
        return [Commit(id, float(time), subject) for id, time, subject in rows]

    def content(self, path: str, commit: str = "HEAD") -> bytes:
        """Return a fact's file as `commit` holds it, or nothing."""
        return self._ask("cat-file", "blob", f"{commit}:./{_in_project(path)}")

    def holds(self, path: str, data: bytes) -> bool:
        """Say whether `data` is the fact's committed text, apart from its line endings."""
        return self.content(path).splitlines() == data.splitlines()

    def earlier_texts(self, path: str, most: int) -> list[bytes]:
        """Return a fact's last committed versions, and the sides of any unfinished merge."""
        commits = [":2", ":3", "MERGE_HEAD", *(one.id for one in self.revisions(path, most))]
        try:
            names = (f"{commit}:./{_in_project(path)}" for commit in commits)
            return list(read_blobs(self._home, names).values())
        except KnomitError:
            return []

    def _run(self, *arguments: str) -> bytes:
        return git.run(self._home, *arguments, timeout=self._timeout)

    def _ask(self, *arguments: str) -> bytes:
        try:
            return self._run(*arguments)
        except KnomitError:
            return b""


def _in_project(path: str) -> str:
    return f"{LOCAL_FOLDER}/{path}"


def _fact_path(name: bytes) -> str:
    """Drop what git prints before a fact's path: a status, or the way to the project."""
    return ROOT + "/" + os.fsdecode(name).rpartition(f"{_FACTS}/")[2]


def _fact_paths(listed: bytes) -> list[str]:
    return [_fact_path(name) for name in listed.split(b"\0") if name.endswith(b".md")]
