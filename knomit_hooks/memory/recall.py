"""Reading facts: all of them, one by its name, or those about some files; and their marks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from knomit_hooks.anchors.marks import anchor_marks
from knomit_hooks.base import text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.refs import composed, files_named
from knomit_hooks.facts.retirement import is_retired, retirement_marks
from knomit_hooks.facts.verdict import Grade, Mark, Verdict
from knomit_hooks.memory.freshness import LONGEST_REFRESH, refresh_lock
from knomit_hooks.memory.retractions import retraction_marks
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.stores.index import Index, with_any_index

if TYPE_CHECKING:
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.api import Commit, Progress, Store

    Sync = Callable[[Index, Progress], None]

T = TypeVar("T")

_CHOICES_SHOWN = 5
_GIT_SECONDS = 10
_MARKING_SECONDS = 5


class Marked(NamedTuple):
    """A fact as it is shown: with what its reader should know before relying on it."""

    fact: Fact
    verdict: Verdict


class Dated(NamedTuple):
    """A marked fact, and its latest version."""

    marked: Marked
    commit: Commit


class _TooSlowError(Exception):
    """Stops a sync. It is no KnomitError, which the index would record as the store's failure."""


def mark(
    project: Project, store: Store, facts: Sequence[Fact], deadline: Deadline | None = None
) -> list[Marked]:
    """Judge each fact, by `deadline`. Every shown fact comes here, and no failure gets out.

    A check gives a mark for all that it was to look at: NOT_CHECKED, for what it could not.
    What became of the code says nothing of a retired fact, so that has no other mark.
    """
    in_force = [fact for fact in facts if not is_retired(fact.written)]
    has_checks = any(fact.checks for fact in in_force)
    # A failed check says more than a stale anchor, so the anchors leave it some of the time.
    share = deadline.at_most(deadline.seconds_left() / 2) if deadline and has_checks else deadline
    anchors = anchor_marks(project, in_force, share)
    checks = [
        {fact.path: retirement_marks(fact.written) for fact in facts},
        anchors,
        _check_marks(project, in_force, anchors, deadline) if has_checks else {},
        retraction_marks(store, in_force, deadline),
    ]
    return [Marked(f, Verdict(m for marks in checks for m in marks.get(f.path, ()))) for f in facts]


def mark_briefly(project: Project, store: Store, facts: Sequence[Fact]) -> list[Marked]:
    """Judge each fact in the time that a tool can spare."""
    return mark(project, store, facts, Deadline(_MARKING_SECONDS))


def unsound(store: Store, facts: Sequence[Fact]) -> list[Marked]:
    """List the facts that `mark` warns of whatever the code says, with those marks alone."""
    cited = retraction_marks(store, [fact for fact in facts if not is_retired(fact.written)], None)
    found = ((fact, retirement_marks(fact.written) + cited.get(fact.path, [])) for fact in facts)
    return [Marked(fact, Verdict(marks)) for fact, marks in found if marks]


def tally(marked: Sequence[Marked], grade: Grade) -> dict[str, list[Mark]]:
    """Map the path of each fact that has marks of `grade` to them."""
    return {fact.path: marks for fact, verdict in marked if (marks := verdict.marks(grade))}


def date_and_mark(project: Project, store: Store, facts: Sequence[Fact]) -> list[Dated]:
    """Give each fact its latest version and, in the time that a tool can spare, its marks."""
    commits = store.last_changes(fact.path for fact in facts)
    marked = mark_briefly(project, store, facts)
    return [Dated(one, commits[one.fact.path]) for one in marked]


def current_facts(
    binding: Binding, store: Store, progress: Progress, wait: float = LONGEST_REFRESH
) -> list[Fact]:
    """Sync the index and list its facts. `wait` is for a refresh that is running already."""
    return _after_sync(binding, store.sync, progress, Index.facts, wait)


def facts_with_checks(binding: Binding, store: Store, progress: Progress) -> list[Fact]:
    """List those of `current_facts` that have checks and are in force, which is far quicker."""
    return _after_sync(binding, store.sync, progress, Index.facts_with_checks)


def current_facts_within(binding: Binding, store: Store, seconds: float) -> list[Fact]:
    """Do as `current_facts` does, or raise after `seconds`. The next sync goes on from there."""
    deadline = Deadline(seconds)

    def watch_the_time(done: int, total: int) -> None:
        if deadline.has_passed():
            raise _TooSlowError

    try:
        return current_facts(binding, store, watch_the_time, seconds)
    except _TooSlowError:
        raise KnomitError("index_filling", "the index is still being filled") from None


