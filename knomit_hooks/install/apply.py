"""Carrying out a plan, whole or not at all.

Every new text is staged first, so a full disk shows before anything has changed. Then each is
renamed into place. A process that is killed among the renames leaves every file whole, and
running the command again finishes the job.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from knomit_hooks.base import files, reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.layout import ANSWERS_FILES, RECORD, SAVED
from knomit_hooks.install.plan import Plan, PlannedChange
from knomit_hooks.install.staging import Staging, remove_leftovers

# A second run relies on these, so they are written first and removed last. The first two are in
# place before any folder is made, which is how that run knows our folders from the user's.
_BOOKKEEPING = ((RECORD,), ANSWERS_FILES, (SAVED,))
_locked: set[Path] = set()


@contextmanager
def exclusive_access(root: Path) -> Iterator[None]:
    """Keep other set-up commands out of a project, and clean up after any that was killed.

    Hold this from before planning: a plan made during another run has seen half of its changes.
    """
    with ExitStack() as held:
        if root not in _locked:
            # A state directory that cannot be written is no reason to refuse a set-up.
            with suppress(OSError):
                held.enter_context(state.lock(state.entry("setup", str(root)), "apply", wait=60))
            _locked.add(root)
            held.callback(_locked.remove, root)
            remove_leftovers(root)
        yield


def apply(plan: Plan) -> None:
    """Make every change of `plan`. After an error, put back those already made."""
    staging = Staging()
    with exclusive_access(plan.root), ExitStack() as undo:
        with _failures_of(str(plan.root)):
            if plan.changes:
                _make_folder(plan.root, undo)
        undo.callback(staging.clear)
        _change_files(plan, staging, undo)
        undo.pop_all()
        staging.clear()


def _change_files(plan: Plan, staging: Staging, undo: ExitStack) -> None:
    staged = {}
    for change in plan.changes:
        if change.after is not None:
            with _failures_of(change.name):
                staged[change] = _stage(staging, change.path, change.after, _access_for(change))
    for change in plan.changes:
        if files.read_bytes(change.path) != change.before:
            raise KnomitError(reasons.BUSY, f"{change.name} changed meanwhile; run this again")
    # A file that is already gone counts too: a run that was killed may have left its folder.
    for change in sorted(plan.touched.values(), key=_turn):
        if change.after != change.before:
            with _failures_of(change.name):
                _swap(change, staged.get(change), staging, undo)
        if change.after is None:
            _remove_emptied_folders(change.path, plan, undo)


def _turn(change: PlannedChange) -> tuple[bool, int]:
    """Order the writes before the removals, and bookkeeping at the two ends."""
    ranks = (rank for rank, names in enumerate(_BOOKKEEPING) if change.name.startswith(names))
    rank = next(ranks, len(_BOOKKEEPING))
    return (True, -rank) if change.after is None else (False, rank)


@contextmanager
def _failures_of(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror
        if isinstance(error, FileExistsError):
            cause = f"{error.filename} is in the way"
        raise KnomitError(
            "write_failed",
            f"cannot write {name}: {cause}. Nothing was changed; fix that and run this again",
        ) from None


class _Access(NamedTuple):
    """A file's mode and its owner, where -1 is the default one."""

    mode: int
    user: int = -1
    group: int = -1


def _access_for(change: PlannedChange) -> _Access | None:
    if change.before is not None:
        status = change.path.stat()
        return _Access(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)
    return _Access(files.PRIVATE_FILE) if change.name.startswith(SAVED) else None


def _stage(staging: Staging, destination: Path, data: bytes, access: _Access | None) -> Path:
    staged = staging.path_for(destination)
    files.create(staged, data)
    if access:
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(staged, access.user, access.group)
        staged.chmod(access.mode)
    return staged


def _swap(change: PlannedChange, staged: Path | None, staging: Staging, undo: ExitStack) -> None:
    path, before, access = change.path, change.before, _access_for(change)
    if staged is None:
        path.unlink()
    else:
        _make_folder(path.parent, undo)
        files.replace(staged, path)
    if before is None:
        undo.callback(path.unlink)
    else:
        undo.callback(_restore, staging, path, before, access)


def _restore(staging: Staging, path: Path, data: bytes, access: _Access | None) -> None:
    files.replace(_stage(staging, path, data, access), path)


def _make_folder(path: Path, undo: ExitStack) -> None:
    for folder in (*reversed(path.parents), path):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)


def _remove_emptied_folders(path: Path, plan: Plan, undo: ExitStack) -> None:
    spared = {plan.root / name for name in plan.record.empty_folders}
    for folder in path.parents:
        if plan.root not in folder.parents or folder in spared:
            return
        with suppress(OSError):
            mode = stat.S_IMODE(folder.stat().st_mode)
            folder.rmdir()
            undo.callback(folder.mkdir, mode)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
