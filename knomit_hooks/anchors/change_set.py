"""One change, as git sees it: a branch since it left another, or the next commit."""

from __future__ import annotations

from knomit_hooks.anchors.checked_files import CommittedFiles, Files, StagedFiles, index_variables
from knomit_hooks.anchors.worktree import commit_named, is_shallow, split_paths
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError, UsageError

_FETCH_ALL = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class ChangeSet:
    """The files `before` and `after`, the `names` of those that may differ, and the `renames`."""

    def __init__(self, base: str, after: Files, listing: bytes, untracked: bytes = b"") -> None:
        self.base = base
        self.before = CommittedFiles(after.top, base)
        self.after = after
        self.renames: dict[str, str] = {}
        names = split_paths(untracked)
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
        return cls(base, tree, _differences(tree.top, base), untracked)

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
