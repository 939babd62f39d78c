"""Checks as a fenced block at the end of a body, which is how a server keeps them.

A server drops every key of the front matter that it does not know. Each line of the block is
`- ` and one check as JSON.
"""

from __future__ import annotations

import json
import re

from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data, read_checks, united

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.facts.checks import Check
    from knomit_hooks.facts.fact import Fact

FENCE = "```knomit-checks"

_BLOCK = rf"(?m)(?:\A|\r?\n\r?\n|^){FENCE}[ \t\r]*+\n((?:(?!```).*+\n)*+)```[ \t\r]*+$"


def with_block(body: str, checks: list[Check]) -> str:
    """Return `body` with `checks` at its end."""
    if not checks:
        return body
    lines = "".join(f"- {json.dumps(data)}\n" for data in as_data(checks))
    return f"{body.rstrip()}\n\n{FENCE}\n{lines}```".lstrip("\n")


def split_block(body: str) -> tuple[str, list[Check]]:
    """Return `body` without its blocks, and their checks.

    Someone may have written on below a block, so it counts anywhere but in a longer fence.
    """
    if FENCE not in body:
        return body, []
    found: list[Check] = []
    end = len(body.rstrip())
    may_be_quoted = "````" in body or "~~~" in body

    def take(block: re.Match[str]) -> str:
        if may_be_quoted and block.end() < end:
            return block[0]
        lines = (line.strip().removeprefix("- ") for line in block[1].split("\n"))
        found.extend(read_checks([_parsed(line) for line in lines if line]))
        return ""

    return re.sub(_BLOCK, take, body).rstrip().lstrip("\r\n"), united(found)


def lifted(fact: Fact) -> Fact:
    """Return `fact` with any checks in its body moved to `checks`."""
    if FENCE not in fact.body:
        return fact
    body, checks = split_block(fact.body)
    return fact.replace(body=body, checks=united(fact.checks, checks))


def _parsed(line: str) -> object:
    try:
        return jsondata.parse(line, "the check")
    except KnomitError:
        return line
