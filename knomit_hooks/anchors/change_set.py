"""One change, as git sees it: a branch since it left another, or the next commit."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from knomit_hooks.anchors import blobs
from knomit_hooks.anchors.checked_files import CommittedFiles, Files, StagedFiles, index_variables
from knomit_hooks.anchors.worktree import commit_named, is_shallow, split_paths
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError, UsageError

_FETCH_ALL = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
# `ls-files -v` tags assume-unchanged in lower case, and skip-worktree as S. 16 is a submodule.
_UNWATCHED = re.compile(rb"\0([a-zS]) (?!16)\d+ (\w+) 0\t([^\0]+)")


class ChangeSet:
    """The files `before` and `after`, the `names` of those that may differ, and the `renames`."""

    def __init__(self, base: str, after: Files, listing: bytes, others: Iterable[str] = ()) -> None:
        self.base = base
        self.before = CommittedFiles(after.top, base)
        self.after = after
        self.renames: dict[str, str] = {}
        names = list(others)
        words = iter(split_paths(listing))
        for row in words:
            # Two counts and a name. A rename has no name there: its old and new ones follow.
            if not (name := row.split("\t", 2)[2]):
                name = next(words)
                self.renames[name] = next(words)
            names.append(name)
        self.names = sorted({*names, *self.renames.values()})

    @classmethod
    def since(cls, tree: Files, revision: str) -> ChangeSet:
        """Return all that was done, committed or not, since this branch left `revision`."""
        base = merge_base(tree.top, revision)
        untracked = git.run(tree.top, "ls-files", "-z", "--others", "--exclude-standard")
        others = [*split_paths(untracked), *hidden_edits(tree.top)]
        return cls(base, tree, _differences(tree.top, base), others)

    @classmethod
    def staged(cls, top: str) -> list[ChangeSet]:
        """Return what the next commit does to each of its parents. The first has an empty one."""
        parents = [one for name in ("HEAD", "MERGE_HEAD") if (one := commit_named(top, name))]
        bases = parents or [git.run(top, "hash-object", "-t", "tree", "--stdin").decode().strip()]
        return [cls(base, StagedFiles(top), _differences(top, base, "--cached")) for base in bases]


def _differences(top: str, base: str, *options: str) -> bytes:
    # Unlike --name-status, this leaves out a file that was only touched, as all are in a copy.
    command = ("diff-index", "-z", "--numstat", "--find-renames", *options, base, "--")
    return git.run(top, *command, variables=index_variables() if options else None)


def hidden_edits(top: str) -> Iterator[str]:
    """Yield the files that differ from the index, where git has been told not to look."""
    listing = b"\0" + git.run(top, "ls-files", "-z", "-v", "--stage")
    for tag, blob, path in _UNWATCHED.findall(listing):
        name = os.fsdecode(path)
        try:
            content = blobs.read_working_file(top, name)
        except OSError:
            yield name
            continue
        is_left_out = content is None and tag in b"Ss"
        if not (is_left_out or (content is not None and blobs.is_blob(content, blob.decode()))):
            yield name


def merge_base(top: str, revision: str) -> str:
    """Return the commit where this branch left `revision`, or raise with the remedy."""
    commit = commit_named(top, revision)
    if base := commit and git.ask(top, "merge-base", commit, "HEAD"):
        return base
    # If git refuses the whole repository, this says why.
    git.run(top, "rev-parse", "--git-dir")
    shown = f'"{text.one_line(revision, 200)}"'
    if is_shallow(top):
        lack = f"the commit where this branch left {shown}" if commit else f"a commit {shown}"
        raise KnomitError("shallow_clone", f"this clone is shallow, and lacks {lack}; {_FETCH_ALL}")
    if not commit:
        raise UsageError(f"git knows no commit {shown}; check the name, or fetch it first")
    raise UsageError(f"this branch shares no history with {shown}; name the one that it left")
