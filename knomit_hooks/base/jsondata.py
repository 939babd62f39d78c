"""Parsing JSON within limits, with errors that say where."""

from __future__ import annotations

import json
import os
import re

from knomit_hooks.base import files, limits, text
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STRING_OR_COMMENT = r'"(?:[^"\\]++|\\.)*+"|(//[^\r\n]*+|/\*(?s:.*?)\*/)'


class TooDeepError(KnomitError):
    """The JSON may well be valid, but is nested past the limit."""


def parse(data: bytes | str, source: str, reason: str = "invalid_json") -> Any:
    """Parse `data`. An error carries `reason`, names `source` and quotes none of the data."""
    too_deep = f"{source} is nested deeper than the limit of {limits.JSON_DEPTH} levels"
    try:
        value = json.loads(data if isinstance(data, str) else text.decode(data))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise KnomitError(reason, f"{source}, {where}: not valid JSON: {error.msg}") from None
    except ValueError:
        raise KnomitError(reason, f"{source} holds a number that is too long") from None
    except RecursionError:
        raise TooDeepError(reason, too_deep) from None
    if _is_too_deep(value):
        raise TooDeepError(reason, too_deep)
    return value


def read(
    path: str | os.PathLike[str], reason: str = "invalid_json", *, may_be_blank: bool = True
) -> Any:
    """Parse a configuration file. One that is missing, or may be blank and is, reads as `{}`."""
    try:
        data = files.read_bytes(path)
    except KnomitError as error:
        raise KnomitError(reason, str(error)) from error
    if (content := text.decode(data or b"")).strip():
        return parse(content, str(path), reason)
    if data is None or may_be_blank:
        return {}
    raise KnomitError(reason, f"{path} is empty; restore it, or run `knomit-hooks init --merge`")


def without_comments(content: str) -> str:
    """Turn the comments in a settings file into spaces, so that all else keeps its place."""
    if "/*" not in content and "//" not in content:
        return content
    return re.sub(
        STRING_OR_COMMENT, lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], content
    )


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [[value]]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True
