"""List the messages that a person sent in a conversation, each once."""

from knomit_hooks.claude import events
from knomit_hooks.claude.transcript import Transcript
from knomit_hooks.signals.finding import message_key, words_id
from knomit_hooks.signals.timeline import Timeline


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
    ) -> None:
        self.message = message
        self.keys = keys
        self.offset = offset
        self.reply_offset = reply_offset
        self.stopped_offset = stopped_offset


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


def sent_messages(conversation: str, transcript: Transcript) -> list[SentMessage]:
    """Read `transcript` from its start, leaving out what was taken back or scheduled."""
    timeline, response, number = Timeline(), _Response(), 0
    found: dict[str, SentMessage] = {}
    queued: dict[str, str] = {}
    for event in map(timeline.follow, transcript.events()):
        response.follow(event, transcript.offset)
        if isinstance(event, events.Rewind):
            response = _Response()
        if not isinstance(event, events.Message):
            continue
        number, words = number + 1, words_id(event.text)
        # One refusal is copied to each of the tool calls that were waiting.
        if isinstance(event, events.Feedback) and words == response.prompt:
            continue
        key = message_key(event, conversation, number)
        stopped = response.call_offset if response.is_stopped else None
        sent = SentMessage(event, [key], transcript.offset, response.reply_offset, stopped)
        if isinstance(event, events.QueuedMessage):
            queued[words] = key
        else:
            response = _Response(words)
            if (draft := queued.pop(words, None)) and found.pop(draft, None):
                sent.keys.insert(0, draft)
        found[key] = sent
        timeline.tie(key)
    return [sent for key, sent in found.items() if key not in timeline.taken_back]
