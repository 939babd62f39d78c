"""Reading and writing whole facts on a server."""

import json
from collections.abc import Callable
from typing import Any

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks_block import lifted
from knomit_hooks.facts.fact import ORIGINS, ROOT, Fact
from knomit_hooks.facts.file import canonical, render_fact, tidy_body
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.facts.rules import check_whole, invalid
from knomit_hooks.stores.api import Receipt, unsupported
from knomit_hooks.stores.server.mcp_client import update_fields
from knomit_hooks.stores.server.rest import Repo, Server

# Keys of knomit's that we do not use, and carry along. All but the first are of later releases.
_CARRIED_KEYS = ("evidence_weight", "motifs", "expires", "context")
# Facts of any other type are all authored.
_ORIGINS_OF_TYPE = {"synthesis": ORIGINS, "hypothesis": ("authored", "discovered")}
_UPDATED = ("title", "body", "kind", "type", "domain", "confidence", "sources", "entities", "refs")
_SHA_256_DIGITS = 64


class ServerChanges:
    """Collects changes, and sends them one by one. Nothing keeps other writers out meanwhile.

    `find_root` gives the repo's root folder, or None if the server does not show it.
    """

    def __init__(self, repo: Repo, find_root: Callable[[], str | None]) -> None:
        check_writable(repo.server, repo)
        self._repo = repo
        self._find_root = find_root
        self._before: dict[str, Fact | None] = {}
        self._due: dict[str, Fact] = {}
        self.receipt = Receipt()
        # The facts that were put, changed or not, and that have checks or had.
        self.with_checks: dict[str, Fact] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._due)

    def read(self, path: str) -> Fact | None:
        if path not in self._before:
            self._before[path] = read_fact(self._repo, path)
        return self._before[path]

    def put(self, fact: Fact) -> None:
        check_whole(fact)
        before = self.read(fact.path)
        if before is None:
            _check_new_path(fact.path, self._find_root() or ROOT)
        if fact != before:
            self._due[fact.path] = fact
        if fact.checks or (before and before.checks):
            self.with_checks[fact.path] = fact

    def delete(self, path: str) -> None:
        raise unsupported("delete a fact")

    def can_cite(self, path: str) -> bool:
        """Leave it to the server, which alone knows what it once had, and refuses any other ref."""
        return True

    def apply(self) -> None:
        """Send the changes. Those before a failure stand."""
        for path, fact in self._due.items():
            self._send(self._before[path], fact)
        self.receipt = Receipt(self.paths)

    def _send(self, before: Fact | None, fact: Fact) -> None:
        if before is None:
            put_fact(self._repo, fact)
            if self._find_root() is None:
                check_assumed_root(self._repo, fact.path)
        elif fact == before.replace(refs=fact.refs, entities=fact.entities):
            update_fields(self._repo, fact.path, {"refs": fact.refs, "entities": fact.entities})
        else:
            replace_fact(self._repo, before, fact)


def read_fact(repo: Repo, path: str) -> Fact | None:
    """Fetch a fact, or None. Its refs to facts of the same repo come back as bare paths."""
    row = repo.fact_row(path)
    if row is None:
        return None
    fact = Fact(
        path,
        row["title"].strip(),
        tidy_body(row.get("body", "")),
        type=row.get("type") or "observation",
        domain=row.get("domain") or [],
        confidence=row.get("confidence", 0),
        sources=int(row.get("sources", 0)),
        origin=row.get("origin") or _listed_origin(repo, path, row.get("type", "")),
        entities=row.get("entities") or [],
        refs=[bare_ref(repo, _spelling(ref)) for ref in row.get("refs") or []],
        written={key: _as_yaml(key, row[key]) for key in _CARRIED_KEYS if row.get(key)},
        expired=row.get("expired", False),
    )
    return lifted(fact)


def put_fact(repo: Repo, fact: Fact) -> None:
    """Write a fact in knomit's canonical form, over whatever is at its path."""
    carried = {key: fact.written[key] for key in _CARRIED_KEYS if key in fact.written}
    try:
        content = render_fact(canonical(fact).replace(written=carried)).decode()
    except UnicodeEncodeError:
        raise invalid("the fact holds half of a surrogate pair, which is not text") from None
    try:
        repo.server.send("PUT", repo.fact_route(fact.path), data={"content": content})
    except KnomitError as error:
        if error.reason == "fact_refused" and (file := _sha256_anchor(fact)):
            raise KnomitError(
                error.reason,
                f"a knomit server accepts only SHA-1 anchors, and the one to {file} is SHA-256; "
                "take it out of `refs`, and name the file in `entities`",
            ) from error
        raise


