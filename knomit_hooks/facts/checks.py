"""A check: text that must be in some files, or must not, for as long as a fact is true.

Patterns are RE2, whose time is linear in the text. The post-edit hook loads this module, so RE2
is imported only once there is something to search.
"""

from __future__ import annotations

import json

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.refs import alternatives, composed, covers, patterns_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

CONTAINS, MATCHES, FORBIDS = KINDS = ("contains", "matches", "forbids")
MOST_CHECKS = 8
EVERYWHERE = "**"

_KEYS = ("in", "except", *KINDS)
_LONGEST_PATTERN = 1000
_LONGEST_GLOB = 500
# RE2's worst case is the size of the text times this.
_MOST_INSTRUCTIONS = 10_000
_WHITE_SPACE = r"[\s\v\pZ]+"
# Between them these have each kind of position that `^`, `$`, `\b` and `\B` can ask for.
_PROBES = ("", "a", "aa  a\n\n")


class Check:
    """One check, read from `data` as a file or a tool call gives it. Treat it as frozen.

    Any data makes a Check, so that a bad one is kept and can be named. `problem` says what is
    wrong with its form, and `fault` tries its pattern as well.
    """

    __slots__ = ("_places", "_regex", "data", "excepted", "kind", "pattern", "problem", "within")

    def __init__(self, data: object) -> None:
        self.data: Any = data
        self.problem = next(_problems(data), "")
        fields: Any = {} if self.problem else self.data
        named = data if isinstance(data, dict) else ()
        self.kind = next((kind for kind in KINDS if kind in named), "")
        self.pattern: str = fields.get(self.kind, "")
        self.within = globs_in(fields.get("in", () if self.problem else EVERYWHERE))
        self.excepted = globs_in(fields.get("except"))
        self._places = (places_of(self.within), places_of(self.excepted))
        self._regex: Any = None

    @property
    def quoted(self) -> str:
        """The pattern, safe to show."""
        return f"`{text.one_line(self.pattern, 200)}`"

    @property
    def scope(self) -> str:
        """The files that it reads, in words that are safe to show."""
        but = f" except {', '.join(self.excepted)}" if self.excepted else ""
        return text.one_line(", ".join(self.within) + but, 300)

    def fault(self) -> str:
        """Say why this check cannot be run, or return ""."""
        if not self.problem and self.kind != CONTAINS:
            self._compile()
        return self.problem

    def covers(self, file: str) -> bool:
        """Say whether this check reads `file`, which is named from the repository's top."""
        file = composed(file)
        within, excepted = self._places
        return is_in(within, file) and not is_in(excepted, file)

    def spans(self, source: str) -> Iterator[tuple[int, int]]:
        """Yield where each match starts and ends in `source`, whose lines end in LF."""
        if self.kind == CONTAINS and not all(word in source for word in self.pattern.split()):
            return
        if self._compile() is None:
            raise KnomitError("invalid_fact", f"the check {self} cannot be run: {self.problem}")
        for match in self._regex.finditer(source):
            yield match.span()

    def replace(self, changes: dict[str, object]) -> Check:
        """Return a copy with other values for some keys."""
        return Check(self.data | changes)

    def moved(self, moves: dict[str, str]) -> Check:
        """Return this check with the new names that `moves` gives to its files and folders."""

        def renamed(glob: str) -> list[str]:
            places = places_of([glob])
            if not any(path in moves for path, _ in places):
                return [glob]
            return ["/".join(filter(None, (moves.get(at, at), below))) for at, below in places]

        changes: dict[str, object] = {}
        for key, globs in (("in", self.within), ("except", self.excepted)):
            if (now := [name for glob in globs for name in renamed(glob)]) != list(globs):
                is_single = isinstance(self.data[key], str) and len(now) == 1
                changes[key] = now[0] if is_single else now
        return self.replace(changes) if changes else self

    def _compile(self) -> Any:
        if self._regex is None and not self.problem:
            self._regex, self.problem = _compiled(self.kind, self.pattern)
        return self._regex

    def _identity(self) -> object:
        if not self.pattern:
            return json.dumps(self.data, sort_keys=True)
        return self.kind, self.pattern, frozenset(self.within), frozenset(self.excepted)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Check) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        """Word the check on one line that is safe to show."""
        if not self.pattern:
            return text.one_line(json.dumps(self.data, ensure_ascii=False), 200)
        return f"{self.kind} {self.quoted} in {self.scope}"

    def __repr__(self) -> str:
        return f"Check({self.data!r})"


def read_checks(value: object) -> list[Check]:
    """Read the value of a `checks` key. It never fails: a bad check has a `problem`."""
    items = value if isinstance(value, list) else [] if value in (None, "") else [value]
    checks = [Check(_pruned(item, 2)) for item in items]
    for check in checks[MOST_CHECKS:]:
        check.problem = f"a fact has at most {MOST_CHECKS} checks, and this makes {len(checks)}"
    return checks


def as_data(checks: Iterable[Check]) -> list[Any]:
    """Return `checks` as JSON holds them."""
    return [check.data for check in checks]


def united(*lists: Iterable[Check]) -> list[Check]:
    """Return every check in `lists`, once each and in order. Any beyond the limit say so."""
    return read_checks(as_data(dict.fromkeys(check for checks in lists for check in checks)))


