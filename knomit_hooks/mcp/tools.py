"""The local store's tools that read and write single facts."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.marks import stale_marks
from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import (
    ALL_TYPES,
    ORIGINS,
    PRAGMATIC,
    Fact,
    default_origin,
    duplicate_key,
    is_fact_ref,
)
from knomit_hooks.facts.file import tidy_body
from knomit_hooks.facts.rules import check_fact, invalid, new_path
from knomit_hooks.mcp.arguments import Fields, Sessions, fact_path, refusal
from knomit_hooks.stores.api import Commit, Hit, Query, not_found
from knomit_hooks.stores.local.store import LocalStore
from knomit_hooks.stores.local.writing import Transaction

# The tools that read: query, explain and repos.

# The usual and the largest page, without whole bodies and with them.
_PAGE_SIZES = {False: (20, 100), True: (3, 5)}
_BODY_CHARACTERS = 400
# Any one word is a match, so the tail of a text query is noise.
_BEST_MATCHES = 500
_REVISIONS = 3
_CITED_FACTS = 25
_MARKING_SECONDS = 5
_FILTERS = ("text", "entities", "domain", "applies_to", "path", "type", "origin", "min_confidence")


class _Cursor(NamedTuple):
    """The hits that are still to come, and the arguments that shape their pages."""

    hits: Sequence[Hit]
    start: int
    arguments: Fields


class Recall:
    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._cursors: Sessions[_Cursor] = Sessions("cursor")

    def query(self, arguments: Fields) -> Fields:
        if arguments.get("cursor"):
            hits, start, earlier = self._cursors.get(arguments["cursor"])
            arguments = earlier | arguments
        else:
            query, most = _query(arguments), _most_results(arguments)
            hits, start = self._store.find(query, most), 0
        is_whole = arguments.get("include_body", False)
        usual, largest = _PAGE_SIZES[is_whole]
        end = start + min(_positive(arguments, "limit") or usual, largest)
        scores = dict(hits[start:end])
        facts = self._store.readable(scores)
        commits, stale = self._commits(facts), self._stale(facts)
        has_more = end < len(hits)
        return {
            "facts": [
                _row(fact, scores[fact.path], commits[fact.path], is_whole) | stale[fact.path]
                for fact in facts
            ],
            "cursor": self._cursors.add(_Cursor(hits, end, arguments)) if has_more else None,
            "has_more": has_more,
        }

    def explain(self, arguments: Fields) -> Fields:
        path, commit = fact_path(arguments["file"]), arguments.get("commit", "")
        fact = self._store.read(path, commit)
        if fact is None:
            raise not_found(f"{path} in commit {commit}" if commit else path)
        cited_paths = list(dict.fromkeys(filter(is_fact_ref, fact.refs)))[:_CITED_FACTS]
        cited = {other.path: other for other in self._store.readable(cited_paths)}
        facts = [fact, *cited.values()]
        commits, stale = self._commits(facts), self._stale(facts)
        own = commits[path]
        entries = [_entry(fact, commit or own.id, 0) | stale[path]]
        entries[0]["history"] = self._history(fact, commit)
        for cited_path in cited_paths:
            if other := cited.get(cited_path):
                entry = _entry(other, commits[cited_path].id, 1) | stale[cited_path]
                is_newer = commits[cited_path].time > own.time
                entries.append(entry | ({"superseded": True} if is_newer else {}))
            else:
                entries.append(self._missing(cited_path))
        return {"facts": entries, "cursor": None, "has_more": False}

    def repos(self, arguments: Fields) -> Fields:
        name = self._store.name
        mount = {"name": name, "id": "local", "branch": "local", "role": "read+write"}
        return {"binding": name, "mounts": [mount | {"write_branch": "local"}]}

    def _commits(self, facts: list[Fact]) -> dict[str, Commit]:
        return self._store.consult(
            lambda catalog: {fact.path: catalog.last_change(fact.path) for fact in facts}
        )

    def _stale(self, facts: list[Fact]) -> dict[str, Fields]:
        """Map each fact's path to its `stale` field, or to no field."""
        fields: dict[str, Fields] = {fact.path: {} for fact in facts}
        for path, marks in stale_marks(self._store.project, facts, _MARKING_SECONDS).items():
            fields[path] = {"stale": [{"file": m.file, "status": m.status} for m in marks]}
        return fields

    def _missing(self, path: str) -> Fields:
        """Describe a cited fact that cannot be read: most often, it was retracted."""
        try:
            self._store.read(path)
        except KnomitError as error:
            return {"path": path, "depth": 1, "unreadable": str(error)}
        return {"path": path, "depth": 1, "deleted": True}

    def _history(self, fact: Fact, commit: str) -> Fields:
        commits = self._store.history(fact.path, _REVISIONS + 1, commit)
        confidences = [self._confidence_at(fact.path, each.id) for each in commits]
        steps = zip(commits, confidences, [*confidences[1:], None], strict=False)
        revisions = [_revision(*step) for step in steps]
        return {"revisions": revisions[:_REVISIONS], "more_available": len(commits) > _REVISIONS}

    def _confidence_at(self, path: str, commit: str) -> float | None:
        try:
            fact = self._store.read(path, commit)
        except KnomitError:
            return None
        return fact.confidence if fact else None


