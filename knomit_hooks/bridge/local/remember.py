"""The tools that write: learn, update and retract."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge.local.arguments import Fields, fact_path, refusal
from knomit_hooks.knomit.document import Document, default_origin, is_fact_ref
from knomit_hooks.knomit.fact_file import tidy_body
from knomit_hooks.knomit.local.catalog import essence
from knomit_hooks.knomit.local.likeness import similar_facts
from knomit_hooks.knomit.local.store import LocalStore
from knomit_hooks.knomit.local.transaction import Transaction
from knomit_hooks.knomit.rules import check_fact, invalid, new_path

_FIELDS = ("title", "body", "type", "domain", "confidence", "sources", "origin", "entities", "refs")


def learn(store: LocalStore, arguments: Fields) -> Fields:
    """Save new facts, all or none, and list the older ones that each resembles."""
    given = arguments["facts"]
    if not 0 < len(given) <= limits.FACTS_IN_A_CALL:
        raise refusal(f"a call takes 1 to {limits.FACTS_IN_A_CALL} facts, not {len(given)}")
    facts: list[Document] = []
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


def changed(fact: Document, fields: Fields) -> Document:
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
    result = replace(fact, **new)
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


def _new_fact(fields: Fields) -> Document:
    if "path" in fields:
        raise invalid("the store names the file; give `topic` and `category` instead of `path`")
    if missing := [name for name in ("topic", "category") if not fields.get(name, "").strip()]:
        raise invalid(f"`{missing[0]}` is required")
    path = new_path(fields["topic"], fields["category"], fields["title"])
    return changed(Document(path, ""), fields)


def _save_unless_known(
    store: LocalStore, changes: Transaction, fact: Document, earlier: list[Document]
) -> Document:
    """Save `fact` and return it, or return the fact that already holds all that it does."""
    check_fact(fact)
    saved = store.readable(store.consult(lambda catalog: catalog.worded_like(fact)))
    for other in saved + earlier:
        lists = ((getattr(fact, n), getattr(other, n)) for n in ("domain", "entities", "refs"))
        if all(set(new) <= set(old) for new, old in lists) and essence(other) == essence(fact):
            return other
    changes.save(fact)
    return fact


def _similar(store: LocalStore, facts: list[Document]) -> list[Fields]:
    """The facts are saved by now, so a failure here must not look like theirs."""
    try:
        return [
            {"file": other.path, "title": other.title, "similar_to": fact.path}
            for fact in facts
            for other in similar_facts(store, fact)
        ]
    except (KnomitError, OSError):
        return []


def _receipt(store: LocalStore, changes: Transaction, summary: str) -> Fields:
    written = [path for path, change in changes.changes.items() if change.new]
    notes = {
        "warnings": store.sharing_warnings(written) if written else [],
        "previous_text_saved_in": changes.saved,
    }
    return {
        "summary": f"{summary} in {store.folder.top}; commit the change to share it",
        "written_to": {"repo": store.name, "repo_id": "local", "branch": "local"},
        **{name: lines for name, lines in notes.items() if lines},
    }