def fact_named(store: Store, name: str, list_facts: Callable[[], list[Fact]]) -> Fact:
    """Read the fact that a person names: by its path, its file, or the end of either.

    `list_facts` is slow, and is called only for a name that is not a whole path.
    """
    path = _as_path(name)
    if fact := _read_if_valid(store, path):
        return fact
    matches = [fact.path for fact in list_facts() if _ends_with(fact.path, path)]
    shown = f'"{text.one_line(name, 200)}"'
    if len(matches) > 1:
        choices = "".join(f"\n  {text.one_line(match)}" for match in matches[:_CHOICES_SHOWN])
        raise KnomitError(
            "ambiguous_fact", f"{shown} fits {len(matches)} facts; give more of it:{choices}"
        )
    if matches and (fact := store.read(matches[0])):
        return fact
    raise KnomitError(
        "fact_not_found", f"there is no fact {shown}; `knomit-hooks facts list` prints paths"
    )


def about_files(
    project: Project, binding: Binding, sync: Sync, progress: Progress, names: Sequence[str]
) -> list[Fact]:
    """List, newest first, the facts about any of `names`, but not another repository's file.

    A folder's name ends with a slash, and covers all that is in it.
    """
    from knomit_hooks.anchors.worktree import proven_ids

    folders = tuple(name.removeprefix("./") for name in names if name.endswith("/"))

    def read(index: Index) -> tuple[set[tuple[str, str]], list[Fact]]:
        found = {(path, source) for name in names for path, _, source in index.facts_naming(name)}
        if folders:
            return found, index.facts()
        named = filter(None, map(index.fact_at, {path for path, _ in found}))
        near = {fact.path: fact for fact in (*named, *index.facts_with_checks())}
        return found, sorted(near.values(), key=lambda fact: (-fact.committed_at, fact.path))

    found, facts = _after_sync(binding, sync, progress, read)
    found |= {
        (fact.path, source)
        for fact in facts
        for written in fact.entities + fact.refs
        for file, source in files_named(written)
        if f"{file}/".startswith(folders)
    }
    checkout = project.checkout
    own = proven_ids(checkout.top, _GIT_SECONDS) if checkout and any(s for _, s in found) else []
    paths = {path for path, source in found if not source or not own or source in own}
    return [f for f in facts if f.path in paths or any(_is_checked_by(f, name) for name in names)]


def fact_path(given: str) -> str:
    """Return a fact's path, which may have been given as its file's, in full or in part."""
    return f"/{given.strip()}".partition(f"/{LOCAL_FOLDER}/")[2] or given.strip().removeprefix("./")


def _after_sync(
    binding: Binding,
    sync: Sync,
    progress: Progress,
    read: Callable[[Index], T],
    wait: float = LONGEST_REFRESH,
) -> T:
    def sync_and_read(index: Index) -> T:
        sync(index, progress)
        return read(index)

    with contextlib.ExitStack() as held:
        # Where there can be no lock, there is no index on disk to share either.
        with contextlib.suppress(OSError):
            held.enter_context(refresh_lock(binding, wait))
        return with_any_index(binding, sync_and_read)


def _check_marks(
    project: Project,
    facts: Sequence[Fact],
    anchors: dict[str, list[Mark]],
    deadline: Deadline | None,
) -> dict[str, list[Mark]]:
    from knomit_hooks.memory.checks import check_marks

    return check_marks(project, facts, anchors, deadline)


def _is_checked_by(fact: Fact, name: str) -> bool:
    """Say whether a rule covers a file, or another fact's check names it. A folder is its files."""
    if not fact.checks or is_retired(fact.written):
        return False
    from knomit_hooks.facts.checks import places_of

    name = composed(name).removeprefix("./")
    if name and not name.endswith("/"):
        return any(
            check.covers(name) and (fact.is_rule or (name, "") in places_of(check.within))
            for check in fact.checks
        )
    for check in fact.checks:
        if any(_is_below(name, path) and not glob for path, glob in places_of(check.excepted)):
            continue
        for path, glob in places_of(check.within):
            reaches_down = fact.is_rule and _is_below(name, path) and (not glob or "/" in glob)
            if reaches_down or f"{path}/".startswith(name):
                return True
    return False


def _is_below(folder: str, path: str) -> bool:
    return not path or folder.startswith(f"{path}/")


def _read_if_valid(store: Store, path: str) -> Fact | None:
    # A server's reply to anything but a fact's path is not documented.
    if not (path.startswith(f"{ROOT}/") and path.lower().endswith(".md")):
        return None
    try:
        return store.read(path)
    except KnomitError as error:
        if error.reason == "invalid_path":
            return None
        raise


def _as_path(name: str) -> str:
    """Take off what surrounds a fact's path in a file's name, or when it is copied from a line."""
    path = name.strip().strip("()`'\"").replace("\\", "/")
    if os.path.isfile(path):
        path = os.path.abspath(path).replace(os.sep, "/")
    return path.rpartition(f"{LOCAL_FOLDER}/")[2].removeprefix("./")


def _ends_with(path: str, end: str) -> bool:
    """Say whether `end` is the last folders of `path`, its file's name, or that name's end."""
    path, end = (words.lower().removesuffix(".md") for words in (path, end))
    return bool(end) and f"/{path}".endswith((f"/{end}", f"-{end}"))
