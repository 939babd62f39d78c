"""Telling a second delivery of one event from a new event.

Copilot CLI reads both of Claude Code's settings files and, unlike Claude Code, runs a command
that both hold twice. The two runs get the same payload, whose timestamp no other event has.
"""

import json

from knomit_hooks.base import state
from knomit_hooks.base.errors import KnomitError

# The runs of tools that work in parallel can come between the two.
_REMEMBERED = 64


def is_repeat(hook: str, payload: object) -> bool:
    """Note that `hook` has got this event, and say whether it had already."""
    if not (isinstance(payload, dict) and "timestamp" in payload):
        return False
    event = state.fingerprint(hook, json.dumps(payload, sort_keys=True))
    folder = state.entry("deliveries", str(payload.get("session_id")))
    try:
        with state.lock(folder, "seen", wait=0.5):
            seen = list(state.load(folder, "seen"))
            if event not in seen:
                state.save_locked(folder, "seen", dict.fromkeys([*seen, event][-_REMEMBERED:]))
    except (OSError, KnomitError):
        # Running twice is better than not at all.
        return False
    return event in seen
