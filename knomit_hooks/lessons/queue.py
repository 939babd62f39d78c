"""The review queue, worked out from the proposal files, the verdicts and the decisions alone."""

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons import dispositions
from knomit_hooks.lessons.dispositions import Disposition
from knomit_hooks.lessons.folder import ProposalFolder
from knomit_hooks.lessons.grouping import Item, group
from knomit_hooks.lessons.proposal import FiledFinding, Proposal, as_entry
from knomit_hooks.lessons.signals.finding import Finding
from knomit_hooks.lessons.verdicts import read_verdicts


class Queue:
    """All the items of a project. `warnings` name what could not be read; the rest is there."""

    def __init__(self, folder: ProposalFolder) -> None:
        self.warnings: list[str] = []
        self._entries = [e for name in folder.proposal_names() for e in self._read(folder, name)]
        self._decisions = dispositions.read_dispositions(folder, self.warnings)
        self.verdicts = read_verdicts(folder, self.warnings)
        self.items = group(self._entries, self._decisions, self.verdicts)

    def waiting(self) -> list[Item]:
        """Return the items that need a decision: sifted lessons, then the rest, best first."""
        return _best_first([item for item in self.items if item.waiting()])

    def set_aside(self) -> list[Item]:
        """Return the items that would be waiting if a sift had not passed over them."""
        return _best_first([item for item in self.items if item.undecided() and not item.waiting()])

    def find(self, identifier: str) -> Item:
        """Return the item with this id, whether or not it has been decided."""
        wanted = identifier.strip().lower()
        # Two lessons can quote one finding, so an item's own id comes before a finding's key.
        for item in sorted(self.items, key=lambda item: item.id != wanted):
            if item.answers_to(wanted):
                return item
        message = f'no proposal has the id "{text.one_line(identifier, 40)}"'
        raise KnomitError("unknown_id", f"{message}; `knomit-hooks proposals list` shows the ids")

    def limit_to_shown(self, decisions: list[Disposition]) -> list[Disposition]:
        """Return `decisions`, each with `apart` naming the findings that it must leave alone.

        A decided item is grouped first, and could draw in what the person saw as another item.
        """
        while True:
            items = group(self._entries, [*self._decisions, *decisions], self.verdicts)
            keys = {item.id: {entry.finding.key for entry in item.entries} for item in items}
            limited = [
                d._replace(apart=(*d.apart, *sorted(keys[d.id].difference(d.findings, d.apart))))
                for d in decisions
            ]
            if limited == decisions:
                return decisions
            decisions = limited

    def _read(self, folder: ProposalFolder, name: str) -> list[FiledFinding]:
        try:
            content = folder.read(name)
            proposal = Proposal(name, content)
        except KnomitError as error:
            self.warnings.append(str(error))
            return []
        if "\ufffd" in content and folder.is_misread(name):
            self.warnings.append(f"{folder.path_of(name)} is not UTF-8; save it as UTF-8")
        if proposal.has_broken_tag:
            self.warnings.append(
                f"{folder.path_of(name)} has a `knomit:` comment that cannot be read, so a "
                "finding is left out; put each after its quotation, in the same paragraph"
            )
        if proposal.is_ours or not content.strip():
            return proposal.entries
        return [as_entry(name, content)]


def would_wait(folder: ProposalFolder, findings: list[Finding]) -> bool:
    """Say whether any of `findings` needs review. One that repeats a discarded item does not."""
    entries = [FiledFinding(finding, "", "") for finding in findings]
    return any(map(Item.waiting, group(entries, dispositions.read_dispositions(folder, []))))


def _best_first(items: list[Item]) -> list[Item]:
    return sorted(items, key=lambda item: (bool(item.lessons), item.rank()), reverse=True)
