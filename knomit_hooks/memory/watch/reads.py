"""After a read: the few facts that the agent should know of before it changes the file.

This runs on every read, and most have nothing to tell. So it only asks the index, and leaves the
ranking and the marks to `pointers`, which is imported when there is something to rank.
"""

from __future__ import annotations

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.memory import freshness
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.watch.changes import locate
from knomit_hooks.stores.index import with_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knomit_hooks.agents.api import Call, ReportedRead
    from knomit_hooks.memory.conversation import AgentRecord
    from knomit_hooks.memory.watch.changes import ChangedFile
    from knomit_hooks.memory.watch.pointers import Lead, Pointer
    from knomit_hooks.stores.index import Index

# The characters that reads may add to one agent's context between compactions.
ALLOWANCE = 6000

_SECONDS_FOR_MARKS = 0.6


class Hint:
    """The `text` for the agent, and the `pointers` in it. `cause` says why there may be too few.

    With `is_last`, it ends what reads tell this agent until its next compaction.
    """

    __slots__ = ("cause", "is_last", "pointers", "text")

    def __init__(
        self, text: str = "", pointers: list[Pointer] | None = None, *, is_last: bool = False
    ) -> None:
        self.text = text
        self.pointers = pointers or []
        self.is_last = is_last
        self.cause: KnomitError | None = None


def after_read(
    call: Call, reads: list[ReportedRead], most: int, word: Callable[[list[Pointer], int], Hint]
) -> Hint:
    """Return up to `most` facts about the files that were read, of which the agent has not heard.

    `word` is given the facts and what is left of the allowance. Only those in the hint that it
    returns are remembered as told.
    """
    located = [(file, read.lines) for read in reads if (file := locate(call.project, read.path))]
    if not located:
        return _nothing(reasons.OUTSIDE_PROJECT, "the file that was read is not in this project")
    if not (code := [(file, lines) for file, lines in located if not file.is_fact_file]):
        return _nothing(reasons.FACT_FILE, "the file that was read is itself a fact")
    conversation = Conversation(call.project, call.event)
    binding = call.binding()

    def choose(leads: list[Lead], index: Index) -> Hint:
        from knomit_hooks.memory.watch.sources import OwnSources

        with conversation.agent_lock():
            record = conversation.agent_record()
        if record.spent_on_reads >= ALLOWANCE:
            return _spent()
        sources = OwnSources(call.project, conversation, index, call.deadline)
        leads = [lead for lead in leads if sources.include(lead.source_id, lead.path)]
        told = _told(record)
        if new := [lead for lead in leads if lead.path not in told]:
            from knomit_hooks.memory.watch.pointers import Picker

            deadline = call.deadline.at_most(_SECONDS_FOR_MARKS)
            if pointers := Picker(call.project, binding, index, sources, deadline).best(new, most):
                return _tell(call, conversation, pointers, word)
        return _already_told() if len(new) < len(leads) else _no_facts()

    def look_up(index: Index) -> Hint:
        wait = call.deadline.earlier_by(_SECONDS_FOR_MARKS)
        behind = freshness.catch_up(index, binding, conversation, wait)
        if behind and reasons.lookup(behind.reason).voids_index:
            raise behind
        leads = [lead for file, lines in code for lead in _leads(index, file, lines)]
        hint = choose(leads, index) if leads else _no_facts()
        hint.cause = behind or hint.cause
        return hint

    return with_index(binding, look_up)


def _leads(index: Index, file: ChangedFile, lines: tuple[int, int] | None) -> list[Lead]:
    rows = []
    for name in file.names:
        rows += [(path, True, source, False) for path, _, source in index.facts_citing(name)]
        rows += [(path, False, source, False) for path, _, source in index.facts_covering(name)]
        rows += [(path, names_it, "", True) for path, names_it in index.facts_checking(name)]
    if not rows:
        return []
    from knomit_hooks.memory.watch.pointers import Lead

    return [
        Lead(path, file, lines, names_it, source, is_by_check=is_by_check)
        for path, names_it, source, is_by_check in rows
    ]


def _tell(
    call: Call,
    conversation: Conversation,
    pointers: list[Pointer],
    word: Callable[[list[Pointer], int], Hint],
) -> Hint:
    """Word and remember what is still news: an agent reads several files at once."""
    with conversation.agent_lock():
        record = conversation.agent_record()
        if record.spent_on_reads >= ALLOWANCE:
            return _spent()
        told = _told(record)
        if not (new := [pointer for pointer in pointers if pointer.fact.path not in told]):
            return _already_told()
        hint = word(new, ALLOWANCE - record.spent_on_reads)
        record.pointed_to += [pointer.fact.path for pointer in hint.pointers]
        spent = record.spent_on_reads + call.agent.room.length(hint.text)
        record.spent_on_reads = ALLOWANCE if hint.is_last else spent
        conversation.save_agent_record(record)
    return hint


def _told(record: AgentRecord) -> set[str]:
    return {*record.briefed, *record.pointed_to, *record.mentioned}


def _no_facts() -> Hint:
    return _nothing(reasons.NO_FACTS, "no fact is about the file")


def _already_told() -> Hint:
    return _nothing(reasons.ALREADY_MENTIONED, "this agent has been told of the file's facts")


def _spent() -> Hint:
    detail = f"reads have had their {ALLOWANCE:,} characters since the last compaction"
    return _nothing(reasons.ALLOWANCE_SPENT, detail)


def _nothing(reason: str, detail: str) -> Hint:
    hint = Hint()
    hint.cause = KnomitError(reason, detail)
    return hint
