"""What became of a fact whose file has gone: it is at another path, or it was retracted."""

import contextlib
import os
import posixpath
import re
from collections.abc import Sequence

from knomit_hooks.base import files, git, reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact, topic_of
from knomit_hooks.facts.file import parse_fact
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.stores.api import Departure
from knomit_hooks.stores.local import sparse
from knomit_hooks.stores.local.folder import FactFolder
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.terms import telling_terms
from knomit_hooks.stores.local.writing import SAVED

_RANDOM_NAME = re.compile(r"(?:^|-)[0-9a-f]{6,}\.md$")
_SAYS_SO = re.compile(r"(?i)\b(replaces|supersedes|corrects)\b")


def departure(
    folder: FactFolder, path: str, citing: Sequence[Fact], titles: dict[str, str]
) -> Departure:
    """Work out what became of the fact at `path`, which the facts `citing` still name.

    `titles` maps each fact of the store to its title. git's own rename detection is of no use: by
    their front matter alone, it takes a short fact and its replacement for one file.
    """
    if path in sparse.left_out(folder.home):
        raise KnomitError(reasons.STORE_UNUSABLE, sparse.LEFT_OUT)
    commit, old = _last_version(folder, path)
    others = {other: titles[other] for other in titles.keys() - {fact.path for fact in citing}}
    if moved_to := _new_path(path, old, others):
        return Departure(moved_to, ())
    earlier = _citing_at(folder, path, commit) if commit else set()
    # One that has been renamed since could pass for new.
    if old is None or not earlier <= titles.keys():
        return Departure("", ())
    new = [fact for fact in citing if fact.path not in earlier]
    return Departure("", [fact.path for fact in new if _replaces(fact, old, bool(commit))])


def _last_version(folder: FactFolder, path: str) -> tuple[str, Fact | None]:
    """Return the last commit that held the fact, if any did, and its last text."""
    history = FactHistory(folder.home)
    commit, data = "HEAD", history.content(path)
    if not data and (deletion := history.revisions(path, 1)):
        commit = f"{deletion[0].id}^"
        data = history.content(path, commit)
    if not data:
        commit, data = "", _saved_copy(folder, path)
    with contextlib.suppress(KnomitError):
        return commit, parse_fact(path, data)
    return commit, None


def _saved_copy(folder: FactFolder, path: str) -> bytes:
    copies = os.path.join(folder.home, SAVED, path.removesuffix(".md"))
    with contextlib.suppress(OSError, KnomitError, ValueError):
        return files.read_bytes(os.path.join(copies, max(os.listdir(copies)))) or b""
    return b""


def _new_path(path: str, old: Fact | None, titles: dict[str, str]) -> str:
    """Find the fact by the random name that the store gave its file, or else by its title."""
    random = _RANDOM_NAME.search(posixpath.basename(path))
    by_name = (other for other in titles if random and other.endswith(random[0]))
    by_title = (other for other, title in titles.items() if old and title == old.title)
    return min(by_name, default="") or min(by_title, default="")


def _citing_at(folder: FactFolder, path: str, commit: str) -> set[str]:
    """List the facts whose files named `path` in `commit`."""
    search = ("grep", "-z", "-l", "-F", "--no-full-name", "-e", path, commit)
    listed = git.ask(folder.home, *search, "--", f"{LOCAL_FOLDER}/{ROOT}") or ""
    return {name.partition(f":{LOCAL_FOLDER}/")[2] for name in listed.split("\0") if name}


def _replaces(fact: Fact, old: Fact, was_committed: bool) -> bool:
    """Say whether a fact that came with the retraction of `old` is on the very same subject.

    One that only rests on `old` cites it in the same way, so in doubt the answer is no.
    """
    ours, theirs = (set(telling_terms(one.title).exact) for one in (fact, old))
    shared = ours & theirs
    is_reworded = bool(shared) and 2 * len(shared) >= max(len(ours), len(theirs))
    if is_reworded or _SAYS_SO.search(f"{fact.title}\n{fact.body}"):
        return True
    is_related = bool(shared or set(fact.entities) & set(old.entities))
    return was_committed and is_related and topic_of(fact.path) == topic_of(old.path)
