"""Confirming facts: a person says that they still hold, and their anchors are renewed."""

import functools
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.blobs import is_safe_path
from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.cite import (
    check_hash_format,
    head_commit,
    holds_conflict,
    in_conflict,
    working_blob,
)
from knomit_hooks.anchors.lines import Span, clamped, describe_span, is_empty, split_lines
from knomit_hooks.anchors.pins import NO_COMMIT
from knomit_hooks.anchors.verify import Anchor, Drift, anchors_of, find_drift
from knomit_hooks.anchors.worktree import WorkingTree, own_id
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import Check, united
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import SourceRef, files_named, is_file_ref, is_source_id, parse_ref
from knomit_hooks.facts.renewal import Renewal
from knomit_hooks.memory.audit.stale import committed_checkout, own_names
from knomit_hooks.memory.checks import Standing, standings
from knomit_hooks.memory.retractions import outlive, retraction_marks
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Change, Store

# A ref that pins no version cannot be checked, but can be given one.
_RENEWABLE = ("", NO_COMMIT)
_CITE_AGAIN = "cite the code again with /knomit-update in your agent"
_PUT_RIGHT = "run /knomit-update or /knomit-retract in your agent"


class Confirmation(NamedTuple):
    """What confirming did to one fact. With a `refusal`, the fact is as it was.

    `renewed` are its new anchors, and `added` are those of them for files that it only named.
    `left` has a file and a reason for each anchor that was not touched. `outlived` are the
    retracted facts that it cites, and is no longer marked for. `followed` are its checks that
    now name a renamed file, and `renamed` the new paths of files that it names without an anchor.
    """

    fact: Fact
    renewed: Sequence[SourceRef] = ()
    added: Sequence[SourceRef] = ()
    left: Sequence[tuple[str, str]] = ()
    refusal: str = ""
    outlived: Sequence[str] = ()
    followed: Sequence[Check] = ()
    renamed: Sequence[str] = ()


