"""The messages and findings that no verdict covers yet, in the order that they are offered."""

import os
from collections import defaultdict
from typing import NamedTuple

from knomit_hooks.agents import events
from knomit_hooks.base import secrets
from knomit_hooks.lessons import excerpts
from knomit_hooks.lessons.excerpts import Extent
from knomit_hooks.lessons.folder import moment_of, timestamp
from knomit_hooks.lessons.grouping import verb_of
from knomit_hooks.lessons.history.clues import Clue
from knomit_hooks.lessons.messages import MessagePlace, TranscriptIndex, read_exchange, repeat_id
from knomit_hooks.lessons.proposal import FiledFinding
from knomit_hooks.lessons.queue import Queue
from knomit_hooks.lessons.signals.finding import CORRECTION, short_id
from knomit_hooks.lessons.verdicts import Quotation

_SAID_LENGTH = 400
_DID_LENGTH = 200


class Spoken(NamedTuple):
    """A message that is still in its transcript. `queued` is the finding made of it, if any."""

    transcript: TranscriptIndex
    place: MessagePlace
    queued: FiledFinding | None

    @property
    def keys(self) -> list[str]:
        return self.place.keys

    @property
    def conversation(self) -> str:
        return self.queued.conversation if self.queued else self.transcript.conversation

    @property
    def uuid(self) -> str | None:
        return self.place.uuid or None

    @property
    def repeat_id(self) -> str:
        return self.place.repeat_id

    @property
    def extent(self) -> Extent:
        return self.place.extent

    def quote(self) -> Quotation:
        """Read the message from its transcript, and redact it."""
        message, reply, call = read_exchange(self.transcript, self.place)
        return Quotation(
            self.queued.finding.key if self.queued else self.keys[0],
            CORRECTION,
            self.conversation,
            timestamp(moment_of(self.place.at) or self.transcript.modified),
            secrets.redact_answer(
                reply.text if reply else "", excerpts.redacted_and_condensed(message)
            ),
            said=excerpts.head_and_tail(excerpts.redacted_and_condensed(reply.text), _SAID_LENGTH)
            if reply
            else "",
            did=_describe(call) if call else "",
            queued_at=self.queued.finding.at if self.queued else "",
            is_scripted=self.place.is_scripted,
        )


class QueuedOnly(NamedTuple):
    """A finding with no message to show for it: a repeat, or one whose transcript has gone."""

    queued: FiledFinding

    @property
    def keys(self) -> list[str]:
        return [self.queued.finding.key]

    @property
    def conversation(self) -> str:
        return self.queued.conversation

    @property
    def uuid(self) -> None:
        return None

    @property
    def repeat_id(self) -> str:
        finding = self.queued.finding
        if not verb_of(finding.signal):
            return repeat_id(finding.text, finding.key)
        # What was redacted may be all that told two paths apart.
        return short_id(
            finding.signal, finding.text, finding.key * (secrets.REDACTED in finding.text)
        )

    @property
    def extent(self) -> Extent:
        return Extent.of(self.queued.finding.text)

    def quote(self) -> Quotation:
        """Quote the finding, redacted again, as its file may be older than today's rules."""
        found = self.queued.finding
        words, said, did = map(secrets.redact, (found.text, found.said, found.did))
        at = timestamp(moment_of(found.at))
        quotation = Quotation(found.key, found.signal, self.conversation, at, words, said, did)
        return quotation._replace(times=found.count, is_scripted=found.is_scripted)


Occurrence = Spoken | QueuedOnly | Clue


def settled_keys(queue: Queue) -> set[str]:
    """Return the keys of all that has been sifted, or that a person's decision covers."""
    settled = {key for verdict in queue.verdicts for key in verdict.read}
    for item in queue.items:
        undecided = {entry.finding.key for entry in item.undecided()}
        settled |= item.decided_keys() | ({e.finding.key for e in item.entries} - undecided)
    return settled


def unsifted(queue: Queue, transcripts: list[TranscriptIndex]) -> list[Occurrence]:
    """List what is left to sift: the latest conversation first, a script's last, each in order."""
    seen = settled_keys(queue)
    queued = {entry.finding.key: entry for item in queue.items for entry in item.entries}
    by_conversation: defaultdict[str, list[Occurrence]] = defaultdict(list)
    last_active: dict[str, float] = {}
    for transcript in transcripts:
        conversation = transcript.conversation
        last_active[conversation] = transcript.modified
        for place in transcript.places:
            # A fork repeats its parent's rows, and so its keys.
            if seen.isdisjoint(place.keys):
                entry = next((queued[key] for key in place.keys if key in queued), None)
                by_conversation[conversation].append(Spoken(transcript, place, entry))
            seen.update(place.keys)
    for key, entry in queued.items():
        if key not in seen:
            by_conversation[entry.conversation].append(QueuedOnly(entry))
            last_active.setdefault(entry.conversation, moment_of(entry.finding.at) or 0)
    scripted = {t.conversation for t in transcripts if t.is_scripted}
    order = sorted(by_conversation, key=lambda name: (last_active[name], name), reverse=True)
    order.sort(key=scripted.__contains__)
    return [occurrence for name in order for occurrence in by_conversation[name]]


def _describe(call: events.ToolCall) -> str:
    subject = call.subject.removeprefix(os.path.join(call.origin.cwd, ""))
    return secrets.excerpt(f"{call.tool} {subject}", _DID_LENGTH)
