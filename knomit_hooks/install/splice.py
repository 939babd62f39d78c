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
_STRING_OR_COMMENT = re.compile(jsondata.STRING_OR_COMMENT)

_OF_CLAUDE_CODE = (".mcp.json", ".claude/")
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
    """A valid JSON document. Of two members with one key the last counts, as it does to readers.

    It is read in `_code`, which is the text with a space for each character of any comment.
    """

    def __init__(self, text: str, *, allows_comments: bool = False) -> None:
        self._allows_comments = allows_comments
        self.text = text
        self._code = self._blanked(text)
        self._items_at: dict[int, list[_Item]] = {}

    def get(self, place: Place = ()) -> Any:
        """Return the value at `place`, or raise LookupError."""
        return _DECODER.raw_decode(self._code, self._find(place).value)[0]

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

    def has_comment(self, place: Place) -> bool:
        """Say whether there is a comment anywhere in an item."""
        item = self._find(place)
        return self._after_comments(item.start, item.end) > item.start

    def set_inside(self, place: Place, text: str) -> None:
        """Replace the text between a container's brackets."""
        container = self._find(place)
        self._splice(container.value + 1, container.end - 1, text)

    def set(self, place: Place, value: Any) -> None:
        """Replace the value at `place`."""
        item = self._find(place)
        style = self._style(self._code[item.gap : item.start])
        self._splice(item.value, item.end, _render(None, value, style))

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
        last = items[-1]
        gap = self._code[self._after_comments(last.gap, last.start) : last.start]
        style = self._style(gap)
        if len(items) == 1 and not style.line_end:
            gap = style.comma.removeprefix(",")
        self._insert(last.end, container, gap, _render(key, value, style))
        self._splice(last.end, last.end, ",")

    def remove(self, place: Place) -> None:
        """Remove an item and its comma. This undoes `append` to a container that had items."""
        container = self._find(place[:-1])
        items = self._items(container)
        index = _index_of(place[-1], items)
        start = items[index - 1].end if index else container.value + 1
        end = items[index + 1].start if index + 1 < len(items) else container.end - 1
        item = items[index]
        if self._after_comments(start, item.start) > start or (
            not index and self._after_comments(item.end, end) > item.end
        ):
            self._remove_between_comments(items, index)
        elif index > 0:
            self._splice(start, item.end, "")
        elif len(items) > 1:
            self._splice(item.start, end, "")
        else:
            self.set_inside(place[:-1], "")

    def _remove_between_comments(self, items: list[_Item], index: int) -> None:
        item = items[index]
        if not index and len(items) > 1:
            self._splice(items[1].gap - 1, items[1].gap, "")
        start = self._after_comments(item.gap, item.start)
        is_last_on_its_line = _LINE_END.match(self.text, item.end)
        # What follows must not join a comment that runs to the end of its line.
        is_safe = is_last_on_its_line or not self._ends_in_line_comment(item.gap, start)
        self._splice(start if is_safe else item.start, item.end, "")
        if index:
            self._splice(item.gap - 1, item.gap, "")

    def _insert(self, position: int, container: _Item, gap: str, item: str) -> None:
        """Put an item at `position`, or after any comments that follow it in the container."""
        at = self._after_comments(position, container.end - 1)
        if self._ends_in_line_comment(position, at) and not _LINE_END.match(gap):
            gap = _LINE_END.findall(self.text, at)[0] + gap
        self._splice(at, at, gap + item)

    def _after_comments(self, start: int, end: int) -> int:
        """Return where the last comment in a stretch of the text ends or, with none, its start."""
        found = self._comments(start, end)
        return found[-1].end() if found else start

    def _ends_in_line_comment(self, start: int, end: int) -> bool:
        return any(comment[0].startswith("//") for comment in self._comments(start, end)[-1:])

    def _comments(self, start: int, end: int) -> list[re.Match[str]]:
        found = _STRING_OR_COMMENT.finditer(self.text, start, end) if self._allows_comments else ()
        return [match for match in found if match[1]]

    def _blanked(self, text: str) -> str:
        return jsondata.without_comments(text) if self._allows_comments else text

    def _fill(self, container: _Item, value: Any, key: str | None, is_root: bool) -> None:
        padding = self.text[container.value + 1 : container.end - 1]
        first_line_end = match[0] if (match := _LINE_END.search(self.text)) else "\n"
        outer = self._style(
            first_line_end if is_root else self._code[container.gap : container.start]
        )
        inner = replace(outer, indent=outer.indent + outer.step)
        gap = inner.line_end + inner.indent if inner.line_end else ""
        item = _render(key, value, inner)
        line = gap + item
        if padding.strip():
            self._insert(container.value + 1, container, gap, item)
        elif not outer.line_end:
            self._splice(container.end - 1, container.end - 1, item)
        elif _LINE_END.search(padding):
            self._splice(container.value + 1, container.value + 1, line)
        else:
            self._splice(container.end - 1, container.end - 1, line + outer.line_end + outer.indent)

    def _style(self, gap: str) -> _Style:
        """Take line end and indent from the space before an item, the rest from the first one."""
        first = next(iter(self._items(self._find(()))), None)
        opening = self._code[first.gap : first.start] if first else "\n  "
        is_tight = first is not None and self._code[first.key_end : first.value] == ":"
        return _Style(
            line_end=(_LINE_END.findall(gap) or [""])[-1],
            indent=_LINE_END.split(gap)[-1],
            step=_LINE_END.split(opening)[-1] if _LINE_END.search(opening) else "  ",
            comma="," if is_tight else ", ",
            colon=":" if is_tight else ": ",
        )

    def _find(self, place: Place) -> _Item:
        start = self._skip_space(0)
        item = _Item("", 0, start, start, start, len(self._code.rstrip(" \t\r\n")))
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
        if self._code[container.value] not in "{[":
            return items
        gap = container.value + 1
        while (start := self._skip_space(gap)) < container.end - 1:
            key, key_end, value = len(items), start, start
            if self._code[container.value] == "{":
                key, key_end = _DECODER.raw_decode(self._code, start)
                value = self._skip_space(self._skip_space(key_end) + len(":"))
            end = _DECODER.raw_decode(self._code, value)[1]
            items.append(_Item(key, gap, start, key_end, value, end))
            gap = self._skip_space(end) + len(",")
        return items

    def _skip_space(self, position: int) -> int:
        return match.end() if (match := _SPACE.match(self._code, position)) else position

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._code = self._blanked(self.text)
        self._items_at.clear()


