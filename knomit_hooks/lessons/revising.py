"""Changing a file that a person may have open in an editor, without losing what they save."""

import codecs
import os
import stat
import time
from collections.abc import Callable
from contextlib import ExitStack

from knomit_hooks.base import files, limits, reasons, text
from knomit_hooks.base.errors import KnomitError

_MOST_TRIES = 5
# An editor that saves in place empties the file first, so it is given a moment to finish.
_SAVING_SECONDS = 0.03


def revise_file(path: str, revision: Callable[[str], str], limit: int) -> None:
    """Pass a file's text through `revision`, keeping its encoding and mode.

    If someone saves the file meanwhile, their text is revised instead. A result of more than
    `limit` bytes is refused, since it could not be read back.
    """
    on_disk = base = _read(path, limit)
    for _ in range(_MOST_TRIES):
        revised = _revised(path, base, revision)
        if len(revised) > limit:
            raise KnomitError(
                reasons.TOO_LARGE, limits.too_large(f"with this added, {path}", limit)
            )
        if revised == on_disk:
            return
        try:
            replaced = _replace(path, on_disk, revised, limit)
        except _SavedMeanwhileError:
            time.sleep(_SAVING_SECONDS)
            on_disk = base = _read(path, limit)
        else:
            if replaced == on_disk:
                return
            on_disk, base = revised, replaced
    raise KnomitError(reasons.BUSY, f"another program keeps saving {path}; try again")


class _SavedMeanwhileError(Exception):
    """The file is no longer what was read."""


def _read(path: str, limit: int) -> bytes:
    return files.read_bytes(path, limit) or b""


def _revised(path: str, data: bytes, revision: Callable[[str], str]) -> bytes:
    encoding, errors = _exact_codec(data)
    try:
        return revision(data.decode(encoding, errors)).encode(encoding, errors)
    except UnicodeError:
        message = f"{path} is damaged {encoding.upper()} text; save it as UTF-8"
        raise KnomitError(reasons.UNREADABLE_FILE, message) from None


def _replace(path: str, expected: bytes, revised: bytes, limit: int) -> bytes:
    """Replace a file that holds `expected`, and return what the old file held in the end."""

    def check() -> None:
        if _read(path, limit) != expected:
            raise _SavedMeanwhileError

    with ExitStack() as stack:
        try:
            mode = stat.S_IMODE(os.stat(path).st_mode)
            # A save between the check and the rename goes to the old file, so that is held open.
            # Windows cannot rename over an open file, which protects such a save there.
            old = stack.enter_context(open(path, "rb", 0)) if os.name == "posix" else None
        except FileNotFoundError:
            mode, old = files.PRIVATE_FILE, None
        files.write_atomically(path, revised, mode, durable=True, check=check)
        if old is None or old.readall() == expected:
            return expected
        time.sleep(_SAVING_SECONDS)
        old.seek(0)
        return old.readall()


def _exact_codec(data: bytes) -> tuple[str, str]:
    """Name a codec and an error handler under which `data` comes back byte for byte."""
    encoding = text.encoding_of(data)
    if encoding.startswith("utf-8"):
        return "utf-8", "surrogateescape"
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    return encoding, "surrogatepass"
