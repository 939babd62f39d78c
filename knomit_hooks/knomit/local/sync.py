"""Bringing the catalog, and with it the index, up to date with the fact files."""

import contextlib
import math
import time

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.facts import topic_of
from knomit_hooks.knomit.local.catalog import Catalog
from knomit_hooks.knomit.local.folder import FactFolder
from knomit_hooks.knomit.local.history import FactHistory
from knomit_hooks.knomit.local.scan import indexed_stamps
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
    known = indexed_stamps(catalog.index)
    try:
        found, skipped = folder.scan()
    except KnomitError as failure:
        catalog.index.record_end(failure)
        raise
    folder.clear_leftovers()
    changed = [path for path, stamp in found.items() if known.get(path) != stamp]
    changed.sort(key=lambda path: _FIRST_TOPICS.get(topic_of(path), len(_FIRST_TOPICS)))
    if gone := known.keys() - found.keys():
        catalog.reload(folder, gone)
    for start in range(0, len(changed), _BATCH):
        if start and time.monotonic() >= give_up:
            return skipped
        progress(start, len(changed))
        batch = changed[start : start + _BATCH]
        # Another process may be syncing too.
        catalog.reload(folder, [path for path in batch if catalog.stamp(path) != found[path]])
    left = give_up - time.monotonic()
    # Without git's dates the files' own serve, until a later sync has more luck.
    with contextlib.suppress(KnomitError):
        _redate(catalog, FactHistory(folder.home, None if left == math.inf else max(left, 0.1)))
    catalog.index.record_end(None)
    return skipped


def _redate(catalog: Catalog, history: FactHistory) -> None:
    head = history.head()
    if not head or head == catalog.note("dated_at"):
        return
    logged_to = catalog.note("logged_to")
    if head != logged_to:
        since = logged_to if logged_to and history.extends(logged_to, head) else ""
        catalog.store_commits(head, history.last_commits(head, since), is_whole=not since)
    catalog.redate(head, history.edited())
