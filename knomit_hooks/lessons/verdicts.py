"""The stored verdicts: one JSON file for each page of the digest that has been sifted."""

import json
import re
from typing import Any, NamedTuple

from knomit_hooks.base import jsondata, reasons, schema, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.folder import ProposalFolder, moment_of, newer_format, timestamp

VERSION = 1

_NAME = r"verdict-(\d{1,9})[^/]*\.json"


class Quotation(NamedTuple):
    """A message or a finding that shows a lesson. Its text is redacted.

    `at` is when it happened, and `queued_at` when the Stop hook filed it, if it did. `said` and
    `did` are the agent's last words and last tool call before it.

    One from the repository has a `source`, which is "revert", "fix" or "comment", and `files`.
    Its `conversation` is then the commit's id, or the comment's FILE:LINE, and `did` the code that
    a comment is on.
    """

    key: str
    signal: str
    conversation: str
    at: str
    text: str
    said: str = ""
    did: str = ""
    times: int = 1
    queued_at: str = ""
    is_scripted: bool = False
    source: str = ""
    files: tuple[str, ...] = ()


class SiftedLesson(NamedTuple):
    """A lesson as one page showed it. `id` names its item, which other pages can add to."""

    id: str
    text: str
    quotations: list[Quotation]
    sure: bool | None = None
    written_in: str | None = None


class SiftedPage(NamedTuple):
    """The verdict on one page. `read` has the key of all that was on it, quoted or set aside."""

    page: str
    at: str
    lessons: list[SiftedLesson]
    read: list[str]


def read_verdicts(folder: ProposalFolder, warnings: list[str]) -> list[SiftedPage]:
    """Return the verdicts oldest first, adding to `warnings` for each that cannot be read."""
    verdicts = []
    for _, name in _numbered_names(folder):
        try:
            verdicts.append(_parse(folder.read(name), folder.path_of(name)))
        except KnomitError as error:
            if error.reason == reasons.NEWER_FORMAT:
                raise
            warnings.append(f"{error}; until it is fixed, its page counts as not sifted")
    return verdicts


def save_verdict(folder: ProposalFolder, verdict: SiftedPage) -> None:
    """Write a verdict under the next free number. Call it inside `folder.writing()`."""
    lessons = [
        lesson._asdict() | {"quotations": list(map(_as_stored, lesson.quotations))}
        for lesson in verdict.lessons
    ]
    record = {"version": VERSION, **verdict._asdict(), "lessons": lessons}
    number = max((number for number, _ in _numbered_names(folder)), default=0) + 1
    content = json.dumps(record, ensure_ascii=False, indent=1)
    folder.revise(f"verdict-{number:04}.json", lambda _: content + "\n")


def _as_stored(quotation: Quotation) -> dict[str, Any]:
    fields = quotation._asdict()
    if not quotation.source:
        del fields["source"], fields["files"]
    return fields


def _numbered_names(folder: ProposalFolder) -> list[tuple[int, str]]:
    matches = (re.fullmatch(_NAME, name) for name in folder.names(".json"))
    return sorted((int(match[1]), match[0]) for match in matches if match)


def _parse(content: str, path: str) -> SiftedPage:
    record = jsondata.parse(content, path, "invalid_verdict")
    match record:
        case {"version": int(version)} if version > VERSION:
            raise newer_format(path)
    schema.validate(record, schema.load("verdict", "stored"), path, "invalid_verdict")
    lessons = [
        SiftedLesson(
            text.one_line(lesson["id"]),
            text.one_line(lesson["text"]),
            [_quotation(fields, path) for fields in lesson["quotations"]],
            lesson.get("sure"),
            text.one_line(lesson.get("written_in") or "") or None,
        )
        for lesson in record["lessons"]
    ]
    return SiftedPage(record["page"], _time(record["at"], path), lessons, record["read"])


def _quotation(fields: dict[str, Any], path: str) -> Quotation:
    key, signal, conversation, words, said, did = (
        text.one_line(fields.get(name, ""))
        for name in ("key", "signal", "conversation", "text", "said", "did")
    )
    at, queued_at = _time(fields["at"], path), fields.get("queued_at", "")
    times, queued_at = fields.get("times", 1), queued_at and _time(queued_at, path)
    quotation = Quotation(key, signal, conversation, at, words, said, did, times, queued_at)
    return quotation._replace(
        is_scripted=fields.get("is_scripted", False),
        source=text.one_line(fields.get("source", "")),
        files=tuple(map(text.one_line, fields.get("files", ()))),
    )


def _time(written: str, path: str) -> str:
    """Return a time in the one spelling that lets times be compared as text."""
    if (moment := moment_of(written)) is None:
        problem = f'"{text.one_line(written, 40)}" is not a time like 2026-03-01T09:00:00Z'
        raise KnomitError("invalid_verdict", f"{path}: {problem}")
    return timestamp(moment)