def replace_fact(repo: Repo, before: Fact, fact: Fact) -> None:
    """Write a fact over `before`, keeping what the server holds and REST does not show.

    Only the update tool keeps that, `evidence_weight` for one. A PUT is for what it cannot do.
    """
    if can_update(before, fact):
        try:
            sent = canonical(fact)
            update_fields(repo, fact.path, {name: getattr(sent, name) for name in _UPDATED})
        except KnomitError as error:
            # A PUT takes a path that is outside the ontology.
            if "validate path" not in str(error):
                raise
        else:
            return
    put_fact(repo, fact.replace(written=before.written | fact.written))


def can_update(before: Fact, fact: Fact) -> bool:
    """Say whether the update tool can turn `before` into `fact`: it sets no origin or later key."""
    is_discovered = {one.origin == "discovered" for one in (before, fact)}
    keeps_origin = len(is_discovered) == 1 and before.origin in _origins_for(fact.type)
    later_keys = fact.written.keys() & _CARRIED_KEYS[1:]
    if before.type == "synthesis":
        # Its weight is not given up for a key that the server may not even know.
        later_keys &= before.written.keys()
    keeps_keys = all(fact.written[key] == before.written.get(key) for key in later_keys)
    return keeps_origin and keeps_keys and not _sha256_anchor(fact)


def bare_ref(repo: Repo, ref: str) -> str:
    """Take off the `kb://ID/` that the server puts before a ref to one of the repo's own facts."""
    return ref.removeprefix(f"kb://{repo.id}/")


def check_assumed_root(repo: Repo, path: str) -> None:
    """Raise unless the fact just put at `path` is listed. One outside the root never is."""
    if not repo.lists(path):
        raise KnomitError(
            "unknown_root",
            f"the knomit server at {repo.server.address} accepted {text.one_line(path, 200)} but "
            f"does not list it, so its root folder may not be {ROOT}; save one fact there with "
            "/knomit-remember, whose path will show the root, and run this again",
        )


def check_writable(server: Server, repo: Repo | None) -> None:
    """Refuse a read-only server or repo, whose own 403 would read as a demand for a login."""
    if server.about().is_read_only:
        place = f"the knomit server at {server.address}"
    elif repo and not repo.is_writable:
        place = f'repo "{repo.name}" at {server.address}'
    else:
        return
    raise KnomitError("read_only", f"{place} is read-only, so nothing can be saved there")


def _check_new_path(path: str, root: str) -> None:
    """Refuse a path that the server would accept, and then never list or never read."""
    below = path.removeprefix(root)
    if not (below[:1] == "/" and below.endswith(".md")) or "/." in below or not below.islower():
        raise KnomitError(
            "invalid_path",
            f'"{text.one_line(path, 200)}" is not the path of a fact, which looks like '
            f"{root}/TOPIC/CATEGORY/NAME.md, in lower case, and has no part that "
            "starts with a dot",
        )


def _origins_for(type: str) -> tuple[str, ...]:
    return _ORIGINS_OF_TYPE.get(type, ("authored",))


def _listed_origin(repo: Repo, path: str, type: str) -> str:
    """Find by the listing's filter an origin that a fact's reply leaves out, or return ""."""
    found = [name for name in _ORIGINS_OF_TYPE.get(type, ()) if repo.lists(path, origin=name)]
    return found[0] if len(found) == 1 else ""


def _sha256_anchor(fact: Fact) -> str | None:
    """Name a file that `fact` anchors with SHA-256 hashes, if there is one."""
    anchors = filter(None, map(parse_ref, fact.refs))
    return next((text.one_line(a.path) for a in anchors if len(a.blob) == _SHA_256_DIGITS), None)


def _spelling(ref: dict[str, str]) -> str:
    return (ref.get("kind") == "fact" and ref.get("path")) or ref["raw"]


def _as_yaml(key: str, value: Any) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}\n"
