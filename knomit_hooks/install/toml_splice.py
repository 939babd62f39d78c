"""Editing one table of a TOML file as text, so that every other character stays where it was.

tomlkit reads and renders. It does not write the file, since it regroups tables that are apart.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.draft import Draft

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CLOSES_A_VALUE = re.compile(r"""[\]}]|"{3}|'{3}""")
_BLANK_LINE_AT_END = re.compile(r"(?<=\n)\r?\n\Z")


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Parse the text of the file `name`."""
    try:
        return tomlkit.parse(text).unwrap()
    except (TOMLKitError, RecursionError) as error:
        raise KnomitError("unmergeable", f"{name}: not valid TOML: {error}") from None


@dataclass(frozen=True)
class _Statement:
    """A table's header, or a key with its value, in whole lines. `path` is what it defines."""

    start: int
    end: int
    path: tuple[str, ...]
    is_header: bool
    is_inline_table: bool


class TomlTable:
    """The top-level table `name` of a draft, whose members are tables."""

    def __init__(self, draft: Draft, name: str) -> None:
        self._draft = draft
        self._name = name
        self._line_end = "\r\n" if "\r\n" in draft.text else "\n"

    def members(self) -> dict[str, Any]:
        """Return the table's content."""
        return dict(self._content()[self._name])

    def add(self, key: str, value: dict[str, Any]) -> None:
        """Add a member: at the end of the file or, in an inline table, at its start."""
        text = self._draft.text
        if inline := self._inline_table():
            at = text.index("{", inline.start) + 1
            member = _inline_member(key, value, is_alone=not self.members())
            text = text[:at] + member + text[at:]
        else:
            self._draft.before.lacked_final_newline = unended = text[-1:] not in ("", "\n")
            text += self._line_end * (bool(text) + unended) + self._section(key, value)
        self._commit(text, self.members() | {key: value})

    def replace(self, old_key: str, key: str, value: dict[str, Any]) -> None:
        """Put a member in the place of another."""
        found = self._statements_of(old_key)
        if self._inline_table() or not found[0].is_header:
            self.remove(old_key)
            self.add(key, value)
            return
        text = self._without(found[1:])
        text = text[: found[0].start] + self._section(key, value) + text[found[0].end :]
        self._commit(text, self._others(old_key) | {key: value})

    def remove(self, key: str) -> None:
        """Remove a member. This undoes `add`."""
        if inline := self._inline_table():
            text = self._without_inline_member(inline, key)
        else:
            found = self._statements_of(key)
            text = self._without(found)
            if self._draft.before.lacked_final_newline and found[-1].end == len(self._draft.text):
                text = text.removesuffix("\n").removesuffix("\r")
        self._commit(text, self._others(key))

    def text_of(self, key: str) -> str:
        """Return the lines that define a member."""
        inline = self._inline_table()
        found = [inline] if inline else self._statements_of(key)
        return "".join(self._draft.text[one.start : one.end] for one in found)

    def has_comment(self, key: str) -> bool:
        """Say whether removing a member may take a comment with it."""
        return not self._inline_table() and "#" in self.text_of(key)

    def _content(self, text: str | None = None) -> dict[str, Any]:
        content = parse_toml(self._draft.text if text is None else text, self._draft.name)
        if not isinstance(content.setdefault(self._name, {}), dict):
            raise KnomitError("unmergeable", f"{self._draft.name}: {self._name} must be a table")
        return content

    def _others(self, key: str) -> dict[str, Any]:
        return {name: value for name, value in self.members().items() if name != key}

    def _commit(self, text: str, members: dict[str, Any]) -> None:
        """Take the edited text, if it has these members. No edit may change what else it says."""
        with suppress(KnomitError):
            if self._content(text)[self._name] == members:
                self._draft.text = text
                return
        raise KnomitError(
            "unmergeable",
            f"{self._draft.name}: {self._name} cannot be edited as it is written; give each "
            f"member a header of its own, as in [{self._name}.NAME]",
        )

    def _section(self, key: str, value: dict[str, Any]) -> str:
        header = f"[{self._name}.{tomlkit.key(key).as_string()}]"
        return "".join(line + self._line_end for line in (header, *_pairs(value)))

    def _inline_table(self) -> _Statement | None:
        return next(
            (
                one
                for one in self._statements()
                if one.is_inline_table and one.path[0] == self._name
            ),
            None,
        )

    def _statements_of(self, key: str) -> list[_Statement]:
        return [one for one in self._statements() if one.path[:2] == (self._name, key)]

    def _without(self, statements: list[_Statement]) -> str:
        """Return the text less these statements, and less the blank line above each header."""
        text = self._draft.text
        for one in reversed(statements):
            above = text[: one.start]
            text = (_BLANK_LINE_AT_END.sub("", above) if one.is_header else above) + text[one.end :]
        return text

    def _without_inline_member(self, inline: _Statement, key: str) -> str:
        text, members = self._draft.text, self.members()
        line = text[inline.start : inline.end]
        as_added = _inline_member(key, members[key], is_alone=len(members) == 1)
        if as_added in line:
            line = line.replace(as_added, "", 1)
        else:
            document: Any = tomlkit.parse(line)
            del document[self._name][key]
            line = document.as_string()
        return text[: inline.start] + line + text[inline.end :]

    def _statements(self) -> Iterator[_Statement]:
        """Split the text. A statement ends with the first line that lets it be parsed."""
        text, start = self._draft.text, 0
        table: tuple[str, ...] = ()
        for line in _LINE.finditer(text):
            if line.start() > start and not _CLOSES_A_VALUE.search(line[0]):
                continue
            try:
                parsed = tomlkit.parse(text[start : line.end()])
            except TOMLKitError:
                continue
            if path := _path_in(parsed.unwrap()):
                is_header = text[start : line.end()].lstrip().startswith("[")
                is_inline = not table and isinstance(parsed[path[0]], InlineTable)
                table = path if is_header else table
                full_path = table if is_header else table + path
                yield _Statement(start, line.end(), full_path, is_header, is_inline)
            start = line.end()


def _path_in(content: object) -> tuple[str, ...]:
    if isinstance(content, dict) and len(content) == 1:
        [(key, value)] = content.items()
        return (key, *_path_in(value))
    return ()


def _inline_member(key: str, value: dict[str, Any], *, is_alone: bool) -> str:
    return f" {_pairs({key: value})[0]}{' ' if is_alone else ','}"


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{tomlkit.key(key).as_string()} = {_inline(value)}" for key, value in table.items()]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())
