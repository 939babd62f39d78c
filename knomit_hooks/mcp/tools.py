"""The tools that read and write single facts, with the arguments and replies of knomit's own."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data
from knomit_hooks.facts.fact import ALL_TYPES, ORIGINS, PRAGMATIC, Fact
from knomit_hooks.facts.refs import is_local_ref
from knomit_hooks.facts.rules import invalid, new_path
from knomit_hooks.mcp.arguments import Fields, Sessions, refusal
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.checks import Matches
from knomit_hooks.memory.explain import FactRevision, Missing
from knomit_hooks.memory.recall import Dated, fact_path
from knomit_hooks.memory.save import DraftError, naming_part, refused_part, with_fields
from knomit_hooks.stores.api import Hit, Query, Receipt

# The usual and the largest page, without whole bodies and with them.
_PAGE_SIZES = {False: (20, 100), True: (3, 5)}
_BODY_CHARACTERS = 400
_FILES_NAMED = 10
# Every fact has some score, so the tail of a text query is noise.
_FIRST_MATCHES, _BEST_MATCHES = 100, 500
_FILTERS = ("text", "entities", "domain", "applies_to", "path", "type", "origin", "min_confidence")
_JUDGE_SIMILAR = (
    "Nothing was merged, and likeness does not tell a repeat from a contradiction. Read each and "
    "judge: of two that say the same keep one, and of two that disagree update or retract the "
    "wrong one."
)


class _Cursor(NamedTuple):
    """The hits that are still to come, and the arguments that shape their pages.

    `deeper` finds the rest, where `hits` are only the first.
    """

    hits: Sequence[Hit]
    start: int
    arguments: Fields
    deeper: Callable[[], Sequence[Hit]] | None = None


class FactTools:
    """One method for each tool, from its checked arguments to its reply."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._cursors: Sessions[_Cursor] = Sessions("cursor")

    def query(self, arguments: Fields) -> Fields:
        """Return a page of the facts that match, and a cursor if there are more."""
        if arguments.get("cursor"):
            hits, start, earlier, deeper = self._cursors.get(arguments["cursor"])
        else:
            hits, start, earlier, deeper = self._search(arguments)
        arguments = earlier | arguments
        is_whole = arguments.get("include_body", False)
        usual, largest = _PAGE_SIZES[is_whole]
        end = start + min(_positive(arguments, "limit") or usual, largest)
        if deeper and end >= len(hits):
            hits, deeper = deeper(), None
        scores = dict(hits[start:end])
        page = self._memory.read(scores)
        left_out = list(map(str, self._memory.unreadable()))
        has_more, rest = end < len(hits), _Cursor(hits, end, arguments, deeper)
        return {
            "facts": [_row(dated, scores[dated.marked.fact.path], is_whole) for dated in page],
            "cursor": self._cursors.add(rest) if has_more else None,
            "has_more": has_more,
            **({"unreadable_files": left_out[:_FILES_NAMED]} if left_out else {}),
            **self._search_warnings(bool(arguments.get("text"))),
        }

    def explain(self, arguments: Fields) -> Fields:
        """Return a fact with its history, and the facts that it cites."""
        path, commit = fact_path(arguments["file"]), arguments.get("commit", "")
        subject, revisions, has_older, cited = self._memory.explain(path, commit)
        history = {"revisions": list(map(_revision, revisions)), "more_available": has_older}
        first = _entry(subject, 0) | {"commit": commit or subject.commit.id, "history": history}
        entries = [first, *(_cited_entry(other, subject) for other in cited)]
        return {"facts": entries, "cursor": None, "has_more": False}

    def repos(self, arguments: Fields) -> Fields:
        """Describe the one repo that there is."""
        name = self._memory.repo
        mount = {"name": name, "id": "local", "branch": "local", "role": "read+write"}
        return {"binding": name, "mounts": [mount | {"write_branch": "local"}]}

    def learn(self, arguments: Fields) -> Fields:
        """Save new facts, all or none, and list the older ones that each resembles."""
        given = arguments["facts"]
        if not 0 < len(given) <= limits.FACTS_IN_A_CALL:
            raise refusal(f"a call takes 1 to {limits.FACTS_IN_A_CALL} facts, not {len(given)}")
        drafts = []
        for number, fields in enumerate(given):
            with naming_part(f"fact {number}"):
                drafts.append(_draft(fields))
        try:
            facts, new, receipt, matches = self._memory.save(drafts)
        except DraftError as error:
            raise refused_part(f"fact {error.number}", error) from error
        summary = f"saved {text.counted(len(new), 'fact')}"
        if len(facts) > len(new):
            summary += f"; {len(facts) - len(new)} repeated a saved fact, whose path is given"
        if len(receipt.written) > len(new):
            summary += ", and which has gained the new checks"
        similar = self._similar(new)
        return {
            "commits": [{"file": fact.path, "hash": ""} for fact in facts],
            "similar": similar,
            **({"about_similar": _JUDGE_SIMILAR} if similar else {}),
            **self._search_warnings(bool(new)),
            **_rules(matches),
            **self._outcome(receipt, summary),
        }

    def update(self, arguments: Fields) -> Fields:
        """Change the given fields of one fact."""
        path = fact_path(arguments["file"])
        if not arguments["updates"]:
            raise refusal("`updates` is empty; give the fields to change")
        receipt, matches = self._memory.update(path, arguments["updates"])
        summary = "updated 1 fact" if receipt.written else "changed nothing"
        rules = _rules({path: matches} if matches else {})
        return {"file": path, "commit": "", **rules, **self._outcome(receipt, summary)}

    def retract(self, arguments: Fields) -> Fields:
        """Delete a fact, and list those that cite it."""
        path = fact_path(arguments["file"])
        cited_by, receipt = self._memory.retract(path)
        outcome = self._outcome(receipt, "retracted 1 fact")
        return {"file": path, "commit": "", "cited_by": cited_by, **outcome}

    def _search(self, arguments: Fields) -> _Cursor:
        """Find the first hits. Ranking costs for each, and few callers page through them all."""
        query, most = _query(arguments), _most_results(arguments)
        if not query.text or query.sort == "recent" or not most or most <= _FIRST_MATCHES:
            return _Cursor(self._memory.find(query, most), 0, arguments)
        first = self._memory.find(query, _FIRST_MATCHES)

        def deeper() -> list[Hit]:
            known = dict(first)
            others = [hit for hit in self._memory.find(query, most) if hit.path not in known]
            return [*first, *others][:most]

        return _Cursor(first, 0, arguments, deeper if len(first) == _FIRST_MATCHES else None)

    def _similar(self, facts: list[Fact]) -> list[Fields]:
        """List what new facts resemble. They are saved by now, so a failure here is not theirs."""
        try:
            return [
                {"file": other.path, "title": other.title, "similar_to": fact.path}
                | verdict.as_json()
                for fact in facts
                for other, verdict in self._memory.similar(fact)
            ]
        except (KnomitError, OSError):
            return []

    def _search_warnings(self, has_searched: bool) -> Fields:
        warnings = self._memory.search_warnings() if has_searched else []
        return {"search_warnings": warnings} if warnings else {}

    def _outcome(self, receipt: Receipt, summary: str) -> Fields:
        """Return the fields that every write's reply ends with."""
        notes = {
            "warnings": self._memory.sharing_warnings(receipt),
            "previous_text_saved_in": receipt.copies,
        }
        return {
            "summary": f"{summary} in {self._memory.place}; commit the change to share it",
            "written_to": {"repo": self._memory.repo, "repo_id": "local", "branch": "local"},
            **{name: lines for name, lines in notes.items() if lines},
        }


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
    # A server takes a fraction, while a row shows its score times 100. Either will do.
    least = arguments.get("min_similarity") or 0
    return query._replace(min_score=round(100 * least, 6) if least <= 1 else least)


