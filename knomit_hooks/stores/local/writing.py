"""Changing fact files together, so that neither a kill nor a full disk loses any text."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from knomit_hooks.anchors.digests import range_digests
from knomit_hooks.base import files, limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import FactFileError, parse_fact, render_fact, tidy_body
from knomit_hooks.facts.refs import SCHEME
from knomit_hooks.facts.renewal import Renewal, RenewalRecord
from knomit_hooks.facts.rules import check_whole, invalid
from knomit_hooks.facts.screening import check_file
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Receipt, changed_meanwhile, not_found
from knomit_hooks.stores.local.confirmations import Confirmed
from knomit_hooks.stores.local.folder import FactFile, FactFolder, below, fact_in
from knomit_hooks.stores.local.history import FactHistory
from knomit_hooks.stores.local.scan import CONFIRMED

SAVED = ".claude/knomit-saved/facts"

_QUOTING_ADVICE = "; to quote a line such as a conflict marker, indent it"


class FileChange(NamedTuple):
    """A file as it was read, if there was one, and its new content, or None to delete it."""

    path: str
    old: FactFile | None
    new: bytes | None


class Transaction:
    """Changes that are checked one by one while the store is locked, and then made together."""

    def __init__(self, folder: FactFolder, project: Project) -> None:
        self._folder = folder
        self._project = project
        self._files: dict[str, FactFile | None] = {}
        self._changes: dict[str, FileChange] = {}
        self._new_records: dict[str, tuple[RenewalRecord, str]] = {}
        self._old_records: dict[str, Sequence[str]] = {}
        self.receipt = Receipt()

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*self._changes, *self._new_records, *self._old_records]))

    def read(self, path: str) -> Fact | None:
        """Return the fact that is at `path` before any of the changes."""
        if path not in self._files:
            self._files[path] = self._folder.load(path)
        return fact_in(self._files[path])

    def put(self, fact: Fact) -> None:
        """Add or replace a fact as it is, with a digest for each range that it cites.

        Its confirmations stay while they still describe it. Otherwise its file takes their place.
        """
        fact = self._with_digests(fact)
        if (confirmed := self._confirmed(fact.path)) and confirmed.names:
            before = confirmed.fact
            if (fact.title, _anchoring(fact)) == (before.title, _anchoring(before)):
                fact = fact.replace(**_anchoring(confirmed.filed))
            else:
                self._old_records[fact.path] = confirmed.names
        self._write(fact)

    def renew(self, fact: Fact, renewal: Renewal) -> None:
        """Save `fact`, which `renewal` has made, with its anchors in a new confirmation."""
        fact = self._with_digests(fact)
        if not (confirmed := self._confirmed(fact.path)):
            raise not_found(fact.path)
        below(self._folder.top, [CONFIRMED])
        filed, earlier = confirmed.filed, confirmed.record
        whole = (earlier.renewal if earlier else Renewal({})).followed_by(renewal, filed)
        record = RenewalRecord(
            fact.path, whole, dict(sorted(fact.digests.items() - filed.digests.items()))
        )
        self._old_records[fact.path] = confirmed.names
        if _anchoring(record.applied_to(filed)) == _anchoring(fact):
            self._new_records[fact.path] = record, fact.title
            fact = fact.replace(**_anchoring(filed))
        self._write(fact)

    def delete(self, path: str) -> None:
        if not self.read(path):
            raise not_found(path)
        self._changes[path] = FileChange(path, self._files[path], None)
        self._old_records[path] = confirmed.names if (confirmed := self._confirmed(path)) else ()

    def can_cite(self, path: str) -> bool:
        self._folder.locate(path)
        return (
            path in self._changes
            or self._folder.stamp(path) is not None
            or _was_saved(self._folder, path)
            or bool(FactHistory(self._folder.home).revisions(path, 1))
        )

    def apply(self) -> None:
        """Make the changes, all or none."""
        changes = list(self._changes.values())
        deleted = [change.path for change in changes if not change.new]
        copies = _apply(self._folder, changes, list(self._new_records.values()))
        # Last, so that a kill leaves a confirmation too many, and never none.
        self._folder.confirmations.remove(chain.from_iterable(self._old_records.values()))
        _remove_empty_folders(self._folder.confirmations.place, self._folder.home)
        self.receipt = Receipt(
            [path for path in self.paths if path not in deleted], deleted, copies
        )

    def _confirmed(self, path: str) -> Confirmed | None:
        file = self._files[path]
        return file.confirmed if file else None

    def _with_digests(self, fact: Fact) -> Fact:
        check_whole(fact)
        before = self.read(fact.path)
        known = (before.digests if before else {}) | fact.digests
        if missing := [ref for ref in fact.refs if ref.startswith(SCHEME) and ref not in known]:
            known |= range_digests(self._project, missing)
        return fact.replace(digests={ref: known[ref] for ref in fact.refs if ref in known})

    def _write(self, fact: Fact) -> None:
        """Have the fact's file say `fact`, unless it does."""
        confirmed = self._confirmed(fact.path)
        filed = confirmed.filed if confirmed else None
        if filed is None or (fact, fact.digests) != (filed, filed.digests):
            written = (filed.written if filed else {}) | fact.written
            old = self._files[fact.path]
            new = file_for(fact.replace(written=written), old)
            self._changes[fact.path] = FileChange(fact.path, old, new)


