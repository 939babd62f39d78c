"""Giving a server's tools `checks`, which the server itself keeps as a block in the body.

A message that needs no translation keeps its bytes. A server also merges facts by itself,
when it learns a near-duplicate and when a review starts, so what that drops is put back.
"""

import json
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from knomit_hooks.base import schema, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import LIST_TOOLS, RpcMessage
from knomit_hooks.facts.checks import as_data, check_checks, read_checks
from knomit_hooks.facts.checks_block import lifted, with_block
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.inheriting import bequests, with_checks_of
from knomit_hooks.facts.rules import invalid
from knomit_hooks.mcp.arguments import Fields, objects_in, strings_in
from knomit_hooks.mcp.destination import Destination
from knomit_hooks.mcp.screening import refusal_of
from knomit_hooks.mcp.server_marks import mark_rows
from knomit_hooks.mcp.session import Session
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.named_files import bare_files

# Changes a tool's result, and says whether it did.
_Finish = Callable[[Fields], bool]


def through_server(
    message: RpcMessage, session: Session, destination: Destination, seen: threading.Event
) -> RpcMessage | None:
    """Send a call, or a request for the tools, and translate checks on the way there and back.

    `seen` is set once any check has passed through.
    """
    if message.method == LIST_TOOLS:
        return _with_checks_offered(session.send(message))
    call = json.loads(message.line)
    match call.get("params"):
        case {"name": str(tool), "arguments": dict(arguments)} if tool in _PREPARERS:
            pass
        case _:
            return session.send(message)
    # What is read is judged after it has come, so by the server that sent it. A write is prepared
    # before the session can have noticed that its server has moved.
    find_binding = session.binding if _PREPARERS[tool] is _Translator.read else destination.find
    with Memory(destination.project(), find_binding) as memory:
        given = json.dumps(arguments)
        try:
            finish = _PREPARERS[tool](_Translator(memory, seen), arguments)
        except KnomitError as error:
            if error.reason != "invalid_fact":
                raise
            return refusal_of(message, error)
        if json.dumps(arguments) != given:
            message = replace(message, line=json.dumps(call).encode())
        return _finished(session.send(message), finish)


class _Translator:
    """One call. Each tool's method changes its arguments, and returns what changes its result."""

    def __init__(self, memory: Memory, seen: threading.Event) -> None:
        self._memory = memory
        self._seen = seen

    def learn(self, arguments: Fields) -> _Finish:
        given = objects_in(arguments.get("facts"))
        drafts, matches = [], []
        for number, fields in enumerate(given):
            try:
                drafts.append(draft := _given(Fact("", ""), fields))
                matches.append(self._memory.try_out(draft))
            except KnomitError as error:
                raise invalid(f"fact {number}: {error}") from error
            self._move_to_body(fields, draft)
            self._move_to_entities(fields)
        folders = {f"{fields.get('topic')}/{fields.get('category')}".lower() for fields in given}
        # A repo that has no checks is spared the requests.
        before = self._if_possible(
            lambda: (
                self._memory.checked_in(folders)
                if self._seen.is_set() or self._memory.has_indexed_checks()
                else []
            )
        )

        def finish(result: Fields) -> bool:
            paths = [str(commit.get("file")) for commit in objects_in(result.get("commits"))]
            saved = list(zip(paths, drafts, matches, strict=False))
            owed = [(fact.path, fact) for fact in before if fact.path in paths]
            owed += [(path, draft) for path, draft, _ in saved if draft.checks]
            rules = [{"file": path, **found.as_json()} for path, _, found in saved if found]
            return _add(result, rules=rules, warnings=self._restore(owed))

        return finish

    def update(self, arguments: Fields) -> _Finish:
        path, updates = str(arguments.get("file")), arguments.get("updates")
        if isinstance(updates, dict):
            self._move_to_entities(updates, path)
        if not (isinstance(updates, dict) and {"body", "checks", "type"} & updates.keys()):
            return _unchanged
        before = self._memory.as_saved(path)
        fact = _given(before or Fact(path, ""), updates)
        matches = (
            self._memory.try_out(fact, None if "checks" in updates else before) if before else None
        )
        if before and (fact.checks or before.checks):
            self._move_to_body(updates, fact)
        elif fact.checks:
            raise invalid(
                f"file not found: {text.one_line(path, 300)}, in the repo that is written"
            )
        updates.pop("checks", None)
        rules = [{"file": path, **matches.as_json()}] if matches else []

        def finish(result: Fields) -> bool:
            if before and (fact.checks or before.checks):
                self._memory.reindex(path)
            return _add(result, rules=rules)

        return finish

    def retract(self, arguments: Fields) -> _Finish:
        def finish(result: Fields) -> bool:
            self._memory.reindex(_bare(str(arguments.get("file"))))
            return False

        return finish

    def read(self, arguments: Fields) -> _Finish:
        def finish(result: Fields) -> bool:
            rows = objects_in(result.get("facts"))
            is_changed = mark_rows(self._memory, rows)
            if any("checks" in row for row in rows):
                self._seen.set()
            return is_changed

        return finish

    def review(self, arguments: Fields) -> _Finish:
        if arguments.get("session_id"):
            self._answer(arguments)
            return _unchanged
        before = self._if_possible(self._memory.facts)
        if not any(fact.checks for fact in before):
            return _unchanged

        def finish(result: Fields) -> bool:
            try:
                return _add(result, warnings=self._restore(self._memory.heirs(before)))
            except KnomitError as error:
                return _add(result, warnings=[f"a merge may have dropped checks: {error}"])

        return finish

    def _answer(self, arguments: Fields) -> None:
        """Give what an answer merges or distils the checks of the facts that it replaces."""
        try:
            answer = json.loads(arguments["response"])
        except (KeyError, TypeError, ValueError, RecursionError):
            return
        if not isinstance(answer, dict):
            return
        heirs = [
            (merge["merged"], self._saved(merge.get("paths")))
            for merge in objects_in(answer.get("merges"))
            if isinstance(merge.get("merged"), dict)
        ]
        if syntheses := objects_in(answer.get("synthesize")):
            cited = [list(map(_bare, strings_in(fields.get("refs")))) for fields in syntheses]
            shares = bequests(self._saved(answer.get("retract")), cited)
            heirs += zip(syntheses, shares, strict=True)
        for fields, sources in heirs:
            heir = with_checks_of(sources, _given(Fact("", ""), fields), fields.get("type"))
            if heir.checks:
                self._move_to_body(fields, heir)
                fields.update({"type": heir.type} if heir.is_rule else {})
                arguments["response"] = json.dumps(answer)

    def _move_to_body(self, fields: Fields, fact: Fact) -> None:
        if fields.pop("checks", None) is not None or fact.checks:
            fields["body"] = with_block(fact.body, fact.checks)
            self._seen.set()

    def _move_to_entities(self, fields: Fields, path: str = "") -> None:
        """Name the files whose bare paths are in `refs`. An update is of the fact at `path`."""
        if not (named := bare_files(self._memory.project, strings_in(fields.get("refs")))):
            return
        before = self._memory.as_saved(path) if path and "entities" not in fields else None
        entities = before.entities if before else strings_in(fields.get("entities"))
        fields["entities"] = list(dict.fromkeys([*entities, *named]))
        fields["refs"] = [ref for ref in fields["refs"] if ref not in named]

    def _saved(self, paths: object) -> list[Fact]:
        return [fact for path in strings_in(paths) if (fact := self._memory.as_saved(path))]

    def _restore(self, owed: Iterable[tuple[str, Fact]]) -> list[str]:
        """See that the fact at each path has the other's checks. Return what could not be done."""
        warnings = []
        for path, source in owed:
            try:
                self._memory.keep_checks(path, source)
            except KnomitError as error:
                warnings.append(
                    f"the server may have dropped the checks {json.dumps(as_data(source.checks))} "
                    f"of {source.path or path} ({error}); put them back with knomit_update"
                )
        return warnings

    @staticmethod
    def _if_possible(read: Callable[[], list[Fact]]) -> list[Fact]:
        """Read facts. If the server is at fault, the call itself will report that."""
        try:
            return read()
        except (KnomitError, OSError):
            return []


