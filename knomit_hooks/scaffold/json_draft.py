"""Adding to a JSON target and taking out again, with the containers on the way there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.draft import Draft
from knomit_hooks.scaffold.splice import JsonText, Place

_IGNORED = "Claude Code ignores such a file, as it allows no comment or trailing comma"
# Python reads these words as numbers. JSON has no such thing, and nor has Claude Code.
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(NaN|-?Infinity)')


class JsonDraft(JsonText):
    """A JSON target being edited. It records which containers were empty, for `prune` to keep."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.is_emptied = False
        self.was_blank = not draft.text.strip(" \t\r\n")
        super().__init__("{}" + (draft.text or "\n") if self.was_blank else draft.text)
        try:
            jsondata.parse(self.text, draft.name)
        except KnomitError as error:
            advice = f". {_IGNORED}" if "not valid JSON" in str(error) else ""
            raise KnomitError("unmergeable", f"{error}{advice}") from None
        for match in _STRING_OR_CONSTANT.finditer(self.text):
            if match[1]:
                raise self._refusal(match.start(), f"{match[1]} is not valid JSON. {_IGNORED}")
        self.require((), dict)

    def require(self, place: Place, kind: type) -> bool:
        """Say whether `place` exists. If it does, it must hold a `kind`."""
        try:
            value = self.get(place)
        except LookupError:
            return False
        if not isinstance(value, kind):
            what = f'"{place[-1]}"' if place else "the top level"
            shape = "an object" if kind is dict else "an array"
            raise self._refusal(self.position(place), f"{what} must be {shape}")
        return True

    def require_single(self, place: Place) -> None:
        """Refuse a duplicate key, since removing or renaming the last would activate the other."""
        if self.count(place) > 1:
            problem = f'"{place[-1]}" appears more than once; keep only the last'
            raise self._refusal(self.position(place), problem)

    def add(self, place: Place, value: Any, key: str | None = None) -> None:
        """Append to the container at `place`, creating it and the objects above it if need be."""
        if not self.require(place, list if key is None else dict):
            self.add(place[:-1], [value] if key is None else {key: value}, str(place[-1]))
            return
        padding = self.inside(place)
        if not padding.strip() and not self.was_blank:
            self._draft.before.empty_containers[_pointer(place)] = padding
        self.append(place, value, key)

    def prune(self, place: Place) -> None:
        """Remove an item, then each container that this empties, unless it was empty before."""
        self.remove(place)
        parent = place[:-1]
        if self.inside(parent):
            return
        if (padding := self._draft.before.empty_containers.get(_pointer(parent))) is not None:
            self.set_inside(parent, padding)
        elif parent:
            self.prune(parent)
        else:
            self.is_emptied = True

    def _refusal(self, position: int, problem: str) -> KnomitError:
        line = self.text.count("\n", 0, position) + 1
        column = position - self.text.rfind("\n", 0, position)
        where = f"{self._draft.name}, line {line}, column {column}"
        return KnomitError("unmergeable", f"{where}: {problem}")


@contextmanager
def editing_json(draft: Draft) -> Iterator[JsonDraft]:
    """Edit a draft as JSON. Its text becomes "" if `prune` leaves nothing at all."""
    document = JsonDraft(draft)
    original = document.text
    yield document
    if document.text != original:
        draft.text = "" if document.is_emptied else document.text


def _pointer(place: Place) -> str:
    return "".join(f"/{key}" for key in place)
