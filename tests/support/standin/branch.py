"""The REST routes of one branch."""

import time
from collections import Counter
from urllib.parse import parse_qs, urlencode

from tests.support.standin import files
from tests.support.standin.filters import oldest_first, select
from tests.support.standin.problems import HttpError, invalid_parameter
from tests.support.standin.refs import describe_ref
from tests.support.standin.store import AGENT_BRANCH

_MOST_ROWS = 500
_LISTS = ("entities", "domain", "type", "exclude_type", "kind", "origin", "ep")


def read(repo, branch, parts, target):
    repo = _on_branch(repo, branch)
    match parts:
        case []:
            return _describe(repo, branch)
        case ["facts"]:
            return _facts(repo, _Query(target))
        case ["search"]:
            return _search(repo, _Query(target))
        case ["facts", *path, "commits"]:
            return _commits(repo, "/".join(path), target)
        case ["facts", *path]:
            return _fact(repo, branch, "/".join(path))
        case ["topics"]:
            names = sorted(
                {path.removeprefix(f"{repo.root}/").split("/")[0] for path in repo.facts}
            )
            topics = [{"name": name, "is_dir": True} for name in names]
            return _collection(target, "topics", topics, len(topics))
        case ["stats"]:
            return _stats(repo, _Query(target))
        case ["completions"] if _Query(target).values.get("category") == "path":
            return {"values": sorted({path.split("/")[0] for path in repo.facts})}
    return None


def write(repo, branch, path, content):
    fact = files.put(_on_branch(repo, branch), path, content)
    return _whole(repo, fact) | {"as_of": {"branch": branch, "commit": ""}}


def _on_branch(repo, branch):
    if branch not in (AGENT_BRANCH, "main"):
        raise HttpError(404, "Branch not found", f'no branch named "{branch}"')
    return repo.on_branch(branch)


def _describe(repo, branch):
    is_ready = repo.indexed is None
    done, total = (0, 0) if is_ready else (len(repo.newest_first()), len(repo.facts))
    return {
        "name": branch,
        "is_agent_branch": branch == AGENT_BRANCH,
        "writable": branch == AGENT_BRANCH,
        "head": repo.head,
        "index_commit": repo.head,
        "index_state": "ready" if is_ready else "indexing",
        "index_done": done,
        "index_total": total,
        "index_percent": 100 if is_ready else 100 * done // max(total, 1),
    }


def _commits(repo, path, target):
    """List a path's history, newest first. No recording shows the fields of a row."""
    rows = [{"operation": operation} for operation in reversed(repo.history.get(path, []))]
    return _collection(target, "commits", rows, len(rows))


class _Query:
    """Of a repeated parameter, only the first counts."""

    def __init__(self, target):
        self.target = target
        self.route, _, query = target.partition("?")
        self.values = {name: values[0] for name, values in parse_qs(query).items()}
        self.limit = self.number("limit", int, 50)
        if self.limit < 1:
            raise invalid_parameter("limit must be at least 1")
        if self.limit > _MOST_ROWS:
            raise invalid_parameter(f"limit must not exceed {_MOST_ROWS}")

    def number(self, name, kind, default):
        try:
            return kind(self.values.get(name, default))
        except ValueError:
            raise invalid_parameter(f"invalid {name} value") from None

    def list(self, name):
        return [item.strip() for item in self.values.get(name, "").split(",") if item.strip()]

    def filters(self):
        return {name: self.list(name) for name in _LISTS} | {
            "path": self.values.get("path"),
            "min_confidence": self.number("min_confidence", float, 0),
            "text": self.values.get("q"),
        }

    def link_to_offset(self, offset):
        query = urlencode(sorted((self.values | {"offset": offset}).items()))
        return {"href": f"{self.route}?{query}"}

    def link_to_fact(self, fact):
        return {"_links": {"self": {"href": f"{self.route.rpartition('/')[0]}/facts/{fact.path}"}}}


def _facts(repo, query):
    offset = query.number("offset", int, 0)
    if offset < 0:
        raise invalid_parameter("offset must not be negative")
    wanted = query.filters()
    wanted["entities"] += query.list("entity")
    if "topic" in query.values and not wanted["path"]:
        wanted["path"] = f"kb/{query.values['topic']}/"
    found = select(repo.newest_first(), wanted)
    rows = [
        fact.row("domain", "entities", "committed_at", "operation") | query.link_to_fact(fact)
        for fact in found[offset : offset + query.limit]
    ]
    page = _collection(query.target, "facts", rows, len(found))
    if offset + query.limit < len(found):
        page["_links"]["next"] = query.link_to_offset(offset + query.limit)
    if offset:
        page["_links"]["prev"] = query.link_to_offset(max(0, offset - query.limit))
    return page


def _search(repo, query):
    wanted = query.filters() | {"domain_exact": query.values.get("domain_exact") == "true"}
    rows = [
        fact.row("domain", "entities", "confidence") | {"score": 100} | query.link_to_fact(fact)
        for fact in oldest_first(select(repo.newest_first(), wanted))[: query.limit]
    ]
    return _collection(query.target, "results", rows, len(rows))


def _collection(target, name, rows, count):
    return {"count": count, "_links": {"self": {"href": target}}, "_embedded": {name: rows}}


def _stats(repo, query):
    """Count facts. The server's `highlights` and average are left out, as nothing reads them."""
    found = select(repo.newest_first(), {"path": query.values.get("path")})
    return {
        "total": len(found),
        "domains": Counter(domain for fact in found for domain in fact.domain),
        "entities": Counter(entity for fact in found for entity in fact.entities),
        "types": Counter(fact.type for fact in found),
    }


def _fact(repo, branch, path):
    fact = repo.find(path)
    if fact is None:
        raise HttpError(404, "Fact not found", f'no fact at path "{path}" on branch "{branch}"')
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(fact.committed_at))
    return _whole(repo, fact) | {"as_of": {"branch": branch, "commit": fact.commit, "date": date}}


def _whole(repo, fact):
    origin = [] if fact.origin == "authored" else ["origin"]
    return fact.row("body", "domain", "entities", "sources", *origin) | {
        "confidence": fact.confidence,
        "refs": [describe_ref(ref, repo) for ref in fact.refs],
    }
