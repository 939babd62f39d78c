"""Which of the facts about a file come first when it is read, and their marks.

Most facts are vouched for by a blob's id or a digest. Only the others cost git and the store.
"""

from __future__ import annotations

import os

from knomit_hooks.facts.fact import PRESSING_TOPICS, topic_of
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.project.root import in_worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.fact import Fact
    from knomit_hooks.facts.verdict import Verdict
    from knomit_hooks.memory.watch.changes import ChangedFile
    from knomit_hooks.memory.watch.sources import OwnSources
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.index import Index

_UNFETCHED = "the index is still being filled"


class Lead:
    """One way that the fact at `path` is about a `file`, of which `lines` were read.

    names_file   whether it names the file itself, and not a folder or a glob
    source_id    the repository that it says the file is in, which may be another
    is_by_check  whether it is only that a check looks there, which may except the file
    """

    __slots__ = ("file", "is_by_check", "lines", "names_file", "path", "source_id")

    def __init__(
        self,
        path: str,
        file: ChangedFile,
        lines: tuple[int, int] | None,
        names_file: bool,
        source_id: str = "",
        *,
        is_by_check: bool = False,
    ) -> None:
        self.path = path
        self.file = file
        self.lines = lines
        self.names_file = names_file
        self.source_id = source_id
        self.is_by_check = is_by_check


class Pointer:
    """A fact about a `file` that was read. It has no `verdict` if there is nothing to warn of."""

    __slots__ = ("fact", "file", "verdict")

    def __init__(self, fact: Fact, file: str) -> None:
        self.fact = fact
        self.file = file
        self.verdict: Verdict | None = None


class Picker:
    """Ranks and marks facts from one open index, by `deadline`."""

    def __init__(
        self,
        project: Project,
        binding: Binding,
        index: Index,
        sources: OwnSources,
        deadline: Deadline,
    ) -> None:
        self._project = project
        self._binding = binding
        self._index = index
        self._sources = sources
        self._deadline = deadline

    def best(self, leads: list[Lead], most: int) -> list[Pointer]:
        """Return the `most` closest facts and, of those as close, invariants, rules and gotchas."""
        on_the_lines = self._on_the_lines(leads) if len(leads) > 1 else set()
        rules = self._index.rules_among({lead.path for lead in leads})

        def rank(lead: Lead) -> tuple[bool, bool, bool]:
            is_pressing = lead.path in rules or topic_of(lead.path) in PRESSING_TOPICS
            return lead not in on_the_lines, not lead.names_file, not is_pressing

        chosen: dict[str, Pointer] = {}
        by_checkout: dict[str, list[Pointer]] = {}
        for lead in sorted(leads, key=rank):
            if len(chosen) == most:
                break
            if lead.path not in chosen and (fact := self._fact_of(lead)):
                chosen[lead.path] = Pointer(fact, lead.file.names[0])
                by_checkout.setdefault(lead.file.top, []).append(chosen[lead.path])
        for top, pointers in by_checkout.items():
            self._mark(top, pointers)
        return list(chosen.values())

    def _fact_of(self, lead: Lead) -> Fact | None:
        fact = self._index.fact_at(lead.path)
        if fact and lead.is_by_check:
            is_covered = any(c.covers(name) for c in fact.checks for name in lead.file.names)
            return fact if is_covered else None
        return fact

    def _on_the_lines(self, leads: list[Lead]) -> set[Lead]:
        """Pick the leads that cite lines which were read, wherever those have moved to."""
        found = set()
        citing = [lead for lead in leads if lead.names_file and not lead.is_by_check]
        for file in {lead.file for lead in citing}:
            ranges: list[tuple[Lead, str]] = []
            digests: dict[str, str] = {}
            for lead in (lead for lead in citing if lead.file is file):
                refs, known = self._index.anchors_of(lead.path)
                cited = self._sources.refs_to(file.names, lead.path, refs)
                ranges += [(lead, ref) for ref, is_range in cited.items() if is_range]
                digests |= known
            if not ranges or (content := file.read()) is None:
                continue
            from knomit_hooks.anchors.digests import cited_lines

            time_for_git = self._deadline.at_most(self._deadline.seconds_left() / 2)
            places = cited_lines(file.top, content, {r for _, r in ranges}, digests, time_for_git)
            length = content.count(b"\n") + (not content.endswith(b"\n"))
            for lead, ref in ranges:
                if ref in places and _overlap(places[ref], lead.lines, length):
                    found.add(lead)
        return found

    def _mark(self, top: str, pointers: list[Pointer]) -> None:
        if self._index.status().is_underway:
            self._mark_the_unfetched(pointers)
        undermined = self._index.citing_the_absent(pointer.fact.path for pointer in pointers)
        paths = {fact.path for fact in undermined}
        doubtful = [p for p in pointers if p.fact.path in paths or not _is_sound(top, p.fact)]
        if not doubtful:
            return
        from knomit_hooks.memory.recall import mark
        from knomit_hooks.stores.open import open_store

        project = in_worktree(self._project, top) or self._project
        with open_store(self._binding, self._deadline.seconds_left()) as store:
            marked = mark(project, store, [pointer.fact for pointer in doubtful], self._deadline)
        for pointer, (_, verdict) in zip(doubtful, marked, strict=True):
            pointer.verdict = verdict

    def _mark_the_unfetched(self, pointers: list[Pointer]) -> None:
        """A server lists its facts first, and gives their refs and checks only later."""
        for pointer in pointers:
            if not (pointer.fact.refs or self._index.holds_refs_of(pointer.fact)):
                from knomit_hooks.facts.verdict import NOT_CHECKED, Mark, Verdict

                pointer.verdict = Verdict([Mark(NOT_CHECKED, "", _UNFETCHED)])


def _overlap(cited: tuple[int, int], read: tuple[int, int] | None, length: int) -> bool:
    first, last = (n if n > 0 else length + 1 + n for n in read or (1, -1))
    return cited[0] <= last and first <= cited[1]


def _is_sound(top: str, fact: Fact) -> bool:
    """Say whether the files alone show that `fact` needs no mark. If not, git may."""
    if any(not (fact.is_rule and c.kind == "forbids") or c.fault() for c in fact.checks):
        return False
    for written in fact.refs + fact.entities:
        ref = parse_ref(written)
        if ref and ref.commit:
            from knomit_hooks.anchors.digests import stands_as_cited

            if not stands_as_cited(top, ref, fact.digests.get(written, "")):
                return False
        elif (
            ref and written in fact.refs and (ref.lines or not os.path.exists(f"{top}/{ref.path}"))
        ):
            return False
    return True