def check_checks(checks: list[Check], before: list[Check] | None = None) -> None:
    """Raise unless all of `checks` can be run. A fact may keep those it had `before`."""
    if checks == before:
        return
    if len(checks) > MOST_CHECKS:
        problem = f"a fact has at most {MOST_CHECKS} checks, and this would have {len(checks)}"
        raise KnomitError("invalid_fact", problem)
    for fault in faults(checks):
        raise KnomitError("invalid_fact", fault)


def faults(checks: list[Check]) -> list[str]:
    """Name each of `checks` that cannot be run, with the cause."""
    return [
        f"check {number} ({check}): {fault}"
        for number, check in enumerate(checks, 1)
        if (fault := check.fault())
    ]


def globs_in(value: object) -> tuple[str, ...]:
    """Return the globs in the value of an `in` or an `except`, which holds one or a list."""
    items = value if isinstance(value, list) else [value]
    return tuple(item for item in items if isinstance(item, str))


def places_of(globs: Iterable[str]) -> list[tuple[str, str]]:
    """List what `globs` cover, as (path, glob below it). With no glob it is a file or a folder.

    They read as entities do, except that a bare word can be a folder, as it cannot be a concept.
    """
    places = []
    for written in (one for glob in globs for one in alternatives(composed(glob))):
        path = "/".join(part for part in written.split("/") if part not in ("", "."))
        for folder, glob in patterns_of(written) or [(path, EVERYWHERE)]:
            places.append((folder, "" if glob == EVERYWHERE else glob))
        if "[" in path:
            places.append((path, ""))
    return places


def is_in(places: Iterable[tuple[str, str]], file: str) -> bool:
    """Say whether any of `places`, which `places_of` made, covers `file`."""
    for path, glob in places:
        if not path or file.startswith(f"{path}/"):
            if not glob or covers(path, glob, file):
                return True
        elif file == path and not glob:
            return True
    return False


def _pruned(value: object, depth: int) -> object:
    """Cut off what is nested deeper than a check can be, since YAML's aliases can make it huge."""
    if isinstance(value, dict):
        return {key: _pruned(item, depth - 1) for key, item in value.items()} if depth else {}
    if isinstance(value, list):
        return [_pruned(item, depth - 1) for item in value] if depth else []
    return value


def _problems(data: object) -> Iterator[str]:
    if not isinstance(data, dict):
        yield 'a check is a mapping, such as {"in": "src/retry.py", "contains": "LIMIT = 3"}'
        return
    for key in data:
        if key not in _KEYS:
            yield f'"{text.one_line(key, 40)}" is not a key of a check; use {", ".join(_KEYS)}'
    kinds = [kind for kind in KINDS if kind in data]
    if len(kinds) != 1:
        yield "a check has exactly one of contains, matches and forbids"
    for kind in kinds:
        yield from _pattern_problems(kind, data[kind])
    if "in" in data and not data["in"]:
        yield "`in` is empty; give a path, a folder or a glob"
    for key in ("in", "except"):
        value = data.get(key) or []
        for glob in value if isinstance(value, list) else [value]:
            yield from _glob_problems(key, glob)


def _pattern_problems(kind: str, pattern: object) -> Iterator[str]:
    if not isinstance(pattern, str):
        yield f"`{kind}` takes text; put it in quotes"
    elif not (pattern.strip() if kind == CONTAINS else pattern):
        yield f"`{kind}` is empty, so it matches the empty text, which is in every file"
    elif len(pattern) > _LONGEST_PATTERN:
        yield f"`{kind}` is over {_LONGEST_PATTERN} characters; a line or two is enough"
    elif text.encode(pattern).decode() != pattern:
        yield f"`{kind}` holds half of a surrogate pair, which is not text"


def _glob_problems(key: str, glob: object) -> Iterator[str]:
    if not isinstance(glob, str) or not glob.strip() or len(glob) > _LONGEST_GLOB:
        yield f"`{key}` takes a path, a folder or a glob, or a list of them"
        return
    shown = f'"{text.one_line(glob, 200)}" in `{key}`'
    for one in alternatives(glob.replace("\\", "/")):
        if ".." in one.split("/") or one.startswith(("/", "~/")) or one[1:3] == ":/":
            yield f"{shown} leaves the project; write it from the repository's top, without `..`"
    if "\\" in glob or "://" in glob or not glob.isprintable():
        yield f"{shown} is not a path; write it from the repository's top, with / after a folder"
    if glob.startswith("!"):
        yield f"{shown} starts with !; list what is left out under `except`"


def _compiled(kind: str, pattern: str) -> tuple[Any, str]:
    """Return the regex, or None and why there is none."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    if kind == CONTAINS:
        return re2.compile(_WHITE_SPACE.join(map(re2.escape, pattern.split())), options), ""
    try:
        regex = re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        cause = text.one_line(text.decode(error.args[0]).replace("(?m)", "", 1), 200)
        hint = "escape a literal ( or [ with \\, and use no look-around or back-reference"
        return None, f"the pattern does not compile as RE2 ({cause}); {hint}"
    if regex.programsize > _MOST_INSTRUCTIONS:
        return None, "the pattern is too large to run quickly; use smaller counts in its {}"
    if any(not match[0] for probe in _PROBES for match in regex.finditer(probe)):
        return None, "the pattern matches the empty text; make it ask for at least one character"
    return regex, ""
