"""The review queue, worked out from the proposal files and the dispositions alone."""

import contextlib
import os

from knomit_hooks import __version__
from knomit_hooks.base import state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import Project
from knomit_hooks.proposals import dispositions, foreign
from knomit_hooks.proposals.folder import ProposalFolder, timestamp
from knomit_hooks.proposals.grouping import group
from knomit_hooks.proposals.item import Item
from knomit_hooks.proposals.parsing import Entry, Proposal
from knomit_hooks.signals.finding import Finding


class Queue:
    """`warnings` say what could not be read. The rest is still there."""

    def __init__(self, folder: ProposalFolder) -> None:
        self.warnings: list[str] = []
        self._entries = [e for name in folder.proposal_names() for e in self._read(folder, name)]
        self._decisions = dispositions.read_dispositions(folder, self.warnings)
        self._items = group(self._entries, self._decisions)

    def waiting(self) -> list[Item]:
        """Return the items that need a decision, best first."""
        return sorted(filter(Item.waiting, self._items), key=Item.rank, reverse=True)

    def find(self, identifier: str) -> Item:
        """Return an item, whether or not it has been decided."""
        for item in self._items:
            if item.answers_to(identifier.strip().lower()):
                return item
        message = f'no proposal has the id "{text.one_line(identifier, 40)}"'
        raise KnomitError("unknown_id", f"{message}; `knomit-hooks proposals list` shows the ids")

    def sparing_others(self, decision: dispositions.Disposition) -> dispositions.Disposition:
        """A decided item is grouped first, and could draw in what the person saw as another."""
        while True:
            items = group(self._entries, [*self._decisions, decision])
            keys = {e.finding.key for item in items if item.id == decision.id for e in item.entries}
            if not (drawn_in := keys.difference(decision.findings, decision.apart)):
                return decision
            decision = decision._replace(apart=(*decision.apart, *sorted(drawn_in)))

    def _read(self, folder: ProposalFolder, name: str) -> list[Entry]:
        try:
            content = folder.read(name)
            proposal = Proposal(name, content)
        except KnomitError as error:
            self.warnings.append(str(error))
            return []
        if proposal.has_broken_tag:
            self.warnings.append(
                f"{folder.path_of(name)} has a `knomit:` comment that cannot be read, so a "
                "finding is left out; put each after its quotation, in the same paragraph"
            )
        if proposal.is_ours or not content.strip():
            return proposal.entries
        return [foreign.as_entry(name, content)]


def decide(folder: ProposalFolder, identifier: str, decision: str, to: str | None = None) -> Item:
    """Record a person's decision on all that the item holds. A later one replaces it."""
    queue = Queue(folder)
    item = queue.find(identifier)
    findings = {entry.finding.key: entry.finding.text for entry in item.entries}
    record = dispositions.Disposition(item.id, decision, timestamp(), to, item.signal, findings)
    record = queue.sparing_others(record)
    with folder.writing():
        dispositions.append(folder, record)
    return item


def would_wait(folder: ProposalFolder, findings: list[Finding]) -> bool:
    """Say whether any of `findings` is for review, which is not so once its like is discarded."""
    entries = [Entry(finding, "", "") for finding in findings]
    return any(map(Item.waiting, group(entries, dispositions.read_dispositions(folder, []))))


def waiting_count(project: Project) -> int:
    """Count what `proposals list` would show, reading the files only if one has changed."""
    try:
        folder = ProposalFolder(project)
        return _count(folder) if folder.exists() else 0
    except (KnomitError, OSError):
        return 0


def _count(folder: ProposalFolder) -> int:
    cache, stamp = state.entry("queues", folder.path), _stamp(folder)
    match state.load(cache, "count"):
        case {"stamp": saved, "count": int(count)} if saved == stamp:
            return count
    count = len(Queue(folder).waiting())
    with contextlib.suppress(OSError):
        state.save(cache, "count", {"stamp": stamp, "count": count})
    return count


def _stamp(folder: ProposalFolder) -> str:
    with os.scandir(folder.path) as children:
        stats = {child.name: child.stat(follow_symlinks=False) for child in children}
    listing = (f"{name} {s.st_size} {s.st_ctime_ns}" for name, s in sorted(stats.items()))
    return state.fingerprint(__version__, *listing)
