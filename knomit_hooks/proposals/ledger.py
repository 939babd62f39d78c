"""Which file each conversation has, and what has been filed in it.

The files cannot say what has been deleted from them, and the state directory may be lost at any
time. Without this record, a deleted finding would be filed again.
"""

import json

from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.proposals.folder import LEDGER, ProposalFolder, newer_format
from knomit_hooks.proposals.parsing import Proposal

_VERSION = 1


class Ledger:
    """The record of what has been filed. Use it inside `folder.writing()`."""

    def __init__(self, folder: ProposalFolder) -> None:
        self._folder = folder
        self._present = set(folder.proposal_names())
        # For each file: its conversation, and the keys and evidence filed, joined by spaces.
        self._files = _load(folder)
        for name in sorted(self._present - self._files.keys()):
            self._adopt(name)

    def file_of(self, conversation: str) -> str | None:
        """Name the conversation's latest file, even one that has been deleted."""
        names = [name for name, (owner, _) in self._files.items() if owner == conversation]
        return max(reversed(names), key=self._present.__contains__, default=None)

    def is_taken(self, name: str) -> bool:
        return name in self._files

    def filed_by(self, conversation: str) -> set[str]:
        """Return the keys and the evidence that the conversation has filed."""
        return {
            mark
            for owner, marks in self._files.values()
            if owner == conversation
            for mark in marks.split()
        }

    def filed_by_others(self, conversation: str) -> str:
        """Return the other conversations' marks as one string: quicker than building a set."""
        return " ".join(marks for owner, marks in self._files.values() if owner != conversation)

    def record(self, name: str, conversation: str, marks: set[str]) -> None:
        """Note that these keys and this evidence are filed under `name`, and save."""
        self._files[name] = (conversation, " ".join(sorted(self.filed_by(conversation) | marks)))
        content = json.dumps({"version": _VERSION, "files": self._files})
        self._folder.revise(LEDGER, lambda _: content + "\n")

    def _adopt(self, name: str) -> None:
        """Take note of a file that was renamed, or written just before its writer was killed."""
        try:
            proposal = Proposal(name, self._folder.read(name))
        except KnomitError:
            proposal = Proposal(name, "")
        keys = " ".join(entry.finding.key for entry in proposal.entries)
        self._files[name] = (proposal.conversation, keys)


def _load(folder: ProposalFolder) -> dict[str, tuple[str, str]]:
    """Read the ledger. One that is missing or damaged reads as empty, and is rebuilt."""
    try:
        content = jsondata.parse(folder.read(LEDGER), LEDGER)
    except KnomitError:
        return {}
    match content:
        case {"version": int(version)} if version > _VERSION:
            raise newer_format(folder.path_of(LEDGER))
    try:
        files = content["files"].items()
        return {name: (str(owner), str(marks)) for name, (owner, marks) in files if _is_plain(name)}
    except (TypeError, KeyError, ValueError, AttributeError):
        return {}


def _is_plain(name: str) -> bool:
    """Say whether a name stays in the folder. A ledger that came with a clone could name any."""
    return name.endswith(".md") and not name.startswith(".") and not {"/", "\\", "\0"} & set(name)
