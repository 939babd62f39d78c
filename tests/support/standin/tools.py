"""The MCP tools that read and write facts."""

import dataclasses
import secrets
import uuid
from datetime import UTC, datetime

from tests.support.standin.filters import oldest_first, select
from tests.support.standin.ontology import check_fact
from tests.support.standin.problems import ToolError
from tests.support.standin.refs import resolve_refs
from tests.support.standin.store import AGENT_BRANCH, Fact, now

_WRITABLE = ("title", "body", "kind", "type", "domain", "entities", "refs", "confidence", "sources")
_FILTERS = ("text", "entities", "domain", "applies_to", "path", "type", "origin", "min_confidence")
_FRONT_MATTER = ("domain", "confidence", "sources", "entities", "refs", "committed_at")


def learn(store, lens, arguments):
    repo = _writable(lens)
    facts = [_draft(repo, number, fields) for number, fields in enumerate(arguments["facts"])]
    # Nothing is written until all of them have passed.
    facts = [_with_resolved_refs(fact, repo) for fact in facts]
    commits = [{"file": fact.path, "hash": repo.put(**vars(fact)).commit} for fact in facts]
    what = "1 fact" if len(facts) == 1 else f"{len(facts)} facts"
    return {"commits": commits} | _receipt(repo, what)


def update(store, lens, arguments):
    repo, old = _existing(lens, arguments["file"])
    changes = _writable_fields(arguments["updates"])
    fact = dataclasses.replace(old, **changes, committed_at=now(), operation="update")
    check_fact(fact, repo)
    stored = repo.put(**vars(_with_resolved_refs(fact, repo)))
    return {"commit": stored.commit, "file": fact.path} | _receipt(repo, "1 fact revision")


def retract(store, lens, arguments):
    repo, fact = _existing(lens, arguments["file"])
    repo.retract(fact.path)
    return {"commit": secrets.token_hex(20), "file": fact.path} | _receipt(repo, "1 retraction")


def query(store, lens, arguments):
    if cursor := arguments.get("cursor"):
        if cursor not in store.cursors:
            raise ToolError("session expired or not found — omit cursor to start a new query")
        rows = store.cursors.pop(cursor)
    else:
        rows = _find(lens, arguments)
    limit = min(int(arguments.get("limit") or 20), 100)
    cursor = str(uuid.uuid4()) if len(rows) > limit else None
    if cursor:
        store.cursors[cursor] = rows[limit:]
    return {"facts": rows[:limit], "cursor": cursor, "has_more": cursor is not None}


def explain(store, lens, arguments):
    """Give a fact's path and its history, and no more."""
    repo, fact = _existing(lens, arguments["file"])
    revisions = [
        {
            "commit": one.commit,
            "date": f"{datetime.fromtimestamp(one.committed_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "message": f"{one.operation}: {one.title}",
        }
        for one in reversed(repo.versions[fact.path])
    ]
    row = {"path": fact.path, "history": {"revisions": revisions, "more_available": False}}
    return {"facts": [row], "cursor": None, "has_more": False}


def repos(store, lens, arguments):
    writes = {"role": "read+write", "write_branch": AGENT_BRANCH}
    mounts = [
        {"name": repo.name, "id": repo.id, "branch": lens.branch}
        | (writes if repo is lens.write else {"role": "read"})
        | lens.source_of(repo)
        for repo in lens.mounts
    ]
    return {"binding": lens.name, "mounts": mounts}


TOOLS = {
    f"knomit_{tool.__name__}": tool for tool in (learn, update, retract, query, explain, repos)
}


def _writable(lens):
    if lens.branch != AGENT_BRANCH:
        raise ToolError(
            f'read-only view: branch "{lens.branch}" is not writable; '
            f'facts are authored on "{AGENT_BRANCH}"'
        )
    return lens.write


def _existing(lens, file):
    repo = _writable(lens)
    path = file.removeprefix(f"kb://{repo.id}/")
    if path.startswith("kb://"):
        raise ToolError(
            f"read-only mount: repo {path.split('/')[2]} is not this binding's write repo — "
            "facts there can only be changed through their own endpoint"
        )
    if repo.find(path) is None:
        raise ToolError(f"file not found: {path}")
    return repo, repo.find(path)


def _writable_fields(fields):
    return {name: fields[name] for name in _WRITABLE if name in fields}


def _draft(repo, number, fields):
    folder = f"{repo.root}/{fields.get('topic', '')}/{fields.get('category', '')}".lower()
    try:
        if not fields.get("title"):
            raise ToolError("title is required")
        fact = Fact(f"{folder}/{secrets.token_hex(4)}.md", **_writable_fields(fields))
        check_fact(fact, repo)
    except ToolError as error:
        raise ToolError(f"fact {number}: {error}") from None
    return fact


def _with_resolved_refs(fact, repo):
    return dataclasses.replace(fact, refs=resolve_refs(fact.path, fact.refs, repo))


def _receipt(repo, what):
    return {
        "summary": f'wrote {what} to repo "{repo.name}" ({repo.id}) on branch "{AGENT_BRANCH}"',
        "written_to": {"repo": repo.name, "repo_id": repo.id, "branch": AGENT_BRANCH},
    }


def _find(lens, arguments):
    by_recency = arguments.get("sort") == "recent"
    if not by_recency and not any(arguments.get(name) for name in _FILTERS):
        choices = f"{', '.join(_FILTERS[:-1])}, or {_FILTERS[-1]}"
        raise ToolError(f"at least one of {choices} is required")
    rows = []
    for repo in lens.mounts:
        found = select(repo.on_branch(lens.branch).newest_first(), arguments)
        prefix = "" if repo is lens.write else f"kb://{repo.id}/"
        chosen = (found if by_recency else oldest_first(found))[:500]
        rows += [_query_row(fact, prefix, bool(arguments.get("text"))) for fact in chosen]
    return rows[:500]


def _query_row(fact, prefix, with_front_matter):
    row = fact.row()
    return (
        {"file": prefix + row.pop("path")}
        | row
        | {
            "score": 100,
            "body": _as_markdown(fact) if with_front_matter else fact.body,
            "commit": fact.commit,
            "frontmatter": {name: getattr(fact, name) for name in _FRONT_MATTER},
        }
    )


def _as_markdown(fact):
    values = {name: getattr(fact, name) for name in ("type", *_FRONT_MATTER[:-1])}
    front_matter = "".join(
        f"{name}: [{', '.join(value)}]\n" if isinstance(value, list) else f"{name}: {value}\n"
        for name, value in values.items()
    )
    return f"---\n{front_matter}---\n# {fact.title}\n\n{fact.body}\n"
