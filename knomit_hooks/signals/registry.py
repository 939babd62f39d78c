"""Every signal. The proposal format, `scan`, pre-compact and the manual derive from this table."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.signals.declaration import Signal

# Each of these modules declares one SIGNAL. A proposal has their sections in this order.
_MODULES = (
    "corrections",
    "rereads",
    "searches",
)

SIGNALS: dict[str, Signal] = {
    signal.name: signal
    for signal in (import_module(f"{__package__}.{module}").SIGNAL for module in _MODULES)
}
