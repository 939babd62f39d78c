"""The past of all the fact files at once: who changed each, and what a branch did to them."""

import os
from collections.abc import Iterator

from knomit_hooks.anchors.blobs import is_safe_path, read_blobs
from knomit_hooks.anchors.worktree import is_shallow, split_paths
from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.file import parse_fact
from knomit_hooks.facts.retirement import retiring_keys
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.stores.api import Change, Commit
from knomit_hooks.stores.local.folder import FactFolder
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.scan import is_allowed_name, is_fact_name

_FACTS = f"{LOCAL_FOLDER}/{ROOT}"
_CUT = "Saved at or before the start of this shallow clone"


def histories(home: str) -> dict[str, list[Commit]]:
    """Map each fact to its versions, newest first. A file that was only moved keeps its past."""
    past = {path: [Commit("", 0)] for path in FactHistory(home).edited()}
    options = ("-z", "--name-status", "--find-renames=100%", "--relative", "--date-order")
    layout = "--format=%x01%H %P%x00%at%x00%aN%x00%s"
    log = git.run(home, "log", *options, layout, "HEAD", "--", _FACTS)
    fields = iter(log.split(b"\0"))
    is_cut_short = is_shallow(home)
    later_names: dict[str, str] = {}
    for field in filter(None, map(bytes.strip, fields)):
        if field.startswith(b"\x01"):
            time, author, subject = (next(fields).decode(errors="replace") for _ in range(3))
            id, *parents = text.decode(field[1:]).split()
            # A shallow clone's first commit seems to add every fact, whoever wrote it.
            is_cut = is_cut_short and not parents
            commit = Commit(id, float(time or 0), *((_CUT,) if is_cut else (subject, author)))
            continue
        former = _path(os.fsdecode(next(fields)))
        path = _path(os.fsdecode(next(fields))) if field.startswith(b"R") else former
        later_names[former] = later_names.get(path, path)
        past.setdefault(later_names[former], []).append(commit)
    return past


def changes_since(folder: FactFolder, commit: str) -> list[Change]:
    """List how the facts differ from those of `commit`, whether that is committed or not.

    A confirmation is no change, and nor is a file that can no longer be read.
    """
    # Unlike --name-only, this leaves out a file that was only touched, as all are in a copy.
    changed = ("diff-index", "-z", "--numstat", "--relative", commit, "--", _FACTS)
    untracked = ("ls-files", "-z", "--others", "--exclude-standard", "--", _FACTS)
    listed = [row.split("\t", 2)[2] for row in split_paths(git.run(folder.home, *changed))]
    listed += split_paths(git.run(folder.home, *untracked))
    paths = sorted(filter(_is_fact, set(map(_path, listed))))
    names = {path: f"{commit}:./{LOCAL_FOLDER}/{path}" for path in paths}
    earlier = read_blobs(folder.home, names.values())
    changes = []
    for path in paths:
        old, file = _parsed(path, earlier.get(names[path])), folder.load_listed(path)
        new = _parsed(path, file.data) if file and isinstance(file.content, Fact) else None
        if (new or not file) and _content(old) != _content(new):
            changes.append(Change(old, new))
    return list(_with_moves(changes))


def _with_moves(changes: list[Change]) -> Iterator[Change]:
    """Join a fact that went to one that came with its title. git would join unrelated ones."""
    gone = {old.title: old for old, new in changes if old and not new}
    moved = set()
    for old, new in changes:
        if new and not old and (old := gone.pop(new.title, None)):
            moved.add(old.path)
        if new:
            yield Change(old, new)
    yield from (change for change in changes if not change.new and change.path not in moved)


def _content(fact: Fact | None) -> object:
    return fact and (fact, retiring_keys(fact.written))


def _parsed(path: str, data: bytes | None) -> Fact | None:
    try:
        return parse_fact(path, data) if data else None
    except KnomitError:
        return None


def _path(file: str) -> str:
    return file.removeprefix(f"{LOCAL_FOLDER}/")


def _is_fact(path: str) -> bool:
    names = path.split("/")
    return is_safe_path(path) and all(map(is_allowed_name, names)) and is_fact_name(names[-1])
