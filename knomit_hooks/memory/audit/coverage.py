"""Which folders the team works in most, and which facts are about each."""

import functools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.base import git
from knomit_hooks.facts.checks import places_of
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import composed, files_named, folders_above, patterns_of

# Stands for the files that are in no folder.
TOP = "."
RECENT_COMMITS = 500
_BUSIEST = 14


class BusyFolder(NamedTuple):
    """A folder, with the recent commits, the files and the paths of the facts at or below it."""

    name: str
    commits: int
    files: int
    facts: Sequence[str]


def busy_folders(tree: Files, facts: Iterable[Fact], *, has_commits: bool) -> list[BusyFolder]:
    """List the folders whose own files change most, and those above them."""
    names = {composed(name) for name in tree.at(("", "")) if not _is_a_tools_file(name)}
    commits = [touched & names for touched in _recent_commits(tree.top)] if has_commits else []
    own_commits = Counter(folder for files in commits for folder in set(map(_folder_of, files)))
    own_files = Counter(map(_folder_of, names))
    ranked = sorted(own_files, key=lambda name: (-own_commits[name], -own_files[name], name))
    shown = {above for name in ranked[:_BUSIEST] for above in _lineage(name)}
    all_commits = Counter(folder for files in commits for folder in _holding(files))
    all_files = Counter(above for name in names for above in _lineage(_folder_of(name)))
    about = _facts_by_folder(tree, facts)
    return [BusyFolder(f, all_commits[f], all_files[f], about.get(f, ())) for f in sorted(shown)]


def _facts_by_folder(tree: Files, facts: Iterable[Fact]) -> dict[str, list[str]]:
    """Map each folder to the facts that name it, or a file in it.

    One wide glob or rule would hide every gap. So a glob over the whole repository counts for no
    folder, and a check for none below the one that it names.
    """

    @functools.cache
    def folders_at(place: tuple[str, str]) -> set[str]:
        path, glob = place
        return _holding(map(composed, tree.at((composed(path), glob)))) if path else set()

    about: dict[str, list[str]] = {}
    for fact in facts:
        named = (file for one in fact.entities + fact.refs for file, _ in files_named(one))
        places = {(file, "") for file in tree.among(named)}
        places.update(place for entity in fact.entities for place in patterns_of(entity))
        folders = {folder for place in places for folder in folders_at(place)}
        for path, glob in (place for check in fact.checks for place in places_of(check.within)):
            folders |= {one for one in folders_at((path, glob)) if not one.startswith(f"{path}/")}
        for folder in folders:
            about.setdefault(folder, []).append(fact.path)
    return about


def _recent_commits(top: str) -> list[set[str]]:
    options = ("-z", f"-{RECENT_COMMITS}", "--no-merges", "--no-renames", "--name-only")
    log = os.fsdecode(git.run(top, "log", *options, "--format=%x01", "HEAD", "--"))
    return [set(composed(row).lstrip("\n").split("\0")) for row in log.split("\x01\0")]


def _is_a_tools_file(name: str) -> bool:
    """Say whether a file is in a folder such as .claude, which set-up fills and nobody works in."""
    return name.startswith(".") and not name.startswith(".github/")


def _folder_of(file: str) -> str:
    return file.rpartition("/")[0] or TOP


def _holding(files: Iterable[str]) -> set[str]:
    return {above for folder in set(map(_folder_of, files)) for above in _lineage(folder)}


def _lineage(folder: str) -> list[str]:
    return [*folders_above(folder)[1:], folder]
