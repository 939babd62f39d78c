"""Splitting a fact's YAML front matter into its keys, with the line and the text of each."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError

# Every scalar stays a string, so that the entity `no` is not read as false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST = 20

Value = str | list["Value"] | dict[str, "Value"] | None


class FactFileError(KnomitError):
    """A file that cannot be read as a fact. `line` counts from 1."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__("unreadable_fact", f"line {line}: {problem}")
        self.line = line
        self.problem = problem


class Key(NamedTuple):
    value: Value
    line: int
    text: str


def read_keys(source: str, first_line: int) -> dict[str, Key]:
    """Parse `source`, which starts at `first_line` of its file."""
    try:
        return _Reader(source, first_line).keys()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        problem = text.one_line(error.problem or "", 100)
        raise FactFileError(
            first_line + (mark.line if mark else 0),
            f"the front matter is not valid YAML ({problem}); close each bracket, indent with "
            "spaces, and quote a value that starts with * or @ or holds a colon",
        ) from None
    except yaml.YAMLError:
        raise FactFileError(first_line, "the front matter holds a control character") from None


class _Reader:
    """Works from the parser's events: they say where each key is, and their depth can be capped."""

    def __init__(self, source: str, first_line: int) -> None:
        self._source = source
        self._first_line = first_line
        self._events: Iterator[Any] = yaml.parse(source, _LOADER)
        self._anchors: dict[str, Value] = {}
        self._last: Any = None

    def keys(self) -> dict[str, Key]:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            # There is no key, but there may be comments to keep.
            return {"": Key(None, self._first_line, self._source)} if self._source.strip() else {}
        top = self._next()
        if not isinstance(top, yaml.MappingStartEvent):
            raise self._error(top, "the front matter must be lines of `key: value`")
        keys: dict[str, Key] = {}
        event = self._next()
        start = 0
        while not isinstance(event, yaml.MappingEndEvent):
            name, line = str(self._value(event, 1)), self._line(event)
            if name in keys:
                raise self._error(event, f"`{text.one_line(name, 40)}` is given twice; keep one")
            value = self._value(self._next(), 1)
            in_braces = self._source[event.start_mark.index : self._last.end_mark.index] + "\n"
            event = self._next()
            end = event.start_mark.index - event.start_mark.column
            written = in_braces if top.flow_style else textwrap.dedent(self._source[start:end])
            keys[name], start = Key(value, line, written), end
        return keys

    def _value(self, event: Any, depth: int) -> Value:
        if depth > _DEEPEST:
            raise self._error(event, f"the front matter is nested over {_DEEPEST} levels deep")
        value: Value
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, "quote a value that starts with *")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(self._children(depth))
        else:
            children = self._children(depth)
            value = {str(name): next(children) for name in children}
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _children(self, depth: int) -> Iterator[Value]:
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            yield self._value(event, depth + 1)

    def _next(self) -> Any:
        self._last = next(self._events)
        return self._last

    def _line(self, event: Any) -> int:
        return self._first_line + int(event.start_mark.line)

    def _error(self, event: Any, problem: str) -> FactFileError:
        return FactFileError(self._line(event), problem)