class Confirmer:
    """Renews anchors against the working tree, uncommitted changes included."""

    def __init__(self, project: Project, binding: Binding, store: Store) -> None:
        checkout = committed_checkout(project)
        self._store = store
        self._commit = head_commit(checkout.top)
        check_hash_format(self._commit, store.traits.source_name)
        self._tree = WorkingTree(checkout.top)
        self._files = Files.of(project)
        self._source = own_id(checkout.top)
        self._local_name = store.traits.source_name
        self._own_names = own_names(checkout, binding.scope.name)
        self._blob = functools.cache(functools.partial(working_blob, self._tree))
        self._is_in_conflict = functools.cache(
            lambda path: holds_conflict(split_lines(self._tree.read(path) or b""))
        )

    def confirm(self, facts: list[Fact]) -> Iterator[Confirmation]:
        """Renew every anchor of each fact, or anchor the files of one that has no mark."""
        anchors = {fact.path: anchors_of(fact) for fact in facts}
        drifts = self._drift_by_fact([anchor for own in anchors.values() for anchor in own])
        checked = standings(self._files, facts)
        for fact in facts:
            named = [anchor for anchor in anchors[fact.path] if self._names_a_file(anchor)]
            current = set(anchors[fact.path]) - {drift.anchor for drift in drifts[fact.path]}
            lacking_id = [a for a in anchors[fact.path] if a in current and self._lacks_id(a)]
            result = self._settle(fact, checked, drifts[fact.path], named + lacking_id)
            yield self._outlive(result)

    def confirm_cosmetic(self, facts: list[Fact]) -> Iterator[Confirmation]:
        """Renew each anchor whose comments or layout alone have changed, and no other."""
        pinned = [anchor for fact in facts for anchor in anchors_of(fact) if not anchor.is_named]
        by_fact = self._drift_by_fact(pinned)
        checked = standings(self._files, (fact for fact in facts if fact.path in by_fact))
        for path, drifts in sorted(by_fact.items()):
            cosmetic = [d for d in drifts if d.status == "changed" and d.is_cosmetic]
            if cosmetic and (fact := self._store.read(path)):
                yield self._settle(fact, checked, cosmetic, [])

    def confirm_holding(self, facts: list[Fact]) -> Iterator[Confirmation]:
        """Renew the anchors that have changed or moved, of each fact whose checks all pass."""
        facts = [fact for fact in facts if fact.checks]
        by_fact = self._drift_by_fact([a for f in facts for a in anchors_of(f) if not a.is_named])
        checked = standings(self._files, (f for f in facts if f.path in by_fact), stale=by_fact)
        for path, drifts in sorted(by_fact.items()):
            is_due = checked[path].holds and any(d.status in ("changed", "moved") for d in drifts)
            if is_due and (fact := self._store.read(path)):
                yield self._settle(fact, checked, drifts, [])

    def _settle(
        self, fact: Fact, checked: dict[str, Standing], drifts: list[Drift], others: list[Anchor]
    ) -> Confirmation:
        """Renew a fact unless a check of it fails, and give its checks their files' new names."""
        standing = checked.get(fact.path, Standing(fact, []))
        for trial in standing.failures:
            state = "it is contradicted" if standing.is_contradicted else "a check of it fails"
            refusal = f"{state}: {trial.failure()}; {_PUT_RIGHT}"
            return Confirmation(fact, refusal=refusal)
        result = self._renew(fact, drifts, others)
        moved = {o: n for o, n in zip(standing.fact.checks, standing.checks, strict=True) if o != n}
        try:
            if moved and not result.refusal and (renewed := self._store.read(fact.path)):
                checks = united(moved.get(check, check) for check in renewed.checks)
                self._store.write([Change(renewed, renewed.replace(checks=checks))])
                return result._replace(followed=list(moved.values()))
        except KnomitError as error:
            return result._replace(refusal=str(error))
        return result

    def _outlive(self, result: Confirmation) -> Confirmation:
        if result.refusal:
            return result
        try:
            return result._replace(outlived=outlive(self._store, result.fact))
        except KnomitError as error:
            return result._replace(refusal=str(error))

    def _drift_by_fact(self, anchors: list[Anchor]) -> dict[str, list[Drift]]:
        by_fact = defaultdict(list)
        for drift in find_drift(self._tree, anchors, self._own_names):
            by_fact[drift.anchor.fact].append(drift)
        return by_fact

    def _lacks_id(self, anchor: Anchor) -> bool:
        """Say whether a shallow clone made the anchor, and this one can give it the source id."""
        return bool(self._source and anchor.digest) and anchor.ref.source == self._local_name

    def _names_a_file(self, anchor: Anchor) -> bool:
        path = posixpath.normpath(anchor.ref.path)
        is_ours = anchor.ref.source in ("", self._source, *self._own_names)
        is_file = anchor.is_named and is_ours and is_safe_path(path) and self._tree.exists(path)
        return is_file and self._tree.can_commit(path)

    def _renew(self, fact: Fact, drifts: list[Drift], others: list[Anchor]) -> Confirmation:
        """Save the fact with new anchors for `drifts`, and for `others`, which have not moved."""
        if refusal := next(filter(None, map(_obstacle, drifts)), ""):
            return Confirmation(fact, refusal=refusal)
        left = [(d.file, d.doubt) for d in drifts if d.doubt not in _RENEWABLE]
        wanted = [
            (drift.anchor, drift.place, self._span(drift))
            for drift in drifts
            if drift.place and drift.doubt in _RENEWABLE
        ]
        wanted += [
            (
                anchor,
                posixpath.normpath(anchor.ref.path),
                None if anchor.is_named else anchor.ref.lines,
            )
            for anchor in others
        ]
        if any(anchor.is_named for anchor, _, _ in wanted) and not self._may_anchor(fact, drifts):
            wanted = [target for target in wanted if not target[0].is_named]
        quoting = {d.place for d in drifts if d.change and holds_conflict(d.change.edit.old)}
        for path in sorted({path for _, path, _ in wanted} - quoting):
            if self._is_in_conflict(path):
                return Confirmation(fact, refusal=in_conflict(path))
        renewed = {}
        for anchor, path, span in wanted:
            if source := self._source_for(anchor, fact):
                renewed[anchor] = SourceRef(source, path, self._commit, self._blob(path), span)
            else:
                left.append((path, "a shallow clone cannot name the repository in an anchor"))
        names = _new_names(fact, drifts)
        renewal = _renewal(renewed, names)
        revised = renewal.applied_to(fact)
        try:
            if revised != fact:
                self._store.renew(fact, revised, renewal)
        except KnomitError as error:
            return Confirmation(fact, refusal=str(error))
        renamed = sorted(set(names.values()) - {ref.path for ref in renewed.values()})
        distinct = {str(ref): ref for ref in renewed.values()}
        added = [ref for anchor, ref in renewed.items() if anchor.is_named]
        return Confirmation(fact, list(distinct.values()), added, left, renamed=renamed)

    def _may_anchor(self, fact: Fact, drifts: list[Drift]) -> bool:
        """Say whether the files that `fact` only names are to be anchored whole.

        That raises many false alarms, so it never comes with clearing a mark, or beside checks.
        """
        is_stale = any(d.status in ("changed", "moved") for d in drifts if not d.anchor.is_named)
        if is_stale or fact.checks:
            return False
        return not retraction_marks(self._store, [fact], None)[fact.path]

    def _source_for(self, anchor: Anchor, fact: Fact) -> str | None:
        """Return the source id. A shallow clone borrows one known to be its own, if it can."""
        own = [anchor.ref, *filter(None, map(parse_ref, fact.digests))]
        borrowed = (ref.source for ref in own if is_source_id(ref.source))
        return self._source or next(borrowed, self._local_name)

    def _span(self, drift: Drift) -> Span | None:
        """Return the lines to cite. A ref that pins no version keeps its own, if they exist."""
        if drift.pin.blob or not (cited := drift.anchor.ref.lines):
            return drift.lines
        return clamped(cited, split_lines(self._tree.read(drift.place or drift.file) or b""))


