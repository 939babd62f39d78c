"""Copying a server's facts into the local store."""

from collections.abc import Callable
from functools import partial

from knomit_hooks.anchors.worktree import is_shallow
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.memory.transfer.sides import (
    LocalSide,
    ServerSide,
    StagedProgress,
    TransferReport,
    as_on_server,
    cited_facts,
    differences,
    key_of,
)
from knomit_hooks.stores.api import Change
from knomit_hooks.stores.local.store import LocalStore
from knomit_hooks.stores.local.writing import ever_held, file_for
from knomit_hooks.stores.server.rest import Repo

_BATCH = 100
_LONGEST_NAME_BYTES = 255
_UNTRACED = (
    "this clone is shallow, so it cannot tell whether the fact was once retracted here; "
    "run `git fetch --unshallow`, or pass --force"
)


def pull(
    store: LocalStore,
    repo: Repo,
    progress: StagedProgress,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> TransferReport:
    """Write the facts of `repo` that the local store lacks. A stopped run keeps what it wrote."""
    job = _Pull(store, LocalSide(store.folder, progress), ServerSide(repo, progress))
    keys = job.usable_keys()
    if not force:
        keys = job.without_retracted(keys)

    def advance(start: int, fetched: int) -> None:
        progress("Copying", start + fetched, len(keys))

    for start in range(0, len(keys), _BATCH):
        due = job.compare(keys[start : start + _BATCH], force, partial(advance, start))
        for fact in due if dry_run else job.write(due):
            job.record_copied(fact)
    return job.report


class _Pull:
    """One pull, and its report so far."""

    def __init__(self, store: LocalStore, local: LocalSide, remote: ServerSide) -> None:
        self._store = store
        self._local = local
        self._remote = remote
        self.report = TransferReport()

    def usable_keys(self) -> list[str]:
        """Return the keys of the server's facts that can have a file, and report the others."""
        keys = []
        for path, fact in sorted(self._remote.listed.items()):
            if fact.expired:
                self.report.notes.append((path, "not copied, as it has expired"))
            elif problem := self._why_no_file(path):
                self.report.failed[path] = problem
            else:
                keys.append(key_of(path, self._remote.root))
        return keys

    def without_retracted(self, keys: list[str]) -> list[str]:
        """Return `keys` but for facts that were, or may have been, here once. Report those."""
        if not (absent := set(keys).difference(self._local.paths)):
            return keys
        held = ever_held(self._store.folder)
        gone = absent.intersection(key_of(path, ROOT) for path in held)
        self.report.retracted += [f"{ROOT}/{key}" for key in sorted(gone)]
        # With no sign of any fact, this is the project's first pull.
        if held and absent - gone and is_shallow(self._store.folder.home):
            self.report.failed |= {f"{ROOT}/{key}": _UNTRACED for key in sorted(absent - gone)}
            gone = absent
        return [key for key in keys if key not in gone]

    def compare(self, keys: list[str], force: bool, on_each: Callable[[int], None]) -> list[Fact]:
        """Fetch facts. Return those that are due to be written, and report the others."""
        due = []
        for key, theirs in self._remote.fetch(keys, on_each).items():
            path = self._local_path(self._remote.paths[key])
            if isinstance(theirs, KnomitError):
                self.report.failed[path] = str(theirs)
            elif (fields := self._differences(key, theirs)) == []:
                self.report.unchanged.append(path)
            elif fields and not force:
                self.report.different[path] = fields
            else:
                due.append(theirs.replace(path=path, refs=[*map(self._local_path, theirs.refs)]))
        return [fact for fact in due if self._can_be_saved(fact)]

    def write(self, due: list[Fact]) -> list[Fact]:
        """Write facts, and return those that were written. One that fails holds no other back."""
        changes = [Change(self._local.facts.get(key_of(fact.path, ROOT)), fact) for fact in due]
        try:
            self._store.write(changes)
        except KnomitError as error:
            if len(due) != 1:
                return [written for fact in due for written in self.write([fact])]
            self.report.failed[due[0].path] = str(error)
            return []
        return due

    def record_copied(self, fact: Fact) -> None:
        """Report a fact as added or replaced."""
        is_new = key_of(fact.path, ROOT) not in self._local.facts
        (self.report.added if is_new else self.report.replaced).append(fact.path)

    def _why_no_file(self, path: str) -> str | None:
        key = key_of(path, self._remote.root)
        if not path.startswith(f"{self._remote.root}/"):
            return f"it is outside the server's folder of facts, {self._remote.root}"
        if self._remote.paths[key] != path:
            return f"not every system can tell its path from {self._remote.paths[key]}"
        local_path = self._local_path(path)
        try:
            self._store.folder.locate(local_path)
        except KnomitError as error:
            return str(error)
        if any(len(name.encode()) > _LONGEST_NAME_BYTES for name in local_path.split("/")):
            return "part of its path is too long for a file's name"
        if problem := self._local.problems.get(local_path):
            return f"its file here cannot be read, and is never overwritten: {problem}"
        return None

    def _differences(self, key: str, theirs: Fact) -> list[str] | None:
        """Name the fields that differ from the local fact's, or return None if there is none."""
        if key not in self._local.facts:
            return None
        remote = self._remote
        ours = as_on_server(self._local.facts[key], remote.root, remote.repo, remote.paths)
        # A push has to leave out refs to facts that the server never had.
        return differences(ours, theirs, [r for r in cited_facts(ours) if r not in remote.listed])

    def _can_be_saved(self, fact: Fact) -> bool:
        try:
            file_for(fact, None)
        except KnomitError as error:
            self.report.failed[fact.path] = str(error)
            return False
        return True

    def _local_path(self, path: str) -> str:
        """Return what the local store calls a server's fact. Any other ref comes back as it is."""
        if not path.startswith(f"{self._remote.root}/"):
            return path
        key = key_of(path, self._remote.root)
        return self._local.paths.get(key, f"{ROOT}/{key}")
