"""What git knows of a checkout's files, for noticing the changes that no client reports."""

from __future__ import annotations

import contextlib
import os
import time

from knomit_hooks.anchors.checked_files import Files, is_ours
from knomit_hooks.base import git, reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.files import CLOCK_LAG
from knomit_hooks.base.stamps import entries_in, mark_of
from knomit_hooks.facts.refs import folders_above
from knomit_hooks.project.address import LOCAL_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.base.deadline import Deadline

_IGNORE_FILE = ".gitignore"
# Past this, a listing is used without being kept.
_SECONDS_FOR_KEEPING = 0.4
# Some file systems keep times to no better than this many seconds.
_COARSEST_TICK = 2.0


def list_again(
    top: str, roots: list[str], kept: dict[str, Any], deadline: Deadline
) -> tuple[dict[str, Any], str]:
    """Return a record of the files in `roots` to replace `kept`, and the names from before it."""
    files, began_at, earlier = Files.at_top(top), time.time() - CLOCK_LAG, kept.get("names")
    try:
        with git.time_limit(deadline):
            names = _but_facts(files.names_below(roots))
            earlier = earlier if isinstance(earlier, str) else _lately_committed(files)
    except git.OutOfTimeError:
        raise KnomitError(reasons.GIT_FAILED, "listing the files took too long") from None
    fresh: dict[str, Any] = {"names": "\0".join(names), "roots": roots}
    if files.is_in_git:
        limit = git.time_limit(deadline.at_most(_SECONDS_FOR_KEEPING))
        with contextlib.suppress(git.OutOfTimeError, KnomitError), limit:
            known = kept.get("gits")
            fresh["gits"] = own = known if isinstance(known, list) else _gits_own_files(top)
            fresh |= _grounds(top, roots, _folders(files, roots, names), own, began_at)
    return fresh, earlier


def uncommitted_files(top: str) -> list[str]:
    """List the files that differ from the last commit, which outside git is all of them."""
    files = Files.at_top(top)
    if not files.is_in_git:
        return files.at(("", ""))
    status = ("status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")
    # The facts can outnumber the other files.
    but_facts = ("--ignore-submodules", "--", ".", f":(exclude){LOCAL_FOLDER}")
    rows = git.run(top, *status, *but_facts, variables={"GIT_LITERAL_PATHSPECS": "0"})
    return [row[3:] for row in os.fsdecode(rows).split("\0")[:-1] if not is_ours(row[3:])]


def _lately_committed(files: Files) -> str:
    """Stand in for an earlier listing. The command may have made the last commit itself."""
    commits = ("HEAD", "HEAD~") if files.is_in_git else ()
    listings = (git.ask(files.top, "ls-tree", "-rz", "--name-only", one) for one in commits)
    return "\0".join(_but_facts("".join(filter(None, listings)).split("\0")))


def _but_facts(names: list[str]) -> list[str]:
    return [name for name in names if not name.startswith(f"{LOCAL_FOLDER}/")]


def _gits_own_files(top: str) -> list[str]:
    """List the files outside the working tree that decide what git lists."""
    asked = [word for name in ("index", "info/exclude", "config") for word in ("--git-path", name)]
    paths = os.fsdecode(git.run(top, "rev-parse", *asked)).splitlines()
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths += [os.path.expanduser("~/.gitconfig"), f"{settings}/git/config"]
    paths.append(git.ask(top, "config", "--path", "core.excludesFile") or f"{settings}/git/ignore")
    return [os.path.join(top, path) for path in paths]


def _folders(files: Files, roots: list[str], names: list[str]) -> dict[str, list[str]]:
    """Give the entries of each folder where git would list a new file, empty ones included."""
    parents = {name.rpartition("/")[0] for name in names}
    in_use = parents.union(*map(folders_above, parents))
    found: dict[str, list[str]] = {}
    waiting, in_doubt = set(roots), set[str]()
    while waiting:
        git.check_time()
        folder = waiting.pop()
        found[folder] = entries = entries_in(f"{files.top}/{folder}")
        # git does not look inside another repository.
        if not (folder and {".git", ".git/"}.intersection(entries)):
            below = {f"{folder}/{name}".strip("/") for name in entries if name.endswith("/")}
            below -= {".git", LOCAL_FOLDER}
            waiting |= below & in_use
            in_doubt |= below - in_use
        if not waiting:
            waiting, in_doubt = in_doubt - files.ignored(in_doubt), set()
    return found


def _grounds(
    top: str, roots: list[str], folders: dict[str, list[str]], gits: list[str], began_at: float
) -> dict[str, Any]:
    """Record what a listing rests on, unless some of that has changed since it was begun."""
    ignoring = {above for root in roots for above in folders_above(root)}
    ignoring.update(folder for folder, entries in folders.items() if _IGNORE_FILE in entries)
    paths = [*gits, *(os.path.join(top, folder, _IGNORE_FILE) for folder in ignoring)]
    inputs = {str(path): mark_of(str(path)) for path in paths}
    marks = {folder: mark_of(f"{top}/{folder}") for folder in folders}
    if any(changed_at > began_at for changed_at, _ in (*inputs.values(), *marks.values())):
        return {}
    # A folder that has only just changed could change again and keep its time.
    settled = {name: mark for name, mark in marks.items() if mark[0] < began_at - _COARSEST_TICK}
    seen = {name: [settled.get(name), state.fingerprint(*folders[name])] for name in folders}
    return {"folders": seen, "inputs": inputs}
