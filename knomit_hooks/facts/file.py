"""Reading and writing a fact file: YAML front matter, a `# Title` line, and a body."""

import json
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data, read_checks
from knomit_hooks.facts.fact import ALL_TYPES, EPISTEMIC, ORIGINS, TYPES, Fact, kind_of
from knomit_hooks.facts.rules import check_whole

# Every scalar stays a string, so that the entity `no` is not read as false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST = 20
_FRONT_MATTER = re.compile(r"\s*^---[ \t]*\n(?P<keys>.*?)^---[ \t]*(?:\n|\Z)", re.S | re.M)
_HEADING = re.compile(
    r"\s*+(?:#++[^\S\n]++(?P<title>\S.*)|(?P<underlined>\S.*)\n=++[ \t]*+$)", re.M
)
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}) \S", re.M)

Value = str | list["Value"] | dict[str, "Value"] | None


class FactFileError(KnomitError):
    """A file that cannot be read as a fact. `line` counts from 1."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__("unreadable_fact", f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def parse_fact(path: str, data: bytes) -> Fact:
    """Read a fact file, however its editor saved it. Raise FactFileError if it is not one."""
    source = _with_newlines(text.decode(data))
    if "\0" in source:
        raise FactFileError(_line_at(source, source.index("\0")), "this is not a text file")
    if marker := _CONFLICT_MARKER.search(source):
        problem = "there is a merge conflict marker; resolve the conflict"
        raise FactFileError(_line_at(source, marker.start()), problem)
    keys, start = _read_front_matter(source)
    heading = _HEADING.match(source, start)
    if heading is None:
        first_text = len(source) - len(source[start:].lstrip())
        raise FactFileError(_line_at(source, first_text), "a `# Title` line must come first")
    return Fact(
        path,
        (heading["title"] or heading["underlined"]).strip(),
        tidy_body(source[heading.end() :]),
        **_fields(keys),
        written={name: key.text for name, key in keys.items()},
    )


def render_fact(fact: Fact) -> bytes:
    """Write a fact file. Keys that were read from a file keep their text unless they changed."""
    check_whole(fact)
    lines = [_render_key(fact, name) for name in _FIELD_READERS]
    lines += [written for name, written in fact.written.items() if name not in _FIELD_READERS]
    body = f"\n{fact.body}\n" if fact.body else ""
    return f"---\n{''.join(lines)}---\n# {fact.title}\n{body}".encode()


def canonical(fact: Fact) -> Fact:
    """Return `fact` with only the keys that a knomit server knows."""
    return fact.replace(digests={}, written={})


def tidy_body(body: str) -> str:
    """Return `body` as it reads back from a file."""
    # The first line keeps its indentation, which can make it a code block.
    return re.sub(r"\A\s*\n", "", _with_newlines(body).rstrip())


class _Key(NamedTuple):
    """A key of the front matter: its value, the line that it starts on, and its text."""

    value: Value
    line: int
    text: str


def _read_keys(source: str, first_line: int) -> dict[str, _Key]:
    """Parse `source`, which starts at `first_line` of its file."""
    try:
        return _KeyReader(source, first_line).keys()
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


class _KeyReader:
    """Splits front matter into its keys.

    It works from the parser's events: they say where each key is, and their depth can be capped.
    """

    def __init__(self, source: str, first_line: int) -> None:
        self._source = source
        self._first_line = first_line
        self._events: Iterator[Any] = yaml.parse(source, _LOADER)
        self._anchors: dict[str, Value] = {}
        self._last: Any = None

    def keys(self) -> dict[str, _Key]:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            # There is no key, but there may be comments to keep.
            return {"": _Key(None, self._first_line, self._source)} if self._source.strip() else {}
        top = self._next()
        if not isinstance(top, yaml.MappingStartEvent):
            raise self._error(top, "the front matter must be lines of `key: value`")
        keys: dict[str, _Key] = {}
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
            keys[name], start = _Key(value, line, written), end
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


def _with_newlines(source: str) -> str:
    return source.replace("\r\n", "\n").replace("\r", "\n")


def _line_at(source: str, offset: int) -> int:
    return source.count("\n", 0, offset) + 1


def _read_front_matter(source: str) -> tuple[dict[str, _Key], int]:
    """Return the keys, and where the rest of the file starts."""
    if not source.lstrip().startswith("---"):
        return {}, 0
    block = _FRONT_MATTER.match(source)
    if block is None:
        raise FactFileError(1, "the front matter needs a line of `---` above it and one below")
    return _read_keys(block["keys"], _line_at(source, block.start("keys"))), block.end()


def _fields(keys: dict[str, _Key]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, key in keys.items():
        if name in _FIELD_READERS and key.value is not None:
            try:
                fields[name] = _FIELD_READERS[name](key.value)
            except ValueError as error:
                raise FactFileError(key.line, f"`{name}` {error}") from None
    kind = fields.pop("kind", None)
    if kind and kind != kind_of(fields.get("type", "")):
        problem = f"`kind: {kind}` needs a `type` out of {', '.join(TYPES[kind])}"
        raise FactFileError(keys["kind"].line, problem)
    return fields


def _one_of(*choices: str) -> Callable[[Value], str]:
    def read(value: Value) -> str:
        if isinstance(value, str) and value.lower() in choices:
            return value.lower()
        raise ValueError(f"must be one of {', '.join(choices)}")

    return read


def _strings(value: Value) -> list[str]:
    if isinstance(value, str) and "," not in value:
        return [value] if value else []
    if isinstance(value, list) and all(isinstance(item, str | None) for item in value):
        return [str(item) for item in value if item is not None]
    raise ValueError('must be a list of text, such as ["one", "two"]')


def _number(value: Value) -> float:
    try:
        return float(value) if isinstance(value, str) else math.nan
    except ValueError:
        return math.nan


def _confidence(value: Value) -> float:
    if 0 <= (number := _number(value)) <= 1:
        return number
    raise ValueError("must be a number from 0 to 1, such as 0.8")


def _count(value: Value) -> int:
    if 0 <= (number := _number(value)) < 2**53 and number.is_integer():
        return int(number)
    raise ValueError("must be a whole number, 0 or more")


def _digests(value: Value) -> dict[str, str]:
    if isinstance(value, dict):
        return {ref: digest for ref, digest in value.items() if isinstance(digest, str)}
    raise ValueError("must map each ref to its digest; it is safe to delete")


# The keys that we know, in the order in which knomit writes them.
_FIELD_READERS: dict[str, Callable[[Value], object]] = {
    "kind": _one_of(*TYPES),
    "type": _one_of(*ALL_TYPES),
    "domain": _strings,
    "confidence": _confidence,
    "sources": _count,
    "origin": _one_of(*ORIGINS),
    "entities": _strings,
    "refs": _strings,
    "checks": read_checks,
    "digests": _digests,
}


def _is_left_out(fact: Fact, name: str) -> bool:
    return {
        "kind": fact.kind == EPISTEMIC,
        "origin": fact.origin == "authored" and fact.type != "synthesis",
        "checks": not fact.checks,
        "digests": not fact.digests,
    }.get(name, False)


def _render_key(fact: Fact, name: str) -> str:
    value, written = getattr(fact, name), fact.written.get(name, "")
    if written and _reads_as(name, written, value):
        return written
    comments = "".join(re.findall(r"(?m)^#.*\n", written))
    if _is_left_out(fact, name):
        return comments
    if name == "checks":
        items = "".join(f"  - {_in_flow(check)}\n" for check in as_data(value))
        return f"{comments}{name}:\n{items}"
    if isinstance(value, dict):
        pairs = "".join(f"  {_quoted(ref)}: {_quoted(digest)}\n" for ref, digest in value.items())
        return f"{comments}{name}:\n{pairs}"
    if isinstance(value, list):
        value = f"[{', '.join(map(_quoted, value))}]"
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{comments}{name}: {value}\n"


def _reads_as(name: str, written: str, value: object) -> bool:
    try:
        return _FIELD_READERS[name](_read_keys(written, 1)[name].value) == value
    except (FactFileError, ValueError):
        return False


def _in_flow(value: object) -> str:
    """Write a value on one line. Single quotes spare a pattern's backslashes from doubling."""
    if isinstance(value, dict):
        pairs = (f"{k if k.isalpha() else _quoted(k)}: {_in_flow(v)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if value.isprintable() and ("\\" in value or '"' in value):
        return "'" + value.replace("'", "''") + "'"
    return _quoted(value)


def _quoted(value: str) -> str:
    """Quote as JSON, which YAML reads too, once what YAML bars or takes for a break is escaped."""
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", _escape, quoted)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
