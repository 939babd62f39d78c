"""Making the anchor for a file, as it is committed or as it is on the disk."""

import os
import re
from collections.abc import Callable
from itertools import pairwise

from knomit_hooks.anchors.blobs import SHA1_DIGITS, is_safe_path
from knomit_hooks.anchors.lines import Edit, Span, is_empty, split_lines
from knomit_hooks.anchors.worktree import WorkingTree, commit_named, is_submodule, own_id
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import SourceRef
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.root import find_checkout

_INSTEAD = "name the file in the fact's `entities`"
_OR_PIN_IT = "or pin the file as it is now with --uncommitted"
_CONFLICT_MARKER = re.compile(rb"(<{7,}|>{7,})(?: |$)")


def cite(
    file: str,
    lines: tuple[int, int] | None,
    binding_at: Callable[[str], Binding],
    uncommitted: bool = False,
) -> SourceRef:
    """Return the anchor for `file`. It must be as HEAD has it, unless `uncommitted`.

    `binding_at` gives the binding of the project that holds a folder, since the file need not be
    in the project that the caller works in.
    """
    top, path = _locate(file)
    commit = head_commit(top)
    source = own_id(top)
    if source is None or len(commit) != SHA1_DIGITS:
        local_name = _local_name(binding_at, os.path.dirname(os.path.join(top, path)))
        check_hash_format(commit, local_name)
        source = source or local_name
    if source is None:
        raise KnomitError(
            "shallow_clone",
            "this is a shallow clone, so the root commit that names the repository is unknown; "
            f"run `git fetch --unshallow`. Until then, {_INSTEAD}",
        )
    tree = WorkingTree(top, only=[path])
    on_disk, stored = tree.read(path) or b"", tree.read_as_stored([path])[path]
    is_refitted = stored != on_disk and not text.is_wide(on_disk)
    content = split_lines(on_disk if is_refitted else stored)
    if uncommitted and holds_conflict(content):
        committed = tree.read_blobs([f"{commit}:{path}"]).get(f"{commit}:{path}", b"")
        if not holds_conflict(split_lines(committed)):
            raise KnomitError("merge_conflict", in_conflict(path))
    if lines and lines[1] > (length := len(content)):
        raise KnomitError(
            "past_the_end",
            f"line {lines[1]} is past the end of {path}, which has {text.counted(length, 'line')}",
        )
    if uncommitted and not tree.can_commit(path):
        raise KnomitError(
            "uncommitted", f"git ignores {path}, so no clone will have it; {_INSTEAD}"
        )
    blob = working_blob(tree, path) if uncommitted else _committed_blob(tree, commit, path)
    if lines and is_refitted:
        lines = _as_stored(path, lines, content, stored)
    return SourceRef(source, path, commit, blob, lines)


def holds_conflict(lines: list[bytes]) -> bool:
    """Say whether a line opens a merge conflict, and a marker of that length closes it."""
    markers = [marker[1] for marker in map(_CONFLICT_MARKER.match, lines) if marker]
    return any(one == b"<" * len(other) for one, other in pairwise(markers) if other[:1] == b">")


def in_conflict(path: str) -> str:
    """Word the refusal to anchor a file that holds a conflict."""
    return f"{text.one_line(path)} holds a merge conflict; resolve it first"


def head_commit(top: str) -> str:
    """Return HEAD's id, or raise an error that says why there is none."""
    if commit := commit_named(top, "HEAD"):
        return commit
    # Unlike the last question, this one passes git's own complaint on, such as a foreign owner.
    git.run(top, "rev-parse", "--git-dir")
    raise KnomitError(
        "no_commit", f"{top} has no commit yet, and an anchor needs one; commit first"
    )


def check_hash_format(commit: str, local_name: str | None) -> None:
    """Raise if the store would refuse hashes as long as `commit`. Only a local one has a name."""
    if len(commit) == SHA1_DIGITS or local_name:
        return
    raise KnomitError(
        "sha256_checkout",
        "this repository uses SHA-256, and a knomit server accepts only SHA-1 anchors; "
        f"{_INSTEAD}, or use the local store, which accepts both",
    )


def working_blob(tree: WorkingTree, path: str) -> str:
    """Return the blob that a commit of the file would hold, and keep it among git's objects.

    Nothing is staged. git drops the object after some weeks, unless a commit comes to hold it.
    """
    if path in tree.clean_blobs:
        return tree.clean_blobs[path]
    is_link = os.path.islink(os.path.join(tree.top, path))
    command = ("hash-object", "--stdin", "--no-filters" if is_link else f"--path={path}")
    content = tree.read(path) or b""
    try:
        blob = git.run(tree.top, *command, "-w", stdin=content)
    except KnomitError:
        # A sandbox may leave .git read-only, and the id is all that an anchor needs.
        blob = git.run(tree.top, *command, stdin=content)
    return blob.decode().strip()


def _as_stored(path: str, span: Span, on_disk: list[bytes], stored: bytes) -> Span:
    """Return where a file's lines are in what git stores, as a filter may add or drop some."""
    lines = split_lines(stored)
    place = span if len(lines) == len(on_disk) else Edit(on_disk, lines).follow(span)
    if b"\0" in stored or is_empty(place):
        raise KnomitError(
            "past_the_end",
            f"git stores {path} through a filter that does not keep those lines; "
            "cite others, or the whole file",
        )
    return place


def _locate(file: str) -> tuple[str, str]:
    """Return the top of the checkout that holds `file`, and the file's path in it."""
    real = os.path.realpath(file)
    here = find_checkout(os.getcwd())
    if here and not os.path.exists(real):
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
    if here and is_submodule(here.top, checkout.top):
        raise KnomitError(
            "in_submodule",
            f"{file} is in a submodule, where this project cannot check an anchor; {_INSTEAD}",
        )
    path = os.path.relpath(real, checkout.top).replace(os.sep, "/")
    if not is_safe_path(path):
        raise KnomitError("no_such_file", f"a ref cannot hold the path {path!r}")
    return checkout.top, path


def _local_name(binding_at: Callable[[str], Binding], folder: str) -> str | None:
    """Return the repo's name, if its facts are kept in the repository that they cite.

    It can then stand for the source id that a shallow clone lacks.
    """
    try:
        binding = binding_at(folder)
    except KnomitError:
        return None
    return binding.scope.name if binding.address.folder else None


def _committed_blob(tree: WorkingTree, commit: str, path: str) -> str:
    blob = tree.resolve([f"{commit}:{path}"], "blob").get(f"{commit}:{path}")
    if blob is None:
        raise KnomitError("uncommitted", f"{path} is not committed; commit it, {_OR_PIN_IT}")
    if not tree.holds(path, blob):
        raise KnomitError(
            "uncommitted",
            f"{path} has uncommitted changes, and an anchor would pin the old text; "
            f"commit them, {_OR_PIN_IT}",
        )
    return blob
