"""Carrying out a plan, whole or not at all.

Every new text is first written beside its file, so a full disk shows before anything has changed.
Then each is renamed into place. A process that is killed among the renames leaves every file
whole, and running the command again finishes the job.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.plan import Change, Plan


def apply(plan: Plan) -> None:
    changes = plan.changes
    with ExitStack() as lock:
        # A state directory that cannot be written is no reason to refuse a set-up.
        with suppress(OSError):
            lock.enter_context(state.lock(state.entry("setup", str(plan.root)), "apply", wait=30))
        try:
            _change_files(changes, leftovers=map(_staged, plan.touched))
        except OSError as error:
            where = _name_of(error.filename, plan)
            raise KnomitError(
                "write_failed",
                f"cannot write {where}: {error.strerror}. Nothing was changed; "
                "mend that and run this again",
            ) from None
        _remove_emptied_folders(plan)


def _change_files(changes: list[Change], leftovers: Iterable[Path]) -> None:
    for path in leftovers:
        if os.path.lexists(path):
            path.unlink()
    with ExitStack() as undo:
        for change in changes:
            _stage(change, undo)
        for change in changes:
            if files.read_bytes(change.path) != change.before:
                raise KnomitError("busy", f"{change.name} changed meanwhile; run this again")
        for change in changes:
            _swap(change, undo)
        undo.pop_all()


def _stage(change: Change, undo: ExitStack) -> None:
    if change.after is None:
        return
    for folder in reversed(change.path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    staged = _staged(change.path)
    undo.callback(files.remove_if_present, staged)
    with staged.open("xb") as file:
        if change.before is not None:
            _copy_access(change.path.stat(), staged)
        file.write(change.after)
        file.flush()
        os.fsync(file.fileno())


def _copy_access(original: os.stat_result, staged: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(staged, original.st_uid, original.st_gid)
    staged.chmod(stat.S_IMODE(original.st_mode))


def _swap(change: Change, undo: ExitStack) -> None:
    mode = 0 if change.before is None else stat.S_IMODE(change.path.stat().st_mode)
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


def _remove_emptied_folders(plan: Plan) -> None:
    spared = {plan.root / name for name in plan.record.empty_folders}
    for change in plan.changes:
        for folder in change.path.parents if change.after is None else ():
            if plan.root not in folder.parents or folder in spared:
                break
            _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _name_of(filename: str | None, plan: Plan) -> str:
    staged = {str(_staged(path)): change.name for path, change in plan.touched.items()}
    return staged.get(str(filename), filename) or f"to {plan.root}"
