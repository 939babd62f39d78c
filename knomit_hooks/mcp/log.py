"""Problems go to stderr, and `--log` adds a line for each message. Neither gets their content."""

import logging
import os
import sys

from knomit_hooks.base import files

log = logging.getLogger("knomit-bridge")


def start_logging(path: str | None) -> None:
    """Send warnings to stderr and, given a `path`, everything to that file."""
    # A full disk must cost no more than the log.
    logging.raiseExceptions = False
    to_stderr = logging.StreamHandler(sys.stderr)
    to_stderr.setLevel(logging.WARNING)
    to_stderr.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    log.addHandler(to_stderr)
    if path is None:
        return
    try:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        descriptor = os.open(os.path.expanduser(path), flags, files.PRIVATE_FILE)
    except OSError as error:
        log.warning(
            "going on without the log %s: %s; give --log another path", path, error.strerror
        )
        return
    to_file = logging.StreamHandler(os.fdopen(descriptor, "a", encoding="utf-8", errors="replace"))
    to_file.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(message)s"))
    log.addHandler(to_file)
    log.setLevel(logging.INFO)
