"""What the server holds: repos of facts, and lenses over them."""

import hashlib
import secrets
import time
from dataclasses import dataclass, field

AGENT_BRANCH = "agent/devbox-0a1b2c3d"


def now():
    return int(time.time())


@dataclass(frozen=True)
class Fact:
    path: str
    title: str
    body: str = ""
    kind: str = "epistemic"
    type: str = "observation"
    origin: str = "authored"
    domain: list = field(default_factory=list)
    entities: list = field(default_factory=list)
    refs: list = field(default_factory=list)
    confidence: float = 0.7
    sources: int = 1
    evidence_weight: float = 0
    committed_at: int = field(default_factory=now)
    operation: str = "learn"
    expired: bool = False

    @property
    def commit(self):
        return hashlib.sha1(repr(self).encode()).hexdigest()

    def row(self, *names):
        """Return some fields as a listing does, which leaves out what is empty or the default."""
        shown = {name: getattr(self, name) for name in ("path", "title", "type", "expired", *names)}
        if self.kind != "epistemic":
            shown["kind"] = self.kind
        return {name: value for name, value in shown.items() if value or name == "title"}


class Repo:
    def __init__(self, name, root="kb", preset="code"):
        self.name = name
        self.root = root
        self.preset = preset
        self.id = secrets.token_hex(6)
        self.uid = secrets.token_hex(13)
        self.facts = {}
        # What was written outside the root folder, or below a name that starts with a dot.
        self.unlisted = {}
        self.ever_held = set()
        # Each path's operations, oldest first.
        self.history = {}
        self.versions = {}
        # While it is indexing: the paths that listings have so far. None once it is ready.
        self.indexed = None
        self._committed()

    def put(self, path, title, **fields):
        operation = "update" if path in self.facts else "learn"
        self.facts[path] = Fact(path, title, **{"operation": operation} | fields)
        self.ever_held.add(path)
        self.history.setdefault(path, []).append(operation)
        self.versions.setdefault(path, []).append(self.facts[path])
        self._committed()
        return self.facts[path]

    def find(self, path):
        """Return a fact, or None. One with upper case in its path is listed, but never found."""
        return self.facts.get(path.lower()) or self.unlisted.get(path)

    def retract(self, path):
        del self.facts[path]
        self.history[path].append("retract")
        self._committed()

    def _committed(self):
        self.head = secrets.token_hex(20)
        self._newest_first = None

    def newest_first(self):
        if self._newest_first is None:
            self._newest_first = sorted(
                self.facts.values(), key=lambda fact: (-fact.committed_at, fact.path)
            )
        if self.indexed is not None:
            return [fact for fact in self._newest_first if fact.path in self.indexed]
        return self._newest_first

    def on_branch(self, branch):
        """Only the agent branch has facts."""
        return self if branch == AGENT_BRANCH else Repo(self.name, self.root, self.preset)


@dataclass
class Lens:
    """A repo's own MCP endpoint is a lens too, with one mount and perhaps another `branch`."""

    name: str
    write: Repo
    reads: list = field(default_factory=list)
    branch: str = AGENT_BRANCH
    sources: dict = field(default_factory=dict)
    created_at: int = field(default_factory=now)

    @property
    def mounts(self):
        return sorted({self.write, *self.reads}, key=lambda repo: repo.name)

    def source_of(self, repo):
        return {"source": self.sources[repo.name]} if repo.name in self.sources else {}


class Store:
    def __init__(self):
        self.repos = {}
        self.lenses = {}
        self.cursors = {}
        self.root = "kb"
        self.is_read_only = False
