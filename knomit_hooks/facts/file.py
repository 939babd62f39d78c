"""Reading and writing a fact file: YAML front matter, a `# Title` line, and a body."""

import codecs
import contextlib
import json
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data, read_checks
from knomit_hooks.facts.checks_block import lifted, with_block
from knomit_hooks.facts.conflicts import first_conflict
from knomit_hooks.facts.fact import ALL_TYPES, EPISTEMIC, ORIGINS, TYPES, Fact, kind_of, topic_of
from knomit_hooks.facts.rules import check_whole

# Every scalar stays a string, so that the entity `no` is not read as false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST = 20
_SETTING_OF = "setting of "
_FRONT_MATTER = re.compile(r"\s*^---[ \t]*\n(?P<keys>.*?)^---[ \t]*(?:\n|\Z)", re.S | re.M)
_HEADING = re.compile(
    r"\s*+(?:#++[^\S\n]++(?P<title>\S.*)|(?P<underlined>\S.*)\n=++[ \t]*+$)", re.M
)
_COMMENTS = re.compile(r"(?:\s*+<!--.*?-->)*+", re.S)
# Where `Fact.written` keeps the HTML comments above the title. No key is spelt so.
_ABOVE_TITLE = "<!--\n"
_TITLE = "title"
_LISTS = ("domain", "entities", "refs")
_SPELLINGS = {
    "check": "checks",
    "domains": "domain",
    "entity": "entities",
    "ref": "refs",
    "references": "refs",
}
# UTF-32's marks come first, since one of them starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}

CONFLICT = "there is a merge conflict marker; resolve the conflict"

Value = str | list["Value"] | dict[str, "Value"] | None


class FactFileError(KnomitError):
    """A file that cannot be read as a fact. `line` counts from 1."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__("unreadable_fact", f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def parse_fact(path: str, data: bytes) -> Fact:
    """Read a fact file, however its editor saved it. Raise FactFileError if it is not one."""
    source = source_of(data)
    top = _end_of_comments(source, 0)
    block = _FRONT_MATTER.match(source, top)
    start = block.end() if block else top
    if (marker := first_conflict(source, start)) is not None:
        raise FactFileError(marker + 1, CONFLICT)
    if not block and source[top:].lstrip().startswith("---"):
        raise FactFileError(1, "the front matter needs a line of `---` above it and one below")
    keys = _read_keys(block["keys"], _line_at(source, block.start("keys"))) if block else {}
    written = {name: key.text for name, key in keys.items()}
    text_start = _end_of_comments(source, start)
    if comments := text.paragraphs(source[:top].strip(), source[start:text_start].strip()):
        written[_ABOVE_TITLE] = f"{comments}\n"
    title, body = _title_and_body(source, text_start, _title_in(keys))
    fact = Fact(path, title, body, **_with_defaults(path, _fields(keys)), written=written)
    # An earlier release leaves checks in the body of a fact that it pulls from a server.
    return lifted(fact)


def source_of(data: bytes) -> str:
    """Return a fact file's text: UTF-8, unless a byte-order mark says otherwise.

    No other encoding is guessed at, as a wrong guess would be believed and then written back.
    """
    marked = (name for marks, name in _BYTE_ORDER_MARKS.items() if data.startswith(marks))
    encoding = next(marked, "utf-8-sig")
    try:
        source = _with_newlines(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise FactFileError(line, "the file is not UTF-8; save it as UTF-8") from None
    if "\0" in source:
        problem = "this is not a text file, or not UTF-8; save it as UTF-8"
        raise FactFileError(_line_at(source, source.index("\0")), problem)
    return source


def render_fact(fact: Fact) -> bytes:
    """Write a fact file. Keys that were read from a file keep their text unless they changed."""
    check_whole(fact)
    others = {name: kept for name, kept in fact.written.items() if name not in _FIELD_READERS}
    comments = others.pop(_ABOVE_TITLE, "")
    if _TITLE in others:
        others[_TITLE] = _render_title(fact.title, others[_TITLE])
    lines = [*(_render_key(fact, name) for name in _FIELD_READERS), *others.values()]
    body = f"\n{fact.body}\n" if fact.body else ""
    return f"---\n{''.join(lines)}---\n{comments}# {fact.title}\n{body}".encode()


def canonical(fact: Fact) -> Fact:
    """Return `fact` with only the keys that a knomit server knows, and its checks in its body."""
    return fact.replace(body=with_block(fact.body, fact.checks), checks=[], digests={}, written={})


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
        return _respelt(_KeyReader(source, first_line).keys())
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

    It works from the parser's events: they say where each key is, and their depth can be capped,
    as can the size that aliases multiply them to.
    """

    def __init__(self, source: str, first_line: int) -> None:
        self._source = source
        self._first_line = first_line
        self._events: Iterator[Any] = yaml.parse(source, _LOADER)
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._size = 0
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
            name, line = _as_name(self._value(event, 1)), self._line(event)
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
            value, size = self._anchors[event.anchor]
            self._size += size
            if self._size > limits.FACT_BYTES:
                problem = limits.too_large("with its aliases, the front matter", limits.FACT_BYTES)
                raise self._error(event, f"{problem}; write the values out")
            return value
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            if "\0" in event.value:
                raise self._error(event, "the front matter holds a control character")
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(self._children(depth))
        else:
            children = self._children(depth)
            value = {_as_name(name): next(children) for name in children}
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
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


