"""Counting the waiting items quickly, for a hook that must not be held up by a long queue."""

import contextlib
import os

from knomit_hooks.base import state
from knomit_hooks.base.state import code_stamp
from knomit_hooks.lessons.folder import ProposalFolder
from knomit_hooks.project.root import Project

# About 100 proposal files, which take some 50 ms to read and group.
QUICK_BYTES = 200_000


class Count:
    """How many items `proposals list` would show. If not `is_exact`, `number` is an estimate."""

    def __init__(self, number: int, is_exact: bool = True) -> None:
        self.number = number
        self.is_exact = is_exact


class CountCache:
    """The last count of a queue, kept with the state that its files were in at the time."""

    def __init__(self, folder: ProposalFolder) -> None:
        self._place = state.entry("queues", folder.path)
        sizes, listing = {}, []
        with contextlib.suppress(FileNotFoundError), os.scandir(folder.path) as children:
            for child in children:
                if not child.name.startswith("."):
                    facts = child.stat(follow_symlinks=False)
                    sizes[child.name] = facts.st_size
                    listing.append(f"{child.name} {facts.st_size} {facts.st_ctime_ns}")
        self.size = sum(sizes.values())
        self._files = sum(name.endswith(".md") for name in sizes)
        self._stamp = state.fingerprint(code_stamp("base", "lessons"), *sorted(listing))

    def load(self) -> Count:
        """Return the saved count. If files have changed, estimate one item for each new file."""
        match state.load(self._place, "count"):
            case {"stamp": stamp, "count": int(number), "files": int(files)}:
                return Count(max(0, number + self._files - files), stamp == self._stamp)
        return Count(self._files, is_exact=False)

    def save(self, number: int) -> None:
        if self.size:
            record = {"stamp": self._stamp, "count": number, "files": self._files}
            with contextlib.suppress(OSError):
                state.save(self._place, "count", record)


def quick_count(project: Project, most_bytes: float = QUICK_BYTES) -> Count:
    """Count what is waiting, or estimate it if that would mean reading over `most_bytes`.

    Raises KnomitError if the queue cannot be read, as when it is in a newer format.
    """
    folder = ProposalFolder(project)
    if not folder.exists():
        return Count(0)
    cache = CountCache(folder)
    if (saved := cache.load()).is_exact:
        return saved
    if cache.size > most_bytes:
        from knomit_hooks.lessons.dispositions import check_format

        check_format(folder)
        return saved
    # Imported only now: a saved count spares the hook the parser and the stemmer.
    from knomit_hooks.lessons.queue import Queue

    cache.save(number := len(Queue(folder).waiting()))
    return Count(number)
