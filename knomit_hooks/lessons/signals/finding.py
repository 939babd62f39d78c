"""What a signal declares about itself, and the findings that its detector reports."""

from __future__ import annotations

from knomit_hooks.base.hashing import hex_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from knomit_hooks.agents.events import Event, Message, Transcript
    from knomit_hooks.project.settings import Settings

    Value = TypeVar("Value")

CORRECTION = "correction"
REREAD = "reread"
REGREP = "regrep"

MARKER = "marker"
LIKELY = "likely"
STANDING = "standing"

TEXT_LENGTH = 600
_IDENTIFYING_LENGTH = 2000


class Signal:
    """One sign that a project's context is missing something.

    name: a lower-case word. Proposal files store it, so it must never change. With an "s" added,
        it is the key in `scan --json`.
    heading: the title of its section in a proposal and in `scan`.
    definition: what counts as one, for the manual.
    meaning: what it says about the project, for the reviewer.
    home: where such a lesson belongs.
    detector: starts its detector.
    subject: the key of a finding's text in `scan --json`.
    verb: for a signal that counts repeats, what was done, as in "Read 3 times". A signal with no
        verb quotes the person instead: its findings have a `rule`, and pre-compact repeats them.
    threshold: the setting that says how many repeats make a finding, if there is one.
    """

    def __init__(
        self,
        name: str,
        *,
        heading: str,
        definition: str,
        meaning: str,
        home: str,
        detector: Callable[[Watch], Detector],
        subject: str = "text",
        verb: str = "",
        threshold: str = "",
    ) -> None:
        self.name = name
        self.heading = heading
        self.definition = definition
        self.meaning = meaning
        self.home = home
        self.detector = detector
        self.subject = subject
        self.verb = verb
        self.threshold = threshold
        self.is_quotation = not verb


class Watch:
    """What a detector starts from. `saved` is its last state, or empty at the beginning.

    `transcript` is given if the events come from one that stays open, and can be read again.
    """

    def __init__(
        self,
        conversation: str,
        root: str | None,
        settings: Settings,
        threshold: int,
        saved: dict[str, Any],
        transcript: Transcript | None = None,
    ) -> None:
        self.conversation = conversation
        self.root = root
        self.settings = settings
        self.threshold = threshold
        self.saved = saved
        self.transcript = transcript


class Detector:
    """Finds one signal in a stream of events. Only `observe` has to be overridden."""

    def observe(self, event: Event) -> list[Finding]:
        """Take in one event, and return what it brings to light."""
        raise NotImplementedError

    def saved(self) -> dict[str, Any]:
        """Return the state as redacted JSON data, from which the next turn's hook resumes."""
        return {}

    def finish(self) -> list[Finding]:
        """Return what can only be reported once there are no more events."""
        return []


class Finding:
    """One correction, or one path or pattern that kept coming up. Its text is already redacted.

    A detector reports the same `key` again when it knows more. `evidence` stands for the rows
    behind the finding, which a forked conversation shares with its parent. `said` and `did` are
    the agent's last words and last tool call before a correction. `is_scripted` means that a
    program began its turn.
    """

    def __init__(
        self,
        signal: str,
        key: str,
        text: str,
        *,
        at: str = "",
        count: int = 1,
        evidence: list[str] | None = None,
        uuid: str = "",
        rule: str = "",
        said: str = "",
        did: str = "",
        is_scripted: bool = False,
    ) -> None:
        self.signal = signal
        self.key = key
        self.text = text
        self.at = at
        self.count = count
        self.evidence = list(evidence or ())
        self.uuid = uuid
        self.rule = rule
        self.said = said
        self.did = did
        self.is_scripted = is_scripted


def short_id(*parts: str) -> str:
    """Hash `parts`. Users' files hold these ids, so the function must never change."""
    return hex_digest("\0".join(parts).encode("utf-8", "surrogatepass"), 6)


def words_id(text: str) -> str:
    """Hash a message's words, so that it is recognised when it comes again."""
    return short_id(*text[:_IDENTIFYING_LENGTH].split())


def message_key(message: Message, conversation: str, number: int) -> str:
    """Return the key of a finding about a conversation's `number`th message."""
    return short_id(message.origin.uuid or f"{conversation} {number}", words_id(message.text))


def remember(recent: dict[str, Value], key: str, value: Value, most: int) -> None:
    """Store `value`, and forget the entry that has gone longest unused once there are too many."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
