"""Bringing the catalog, and with it the index, up to date with the fact files."""

import contextlib
import math
import time

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.facts import topic_of
from knomit_hooks.knomit.local.catalog import Catalog
from knomit_hooks.knomit.local.folder import FactFolder, Listing
from knomit_hooks.knomit.local.history import FactHistory
from knomit_hooks.knomit.local.scan import indexed_stamps, is_as_indexed
from knomit_hooks.knomit.store import Progress, Unreadable, no_progress

_BATCH = 200
_FIRST_TOPICS = {"principles": 0, "invariants": 1}


def sync(
    catalog: Catalog,
    folder: FactFolder,
    progress: Progress = no_progress,
    seconds: float = math.inf,
) -> list[Unreadable]:
    """Read the files that have changed, and return what the scan had to skip.

    After `seconds` the rest is left to the next sync, so a briefing's facts are read first.
    """
    give_up = time.monotonic() + seconds
    try:
        folder.check_usable()
        listing = None if is_as_indexed(folder.home, catalog.index) else folder.scan()
    except KnomitError as failure:
        catalog.index.record_end(failure)
        raise
    folder.clear_leftovers()
    skipped = listing.skipped if listing else []
    if listing and not _read_changed(catalog, folder, listing, progress, give_up):
        return skipped
    left = give_up - time.monotonic()
    # Without git's dates the files' own serve, until a later sync has more luck.
    with contextlib.suppress(KnomitError):
        _redate(catalog, FactHistory(folder.home, None if left == math.inf else max(left, 0.1)))
    catalog.index.record_end(None)
    return skipped


def _read_changed(
    catalog: Catalog, folder: FactFolder, listing: Listing, progress: Progress, give_up: float
) -> bool:
    """Make the catalog match `listing`, and say whether there was time for all of it."""
    known, found = indexed_stamps(catalog.index), listing.stamps
    changed = [path for path, stamp in found.items() if known.get(path) != stamp]
    changed.sort(key=lambda path: _FIRST_TOPICS.get(topic_of(path), len(_FIRST_TOPICS)))
    if gone := known.keys() - found.keys():
        catalog.reload(folder, gone)
    for start in range(0, len(changed), _BATCH):
        if start and time.monotonic() >= give_up:
            return False
        progress(start, len(changed))
        batch = changed[start : start + _BATCH]
        # Another process may be syncing too.
        catalog.reload(folder, [path for path in batch if catalog.stamp(path) != found[path]])
    if listing.folders:
        catalog.store_folders(listing.folders)
    return True


def _redate(catalog: Catalog, history: FactHistory) -> None:
    head = history.head()
    if not head or head == catalog.note("dated_at"):
        return
    logged_to = catalog.note("logged_to")
    if head != logged_to:
        since = logged_to if logged_to and history.extends(logged_to, head) else ""
        catalog.store_commits(head, history.last_commits(head, since), is_whole=not since)
    catalog.redate(head, history.edited())