def _as_name(key: Value) -> str:
    """Name a key. YAML lets a list or a map be one, as in a template's `{{date}}`."""
    return key if isinstance(key, str) else "?"


def _respelt(keys: dict[str, _Key]) -> dict[str, _Key]:
    """File `Entities:` and the like under the keys that they mean. Two lists become one."""
    result: dict[str, _Key] = {}
    for written, key in keys.items():
        name = _SPELLINGS.get(written.lower(), written.lower())
        if name in _LISTS and (written.lower() != "references" or _is_valid("refs", key)):
            result[name] = _joined(name, result[name], key) if name in result else key
        elif name not in keys and name not in result and _is_valid(name, key):
            result[name] = key
        else:
            # Such as `Type: ADR`, which is some other tool's.
            result[written] = key
    return result


def _is_valid(name: str, key: _Key) -> bool:
    try:
        return name == _TITLE or (name in _FIELD_READERS and _read_field(name, key) is not None)
    except FactFileError:
        return False


def _joined(name: str, first: _Key, second: _Key) -> _Key:
    items = [item for key in (first, second) for item in _read_field(name, key) or ()]
    return _Key(list(dict.fromkeys(items)), first.line, first.text + second.text)


def _end_of_comments(source: str, start: int) -> int:
    comments = _COMMENTS.match(source, start)
    return comments.end() if comments else start


def _title_in(keys: dict[str, _Key]) -> str:
    title = keys[_TITLE].value if _TITLE in keys else None
    return " ".join(title.split()) if isinstance(title, str) else ""


def _title_and_body(source: str, start: int, stated: str) -> tuple[str, str]:
    """Split the text at `start`. A title `stated` in the front matter outranks any heading."""
    heading = _HEADING.match(source, start)
    title = (heading["title"] or heading["underlined"]).strip() if heading else ""
    if heading and stated in ("", " ".join(title.split())):
        return title, tidy_body(source[heading.end() :])
    if stated:
        return stated, tidy_body(source[start:])
    first_text = len(source) - len(source[start:].lstrip())
    raise FactFileError(_line_at(source, first_text), "a `# Title` line must come first")


def _render_title(title: str, written: str) -> str:
    with contextlib.suppress(FactFileError):
        if _title_in(_read_keys(written, 1)) in ("", " ".join(title.split())):
            return written
    return f"{_comments_in(written)}{_TITLE}: {_quoted(title)}\n"


def _with_defaults(path: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Give a principle what its file leaves unsaid, so that a heading and a body are enough."""
    if topic_of(path).lower() != "principles":
        return fields
    return {"type": "policy", "domain": ["global"], "entities": ["designer"]} | fields


def _read_field(name: str, key: _Key) -> Any:
    try:
        return None if key.value is None else _FIELD_READERS[name](key.value)
    except ValueError as error:
        raise FactFileError(key.line, f"`{name}` {error}") from None


def _fields(keys: dict[str, _Key]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, key in keys.items():
        if name in _FIELD_READERS and key.value is not None:
            fields[name] = _read_field(name, key)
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
        written = {key: item for key, item in value.items() if isinstance(item, str)}
        return {
            ref: f"{digest} {written.get(_SETTING_OF + ref, '')}".rstrip()
            for ref, digest in written.items()
            if not ref.startswith(_SETTING_OF)
        }
    raise ValueError("must map each ref to its digest; it is safe to delete")


def _digest_rows(digests: dict[str, str]) -> Iterator[str]:
    """Write each digest, and its setting apart, where release 0.2.0 passes over it."""
    for ref, whole in digests.items():
        digest, _, setting = whole.partition(" ")
        yield f"  {_quoted(ref)}: {_quoted(digest)}\n"
        if setting:
            yield f"  {_quoted(_SETTING_OF + ref)}: {_quoted(setting)}\n"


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
    comments = _comments_in(written)
    if _is_left_out(fact, name):
        return comments
    if name == "checks":
        items = "".join(f"  - {_in_flow(check)}\n" for check in as_data(value))
        return f"{comments}{name}:\n{items}"
    if isinstance(value, dict):
        return f"{comments}{name}:\n{''.join(_digest_rows(value))}"
    if isinstance(value, list):
        value = f"[{', '.join(map(_quoted, value))}]"
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{comments}{name}: {value}\n"


def _comments_in(written: str) -> str:
    return "".join(re.findall(r"(?m)^#.*\n", written))


def _reads_as(name: str, written: str, value: object) -> bool:
    try:
        return _FIELD_READERS[name](_read_keys(written, 1)[name].value) == value
    except (FactFileError, KeyError, ValueError):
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
