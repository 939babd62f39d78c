"""Carrying out a plan, whole or not at all.

Every new text is first written beside its file, so a full disk shows before anything has changed.
Then each is renamed into place. A process that is killed among the renames leaves every file
whole, and running the command again finishes the job.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.layout import ANSWERS_FILES, RECORD, SAVED
from knomit_hooks.scaffold.plan import Change, Plan

# A second run relies on these, so they are written first and removed last.
_BOOKKEEPING = ((RECORD,), (SAVED,), ANSWERS_FILES)


def apply(plan: Plan) -> None:
    with ExitStack() as lock:
        # A state directory that cannot be written is no reason to refuse a set-up.
        with suppress(OSError):
            lock.enter_context(state.lock(state.entry("setup", str(plan.root)), "apply", wait=30))
        with ExitStack() as undo:
            _change_files(plan, undo)
            undo.pop_all()


def _change_files(plan: Plan, undo: ExitStack) -> None:
    # Those that change nothing count too: a run that was killed may have left something there.
    changes = sorted(plan.touched.values(), key=_turn)
    for change in changes:
        with _failures_of(change):
            _stage(change, undo)
    for change in plan.changes:
        if files.read_bytes(change.path) != change.before:
            raise KnomitError("busy", f"{change.name} changed meanwhile; run this again")
    for change in changes:
        with _failures_of(change):
            _swap(change, undo)
        if change.after is None:
            _remove_emptied_folders(change.path, plan, undo)


def _turn(change: Change) -> tuple[bool, int]:
    ranks = (rank for rank, names in enumerate(_BOOKKEEPING) if change.name.startswith(names))
    rank = next(ranks, len(_BOOKKEEPING))
    return (True, -rank) if change.after is None else (False, rank)


@contextmanager
def _failures_of(change: Change) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror
        if isinstance(error, FileExistsError):
            cause = f"{error.filename} is not a folder"
        raise KnomitError(
            "write_failed",
            f"cannot write {change.name}: {cause}. Nothing was changed; "
            "mend that and run this again",
        ) from None


def _stage(change: Change, undo: ExitStack) -> None:
    staged = _staged(change.path)
    if os.path.lexists(staged):
        staged.unlink()
    if change.after is None or change.after == change.before:
        return
    for folder in reversed(change.path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    undo.callback(files.remove_if_present, staged)
    with staged.open("xb") as file:
        _set_access(change, staged)
        file.write(change.after)
        file.flush()
        os.fsync(file.fileno())


def _set_access(change: Change, staged: Path) -> None:
    if change.before is not None:
        original = change.path.stat()
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(staged, original.st_uid, original.st_gid)
        staged.chmod(stat.S_IMODE(original.st_mode))
    elif change.name.startswith(SAVED):
        staged.chmod(files.PRIVATE_FILE)


def _swap(change: Change, undo: ExitStack) -> None:
    if change.after == change.before:
        return
    mode = 0 if change.before is None else _mode_of(change.path)
    if change.after is None:
        change.path.unlink()
    else:
        _staged(change.path).replace(change.path)
    if change.before is None:
        undo.callback(change.path.unlink)
    else:
        undo.callback(files.write_atomically, change.path, change.before, mode, durable=True)


def _staged(path: Path) -> Path:
    """The name is always the same, so the next run clears up after one that was killed."""
    return path.with_name(f".{path.name}.knomit-new")


def _remove_emptied_folders(path: Path, plan: Plan, undo: ExitStack) -> None:
    spared = {plan.root / name for name in plan.record.empty_folders}
    for folder in path.parents:
        if plan.root not in folder.parents or folder in spared:
            return
        with suppress(OSError):
            mode = _mode_of(folder)
            folder.rmdir()
            undo.callback(folder.mkdir, mode)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)
