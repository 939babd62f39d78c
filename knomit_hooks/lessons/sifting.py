"""Offering a page of the digest, and recording a model's verdict on it."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

from knomit_hooks.agents.api import Workspace
from knomit_hooks.base import jsondata, schema, secrets, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons import excerpts
from knomit_hooks.lessons.digest import HISTORY_MARK, DigestPage, choose_layout, next_page
from knomit_hooks.lessons.folder import ProposalFolder, timestamp
from knomit_hooks.lessons.grouping import ID_LENGTH
from knomit_hooks.lessons.history.clues import Clues
from knomit_hooks.lessons.layout import Layout
from knomit_hooks.lessons.messages import index_transcripts
from knomit_hooks.lessons.queue import Queue
from knomit_hooks.lessons.signals.finding import TEXT_LENGTH, short_id
from knomit_hooks.lessons.unsifted import Occurrence, settled_keys, unsifted
from knomit_hooks.lessons.verdicts import (
    Quotation,
    SiftedLesson,
    SiftedPage,
    read_verdicts,
    save_verdict,
)
from knomit_hooks.project.root import Project

_SOURCE = "the verdict"
_HISTORY_LAYOUT = Layout(500, counts_bytes=True)


def parse_verdict(data: bytes) -> dict[str, Any]:
    """Return the verdict in `data`, checked against its schema."""
    if not text.decode(data).strip():
        example = '{"page": "ID", "lessons": [{"text": "...", "entries": ["ID"]}]}'
        raise KnomitError("invalid_verdict", f"stdin is empty; pipe in a verdict like {example}")
    verdict: dict[str, Any] = jsondata.parse(data, _SOURCE, "invalid_verdict")
    schema.validate(verdict, schema.load("verdict", "given"), _SOURCE, "invalid_verdict")
    return verdict


def is_history_page(page: str) -> bool:
    """Say whether a page's id is one that `Sifting` gives with `history`."""
    return page.strip().startswith(HISTORY_MARK)


def may_have_history_left(project: Project, queue: Queue) -> bool:
    """Say whether the history is worth offering. It is read only once some has been sifted."""
    if any(is_history_page(verdict.page) for verdict in queue.verdicts):
        return bool(Clues(project, settled_keys(queue)).found)
    return project.checkout is not None


