"""Running every signal's detector over the parts of a conversation that still stand."""

from __future__ import annotations

from knomit_hooks.agents import events
from knomit_hooks.lessons.signals import registry
from knomit_hooks.lessons.signals.finding import Finding, Watch, remember, words_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from knomit_hooks.agents.events import Event, Transcript
    from knomit_hooks.project.settings import Settings

_MOST_TURNS = 200
_MOST_DRAFTS = 20

_TIMELINE = "the timeline"


class Detectors:
    """Gather the findings in a stream of events. Can be saved and resumed.

    Paths under `root` are reported relative to it. `thresholds` holds how many rows make a
    finding of each signal. `quotations_only` leaves out the signals that count repeats. Giving the
    open `transcript` makes `saved` much faster; it must then be given on resuming too.
    """

    def __init__(
        self,
        conversation: str,
        settings: Settings,
        root: str | None,
        saved: dict[str, Any] | None = None,
        *,
        quotations_only: bool = False,
        transcript: Transcript | None = None,
    ) -> None:
        signals = [s for s in registry.SIGNALS.values() if s.is_quotation or not quotations_only]
        saved = saved or {name: {} for name in (_TIMELINE, *registry.SIGNALS)}
        self.thresholds = {
            s.name: settings.threshold(s.threshold) if s.threshold else 1 for s in signals
        }
        self._detectors = {
            name: registry.SIGNALS[name].detector(
                Watch(conversation, root, settings, threshold, saved[name], transcript)
            )
            for name, threshold in self.thresholds.items()
        }
        self._observers = [detector.observe for detector in self._detectors.values()]
        self._timeline = Timeline(saved[_TIMELINE])
        self._found: dict[str, Finding] = {}

    @property
    def taken_back(self) -> set[str]:
        """The keys of findings whose words the person took back, in the events seen here."""
        return self._timeline.taken_back

    def observe(self, event: Event) -> list[Finding]:
        """Take in one event. Return the quotations, such as corrections, that it reveals."""
        event, quotations = self._timeline.follow(event), []
        for observe in self._observers:
            for finding in observe(event):
                finding.is_scripted = self._timeline.is_scripted
                if registry.SIGNALS[finding.signal].is_quotation:
                    self._found[finding.key] = finding
                    self._timeline.tie(finding.key)
                    quotations.append(finding)
                else:
                    self.add([finding])
        return quotations

    def add(self, findings: Iterable[Finding]) -> None:
        """Take in findings, keeping the highest count and all the evidence for each key."""
        for finding in findings:
            known = self._found.setdefault(finding.key, Finding(**vars(finding)))
            known.count = max(known.count, finding.count)
            latest = known.evidence[-len(finding.evidence) :]
            known.evidence += [row for row in finding.evidence if row not in latest]

    def saved(self) -> dict[str, Any]:
        """Return the state as JSON data."""
        states = {name: detector.saved() for name, detector in self._detectors.items()}
        return states | {_TIMELINE: self._timeline.saved()}

    def finish(self) -> list[Finding]:
        """Return what was found, oldest first. Call `saved` before this, not after."""
        for detector in self._detectors.values():
            self.add(detector.finish())
        # Spaces and control characters leave no text to show.
        return [f for f in self._found.values() if f.text and f.key not in self.taken_back]


class Timeline:
    """Follow a stream of events, and say which of the caller's keys the person has taken back.

    A transcript only grows. It keeps the turns that a rewind abandoned, the drafts that were taken
    back from the queue, and scheduled prompts that look typed until they are delivered.

    Give each event to `follow`, and `tie` a key for whatever is made of it. `taken_back` then
    gathers the keys whose event no longer stands. It can be saved and resumed.
    """

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {}
        self.taken_back: set[str] = set()
        # For each turn's row: the keys tied to the turn.
        self._turns: dict[str, list[str]] = dict(saved.get("turns", {}))
        # For each row that a turn follows on from, its parent or the last reply: that turn's row.
        self._turn_after: dict[str, str] = dict(saved.get("turn_after", {}))
        self._last_reply: str = saved.get("last_reply", "")
        # For the words of each message that waits in the queue: the keys tied to it.
        self._drafts: dict[str, list[str]] = dict(saved.get("drafts", {}))
        self._scheduled: dict[str, bool] = dict(saved.get("scheduled", {}))
        self._current_draft = ""
        # Whether a program began the current turn.
        self.is_scripted: bool = saved.get("is_scripted", False)

    def saved(self) -> dict[str, Any]:
        """Return the state as JSON data, without `taken_back`."""
        return {
            "turns": dict(self._turns),
            "turn_after": dict(self._turn_after),
            "last_reply": self._last_reply,
            "drafts": dict(self._drafts),
            "scheduled": dict(self._scheduled),
            "is_scripted": self.is_scripted,
        }

    def follow(self, event: events.Event) -> events.Event:
        """Take in `event` and return it, or a Rewind for a turn that replaces earlier ones."""
        self._current_draft = ""
        if isinstance(event, (events.ToolCall, events.ToolResult)):
            return event
        if isinstance(event, events.Reply):
            self._last_reply = event.origin.uuid
        elif isinstance(event, events.Turn):
            self.is_scripted = event.is_scripted
            return self._begin_turn(event)
        elif isinstance(event, events.QueuedMessage):
            self._current_draft = words_id(event.text)
            remember(self._drafts, self._current_draft, [], _MOST_DRAFTS)
        elif isinstance(event, events.Message):
            self._drafts.pop(words_id(event.text), None)
        elif isinstance(event, events.NotSent):
            self._take_back_draft(event)
        elif isinstance(event, events.Rewind):
            self._abandon(event.to or next(iter(self._last_turns(event.turns)), ""))
        elif isinstance(event, events.Rewritten):
            self.taken_back.update(self._turns.pop(event.origin.uuid, ()))
        return event

    def tie(self, key: str) -> None:
        """Make `key` stand or fall with the last event."""
        if self._current_draft in self._scheduled:
            self.taken_back.add(key)
            return
        self.taken_back.discard(key)
        if self._current_draft:
            self._drafts[self._current_draft].append(key)
        if self._turns:
            self._turns[next(reversed(self._turns))].append(key)

    def _begin_turn(self, turn: events.Turn) -> events.Event:
        """Record a turn. One that follows on from where an earlier one did is a rewind."""
        row = turn.origin.uuid
        if not row or row in self._turns:
            return turn
        abandoned = self._abandon(self._turn_after.get(turn.parent, ""))
        reply = "" if abandoned else self._last_reply
        for parent in filter(None, (turn.parent, reply)):
            remember(self._turn_after, parent, row, 2 * _MOST_TURNS)
        remember(self._turns, row, [], _MOST_TURNS)
        self._last_reply = ""
        return events.Rewind(turn.origin) if abandoned else turn

    def _last_turns(self, count: int) -> list[str]:
        return list(self._turns)[-count:] if count > 0 else []

    def _abandon(self, first: str) -> bool:
        """Take back the turn whose row is `first`, and all since. Say whether there was one."""
        if first not in self._turns:
            return False
        rows = list(self._turns)
        for row in rows[rows.index(first) :]:
            self.taken_back.update(self._turns.pop(row))
        return True

    def _take_back_draft(self, event: events.NotSent) -> None:
        words = words_id(event.text)
        if isinstance(event, events.ScheduledPrompt):
            remember(self._scheduled, words, True, _MOST_DRAFTS)
        elif not event.text and self._drafts:
            # A row that does not say which draft was taken back means the newest.
            words = next(reversed(self._drafts))
        self.taken_back.update(self._drafts.pop(words, ()))
