"""Routing, and the resources above a branch: the version, repos and lenses."""

import json
import re
from urllib.parse import unquote

from tests.support.loopback import Reply
from tests.support.standin import branch, mcp
from tests.support.standin.problems import HttpError, invalid_parameter
from tests.support.standin.store import AGENT_BRANCH, Lens, Repo

_HAL = "application/hal+json"
_VERSION = {"commit": "", "full": "0.5.3", "version": "0.5.3"}


def route(store, request, sse):
    path = request.path.partition("?")[0]
    try:
        found = _dispatch(store, request, [unquote(part) for part in path.split("/")[1:]], sse)
        if found is None:
            raise HttpError(404, "Not Found", f"no resource at {path}")
    except HttpError as error:
        return Reply(error.status, error.body | {"instance": path}, "application/problem+json")
    return found if isinstance(found, Reply) else Reply(200, found, _HAL)


def _dispatch(store, request, parts, sse):
    if parts[:2] != ["api", "v1"]:
        return None
    match request.method, parts[2:]:
        case _, ["repos", name, "branches", on, "mcp"]:
            lens = Lens(name, _repo(store, name), branch=on.replace(":", "/"))
            return mcp.serve(store, lens, request, sse)
        case _, ["lenses", name, "mcp"]:
            return mcp.serve(store, _lens(store, name, f"lens not found: {name}"), request, sse)
        case "GET", rest:
            return _read(store, request, rest)
        case "PUT" | "POST", _ if store.is_read_only:
            raise HttpError(403, "Forbidden", "this server is read-only")
        case "PUT", ["repos", name, "branches", on, "facts", *path]:
            content = request.json.get("content", "")
            return branch.write(_repo(store, name), on.replace(":", "/"), "/".join(path), content)
        case "POST", ["repos"]:
            return _create_repo(store, request.json)
        case "POST", ["lenses"]:
            return _create_lens(store, request.json)
    return None


def _read(store, request, parts):
    match parts:
        case ["version"]:
            return _VERSION | {"read_only": store.is_read_only}
        case ["repos", name]:
            return _describe_repo(_repo(store, name))
        case ["lenses", name]:
            return _describe_lens(_lens(store, name, f'no lens named "{name}"'))
        case ["repos", name, "branches", on, *rest]:
            return branch.read(_repo(store, name), on.replace(":", "/"), rest, request.path)
    return None


def _repo(store, name):
    if name not in store.repos:
        raise HttpError(404, "Repo not found", f'no repo named "{name}"')
    return store.repos[name]


def _lens(store, name, complaint):
    if name not in store.lenses:
        raise HttpError(404, "Lens not found", complaint)
    return store.lenses[name]


def _member(repo):
    return {"uid": repo.uid, "name": repo.name}


def _describe_repo(repo):
    return _member(repo) | {"id": repo.id, "agent_branch": AGENT_BRANCH, "description": "Facts."}


def _describe_lens(lens):
    return {
        "name": lens.name,
        "write": _member(lens.write),
        "reads": [_member(repo) | lens.source_of(repo) for repo in lens.mounts],
        "created_at": lens.created_at,
        "updated_at": lens.created_at,
    }


def _new_name(wanted, taken):
    name = wanted.get("name", "")
    if not re.fullmatch(r"[a-z0-9_-]+", name) or name in taken:
        raise invalid_parameter(f'the name "{name}" is invalid or taken')
    return name


def _create_repo(store, wanted):
    if wanted.get("name") in store.repos:
        raise HttpError(409, "Repo exists", "repo already exists")
    name = _new_name(wanted, store.repos)
    store.repos[name] = Repo(name, store.root, wanted.get("ontology_preset", "default"))
    steps = (
        {"message": "repo ready", "pct": 100, "step": "done", "type": "progress"},
        {"repo": {"name": name}, "type": "done"},
    )
    return Reply(200, "".join(f"{json.dumps(step)}\n" for step in steps), "application/x-ndjson")


def _create_lens(store, wanted):
    name = _new_name(wanted, store.lenses)
    by_uid = {repo.uid: repo for repo in store.repos.values()}
    members = [wanted["write"], *wanted.get("reads", [])]
    if any(member.get("uid") not in by_uid for member in members):
        raise invalid_parameter("each member needs the uid of a repo")
    write, *reads = (by_uid[member["uid"]] for member in members)
    sources = {by_uid[m["uid"]].name: m["source"] for m in members if "source" in m}
    store.lenses[name] = Lens(name, write, reads, sources=sources)
    return Reply(201, _describe_lens(store.lenses[name]), _HAL)