_PREPARERS: dict[str, Callable[[_Translator, Fields], _Finish]] = {
    "knomit_learn": _Translator.learn,
    "knomit_update": _Translator.update,
    "knomit_retract": _Translator.retract,
    "knomit_query": _Translator.read,
    "knomit_explain": _Translator.read,
    "knomit_review": _Translator.review,
}


def _given(fact: Fact, fields: Fields) -> Fact:
    """Return `fact` with the body, type and checks among `fields`, once those checks can run."""
    changes: Fields = {n: fields[n] for n in ("body", "type") if isinstance(fields.get(n), str)}
    if fields.get("checks") is not None:
        changes["checks"] = read_checks(fields["checks"])
    changed = lifted(fact.replace(**changes))
    check_checks(changed.checks, fact.checks)
    return changed


def _with_checks_offered(response: RpcMessage | None) -> RpcMessage | None:
    if response is None:
        return None
    members = json.loads(response.line)
    match members:
        case {"result": {"tools": list(tools)}}:
            pass
        case _:
            return response
    fact = schema.load("tools", "knomit_learn")["properties"]["facts"]["items"]
    offered = fact["properties"]["checks"]
    is_changed = False
    for tool in objects_in(tools):
        match tool.get("name"), tool.get("inputSchema"):
            case (
                "knomit_learn",
                {"properties": {"facts": {"items": {"properties": dict(fields)}}}},
            ) | ("knomit_update", {"properties": {"updates": {"properties": dict(fields)}}}):
                fields["checks"], is_changed = offered, True
    return replace(response, line=json.dumps(members).encode()) if is_changed else response


def _finished(response: RpcMessage | None, finish: _Finish) -> RpcMessage | None:
    """Let `finish` change the result of a tool that did its work."""
    if response is None or finish is _unchanged:
        return response
    members = json.loads(response.line)
    match members.get("result"):
        case {"content": [{"text": str(written)} as block, *_]} as outcome:
            try:
                result = json.loads(written)
            except (ValueError, RecursionError):
                return response
            if not outcome.get("isError") and isinstance(result, dict) and finish(result):
                block["text"] = json.dumps(result, ensure_ascii=False).replace("<", "\\u003c")
                return replace(response, line=json.dumps(members).encode())
    return response


def _unchanged(result: Fields) -> bool:
    return False


def _add(result: Fields, **lists: list[Any]) -> bool:
    for name in filter(lists.get, lists):
        result[name] = [*(result.get(name) or ()), *lists[name]]
    return any(lists.values())


def _bare(ref: str) -> str:
    """Take off the `kb://ID/` that a server puts before a path."""
    return ref.split("/", 3)[-1] if ref.startswith("kb://") else ref
