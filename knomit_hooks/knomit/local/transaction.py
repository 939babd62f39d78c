"""Several changes to the local store that are checked one by one, and then made together."""

from collections.abc import Sequence
from dataclasses import replace

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import Project
from knomit_hooks.knomit.anchors.digests import range_digests
from knomit_hooks.knomit.document import Document, is_fact_ref
from knomit_hooks.knomit.local.folder import FactFile, FactFolder, fact_in
from knomit_hooks.knomit.local.history import FactHistory
from knomit_hooks.knomit.local.writing import FileChange, file_for, was_saved
from knomit_hooks.knomit.refs import SCHEME
from knomit_hooks.knomit.rules import check_fact, invalid


class Transaction:
    """Collects `changes` while the store is locked. `saved` is filled once they are made."""

    def __init__(self, folder: FactFolder, project: Project) -> None:
        self._folder = folder
        self._project = project
        self._files: dict[str, FactFile | None] = {}
        self.changes: dict[str, FileChange] = {}
        self.saved: list[str] = []

    def read(self, path: str) -> Document | None:
        """Return the fact that is at `path` before any of the changes."""
        if path not in self._files:
            self._files[path] = self._folder.load(path)
        return fact_in(self._files[path])

    def require(self, path: str) -> Document:
        if fact := self.read(path):
            return fact
        raise not_found(path)

    def save(self, fact: Document, known_refs: Sequence[str] = ()) -> None:
        """Add or replace a fact, once it has met the rules and the facts that it cites exist.

        The refs that it had before, and `known_refs`, are not checked again.
        """
        before = self.read(fact.path)
        known = [*known_refs, *(before.refs if before else ())]
        check_fact(fact, replace(fact, refs=known))
        for ref in filter(is_fact_ref, fact.refs):
            if ref not in known and not self._has_existed(ref):
                raise invalid(f'the ref "{text.one_line(ref, 200)}" names no fact, past or present')
        self.put(fact)

    def put(self, fact: Document) -> None:
        """Add or replace a fact as it is, with a digest for each range that it cites."""
        before = self.read(fact.path)
        known = (before.digests if before else {}) | fact.digests
        if missing := [ref for ref in fact.refs if ref.startswith(SCHEME) and ref not in known]:
            known |= range_digests(self._project, missing)
        digests = {ref: known[ref] for ref in fact.refs if ref in known}
        if before is None or (fact, digests) != (before, before.digests):
            written = (before.written if before else {}) | fact.written
            old = self._files[fact.path]
            new = file_for(replace(fact, digests=digests, written=written), old)
            self.changes[fact.path] = FileChange(fact.path, old, new)

    def delete(self, path: str) -> None:
        self.require(path)
        self.changes[path] = FileChange(path, self._files[path], None)

    def _has_existed(self, path: str) -> bool:
        self._folder.locate(path)
        return (
            path in self.changes
            or self._folder.stamp(path) is not None
            or was_saved(self._folder, path)
            or bool(FactHistory(self._folder.home).revisions(path, 1))
        )


def not_found(path: str) -> KnomitError:
    return KnomitError("fact_not_found", f"file not found: {text.one_line(path, 300)}")
