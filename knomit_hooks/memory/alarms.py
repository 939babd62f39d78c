"""What the edit hook and `check` both report: a broken rule, or a contradicted fact."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from knomit_hooks.anchors.checking import Trial
    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.code import Code, Span
    from knomit_hooks.facts.fact import Fact


class Alarm:
    """A place where the code goes against one `check` of a fact.

    `text` is the line that holds what is forbidden, or says what is missing. It has no secrets.
    """

    __slots__ = ("check", "fact", "file", "line", "text")

    def __init__(self, fact: Fact, check: Check, file: str, line: int, text: str) -> None:
        self.fact = fact
        self.check = check
        self.file = file
        self.line = line
        self.text = text

    def order(self) -> tuple[bool, str, int, str]:
        """Return a key that sorts broken rules first. Alarms that share one say the same."""
        return not self.fact.is_rule, self.file, self.line, self.fact.path


def forbidden(fact: Fact, check: Check, code: Code, span: Span) -> Alarm:
    """Return the alarm for a match of a `forbids` check."""
    return Alarm(fact, check, code.name, code.line_at(span), code.quote(span))


def missing(fact: Fact, check: Check, trial: Trial, file: str, line: int) -> Alarm:
    """Return the alarm for text that `trial` did not find, and that was last seen at `line`."""
    from knomit_hooks.base.secrets import redact

    return Alarm(fact, check, file, line, redact(trial.failure()))


def in_order(alarms: Iterable[Alarm]) -> list[Alarm]:
    """Sort `alarms`, keeping one for each fact and line."""
    return sorted({alarm.order(): alarm for alarm in alarms}.values(), key=Alarm.order)
