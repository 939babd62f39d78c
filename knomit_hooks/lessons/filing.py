"""Putting findings in their conversation's one file, once each, however often they are offered."""

import json
import os
import time
from collections.abc import Callable

from knomit_hooks.base import jsondata, reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons import proposal
from knomit_hooks.lessons.folder import LEDGER, ProposalFolder, newer_format
from knomit_hooks.lessons.proposal import Proposal
from knomit_hooks.lessons.signals.finding import Finding, short_id
from knomit_hooks.lessons.signals.registry import SIGNALS

_LEDGER_VERSION = 1


class Filed:
    """The findings that were added, and those known already. `began_file` marks the first."""

    def __init__(
        self, name: str, added: list[Finding], updated: list[Finding], began_file: bool
    ) -> None:
        self.name = name
        self.added = added
        self.updated = updated
        self.began_file = began_file


def file_findings(
    folder: ProposalFolder,
    conversation: str,
    findings: list[Finding],
    *,
    thresholds: dict[str, int],
    moment: float,
    filed_before: frozenset[str] = frozenset(),
) -> Filed:
    """File what is new. `moment` names a new file; keys in `filed_before` are not new."""
    if not folder.exists() and filed_before.issuperset(finding.key for finding in findings):
        return Filed("", [], [], began_file=False)
    conversation = _as_word(conversation)
    with folder.writing():
        ledger = _Ledger(folder)
        existing = ledger.file_of(conversation)
        name = existing or _free_name(folder, ledger, moment)
        own = ledger.filed_by(conversation) | filed_before | _keys_in(folder, name)
        known = [finding for finding in findings if _is_among(finding, own)]
        others = ledger.filed_by_others(conversation)
        new = [
            finding
            for finding in findings
            if not _is_among(finding, own) and not _is_inherited(finding, others, thresholds)
        ]
        if new or (known and existing):

            def with_findings(content: str) -> str:
                return proposal.with_findings(content, conversation, new, known)

            if not _revise_if_room(folder, name, with_findings) and new:
                name = _free_name(folder, ledger, moment)
                folder.revise(name, with_findings)
            marks = {mark for finding in new + known for mark in (finding.key, *finding.evidence)}
            ledger.record(name, conversation, marks)
    began_file = bool(new) and not existing and not own
    return Filed(name, new, known, began_file)


def withdraw_findings(folder: ProposalFolder, conversation: str, keys: set[str]) -> None:
    """Remove from a conversation's file the findings whose words the person took back."""
    if not keys or not folder.exists():
        return
    with folder.writing():
        if name := _Ledger(folder).file_of(_as_word(conversation)):

            def without_findings(content: str) -> str:
                filed = (entry.finding for entry in Proposal(name, content).entries)
                return proposal.without_findings(content, [f for f in filed if f.key in keys])

            folder.revise(name, without_findings)


class _Ledger:
    """Which file each conversation has, and what has been filed in it.

    The files cannot say what was deleted from them, and the state directory may be lost at any
    time. Without this record, a deleted finding would be filed again. Use it inside
    `folder.writing()`.
    """

    def __init__(self, folder: ProposalFolder) -> None:
        self._folder = folder
        self._present = set(folder.proposal_names())
        # For each file: its conversation, and the keys and evidence filed, joined by spaces.
        self._files = _read_ledger(folder)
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
        content = json.dumps({"version": _LEDGER_VERSION, "files": self._files})
        self._folder.revise(LEDGER, lambda _: content + "\n")

    def _adopt(self, name: str) -> None:
        """Take note of a file that was renamed, or written just before its writer was killed."""
        try:
            proposal = Proposal(name, self._folder.read(name))
        except KnomitError:
            proposal = Proposal(name, "")
        keys = " ".join(entry.finding.key for entry in proposal.entries)
        self._files[name] = (proposal.conversation, keys)


def _read_ledger(folder: ProposalFolder) -> dict[str, tuple[str, str]]:
    """Read the ledger. One that is missing or damaged reads as empty, and is rebuilt."""
    try:
        content = jsondata.parse(folder.read(LEDGER), LEDGER)
    except KnomitError:
        return {}
    match content:
        case {"version": int(version)} if version > _LEDGER_VERSION:
            raise newer_format(folder.path_of(LEDGER))
    try:
        files = content["files"].items()
        return {
            name: (str(owner), str(marks))
            for name, (owner, marks) in files
            if _stays_in_folder(name)
        }
    except (TypeError, KeyError, ValueError, AttributeError):
        return {}


def _stays_in_folder(name: str) -> bool:
    """Say whether a name stays in the folder. A ledger that came with a clone could name any."""
    return name.endswith(".md") and not name.startswith(".") and not {"/", "\\", "\0"} & set(name)


def _revise_if_room(folder: ProposalFolder, name: str, revision: Callable[[str], str]) -> bool:
    """Revise a file, or return False if that would take it past its size limit."""
    try:
        folder.revise(name, revision)
    except KnomitError as error:
        if error.reason != reasons.TOO_LARGE:
            raise
        return False
    return True


def _is_among(finding: Finding, marks: set[str]) -> bool:
    rows = finding.evidence if SIGNALS[finding.signal].is_quotation else []
    return finding.key in marks or not marks.isdisjoint(rows)


def _is_inherited(finding: Finding, others: str, thresholds: dict[str, int]) -> bool:
    """Say whether a finding is a parent's. A fork must reach the threshold on its own rows."""
    inherited = sum(row in others for row in finding.evidence)
    if SIGNALS[finding.signal].is_quotation or not inherited:
        return bool(inherited)
    return len(finding.evidence) - inherited < thresholds[finding.signal]


def _keys_in(folder: ProposalFolder, name: str) -> set[str]:
    return {entry.finding.key for entry in Proposal(name, folder.read(name)).entries}


def _free_name(folder: ProposalFolder, ledger: _Ledger, moment: float) -> str:
    """Return the first second from `moment` on that no file is named for."""
    while True:
        name = time.strftime("%Y-%m-%dT%H%M%SZ.md", time.gmtime(moment))
        if not ledger.is_taken(name) and not os.path.lexists(folder.path_of(name)):
            return name
        moment += 1


def _as_word(conversation: str) -> str:
    """Return a session id that is safe in a comment: the id itself, or else its hash."""
    word = conversation.replace("-", "").replace("_", "")
    is_plain = word.isascii() and word.isalnum() and "--" not in conversation
    return conversation if is_plain and len(word) <= 64 else short_id(conversation)
