"""The messages that a person has sent in the project's conversations, and where each one is.

Finding them means reading every transcript, so the places are cached in the state directory.
The cache holds offsets and hashes, and no text.
"""

import contextlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from knomit_hooks.agents import events, transcripts
from knomit_hooks.agents.api import Workspace
from knomit_hooks.agents.events import Transcript
from knomit_hooks.base import reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.state import code_stamp
from knomit_hooks.lessons import excerpts
from knomit_hooks.lessons.excerpts import Extent
from knomit_hooks.lessons.signals.detectors import Timeline
from knomit_hooks.lessons.signals.finding import message_key, short_id, words_id
from knomit_hooks.lessons.signals.prose import word_count
from knomit_hooks.lessons.similarity import topic_words

Kind = TypeVar("Kind", bound=events.Event)

_SHORT = 40


class SentMessage:
    """A message of the person's, and where it stands in its transcript.

    `keys` holds the key that a finding about it would have. A message that was queued and then
    delivered has two, the queued one first. Each offset is the start of a line: `offset` of its
    own, `reply_offset` of the agent's last words since the previous message, and `stopped_offset`
    of the tool call that the person refused or interrupted just before.
    """

    def __init__(
        self,
        message: events.Message,
        keys: list[str],
        offset: int,
        reply_offset: int | None,
        stopped_offset: int | None,
        is_scripted: bool,
    ) -> None:
        self.message = message
        self.keys = keys
        self.offset = offset
        self.reply_offset = reply_offset
        self.stopped_offset = stopped_offset
        self.is_scripted = is_scripted


class MessagePlace(NamedTuple):
    """One message: how it is known, and the offsets of its line and of the agent's before it.

    `keys` are those that a finding made of it could have. `repeat_id` is equal for repeats,
    and `characters` and `encoded` measure the words without any pasted output.
    """

    keys: list[str]
    uuid: str
    at: str
    repeat_id: str
    characters: int
    encoded: int
    text_id: str
    offset: int
    reply_offset: int | None
    stopped_offset: int | None
    is_scripted: bool

    @property
    def extent(self) -> Extent:
        return Extent(self.characters, self.encoded)


class TranscriptIndex(NamedTuple):
    """The messages of one transcript, in order, without those that can teach nothing."""

    path: str
    conversation: str
    modified: float
    places: list[MessagePlace]

    @property
    def is_scripted(self) -> bool:
        return bool(self.places) and all(place.is_scripted for place in self.places)


class Exchange(NamedTuple):
    """A message as it was typed, and the agent's last words, and the tool call that it stopped."""

    message: str
    reply: events.Reply | None
    call: events.ToolCall | None


def index_transcripts(
    workspace: Workspace, warnings: list[str], report: Callable[[int, int], None]
) -> list[TranscriptIndex]:
    """Index the project's transcripts, oldest first, reading only those that have changed."""
    project = workspace.project
    cache = state.entry("digests", project.shared_root)
    rules, saved = code_stamp("agents", "base", "lessons"), state.load(cache, "places")
    known = saved.get("transcripts") if saved.get("rules") == rules else None
    paths, records, indexes = transcripts.transcripts_of(project), {}, []
    batch_bytes = 0
    for done, path in enumerate(paths):
        report(done, len(paths))
        try:
            facts = os.stat(path)
            stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
            if not (found := _recall(known, path, stamp)):
                batch_bytes += facts.st_size
                found = _index(path, batch_bytes)
            conversation, places, damage = found
        except (KnomitError, OSError) as error:
            warnings.append(str(error))
            continue
        warnings += filter(None, [damage])
        records[path] = [stamp, conversation, damage, [list(place) for place in places]]
        indexes.append(TranscriptIndex(path, conversation, facts.st_mtime, places))
    if records and records != known:
        with contextlib.suppress(OSError):
            state.save(cache, "places", {"rules": rules, "transcripts": records})
    return indexes


def sent_messages(conversation: str, transcript: Transcript) -> list[SentMessage]:
    """Read `transcript` from its start, leaving out what was taken back or scheduled."""
    timeline, response, number = Timeline(), _Response(), 0
    found: dict[str, SentMessage] = {}
    queued: dict[str, str] = {}
    for event in map(timeline.follow, transcript.events()):
        response.follow(event, transcript.offset)
        if isinstance(event, events.Rewind):
            response = _Response()
        if not (message := _as_message(event)):
            continue
        # Counted as the detectors count, so that the keys are theirs.
        number, words = number + (message is event), words_id(message.text)
        # One refusal is copied to each of the tool calls that were waiting.
        if isinstance(event, events.Feedback) and words == response.prompt:
            continue
        key = message_key(message, conversation, number)
        stopped = response.call_offset if response.is_stopped else None
        sent = SentMessage(
            message, [key], transcript.offset, response.reply_offset, stopped, timeline.is_scripted
        )
        if isinstance(event, events.QueuedMessage):
            queued[words] = key
        else:
            response = _Response(words)
            if (draft := queued.pop(words, None)) and found.pop(draft, None):
                sent.keys.insert(0, draft)
        found[key] = sent
        timeline.tie(key)
    return [sent for key, sent in found.items() if key not in timeline.taken_back]


