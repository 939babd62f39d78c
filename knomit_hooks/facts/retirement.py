"""The keys by which a fact's own file says that it is no longer in force, or from when.

People bring them from ADRs and wikis: `expires: 2024-06-30`, `status: superseded by ADR-12`.
"""

from __future__ import annotations

import math
import re
import time

from knomit_hooks.facts.verdict import NOT_CHECKED, RETIRED, Mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_END = r"expir(es|y|ation)(at|on|date)?|valid(until|till|to|through)|until|sunset"
_OVER = (
    "super[sc]eded|deprecated|obsoleted?|retired|replaced|rejected|withdrawn|retracted|revoked"
    "|archived|outdated|expired|abandoned|reverted|reversed|cancell?ed|inactive|no longer"
)
_NOTHING = ("", "~", "null", "none", "never", "no", "false", "off", "n/a", "-", "[]")
_DATE = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)([T ]\d.*)?"


def retiring_keys(written: Mapping[str, str]) -> dict[str, str]:
    """Pick, out of a fact's `written`, the keys that can retire it."""
    return {name: lines for name, lines in written.items() if _moment(name, lines) != math.inf}


def retires_at(written: Mapping[str, str]) -> float:
    """Return the time from which a fact is no longer in force. For most, that is infinity."""
    moments = (_moment(name, lines) for name, lines in written.items())
    return min((moment for moment in moments if moment is not None), default=math.inf)


def is_retired(written: Mapping[str, str]) -> bool:
    """Say whether a fact is no longer in force. A date that cannot be read retires nothing."""
    return retires_at(written) <= time.time()


def retirement_marks(written: Mapping[str, str]) -> list[Mark]:
    """Mark each key that has retired a fact by now, and each date that cannot be read."""
    marks = []
    for name, lines in written.items():
        if (moment := _moment(name, lines)) is None:
            marks.append(Mark(NOT_CHECKED, "", f"`{name}` is not a date such as 2030-06-30"))
        elif moment <= time.time():
            marks.append(Mark(RETIRED, name, _value(lines)))
    return marks


def _moment(name: str, lines: str) -> float | None:
    """Return when one key retires its fact, or None if that cannot be told."""
    key = "".join(filter(str.isalpha, name.lower()))
    if key in ("status", "state"):
        return 0 if re.match(rf"(?i)\W*({_OVER})\b", _value(lines)) else math.inf
    if not (found := re.fullmatch(f"(?P<end>{_END})|({_OVER})(by|at|on)?", key)):
        return math.inf
    if (value := _value(lines)).lower() in _NOTHING:
        return math.inf
    return _end_of(value) if found["end"] else 0


def _value(lines: str) -> str:
    """Return a key's value on one line, without its comments and quotes."""
    value = re.sub(r"(?m)(^|\s)#(?!\d).*", "", lines).partition(":")[2]
    return " ".join(value.split()).strip("'\"")


def _end_of(value: str) -> float | None:
    """Read a time, or a date, which lasts to the end of that day here."""
    import datetime

    if not (date := re.fullmatch(_DATE, value)):
        return None
    day = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
    try:
        return datetime.datetime.fromisoformat(day + (date[4] or "T23:59:59")).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
