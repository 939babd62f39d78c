"""The paths that a repository's history has ever deleted, kept between runs.

Most of a fact's entities never were files. Finding that out takes a walk through every commit, so
each commit is walked once.
"""

import contextlib

from knomit_hooks.base import git, state
from knomit_hooks.knomit.anchors.history import diff_commits
from knomit_hooks.knomit.anchors.worktree import WorkingTree


def former_files(tree: WorkingTree) -> set[str]:
    """Return every path that a commit of HEAD's deleted or moved, and maybe other branches' too."""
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
