"""The versions of a server's facts, as `knomit_explain` lists them. It names no authors."""

import contextlib
import functools
import json
from collections.abc import Sequence
from datetime import datetime

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.stores.api import Commit
from knomit_hooks.stores.server.mcp_client import CallTool, tools_of
from knomit_hooks.stores.server.rest import Repo, in_parallel

# Each costs a call.
_MOST_FACTS = 200


def histories(repo: Repo, paths: Sequence[str]) -> dict[str, list[Commit]]:
    """Map the first of `paths` to their latest versions, as far as the server will say."""
    asked = paths[:_MOST_FACTS]
    with contextlib.suppress(KnomitError), tools_of(repo) as call:
        found = in_parallel(functools.partial(_versions, call), asked)
        return dict(zip(asked, found, strict=True))
    return {}


def _versions(call: CallTool, path: str) -> list[Commit]:
    answer, _ = call("knomit_explain", {"file": path})
    # A refusal is no JSON.
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(answer):
            case {"facts": [{"history": {"revisions": list(rows)}}, *_]}:
                return list(map(_commit, rows))
    return []


def _commit(row: object) -> Commit:
    match row:
        case {"commit": str(id), "date": str(date), "message": str(message)}:
            return Commit(id, datetime.fromisoformat(date).timestamp(), message)
    raise ValueError("not a version")
