"""A person's review of the queue: seeing what waits, and deciding on it."""

import os
from typing import NamedTuple

from knomit_hooks.lessons import dispositions
from knomit_hooks.lessons.count import CountCache
from knomit_hooks.lessons.dispositions import Disposition
from knomit_hooks.lessons.folder import ProposalFolder, timestamp
from knomit_hooks.lessons.grouping import Item
from knomit_hooks.lessons.queue import Queue
from knomit_hooks.project.root import Project


class Undecided(NamedTuple):
    """The items with no decision yet, best first. `warnings` name what could not be read."""

    waiting: list[Item]
    set_aside: list[Item]
    warnings: list[str]


def undecided(project: Project) -> Undecided:
    """List the undecided items, and save their count so that session start need not work it out."""
    folder = ProposalFolder(project)
    # The files are stamped before they are read, so a change in between outdates the count.
    count = CountCache(folder)
    queue = Queue(folder)
    waiting = queue.waiting()
    count.save(len(waiting))
    return Undecided(waiting, queue.set_aside(), queue.warnings)


def decide(
    project: Project, identifiers: list[str], decision: str, to: str | None = None
) -> list[Item]:
    """Record one decision on all that these items hold, or on none if any id is unknown."""
    return decide_each(project, [(identifier, decision, to) for identifier in identifiers])


def decide_each(project: Project, choices: list[tuple[str, str, str | None]]) -> list[Item]:
    """Record each (id, decision, where it was written) in one write, or none."""
    folder = ProposalFolder(project)
    queue, now = Queue(folder), timestamp()
    chosen = {queue.find(identifier): (decision, to) for identifier, decision, to in choices}
    records = [
        Disposition(item.id, decision, now, to, item.signal, _texts_by_key(item))
        for item, (decision, to) in chosen.items()
    ]
    records = queue.limit_to_shown(records)
    with folder.writing():
        dispositions.append(folder, *records)
    return list(chosen)


def is_destination(project: Project, where: str) -> bool:
    """Say whether a lesson can be in `where`: the fact store, a URL, or a file that exists."""
    if where.casefold() == "knomit" or where.startswith("kb/") or "://" in where:
        return True
    # A heading or a line may follow the file's name.
    names = {where, where.partition("#")[0], where.rpartition(":")[0] or where}
    return any(
        os.path.exists(os.path.join(folder, os.path.expanduser(name)))
        for folder in (os.getcwd(), project.root)
        for name in filter(None, names)
    )


def _texts_by_key(item: Item) -> dict[str, str]:
    return {entry.finding.key: entry.finding.text for entry in item.entries}
