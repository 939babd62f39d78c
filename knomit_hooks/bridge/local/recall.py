"""The tools that read: query, explain and repos."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge.local.arguments import Fields, fact_path, refusal
from knomit_hooks.bridge.local.sessions import Sessions
from knomit_hooks.knomit.anchors.marks import stale_marks
from knomit_hooks.knomit.document import ALL_TYPES, ORIGINS, PRAGMATIC, Document, is_fact_ref
from knomit_hooks.knomit.fact_file import parse_document
from knomit_hooks.knomit.local.history import Commit
from knomit_hooks.knomit.local.search import Hit, Query, find
from knomit_hooks.knomit.local.store import LocalStore
from knomit_hooks.knomit.local.transaction import not_found
from knomit_hooks.knomit.refs import is_hash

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
            hits, start = self._store.consult(lambda catalog: find(catalog, query, most)), 0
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
        fact = self._read_at(path, commit) if commit else self._store.read(path)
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

    def _commits(self, facts: list[Document]) -> dict[str, Commit]:
        return self._store.consult(
            lambda catalog: {fact.path: catalog.last_change(fact.path) for fact in facts}
        )

    def _stale(self, facts: list[Document]) -> dict[str, Fields]:
        """Map each fact's path to its `stale` field, or to no field."""
        fields: dict[str, Fields] = {fact.path: {} for fact in facts}
        for path, marks in stale_marks(self._store.project, facts, _MARKING_SECONDS).items():
            fields[path] = {"stale": [{"file": m.file, "status": m.status} for m in marks]}
        return fields

    def _read_at(self, path: str, commit: str) -> Document | None:
        self._store.folder.locate(path)
        if not is_hash(commit):
            raise refusal("`commit` must be a commit's hexadecimal id")
        data = self._store.history.content(path, commit)
        return parse_document(path, data) if data else None

    def _missing(self, path: str) -> Fields:
        """Describe a cited fact that cannot be read: most often, it was retracted."""
        try:
            self._store.read(path)
        except KnomitError as error:
            return {"path": path, "depth": 1, "unreadable": str(error)}
        return {"path": path, "depth": 1, "deleted": True}

    def _history(self, fact: Document, commit: str) -> Fields:
        history = self._store.history
        commits = history.revisions(fact.path, _REVISIONS + 1, commit or "HEAD")
        file = self._store.folder.load(fact.path)
        confidences = [self._confidence_at(fact.path, earlier.id) for earlier in commits]
        if file and not commit and not history.holds(fact.path, file.data):
            commits.insert(0, Commit("", file.modified_at, "not committed yet"))
            confidences.insert(0, fact.confidence)
        steps = zip(commits, confidences, [*confidences[1:], None], strict=False)
        revisions = [_revision(*step) for step in steps]
        return {"revisions": revisions[:_REVISIONS], "more_available": len(commits) > _REVISIONS}

    def _confidence_at(self, path: str, commit: str) -> float | None:
        try:
            fact = self._read_at(path, commit)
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


def _row(fact: Document, score: float, commit: Commit, is_whole: bool) -> Fields:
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


def _entry(fact: Document, commit: str, depth: int) -> Fields:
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