class Sifting:
    """A project's queue, and all that is left to sift of its conversations or of its `history`.

    `report` is told how far the reading of transcripts has got.
    """

    def __init__(
        self, workspace: Workspace, report: Callable[[int, int], None], *, history: bool = False
    ) -> None:
        self._folder = ProposalFolder(workspace.project)
        self._queue = Queue(self._folder)
        self.warnings = list(self._queue.warnings)
        self._clues = Clues(workspace.project, settled_keys(self._queue)) if history else None
        self._transcripts = [] if history else index_transcripts(workspace, self.warnings, report)
        self._unsifted: Sequence[Occurrence] = (
            self._clues.found if self._clues else unsifted(self._queue, self._transcripts)
        )
        self._by_key = {key: each for each in self._unsifted for key in each.keys}

    def offer(self) -> DigestPage:
        """Return the next page, and note its keys so that its verdict covers nothing said later."""
        page = self.next_page()
        if page.entries:
            # Without the note, a verdict still holds as long as the page would be the same.
            with contextlib.suppress(OSError):
                state.save(self._note_of(page.id), "keys", page.keys)
        return page

    def record(self, given: dict[str, Any]) -> SiftedPage:
        """Store a parsed verdict whole, or raise and store nothing."""
        page = given["page"].strip()
        entries = self._entries_of(page)
        shown = [key for keys in entries.values() for key in keys]
        _refuse_if_sifted(page, shown, self._queue.verdicts)
        lessons = [self._lesson(page, n, x, entries) for n, x in enumerate(given["lessons"])]
        # A message that was queued when the page was printed has since gained a second key.
        since = [key for k in shown if k in self._by_key for key in self._by_key[k].keys]
        kept = [lesson for lesson in lessons if lesson.quotations]
        verdict = SiftedPage(page, timestamp(), kept, list(dict.fromkeys(shown + since)))
        if shown:
            with self._folder.writing():
                _refuse_if_sifted(page, shown, read_verdicts(self._folder, []))
                save_verdict(self._folder, verdict)
        return verdict

    def left_after(self, verdict: SiftedPage) -> int:
        """Count the entries that are still to be sifted once `verdict` is recorded."""
        read = set(verdict.read)
        left = len({each.repeat_id for each in self._unsifted if read.isdisjoint(each.keys)})
        return left + (self._clues.unranked if self._clues else 0)

    def next_page(self) -> DigestPage:
        """Return the next page, without noting that it was offered."""
        if not self._clues:
            layout = choose_layout(self._queue, self._transcripts)
            return next_page(self._queue, self._unsifted, layout)
        page = next_page(self._queue, self._unsifted, _HISTORY_LAYOUT)
        remaining = page.remaining + self._clues.unranked
        return page._replace(
            remaining=remaining,
            pages_after=math.ceil(remaining / max(1, len(page.entries))),
            is_history=True,
            notes=tuple(self._clues.notes),
        )

    def _note_of(self, page: str) -> str:
        return state.entry("pages", self._folder.path, page)

    def _entries_of(self, page: str) -> dict[str, list[str]]:
        """Map the id of each entry that the page had to its keys."""
        _refuse_if_sifted(page, [], self._queue.verdicts)
        noted = state.load(self._note_of(page), "keys")
        if noted and all(isinstance(keys, list) for keys in noted.values()):
            return noted
        if (current := self.next_page()).id == page:
            return current.keys
        message = f'no page "{text.one_line(page, 40)}" was printed here; {_print_again(page)}'
        raise KnomitError("unknown_page", message)

    def _lesson(
        self, page: str, number: int, given: dict[str, Any], entries: dict[str, list[str]]
    ) -> SiftedLesson:
        where = f"{_SOURCE}: at $.lessons[{number}]"
        if not (words := _safe(given["text"])):
            raise KnomitError("invalid_verdict", f"{where}.text, the lesson is blank")
        quotations: dict[str, Quotation] = {}
        for cited in given["entries"]:
            if (keys := entries.get(cited.strip().lower())) is None:
                problem = f'"{text.one_line(cited, 40)}" is not an entry of page {page}'
                raise KnomitError("invalid_verdict", f"{where}.entries, {problem}")
            quotations |= {quotation.key: quotation for quotation in self._quote(page, cited, keys)}
        identifier = (
            self._joined(given.get("joins"), where)
            or self._worded_alike(words)
            or short_id(page, str(number))
        )
        written_in = _safe(given.get("written_in") or "") or None
        return SiftedLesson(
            identifier[:ID_LENGTH], words, list(quotations.values()), given.get("sure"), written_in
        )

    def _quote(self, page: str, cited: str, keys: list[str]) -> list[Quotation]:
        """Quote an entry's occurrences, without any that the person has decided on meanwhile."""
        present = [self._by_key[key] for key in keys if key in self._by_key]
        if not present and settled_keys(self._queue).isdisjoint(keys):
            message = f"entry {cited.strip()} is no longer in any transcript or proposal"
            raise KnomitError("unknown_page", f"{message}; {_print_again(page)}")
        quotations = (occurrence.quote() for occurrence in present)
        return [
            q if q.source else q._replace(text=excerpts.head_and_tail(q.text, TEXT_LENGTH))
            for q in quotations
        ]

    def _joined(self, identifier: str | None, where: str) -> str | None:
        if not identifier:
            return None
        try:
            return self._queue.find(identifier).id
        except KnomitError:
            problem = f'no lesson has the id "{text.one_line(identifier, 40)}"'
            remedy = "use one from the top of the page, or leave `joins` out"
            raise KnomitError("invalid_verdict", f"{where}.joins, {problem}; {remedy}") from None

    def _worded_alike(self, words: str) -> str | None:
        """Return the id of a known lesson with these very words, which the page may not list."""
        known = (lesson for verdict in self._queue.verdicts for lesson in verdict.lessons)
        return next((x.id for x in known if x.text.casefold() == words.casefold()), None)


def _refuse_if_sifted(page: str, keys: list[str], verdicts: list[SiftedPage]) -> None:
    shown = set(keys)
    if any(verdict.page == page or not shown.isdisjoint(verdict.read) for verdict in verdicts):
        message = f"page {page}, or part of it, is already sifted; {_print_again(page)}"
        raise KnomitError("unknown_page", message)


def _print_again(page: str) -> str:
    flag = " --history" * is_history_page(page)
    return f"run `knomit-hooks proposals digest{flag}` for the current page"


def _safe(words: str) -> str:
    return text.one_line(secrets.redact(text.inert(words)))