def _anchoring(fact: Fact) -> dict[str, object]:
    """Return the fields that a confirmation can renew."""
    return {"refs": fact.refs, "entities": fact.entities, "digests": fact.digests}


def file_for(fact: Fact, old: FactFile | None) -> bytes:
    """Render `fact` for saving. Refuse one that must not be shared, or would not read back."""
    try:
        data = render_fact(fact)
    except UnicodeEncodeError:
        raise invalid("the fact holds half of a surrogate pair, which is not text") from None
    if old and b"\r\n" in old.data:
        data = data.replace(b"\n", b"\r\n")
    if len(data) > limits.FACT_BYTES:
        raise invalid(f"{limits.too_large('the fact', limits.FACT_BYTES)}; split it")
    check_file(data.decode())
    try:
        read_back = parse_fact(fact.path, data)
    except FactFileError as error:
        raise invalid(f"the fact's file would be unreadable at {error}{_QUOTING_ADVICE}") from None
    if read_back != fact.replace(title=fact.title.strip(), body=tidy_body(fact.body)):
        raise invalid("the fact would not read back as it is; keep its title to one line")
    return data


def _apply(
    folder: FactFolder, changes: list[FileChange], records: list[tuple[RenewalRecord, str]]
) -> list[str]:
    """Make the changes, and return the copies kept of replaced text that git does not hold.

    All that needs space is written first, aside. Deletions come last, so that a kill in the
    middle of a merge leaves a fact twice and never not at all.
    """
    targets = {change.path: folder.locate(change.path) for change in changes}
    try:
        with _staging(folder) as staging:
            drafts = {c.path: _draft(staging, c.new, c.old, targets[c.path]) for c in changes}
            saved = [copy for c in changes if c.old and (copy := _keep_copy(folder, c.old))]
            for change in changes:
                if folder.stamp(change.path) != (change.old and change.old.stamp):
                    raise changed_meanwhile(change.path)
            _put_in_place([c for c in changes if c.new], drafts, targets)
            for record, title in records:
                folder.confirmations.add(record, title, staging)
    except OSError as error:
        raise KnomitError(
            "store_unwritable",
            f"cannot write to {error.filename2 or error.filename or folder.top}: {error.strerror}; "
            "no fact was lost; fix that and retry",
        ) from error
    finally:
        for target in targets.values():
            _remove_empty_folders(os.path.dirname(target), folder.home)
    for change in changes:
        if change.new is None:
            files.remove_if_present(targets[change.path])
            _remove_empty_folders(os.path.dirname(targets[change.path]), folder.home)
    return saved


def ever_held(folder: FactFolder) -> set[str]:
    """List the facts that the store is known to have had: in git's history, or as saved copies."""
    saved = os.path.join(folder.home, SAVED)
    copied = (os.path.relpath(place, saved) for place, _, copies in os.walk(saved) if copies)
    paths = {f"{name.replace(os.sep, '/')}.md" for name in copied if name != os.curdir}
    return paths | FactHistory(folder.home).ever_committed()


def _was_saved(folder: FactFolder, path: str) -> bool:
    """Say whether a copy of the fact at `path` was ever kept."""
    return os.path.isdir(os.path.join(folder.home, SAVED, path.removesuffix(".md")))


@contextlib.contextmanager
def _staging(folder: FactFolder) -> Iterator[str]:
    """Lend a folder for drafts, hidden from git."""
    folder.clear_leftovers()
    staging = folder.name_staging()
    try:
        _make_ignored_folder(staging)
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _make_ignored_folder(path: str) -> None:
    os.makedirs(path, exist_ok=True)
    # This refuses a link, through which the rule would be written elsewhere.
    below(path, [".gitignore"])
    files.hide_from_git(path)


def _draft(staging: str, data: bytes | None, old: FactFile | None, target: str) -> str:
    if data is None:
        return ""
    draft = os.path.join(staging, os.urandom(8).hex())
    files.create(draft, data)
    if old:
        shutil.copymode(target, draft)
    return draft


def _keep_copy(folder: FactFolder, old: FactFile) -> str | None:
    if FactHistory(folder.home).holds(old.path, old.data):
        return None
    claude, *names = SAVED.split("/")
    saved = below(os.path.join(folder.home, claude), names)
    _make_ignored_folder(saved)
    copies = below(saved, old.path.removesuffix(".md").split("/"))
    os.makedirs(copies, exist_ok=True)
    copy = os.path.join(copies, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.md")
    files.write_atomically(copy, old.data, durable=True)
    return text.one_line(os.path.relpath(copy, folder.home).replace(os.sep, "/"))


def _put_in_place(
    changes: list[FileChange], drafts: dict[str, str], targets: dict[str, str]
) -> None:
    """Rename the drafts, new facts first. Only those can run out of space, and they are undone."""
    added = []
    try:
        for change in sorted(changes, key=lambda change: change.old is not None):
            os.makedirs(os.path.dirname(targets[change.path]), exist_ok=True)
            files.replace(drafts[change.path], targets[change.path])
            added += [] if change.old else [targets[change.path]]
    except OSError:
        for target in added:
            files.remove_if_present(target)
        raise


def _remove_empty_folders(folder: str, home: str) -> None:
    while folder != home:
        try:
            os.rmdir(folder)
        except FileNotFoundError:
            pass
        except OSError:
            return
        folder = os.path.dirname(folder)