def _obstacle(drift: Drift) -> str:
    """Say why the fact cannot be confirmed, if this anchor has nothing left to point at."""
    file, cited = text.one_line(drift.file), drift.anchor.ref.lines
    if drift.status == "deleted":
        return (
            f"{file} was deleted; run /knomit-retract in your agent, or /knomit-update if the "
            "fact holds without it"
        )
    if not (cited and drift.pin.blob) or drift.status == "unverifiable":
        return ""
    if drift.lines is None:
        return (
            f"this clone cannot tell what became of {describe_span(cited)} of {file}; {_CITE_AGAIN}"
        )
    if is_empty(drift.lines):
        return f"{file} no longer has what stood at {describe_span(cited)}; {_CITE_AGAIN}"
    return ""


def _new_names(fact: Fact, drifts: list[Drift]) -> dict[str, str]:
    """Map each entity or bare ref whose file all its anchors have left to where they went."""
    moved = {drift.anchor.written: drift for drift in drifts if drift.trail}
    staying = {anchor.ref.path for anchor in anchors_of(fact) if anchor.written not in moved}
    moves = {d.file: d.place for d in moved.values() if d.place and d.file not in staying}
    return {
        name: moves[path]
        for name in [*fact.entities, *filter(is_file_ref, fact.refs)]
        for path, _ in files_named(name)
        if path in moves
    }


def _renewal(renewed: dict[Anchor, SourceRef], names: dict[str, str]) -> Renewal:
    replaced = {anchor.written: str(ref) for anchor, ref in renewed.items() if not anchor.is_named}
    added = [str(ref) for anchor, ref in renewed.items() if anchor.is_named]
    return Renewal(names | replaced, added)
