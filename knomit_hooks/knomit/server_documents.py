"""Reading and writing whole facts on a server."""

import contextlib
import json
from dataclasses import replace
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.fact_file import canonical, render_document, tidy_body
from knomit_hooks.knomit.facts import ROOT
from knomit_hooks.knomit.rules import invalid
from knomit_hooks.knomit.server import Repo, Server
from knomit_hooks.knomit.server_tools import root_of_empty_repo

# Keys of knomit's that we do not use, and carry along. All but the first are of later releases.
_CARRIED_KEYS = ("evidence_weight", "motifs", "expires", "context")


def read_document(repo: Repo, path: str) -> Document | None:
    """Fetch a fact, or None. Its refs to facts of the same repo come back as bare paths."""
    row = repo.fact_row(path)
    if row is None:
        return None
    return Document(
        path,
        row["title"].strip(),
        tidy_body(row.get("body", "")),
        type=row.get("type") or "observation",
        domain=row.get("domain") or [],
        confidence=row.get("confidence", 0),
        sources=int(row.get("sources", 0)),
        origin=row.get("origin", ""),
        entities=row.get("entities") or [],
        refs=[bare_ref(repo, _spelling(ref)) for ref in row.get("refs") or []],
        written={key: _as_yaml(key, row[key]) for key in _CARRIED_KEYS if row.get(key)},
    )


def put_document(repo: Repo, fact: Document) -> None:
    """Write a fact in knomit's canonical form, over whatever is at its path."""
    carried = {key: fact.written[key] for key in _CARRIED_KEYS if key in fact.written}
    try:
        content = render_document(replace(canonical(fact), written=carried)).decode()
    except UnicodeEncodeError:
        raise invalid("the fact holds half of a surrogate pair, which is not text") from None
    repo.server.send("PUT", repo.fact_route(fact.path), json={"content": content})


def bare_ref(repo: Repo, ref: str) -> str:
    """Take off the `kb://ID/` that the server puts before a ref to one of the repo's own facts."""
    return ref.removeprefix(f"kb://{repo.id}/")


def root_for_writing(repo: Repo, paths: list[str]) -> str:
    """Return the root that new facts need. The server accepts any other, and never lists them."""
    if paths:
        return repo.root_among(paths)
    with contextlib.suppress(KnomitError):
        return root_of_empty_repo(repo) or ROOT
    return ROOT


def check_writable(server: Server, repo: Repo | None) -> None:
    """Refuse a read-only server or repo, whose own 403 would read as a demand for a login."""
    if server.about().is_read_only:
        place = f"the knomit server at {server.address}"
    elif repo and not repo.is_writable:
        place = f'repo "{repo.name}" at {server.address}'
    else:
        return
    raise KnomitError("read_only", f"{place} is read-only, so nothing can be saved there")


def _spelling(ref: dict[str, str]) -> str:
    return (ref.get("kind") == "fact" and ref.get("path")) or ref["raw"]


def _as_yaml(key: str, value: Any) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}\n"