def _query(arguments: Fields) -> Query:
    given = {name: arguments[name] for name in Query._fields if arguments.get(name)}
    query = Query(**given)._replace(path=fact_path(given.get("path", "")))
    if query.sort not in ("relevance", "recent"):
        raise refusal("`sort` is `relevance` or `recent`")
    for name, choices in (("type", ALL_TYPES), ("origin", ORIGINS)):
        if not set(getattr(query, name)) <= set(choices):
            raise refusal(f"`{name}` takes {', '.join(choices)}")
    if not 0 <= query.min_confidence <= 1:
        raise refusal("`min_confidence` is from 0 to 1")
    if query.sort != "recent" and not any(str(given.get(name, "")).strip() for name in _FILTERS):
        raise refusal(f'at least one of {", ".join(_FILTERS)} is required, or "sort": "recent"')
    return query


def _most_results(arguments: Fields) -> int | None:
    return _positive(arguments, "max_results") or (_BEST_MATCHES if arguments.get("text") else None)


def _positive(arguments: Fields, name: str) -> int:
    """Return a count, or 0 if none was given."""
    if (number := arguments.get(name, 0)) < 0:
        raise refusal(f"`{name}` cannot be negative")
    return int(min(number, 2**31))


def _row(fact: Fact, score: float, commit: Commit, is_whole: bool) -> Fields:
    body = fact.body if is_whole else text.clip(fact.body, _BODY_CHARACTERS)
    names = ("domain", "confidence", "sources", "entities", "refs")
    return {
        "file": fact.path,
        "title": fact.title,
        "type": fact.type,
        **({"kind": fact.kind} if fact.kind == PRAGMATIC else {}),
        "score": score,
        "body": body,
        **({"body_truncated": True} if body != fact.body else {}),
        "commit": commit.id,
        "frontmatter": {n: getattr(fact, n) for n in names} | {"committed_at": int(commit.time)},
    }


def _entry(fact: Fact, commit: str, depth: int) -> Fields:
    names = ("title", "type", "kind", "confidence", "sources", "domain", "entities", "body")
    return {
        "path": fact.path,
        "commit": commit,
        "depth": depth,
        **{name: getattr(fact, name) for name in names},
        "refs": {
            "local": [ref for ref in fact.refs if is_fact_ref(ref)],
            "external": [ref for ref in fact.refs if not is_fact_ref(ref)],
        },
    }


def _revision(commit: Commit, confidence: float | None, before: float | None) -> Fields:
    has_moved = None not in (before, confidence) and before != confidence
    return {
        "commit": commit.id,
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(commit.time)),
        "message": commit.subject,
        "diff": {"confidence": [before, confidence]} if has_moved else None,
    }


# The tools that write: learn, update and retract.

_FIELDS = ("title", "body", "type", "domain", "confidence", "sources", "origin", "entities", "refs")


def learn(store: LocalStore, arguments: Fields) -> Fields:
    """Save new facts, all or none, and list the older ones that each resembles."""
    given = arguments["facts"]
    if not 0 < len(given) <= limits.FACTS_IN_A_CALL:
        raise refusal(f"a call takes 1 to {limits.FACTS_IN_A_CALL} facts, not {len(given)}")
    facts: list[Fact] = []
    with store.transaction() as changes:
        for number, fields in enumerate(given):
            with about(f"fact {number}"):
                facts.append(_save_unless_known(store, changes, _new_fact(fields), facts))
    new = list(changes.changes)
    summary = f"saved {text.counted(len(new), 'fact')}"
    if len(facts) > len(new):
        summary += f"; {len(facts) - len(new)} repeated a saved fact, whose path is given"
    return {
        "commits": [{"file": fact.path, "hash": ""} for fact in facts],
        "similar": _similar(store, [fact for fact in facts if fact.path in new]),
        **_receipt(store, changes, summary),
    }