class JsonDraft(JsonText):
    """A JSON target being edited. It records which containers were empty, for `prune` to keep."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.is_emptied = False
        self.was_blank = not draft.text.strip(" \t\r\n")
        text = "{}" + (draft.text or "\n") if self.was_blank else draft.text
        super().__init__(text, allows_comments=draft.allows_comments)
        ignored = f". {_IGNORED}" if draft.name.startswith(_OF_CLAUDE_CODE) else ""
        try:
            jsondata.parse(self._code, draft.name)
        except KnomitError as error:
            advice = ignored if "not valid JSON" in str(error) else ""
            raise KnomitError("unmergeable", f"{error}{advice}") from None
        for match in _STRING_OR_CONSTANT.finditer(self._code):
            if match[1]:
                raise self._refusal(match.start(), f"{match[1]} is not valid JSON{ignored}")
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
        if self.has_comment(place):
            item = self._find(place)
            self._draft.displaced.append(self.text[item.start : item.end])
        self.remove(place)
        parent = place[:-1]
        if self.inside(parent):
            return
        if (padding := self._draft.before.empty_containers.get(_pointer(parent))) is not None:
            self.set_inside(parent, padding)
        elif parent:
            self.prune(parent)
        else:
            self.is_emptied = self.text == self._code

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
