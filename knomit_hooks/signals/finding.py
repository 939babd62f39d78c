"""What a detector reports."""

from __future__ import annotations

try:
    # What hashlib would give, without the time that it takes to load OpenSSL.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from knomit_hooks.claude.events import Message

    Value = TypeVar("Value")

CORRECTION = "correction"
REREAD = "reread"
REGREP = "regrep"
# The signals of release 0.1.0. `registry.SIGNALS` has them all.
SIGNALS = (CORRECTION, REREAD, REGREP)

MARKER = "marker"
LIKELY = "likely"
STANDING = "standing"

TEXT_LENGTH = 600
_IDENTIFYING_LENGTH = 2000


class Finding:
    """One correction, or one path or pattern that kept coming up. Its text is already redacted.

    A detector reports the same `key` again when it knows more. `evidence` stands for the rows
    behind the finding, which a forked conversation shares with its parent. `said` and `did` are
    the agent's last words and last tool call before a correction.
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


def short_id(*parts: str) -> str:
    """Hash `parts`. Users' files hold these ids, so the function must never change."""
    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=6).hexdigest()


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