def read_exchange(index: TranscriptIndex, place: MessagePlace) -> Exchange:
    """Read a message and its context back from the transcript."""
    with transcripts.open_transcript(index.path) as transcript:
        found = [
            (event, sent.text)
            for event in transcript.events_at(place.offset)
            if (sent := _as_message(event)) and short_id(sent.text) == place.text_id
        ]
        if not found:
            message = f"{index.path} was rewritten while it was being read; run this again"
            raise KnomitError(reasons.UNREADABLE_TRANSCRIPT, message)
        replies = _events_at(transcript, place.reply_offset, events.Reply)
        calls = _events_at(transcript, place.stopped_offset, events.ToolCall)
    event, words = found[0]
    if isinstance(event, events.Answer):
        replies = [events.Reply(event.origin, event.question)]
    return Exchange(words, replies[-1] if replies else None, calls[-1] if calls else None)


def repeat_id(words: str, key: str) -> str:
    """Give identical messages one id, unless they are short and vague.

    "No, the other one" means something new each time, so such a message keeps its own `key`.
    """
    needs_context = len(words) < _SHORT and not topic_words(words)
    return key if needs_context else short_id(words.casefold().rstrip(".!。！ "))


class _Response:
    """Where the agent last spoke and acted since the person's previous message, `prompt`."""

    def __init__(self, prompt: str = "") -> None:
        self.prompt = prompt
        self.reply_offset: int | None = None
        self.call_offset: int | None = None
        self.is_stopped = False
        self._calls: dict[str, int] = {}

    def follow(self, event: events.Event, offset: int) -> None:
        if isinstance(event, events.Reply):
            self.prompt, self.reply_offset, self.call_offset = "", offset, None
        elif isinstance(event, events.ToolCall):
            self.prompt, self.call_offset, self.is_stopped = "", offset, False
            self._calls[event.call_id] = offset
        elif isinstance(event, events.ToolResult) and event.failed:
            # Of several calls made at once, any can be the one that is refused.
            self.call_offset = self._calls.get(event.call_id, self.call_offset)
        elif isinstance(event, (events.Interruption, events.Feedback)):
            self.is_stopped = True


def _recall(known: Any, path: str, stamp: str) -> tuple[str, list[MessagePlace], str] | None:
    try:
        saved_stamp, conversation, damage, places = known[path]
        found = conversation, [MessagePlace(*place) for place in places], damage
        return found if saved_stamp == stamp else None
    except (TypeError, KeyError, ValueError):
        return None


def _index(path: str, batch_bytes: int) -> tuple[str, list[MessagePlace], str]:
    """Read a whole transcript. Return its conversation, its messages, and what was wrong."""
    with transcripts.open_transcript(path, batch_bytes=batch_bytes) as transcript:
        sent = sent_messages(transcript.conversation, transcript)
        places = list(filter(None, map(_place_of, sent)))
        return transcript.conversation, places, str(transcript.damage() or "")


def _as_message(event: events.Event) -> events.Message | None:
    """Return the person's own words in `event`. A command's lone argument is a name, not words."""
    if isinstance(event, events.Answer) and event.is_typed:
        return events.Message(event.origin, event.answer)
    if isinstance(event, events.SlashCommand) and _are_words(event.arguments):
        return events.Message(event.origin, f"{event.name} {event.arguments}")
    return event if isinstance(event, events.Message) else None


def _are_words(arguments: str) -> bool:
    return " " in arguments or (not arguments.isascii() and word_count(arguments) > 1)


def _place_of(sent: SentMessage) -> MessagePlace | None:
    message = sent.message
    if not (words := excerpts.condensed(message.text)):
        return None
    return MessagePlace(
        sent.keys,
        message.origin.uuid,
        message.origin.at,
        repeat_id(words, sent.keys[0]),
        *Extent.of(words),
        short_id(message.text),
        sent.offset,
        sent.reply_offset,
        sent.stopped_offset,
        sent.is_scripted,
    )


def _events_at(transcript: Transcript, offset: int | None, kind: type[Kind]) -> list[Kind]:
    """Return the events of one kind on the line at `offset`."""
    if offset is None:
        return []
    return [event for event in transcript.events_at(offset) if isinstance(event, kind)]
