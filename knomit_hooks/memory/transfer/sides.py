"""The two sides of a transfer, read into a form in which their facts can be compared."""

import time
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from knomit_hooks.base import reasons
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact, is_fact_ref
from knomit_hooks.facts.refs import is_file_ref
from knomit_hooks.stores.api import Unreadable
from knomit_hooks.stores.local.folder import FactFolder
from knomit_hooks.stores.server.facts import bare_ref, read_fact
from knomit_hooks.stores.server.mcp_client import root_of_empty_repo
from knomit_hooks.stores.server.rest import (
    Repo,
    in_parallel,
    kept_changing,
    list_facts,
    or_its_fault,
)

# Called with what is being done, how many are done, and how many there are.
StagedProgress = Callable[[str, int, int], None]

WAITING = "Waiting for the server to finish indexing"
INDEXING_SECONDS = 20

_INDEXING_POLL = 0.25
_COMPARED = ("title", "type", "domain", "confidence", "sources", "entities", "checks")


@dataclass
class TransferReport:
    """What became of each fact, by its path. After a dry run, what would have.

    `different` gives the fields that differ, for facts that were left alone. `retracted` were left
    because the other side has retracted them. `flawed` says what is amiss with some of the facts
    that were added or replaced, and `notes` are on those that were copied with a change.
    """

    created_repo: bool = False
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    different: dict[str, list[str]] = field(default_factory=dict)
    retracted: list[str] = field(default_factory=list)
    flawed: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return not (self.different or self.retracted or self.flawed or self.failed)


def key_of(path: str, root: str) -> str:
    """Return what identifies a fact on both sides: its path below the root, in lower case.

    A server cannot update a fact whose path has upper case, and macOS may decompose accents.
    """
    return unicodedata.normalize("NFC", path.removeprefix(f"{root}/").lower())


class LocalSide:
    """The fact files, by key. `paths` also has those that cannot be read, and `problems` why."""

    def __init__(self, folder: FactFolder, progress: StagedProgress) -> None:
        stamps, skipped, _ = folder.scan()
        self.paths: dict[str, str] = {}
        self.facts: dict[str, Fact] = {}
        self.problems = {entry.file: entry.problem for entry in skipped}
        # Of two paths that differ only in case, the lower-case one sorts last and is taken.
        for done, path in enumerate(sorted(stamps, reverse=True)):
            progress("Reading files", done, len(stamps))
            if file := folder.load_listed(path):
                self._add(path, file.content)

    def _add(self, path: str, content: Fact | Unreadable) -> None:
        key = key_of(path, ROOT)
        if (twin := self.paths.setdefault(key, path)) != path:
            self.problems[path] = f"a server cannot tell its path from {twin}; rename one"
        elif isinstance(content, Unreadable):
            self.problems[path] = f"line {content.line}: {content.problem}"
        else:
            self.facts[key] = content


class ServerSide:
    """A repo's facts, listed once it is indexed. `paths` has those below the root, by key.

    With no facts to show the root, it is assumed until `ask_for_root` learns it.
    """

    def __init__(self, repo: Repo, progress: StagedProgress) -> None:
        self.repo = repo
        self.listed, is_whole = _list_once_indexed(repo, progress)
        # A fact that the listing missed would be taken for new, and overwritten.
        if not is_whole:
            raise kept_changing(repo)
        self.root = repo.root_among(list(self.listed))
        self.is_root_assumed = not self.listed
        below = (path for path in sorted(self.listed) if path.startswith(f"{self.root}/"))
        self.paths = {key_of(path, self.root): path for path in below}

    def ask_for_root(self) -> None:
        """Replace an assumed root with the server's own, if it will tell."""
        if self.is_root_assumed and (root := root_of_empty_repo(self.repo)):
            self.root, self.is_root_assumed = root, False

    def read(self, path: str) -> Fact | None:
        """Fetch a fact, or None if there is none. Raise for one that is listed and unreadable."""
        if (fact := read_fact(self.repo, path)) or path not in self.listed:
            return fact
        raise self._unreadable(path)

    def fetch(
        self, keys: list[str], on_each: Callable[[int], None]
    ) -> dict[str, Fact | KnomitError]:
        """Fetch listed facts by key, counting them to `on_each`. One that fails gives its cause."""
        fetched = {}
        for key, fact in zip(keys, in_parallel(or_its_fault(self._listed), keys), strict=True):
            fetched[key] = fact
            on_each(len(fetched))
        return fetched

    def _listed(self, key: str) -> Fact | KnomitError:
        return read_fact(self.repo, self.paths[key]) or self._unreadable(self.paths[key])

    def _unreadable(self, path: str) -> KnomitError:
        # A fact whose file has upper case in its path is listed with no date.
        is_dated = self.listed[path].committed_at
        advice = "run this again" if is_dated else "give its file a lower-case path there"
        return KnomitError("fact_not_found", f"the server lists it, but cannot read it; {advice}")


def _list_once_indexed(repo: Repo, progress: StagedProgress) -> tuple[dict[str, Fact], bool]:
    deadline = Deadline(INDEXING_SECONDS)
    while True:
        try:
            return list_facts(repo)
        except KnomitError as error:
            if error.reason != reasons.SERVER_INDEXING or deadline.has_passed():
                raise
        progress(WAITING, INDEXING_SECONDS - int(deadline.seconds_left()), INDEXING_SECONDS)
        time.sleep(_INDEXING_POLL)


def as_on_server(fact: Fact, root: str, repo: Repo | None, paths: dict[str, str]) -> Fact:
    """Return a local fact with the path, and the refs to facts, that it has on a server.

    `paths` are the server's own, by key. A server refuses a file's bare path as a ref, so that
    becomes an entity.
    """

    def moved(path: str) -> str:
        key = key_of(path, ROOT)
        return paths.get(key, f"{root}/{key}") if path.startswith(f"{ROOT}/") else path

    named = [ref for ref in fact.refs if is_file_ref(ref)]
    refs = [moved(bare_ref(repo, ref) if repo else ref) for ref in fact.refs if ref not in named]
    entities = fact.entities + [name for name in dict.fromkeys(named) if name not in fact.entities]
    return fact.replace(path=moved(fact.path), refs=refs, entities=entities)


def differences(ours: Fact, theirs: Fact, optional_refs: Container[str] = ()) -> list[str]:
    """Name the fields in which a server's fact differs from ours. It may lack `optional_refs`."""
    fields = [name for name in _COMPARED if getattr(ours, name) != getattr(theirs, name)]
    # A server trims the first line's indentation too.
    if ours.body.strip() != theirs.body.strip():
        fields.append("body")
    # Rewriting a synthesis, a server may turn `authored` into its default, `distilled`.
    if (ours.origin == "discovered") != (theirs.origin == "discovered"):
        fields.append("origin")
    if set(theirs.refs) != {r for r in ours.refs if r in theirs.refs or r not in optional_refs}:
        fields.append("refs")
    return fields


def cited_facts(fact: Fact) -> list[str]:
    """List the paths of the facts that `fact` cites in its own store."""
    return list(filter(is_fact_ref, fact.refs))
