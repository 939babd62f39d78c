"""Every signal. The proposal format, `scan`, pre-compact and the manual derive from this table."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.lessons.signals.finding import Signal

# Each of these modules declares one SIGNAL. A proposal has their sections in this order.
_MODULES = (
    "corrections",
    "rereads",
    "searches",
)


def _declared_in(module: str) -> Signal:
    # importlib would add a millisecond to every turn.
    signal: Signal = __import__(f"{__package__}.{module}", fromlist=["SIGNAL"]).SIGNAL
    return signal


SIGNALS = {signal.name: signal for signal in map(_declared_in, _MODULES)}
