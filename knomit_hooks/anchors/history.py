"""What git's history says of cited files: their commits, versions and former paths.

Only git's plumbing commands are used, as no setting of the user's changes what they print.
"""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, combinations, islice
from typing import NamedTuple

from knomit_hooks.anchors.blobs import is_blob
from knomit_hooks.anchors.lines import split_lines
from knomit_hooks.anchors.worktree import WorkingTree, pathspec, split_paths
from knomit_hooks.base import git, limits, state
from knomit_hooks.base.line_diff import diff_lines

# How far back a search goes for one file, and how many versions are in memory at once.
_MOST_REVISIONS = 200
_BLOBS_AT_ONCE = 64
_COMMITS_AT_ONCE = 400


# The bounds of `rebuild`.
_MOST_GUESSES = 1024
_MOST_BYTES_HASHED = 16 * limits.MIB


class Revision(NamedTuple):
    """One commit's change to one file: its blob in each parent that had it, and its new blob."""

    commit: str
    before: tuple[str, ...]
    after: str


def diff_commits(top: str, paths: Collection[str], walk: Iterable[str], *flags: str) -> list[str]:
    """Return the fields of `git diff-tree -z FLAGS` for each commit of `walk`, newest first.

    Files other than `paths` may be among them.
    """
    only = pathspec(paths)
    commits = git.run(top, "rev-list", "--topo-order", *walk, *only)
    return split_paths(
        git.run(top, "diff-tree", "--stdin", "-z", "-r", *flags, *only, stdin=commits)
    )


def common_ancestor(top: str, commits: Collection[str]) -> str | None:
    """Return a commit that HEAD and all of `commits` descend from. "" is an unknown commit."""
    if "" in commits:
        return None
    ancestor: str | None = "HEAD"
    waiting = list(commits)
    while waiting and ancestor:
        ancestor = git.ask(top, "merge-base", "--octopus", ancestor, *waiting[:_COMMITS_AT_ONCE])
        del waiting[:_COMMITS_AT_ONCE]
    return ancestor


class FileHistories:
    """What the commits after `start`, or all of HEAD's, did to `files`.

    A file is given as the names that it has had. Ask about them in the order given, so that their
    versions can be read from git in bulk.
    """

    def __init__(self, tree: WorkingTree, files: list[tuple[str, ...]], start: str | None) -> None:
        self._tree = tree
        paths = {name for names in files for name in names}
        walk = ["HEAD", f"^{start}"] if start else ["HEAD"]
        self._changes: dict[str, list[tuple[int, Revision]]] = defaultdict(list)
        fields = diff_commits(tree.top, paths, walk, "-c", "--raw", "--no-abbrev")
        for position, (path, revision) in enumerate(_read_revisions(fields)):
            if path in paths:
                self._changes[path].append((position, revision))
        self._in_head = tree.resolve((f"HEAD:{path}" for path in paths), "blob")
        self._order = [blob for names in dict.fromkeys(files) for blob in self.versions(names)]
        self._contents: dict[str, bytes | None] = {}

    def revisions(self, names: tuple[str, ...]) -> list[Revision]:
        """List the changes to a file, newest first. The two halves of a rename make one."""
        joined: dict[str, Revision] = {}
        for _, (commit, before, after) in sorted(c for name in names for c in self._changes[name]):
            half = joined.get(commit, Revision(commit, (), ""))
            joined[commit] = Revision(commit, half.before or before, half.after or after)
        return list(joined.values())[:_MOST_REVISIONS]

    def in_head(self, names: tuple[str, ...]) -> str:
        """Return the file's blob in HEAD, or "" if HEAD lacks it."""
        found = (self._in_head.get(f"HEAD:{name}") for name in reversed(names))
        return next(filter(None, found), "")

    def versions(self, names: tuple[str, ...]) -> list[str]:
        """List the blobs that a file has been, newest first."""
        past = (blob for one in self.revisions(names) for blob in (one.after, *one.before))
        return list(filter(None, dict.fromkeys([self.in_head(names), *past])))

    def lines(self, blob: str) -> list[bytes] | None:
        """Return the lines of one of the `versions`, or None if this clone lacks it."""
        git.check_time()
        if blob not in self._contents:
            batch = self._order[self._order.index(blob) :][:_BLOBS_AT_ONCE]
            self._contents = dict.fromkeys(batch) | self._tree.read_blobs(batch)
        content = self._contents[blob]
        return None if content is None else split_lines(content)


def former_files(tree: WorkingTree) -> set[str]:
    """Return every path that a commit of HEAD's deleted or moved, and maybe other branches' too.

    Most of a fact's entities never were files. Finding that out takes a walk through every commit,
    so the answer is kept between runs.
    """
    folder = state.entry("former-files", tree.top)
    known = state.load(folder, "paths")
    head = git.run(tree.top, "rev-parse", "HEAD").decode().strip()
    tip, paths = known.get("tip"), known.get("paths")
    if not (isinstance(tip, str) and isinstance(paths, list) and tree.resolve([tip], "commit")):
        tip, paths = None, []
    found = set(map(str, paths))
    if tip == head:
        return found
    walk = [head, f"^{tip}"] if tip else [head]
    found.update(
        diff_commits(tree.top, (), walk, "--name-only", "--no-commit-id", "--diff-filter=D")
    )
    # A shallow clone can gain older commits.
    if not tree.is_shallow:
        with contextlib.suppress(OSError):
            state.save(folder, "paths", {"tip": head, "paths": sorted(found)})
    return found


def rebuild(blob: str, before: bytes, after: bytes) -> bytes | None:
    """Return the content of `blob`, if it is `before` with some of the hunks that give `after`.

    A file that was cited while uncommitted, and then edited again, is usually the committed change
    without the hunks that came last. The blob id proves a guess right.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    pieces = [
        (b"".join(old[start:end]), b"".join(new[new_start:new_end]))
        for _, start, end, new_start, new_end in diff_lines(old, new)
    ]
    hunks = [index for index, (was, now) in enumerate(pieces) if was != now]
    fewest_first = chain.from_iterable(combinations(hunks, n) for n in range(1, len(hunks)))
    guesses = min(_MOST_GUESSES, _MOST_BYTES_HASHED // (len(before) + len(after) + 1))
    for few in islice(fewest_first, guesses // 2):
        git.check_time()
        # Either these hunks came after the citing, or they alone came before it.
        for came_later in (True, False):
            content = b"".join(
                was if (index in few) == came_later else now
                for index, (was, now) in enumerate(pieces)
            )
            if is_blob(content, blob):
                return content
    return None


def _read_revisions(fields: list[str]) -> Iterator[tuple[str, Revision]]:
    """Read raw diffs. A change has one colon for each parent, then modes, blobs and a letter."""
    commit = ""
    stream = iter(fields)
    for field in stream:
        if not field.startswith(":"):
            commit = field
            continue
        words = field.split(" ")[:-1]
        *before, after = (blob if blob.strip("0") else "" for blob in words[len(words) // 2 :])
        yield next(stream), Revision(commit, tuple(filter(None, before)), after)