def _most_results(arguments: Fields) -> int | None:
    return _positive(arguments, "max_results") or (_BEST_MATCHES if arguments.get("text") else None)


def _positive(arguments: Fields, name: str) -> int:
    """Return a count, or 0 if none was given."""
    if (number := arguments.get(name, 0)) < 0:
        raise refusal(f"`{name}` cannot be negative")
    return int(min(number, 2**31))


def _draft(fields: Fields) -> Fact:
    if "path" in fields:
        raise invalid("the store names the file; give `topic` and `category` instead of `path`")
    if missing := [name for name in ("topic", "category") if not fields.get(name, "").strip()]:
        raise invalid(f"`{missing[0]}` is required")
    path = new_path(fields["topic"], fields["category"], fields["title"])
    return with_fields(Fact(path, ""), fields)


def _rules(matches: Mapping[str, Matches]) -> Fields:
    """Say of each rule that was saved how many places break it now, and show the first."""
    rules = [{"file": path, **found.as_json()} for path, found in matches.items()]
    return {"rules": rules} if rules else {}


def _checks(fact: Fact) -> Fields:
    return {"checks": as_data(fact.checks)} if fact.checks else {}


def _row(dated: Dated, score: float, is_whole: bool) -> Fields:
    """Return a fact as a query lists it."""
    fact, commit = dated.marked.fact, dated.commit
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
        **_checks(fact),
        "commit": commit.id,
        "frontmatter": {n: getattr(fact, n) for n in names} | {"committed_at": int(commit.time)},
        **dated.marked.verdict.as_json(),
    }


def _entry(dated: Dated, depth: int) -> Fields:
    """Return a fact as an explanation lists it."""
    fact = dated.marked.fact
    names = ("title", "type", "kind", "confidence", "sources", "domain", "entities", "body")
    return {
        "path": fact.path,
        "commit": dated.commit.id,
        "depth": depth,
        **{name: getattr(fact, name) for name in names},
        **_checks(fact),
        "refs": {
            "local": [ref for ref in fact.refs if is_local_ref(ref)],
            "external": [ref for ref in fact.refs if not is_local_ref(ref)],
        },
        **dated.marked.verdict.as_json(),
    }


def _cited_entry(cited: Dated | Missing, subject: Dated) -> Fields:
    if isinstance(cited, Missing):
        fate = {"unreadable": cited.problem} if cited.problem else {"deleted": True}
        return {"path": cited.path, "depth": 1, **fate}
    is_newer = cited.commit.time > subject.commit.time
    return _entry(cited, 1) | ({"superseded": True} if is_newer else {})


def _revision(revision: FactRevision) -> Fields:
    # Only an explanation needs the patterns, and the client waits for the tools to start.
    from knomit_hooks.base.secrets import redact

    commit, confidence, before = revision
    has_moved = None not in (before, confidence) and before != confidence
    return {
        "commit": commit.id,
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(commit.time)),
        "message": redact(commit.subject),
        "diff": {"confidence": [before, confidence]} if has_moved else None,
    }
