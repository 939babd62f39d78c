"""Where each message of the person's is in the project's transcripts.

Finding them means reading every transcript, so the places are cached in the state directory.
The cache holds offsets and hashes, and no text.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from knomit_hooks.base import state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import events, history
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.transcript import Transcript, conversation_of
from knomit_hooks.proposals import prose
from knomit_hooks.proposals.code_stamp import code_stamp
from knomit_hooks.proposals.lessons import topic_words
from knomit_hooks.signals.finding import short_id

Kind = TypeVar("Kind", bound=events.Event)

_NOWHERE = -1
_SHORT = 40


class MessagePlace(NamedTuple):
    """One message: how it is known, and the offsets of its line and of the agent's before it.

    `keys` are those that a finding made of it could have. `wording` is equal for repeats,
    and `length` is that of the words without any pasted output.
    """

    keys: list[str]
    uuid: str
    at: str
    wording: str
    length: int
    text_id: str
    offset: int
    reply_offset: int
    call_offset: int
    stopped_agent: bool


class TranscriptIndex(NamedTuple):
    """The messages of one transcript, in order, without those that can teach nothing."""

    path: str
    modified: float
    places: list[MessagePlace]


class Exchange(NamedTuple):
    """A message as it was typed, and the agent's last words and last tool call before it."""

    message: str
    reply: events.Reply | None
    call: events.ToolCall | None


def index_transcripts(
    project: Project, warnings: list[str], report: Callable[[int, int], None]
) -> list[TranscriptIndex]:
    """Index the project's transcripts, oldest first, reading only those that have changed."""
    cache = state.entry("digests", project.shared_root)
    rules, saved = code_stamp("claude", "signals", "proposals"), state.load(cache, "places")
    known = saved.get("transcripts") if saved.get("rules") == rules else None
    paths, records, indexes = history.transcripts_of(project), {}, []
    for done, path in enumerate(paths):
        report(done, len(paths))
        try:
            facts = os.stat(path)
            stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
            places, damage = _recall(known, path, stamp) or _index(path)
        except (KnomitError, OSError) as error:
            warnings.append(str(error))
            continue
        warnings += filter(None, [damage])
        records[path] = [stamp, damage, [list(place) for place in places]]
        indexes.append(TranscriptIndex(path, facts.st_mtime, places))
    if records and records != known:
        with contextlib.suppress(OSError):
            state.save(cache, "places", {"rules": rules, "transcripts": records})
    return indexes


def read_exchange(path: str, place: MessagePlace) -> Exchange:
    """Read a message and its context back from the transcript."""
    with Transcript(path) as transcript:
        messages = _events_at(transcript, place.offset, events.Message)
        texts = [message.text for message in messages if short_id(message.text) == place.text_id]
        if not texts:
            message = f"{path} was rewritten while it was being read; run this again"
            raise KnomitError("unreadable_transcript", message)
        replies = _events_at(transcript, place.reply_offset, events.Reply)
        calls = _events_at(transcript, place.call_offset, events.ToolCall)
    return Exchange(texts[0], replies[-1] if replies else None, calls[-1] if calls else None)


def wording_of(words: str, context: str) -> str:
    """Return an id that repeats share. "No, the other one" is a repeat only in one context."""
    needs_context = len(words) < _SHORT and not topic_words(words)
    return short_id(words.casefold().rstrip(".!。！ "), context if needs_context else "")


def _recall(known: Any, path: str, stamp: str) -> tuple[list[MessagePlace], str] | None:
    try:
        saved_stamp, damage, places = known[path]
        return ([MessagePlace(*p) for p in places], damage) if saved_stamp == stamp else None
    except (TypeError, KeyError, ValueError):
        return None


def _index(path: str) -> tuple[list[MessagePlace], str]:
    with Transcript(path) as transcript:
        return list(_places(transcript)), str(transcript.damage() or "")


def _places(transcript: Transcript) -> Iterator[MessagePlace]:
    conversation = conversation_of(transcript.path)
    reply_offset = call_offset = _NOWHERE
    said, stopped_agent, count, last = "", False, 0, ""
    queued: dict[str, MessagePlace] = {}
    for event in transcript.events():
        if isinstance(event, events.Reply):
            reply_offset, said, stopped_agent, last = transcript.offset, event.text, False, ""
        elif isinstance(event, events.ToolCall):
            call_offset, stopped_agent, last = transcript.offset, False, ""
        elif isinstance(event, events.Interruption):
            stopped_agent = True
        elif isinstance(event, events.Message):
            count += 1
            words_id = short_id(*event.text[:2000].split())
            key = short_id(event.origin.uuid or f"{conversation} {count}", words_id)
            is_feedback = isinstance(event, events.Feedback)
            if words_id in queued and not isinstance(event, events.QueuedMessage):
                queued.pop(words_id).keys.append(key)
            elif not (is_feedback and words_id == last) and (words := prose.own_words(event.text)):
                place = MessagePlace(
                    [key],
                    event.origin.uuid,
                    event.origin.at,
                    wording_of(words, said),
                    len(words),
                    short_id(event.text),
                    transcript.offset,
                    reply_offset,
                    call_offset,
                    stopped_agent or is_feedback,
                )
                if isinstance(event, events.QueuedMessage):
                    queued[words_id] = place
                yield place
            last = words_id


def _events_at(transcript: Transcript, offset: int, kind: type[Kind]) -> list[Kind]:
    """Return the events of one kind on the line at `offset`."""
    if offset == _NOWHERE:
        return []
    transcript.offset = offset
    # With no time to spare, reading stops after one line.
    return [event for event in transcript.events(seconds=-1) if isinstance(event, kind)]
