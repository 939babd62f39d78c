"""Giving the facts in a server's reply what the local tools show: their checks and a verdict."""

import json

from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data
from knomit_hooks.facts.checks_block import FENCE, split_block
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.verdict import CURRENT, NOT_CHECKED, OUT_OF_TIME, Mark, Verdict
from knomit_hooks.mcp.arguments import Fields, strings_in
from knomit_hooks.memory.api import Memory

_FETCHING_SECONDS = 3
_MARKING_SECONDS = 5
_CUT_SHORT = "the server did not send the whole fact, which may have checks"
_OF_ANOTHER_REPO = "its checks are of another repo's code"


def mark_rows(memory: Memory, rows: list[Fields]) -> bool:
    """Add `checks` and the verdict to each row, in bounded time. Say whether any row changed."""
    before = json.dumps(rows)
    whole = _fetched(memory, [_path(row) for row in rows if _is_cut(row) and _is_ours(row)])
    facts, doubts = [], []
    for number, row in enumerate(rows):
        fact = _as_fact(row, whole.get(_path(row)))
        if fact.checks:
            row["checks"] = as_data(fact.checks)
            row.update({"body": fact.body} if "body" in row else {})
        is_foreign = fact.checks and not _is_ours(row)
        doubts.append([Mark(NOT_CHECKED, "", _OF_ANOTHER_REPO)] if is_foreign else [])
        # An explanation can hold two versions of one path.
        facts.append(fact.replace(path=str(number), checks=() if is_foreign else fact.checks))
    for row, verdict, doubt in zip(rows, _verdicts(memory, facts), doubts, strict=True):
        if verdict.grade is CURRENT and _is_cut(row) and _path(row) not in whole:
            doubt.append(Mark(NOT_CHECKED, "", _CUT_SHORT))
        row.update(verdict.with_marks(doubt).as_json())
    return json.dumps(rows) != before


def _verdicts(memory: Memory, facts: list[Fact]) -> list[Verdict]:
    try:
        return [verdict for _, verdict in memory.mark(facts, Deadline(_MARKING_SECONDS))]
    except (KnomitError, OSError) as error:
        return [Verdict([Mark(NOT_CHECKED, "", str(error))]) for _ in facts]


def _fetched(memory: Memory, paths: list[str]) -> dict[str, Fact]:
    if not paths:
        return {}
    try:
        facts = Deadline(_FETCHING_SECONDS).run(
            lambda: memory.readable(paths), TimeoutError(OUT_OF_TIME)
        )
    except (KnomitError, OSError):
        return {}
    return {fact.path: fact for fact in facts}


def _as_fact(row: Fields, whole: Fact | None) -> Fact:
    """Read a row of either tool. Its body is as the row is to show it."""
    body = str(row.get("body", ""))
    if whole:
        return whole.replace(body=body.partition(FENCE)[0].rstrip())
    front = row.get("frontmatter")
    fields = row | front if isinstance(front, dict) else row
    refs = fields.get("refs")
    body, checks = split_block(body)
    expires = fields.get("expires")
    return Fact(
        _path(row),
        "",
        body,
        type=str(row.get("type")),
        entities=strings_in(fields.get("entities")),
        refs=strings_in(refs.get("external") if isinstance(refs, dict) else refs),
        checks=checks,
        written={"expires": f"expires: {json.dumps(expires)}\n"} if expires else {},
    )


def _path(row: Fields) -> str:
    return str(row.get("file") or row.get("path"))


def _is_ours(row: Fields) -> bool:
    """A lens also lists the facts of other repos."""
    return not _path(row).startswith("kb://")


def _is_cut(row: Fields) -> bool:
    return bool(row.get("body_truncated")) or not ("body" in row or row.get("deleted"))
