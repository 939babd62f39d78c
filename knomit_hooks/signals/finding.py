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

    Value = TypeVar("Value")

CORRECTION = "correction"
REREAD = "reread"
REGREP = "regrep"
SIGNALS = (CORRECTION, REREAD, REGREP)

MARKER = "marker"
LIKELY = "likely"

TEXT_LENGTH = 600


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
    """Stand for `parts`. Users' files hold these ids, so the function must never change."""
    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=6).hexdigest()


def remember(recent: dict[str, Value], key: str, value: Value, most: int) -> None:
    """Store `value`, and forget the entry that has gone longest unused once there are too many."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
