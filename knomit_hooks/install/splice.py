"""Editing JSON as text, so that every character outside the edit stays where it was."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.draft import Draft

Place = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_LINE_END = re.compile(r"\r\n|\n|\r")

_IGNORED = "Claude Code ignores such a file, as it allows no comment or trailing comma"
# Python reads these words as numbers. JSON has no such thing, and nor has Claude Code.
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(NaN|-?Infinity)')


@dataclass(frozen=True)
class _Item:
    """A member or an element: white space from `gap`, any key from `start`, then its value."""

    key: str | int
    gap: int
    start: int
    key_end: int
    value: int
    end: int


@dataclass(frozen=True)
class _Style:
    """How new text is laid out. With no `line_end`, it all goes on one line."""

    line_end: str
    indent: str
    step: str
    comma: str
    colon: str


class JsonText:
    """A valid JSON document. Of two members with one key the last counts, as it does to readers."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._items_at: dict[int, list[_Item]] = {}

    def get(self, place: Place = ()) -> Any:
        """Return the value at `place`, or raise LookupError."""
        return _DECODER.raw_decode(self.text, self._find(place).value)[0]

    def position(self, place: Place) -> int:
        """Return the offset in the text at which a value starts."""
        return self._find(place).value

    def count(self, place: Place) -> int:
        """Count the members that have this place's key."""
        return [item.key for item in self._items(self._find(place[:-1]))].count(place[-1])

    def inside(self, place: Place) -> str:
        """Return the text between a container's brackets."""
        container = self._find(place)
        return self.text[container.value + 1 : container.end - 1]

    def set_inside(self, place: Place, text: str) -> None:
        """Replace the text between a container's brackets."""
        container = self._find(place)
        self._splice(container.value + 1, container.end - 1, text)

    def set(self, place: Place, value: str) -> None:
        """Replace the value at `place` with a string."""
        item = self._find(place)
        self._splice(item.value, item.end, json.dumps(value))

    def rename(self, place: Place, key: str) -> None:
        """Change a member's key."""
        item = self._find(place)
        self._splice(item.start, item.key_end, json.dumps(key))

    def append(self, place: Place, value: Any, key: str | None = None) -> None:
        """Add a last element, or with `key` a last member. This only ever inserts."""
        container = self._find(place)
        items = self._items(container)
        if not items:
            self._fill(container, value, key, is_root=not place)
            return
        gap = self.text[items[-1].gap : items[-1].start]
        style = self._style(gap)
        if len(items) == 1 and not style.line_end:
            gap = style.comma.removeprefix(",")
        self._splice(items[-1].end, items[-1].end, f",{gap}{_render(key, value, style)}")

    def remove(self, place: Place) -> None:
        """Remove an item and its comma. This undoes `append` to a container that had items."""
        items = self._items(self._find(place[:-1]))
        index = _index_of(place[-1], items)
        if index > 0:
            self._splice(items[index - 1].end, items[index].end, "")
        elif len(items) > 1:
            self._splice(items[0].start, items[1].start, "")
        else:
            self.set_inside(place[:-1], "")

    def _fill(self, container: _Item, value: Any, key: str | None, is_root: bool) -> None:
        padding = self.text[container.value + 1 : container.end - 1]
        first_line_end = match[0] if (match := _LINE_END.search(self.text)) else "\n"
        outer = self._style(
            first_line_end if is_root else self.text[container.gap : container.start]
        )
        if not outer.line_end:
            self._splice(container.end - 1, container.end - 1, _render(key, value, outer))
            return
        inner = replace(outer, indent=outer.indent + outer.step)
        line = inner.line_end + inner.indent + _render(key, value, inner)
        if _LINE_END.search(padding):
            self._splice(container.value + 1, container.value + 1, line)
        else:
            self._splice(container.end - 1, container.end - 1, line + outer.line_end + outer.indent)

    def _style(self, gap: str) -> _Style:
        """Take line end and indent from the space before an item, the rest from the first one."""
        first = next(iter(self._items(self._find(()))), None)
        opening = self.text[first.gap : first.start] if first else "\n  "
        is_tight = first is not None and self.text[first.key_end : first.value] == ":"
        return _Style(
            line_end=(_LINE_END.findall(gap) or [""])[-1],
            indent=_LINE_END.split(gap)[-1],
            step=_LINE_END.split(opening)[-1] if _LINE_END.search(opening) else "  ",
            comma="," if is_tight else ", ",
            colon=":" if is_tight else ": ",
        )

    def _find(self, place: Place) -> _Item:
        start = self._skip_space(0)
        item = _Item("", 0, start, start, start, len(self.text.rstrip(" \t\r\n")))
        for key in place:
            items = self._items(item)
            item = items[_index_of(key, items)]
        return item

    def _items(self, container: _Item) -> list[_Item]:
        if container.value not in self._items_at:
            self._items_at[container.value] = self._scan(container)
        return self._items_at[container.value]

    def _scan(self, container: _Item) -> list[_Item]:
        items: list[_Item] = []
        if self.text[container.value] not in "{[":
            return items
        gap = container.value + 1
        while (start := self._skip_space(gap)) < container.end - 1:
            key, key_end, value = len(items), start, start
            if self.text[container.value] == "{":
                key, key_end = _DECODER.raw_decode(self.text, start)
                value = self._skip_space(self._skip_space(key_end) + len(":"))
            end = _DECODER.raw_decode(self.text, value)[1]
            items.append(_Item(key, gap, start, key_end, value, end))
            gap = self._skip_space(end) + len(",")
        return items

    def _skip_space(self, position: int) -> int:
        return match.end() if (match := _SPACE.match(self.text, position)) else position

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._items_at.clear()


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


def _index_of(key: str | int, items: list[_Item]) -> int:
    return {item.key: index for index, item in enumerate(items)}[key]


def _render(key: str | None, value: Any, style: _Style) -> str:
    label = "" if key is None else json.dumps(key) + style.colon
    is_object = isinstance(value, dict)
    is_flat = not is_object and not (isinstance(value, list) and dict in map(type, value))
    if is_flat or not value or not style.line_end:
        return label + json.dumps(value, separators=(style.comma, style.colon))
    inner = replace(style, indent=style.indent + style.step)
    children = value.items() if is_object else ((None, child) for child in value)
    lead = inner.line_end + inner.indent
    lines = ",".join(lead + _render(name, child, inner) for name, child in children)
    opening, closing = "{}" if is_object else "[]"
    return f"{label}{opening}{lines}{style.line_end}{style.indent}{closing}"


def _pointer(place: Place) -> str:
    return "".join(f"/{key}" for key in place)
