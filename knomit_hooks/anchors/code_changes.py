"""Remembering which changes are to code, since a stale fact is shown again and again.

Finding that out takes a lexer, which is a third of session-start. That a change is only cosmetic
is never remembered, so nothing here can take a mark away.
"""

import contextlib
from typing import Self

from knomit_hooks.anchors.verify import CitedChange
from knomit_hooks.base import state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest

_RECORD = "changes"
_MOST_KEPT = 200


class CodeChanges:
    """The latest that were found in `repository`. New ones are saved at the end of a `with`."""

    def __init__(self, repository: str) -> None:
        self._folder = state.entry("changes", repository, state.code_stamp("anchors"))
        self._known = dict.fromkeys(state.load_settled(self._folder, _RECORD))
        self._is_saved = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._is_saved:
            latest = dict.fromkeys(list(self._known)[-_MOST_KEPT:], True)
            with contextlib.suppress(OSError, KnomitError):
                state.save_in_place(self._folder, _RECORD, latest, wait=0)

    def includes(self, change: CitedChange) -> bool:
        """Say whether `change` is to more than comments and layout."""
        versions = (hex_digest(b"\n".join(v), 12) for v in (change.edit.old, change.edit.new))
        key = state.fingerprint(change.path, str(change.span), *versions)
        if key not in self._known and not change.is_cosmetic:
            self._known[key], self._is_saved = None, False
        return key in self._known
