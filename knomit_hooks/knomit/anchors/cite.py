"""Making the anchor for a committed file."""

import os

from knomit_hooks.base import git, text
from knomit_hooks.base.checkout import find_checkout
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.anchors.lines import split_lines
from knomit_hooks.knomit.anchors.worktree import WorkingTree, is_safe_path
from knomit_hooks.knomit.refs import SourceRef
from knomit_hooks.knomit.source_ids import is_shallow, root_ids

_MEANWHILE = "Until then, name the file in the fact's `entities`"


def cite(file: str, lines: tuple[int, int] | None) -> SourceRef:
    top, path = _locate(file)
    commit = head_commit(top)
    if is_shallow(top):
        raise KnomitError(
            "shallow_clone",
            "this is a shallow clone, so the root commit that names the repository is unknown; "
            f"run `git fetch --unshallow`. {_MEANWHILE}",
        )
    blob = _committed_blob(WorkingTree(top), commit, path, lines)
    # Of several roots, the oldest comes last.
    return SourceRef(root_ids(top)[-1], path, commit, blob, lines)


def head_commit(top: str) -> str:
    # Unlike the next question, this one passes git's own complaint on, such as a foreign owner.
    git.run(top, "rev-parse", "--git-dir")
    if commit := git.ask(top, "rev-parse", "--verify", "--quiet", "HEAD"):
        return commit
    raise KnomitError(
        "no_commit", f"{top} has no commit yet, and an anchor needs one; commit first"
    )


def _locate(file: str) -> tuple[str, str]:
    real = os.path.realpath(file)
    if not os.path.exists(real) and (here := find_checkout(os.getcwd())):
        # Facts name files from the top, so a path copied from one works in any folder.
        real = os.path.realpath(os.path.join(here.top, file))
    if not os.path.isfile(real):
        problem = "is a folder; name a file in it" if os.path.isdir(real) else "does not exist"
        raise KnomitError("no_such_file", f"{file} {problem}")
    checkout = find_checkout(os.path.dirname(real))
    if checkout is None:
        raise KnomitError(
            "not_in_git",
            f"{file} is not in a git repository, so it has no anchor; cite it as src://REPO/PATH",
        )
    path = os.path.relpath(real, checkout.top).replace(os.sep, "/")
    if not is_safe_path(path):
        raise KnomitError("no_such_file", f"a ref cannot hold the path {path!r}")
    return checkout.top, path


def _committed_blob(
    tree: WorkingTree, commit: str, path: str, lines: tuple[int, int] | None
) -> str:
    blob = tree.resolve([f"{commit}:{path}"], "blob").get(f"{commit}:{path}")
    if blob is None:
        raise KnomitError("uncommitted", f"{path} is not committed; commit it first. {_MEANWHILE}")
    if not tree.holds(path, blob):
        raise KnomitError(
            "uncommitted",
            f"{path} has uncommitted changes, and an anchor would pin the old text; "
            f"commit them first. {_MEANWHILE}",
        )
    if lines and lines[1] > (length := len(split_lines(tree.read(path) or b""))):
        raise KnomitError(
            "past_the_end",
            f"line {lines[1]} is past the end of {path}, which has {text.counted(length, 'line')}",
        )
    return blob
