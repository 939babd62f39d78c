"""What a signal declares about itself, and what its detector must do."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from knomit_hooks.claude.events import Event
    from knomit_hooks.claude.settings import Settings
    from knomit_hooks.claude.transcript import Transcript
    from knomit_hooks.signals.finding import Finding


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