def update(store: LocalStore, arguments: Fields) -> Fields:
    """Change the given fields of one fact."""
    path = fact_path(arguments["file"])
    if not arguments["updates"]:
        raise refusal("`updates` is empty; give the fields to change")
    with store.transaction() as changes:
        changes.save(changed(changes.require(path), arguments["updates"]))
    summary = "updated 1 fact" if changes.changes else "changed nothing"
    return {"file": path, "commit": "", **_receipt(store, changes, summary)}


def retract(store: LocalStore, arguments: Fields) -> Fields:
    """Delete a fact, and list those that cite it, since they may have fallen with it."""
    path = fact_path(arguments["file"])
    with store.transaction() as changes:
        changes.delete(path)
        citing = store.consult(lambda catalog: catalog.citing(path))
    receipt = _receipt(store, changes, "retracted 1 fact")
    return {"file": path, "commit": "", "cited_by": citing, **receipt}


def changed(fact: Fact, fields: Fields) -> Fact:
    """Return `fact` with the fields that a tool was given."""
    new = {name: fields[name] for name in _FIELDS if name in fields}
    if "title" in new:
        new["title"] = new["title"].strip()
    if "body" in new:
        new["body"] = tidy_body(new["body"])
    if "sources" in new:
        new["sources"] = int(new["sources"])
    if "refs" in new:
        new["refs"] = [fact_path(ref) if is_fact_ref(ref) else ref for ref in new["refs"]]
    if new.get("type", fact.type) != fact.type:
        new.setdefault("origin", default_origin(new["type"]))
    result = fact.replace(**new)
    if (kind := fields.get("kind", result.kind)) != result.kind:
        raise invalid(
            f"kind {kind} does not go with the type {result.type}; "
            "policy and heuristic are pragmatic, and the other types epistemic"
        )
    return result


@contextlib.contextmanager
def about(part: str) -> Iterator[None]:
    """Say in any refusal which part of the call caused it."""
    try:
        yield
    except KnomitError as error:
        raise KnomitError(error.reason, f"{part}: {error}; nothing was written") from error


def _new_fact(fields: Fields) -> Fact:
    if "path" in fields:
        raise invalid("the store names the file; give `topic` and `category` instead of `path`")
    if missing := [name for name in ("topic", "category") if not fields.get(name, "").strip()]:
        raise invalid(f"`{missing[0]}` is required")
    path = new_path(fields["topic"], fields["category"], fields["title"])
    return changed(Fact(path, ""), fields)


def _save_unless_known(
    store: LocalStore, changes: Transaction, fact: Fact, earlier: list[Fact]
) -> Fact:
    """Save `fact` and return it, or return the fact that already holds all that it does."""
    check_fact(fact)
    saved = store.readable(store.consult(lambda catalog: catalog.worded_like(fact)))
    for other in saved + earlier:
        lists = ((getattr(fact, n), getattr(other, n)) for n in ("domain", "entities", "refs"))
        is_repeat = duplicate_key(other) == duplicate_key(fact)
        if is_repeat and all(set(new) <= set(old) for new, old in lists):
            return other
    changes.save(fact)
    return fact


def _similar(store: LocalStore, facts: list[Fact]) -> list[Fields]:
    """The facts are saved by now, so a failure here must not look like theirs."""
    try:
        return [
            {"file": other.path, "title": other.title, "similar_to": fact.path}
            for fact in facts
            for other in store.similar(fact)
        ]
    except (KnomitError, OSError):
        return []


def _receipt(store: LocalStore, changes: Transaction, summary: str) -> Fields:
    written = [path for path, change in changes.changes.items() if change.new]
    notes = {
        "warnings": store.sharing_warnings(written) if written else [],
        "previous_text_saved_in": list(changes.receipt.copies),
    }
    return {
        "summary": f"{summary} in {store.folder.top}; commit the change to share it",
        "written_to": {"repo": store.name, "repo_id": "local", "branch": "local"},
        **{name: lines for name, lines in notes.items() if lines},
    }
