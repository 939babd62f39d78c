"""The handle that a test holds: it seeds the state, watches requests and injects faults."""

import contextlib
import json
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.loopback import LoopbackServer
from tests.support.sandbox import FIXTURES, REPOSITORY
from tests.support.standin import rest
from tests.support.standin.store import Lens, Repo, Store

_RECORDED_IDS = {"shop": "889474a933cf", "platform": "b4bdcd52a6b6"}


class StandIn(LoopbackServer):
    """A stand-in server, which four attributes steer.

    requests   all that has arrived, oldest first
    delay      seconds added to each request
    intercept  called with each request first; returns None to go on, or a Reply or a fault
    sse        whether MCP requests are answered with an event stream
    """

    def __init__(self, port=0, socket_path=None, ssl_context=None):
        super().__init__(port, socket_path, ssl_context)
        self.requests = []
        self.delay = 0
        self.intercept = None
        self.sse = False
        self._store = Store()
        self._lock = threading.Lock()

    def answer(self, request):
        self.requests.append(request)
        if self.delay:
            self.stopped.wait(self.delay)
        intercept = self.intercept
        return (intercept and intercept(request)) or self.respond(request)

    def respond(self, request):
        """Act on a request as the server would. An `intercept` may call this and then fail."""
        with self._lock:
            return rest.route(self._store, request, self.sse)

    def configure(self, root="kb", is_read_only=False):
        """Change the server's settings. `root` is the folder of facts in each new repo."""
        self._store.root, self._store.is_read_only = root, is_read_only

    def add_repo(self, name, root=None, preset="code"):
        with self._lock:
            self._store.repos[name] = Repo(name, root or self._store.root, preset)

    def repo(self, name):
        """Return a repo's state, for a test to look at."""
        return self._store.repos[name]

    def add_lens(self, name, write, reads=()):
        with self._lock:
            repos = self._store.repos
            self._store.lenses[name] = Lens(name, repos[write], [repos[read] for read in reads])

    def put(self, repo, path, title, **fields):
        """Create or replace a fact, with none of the checks that learning makes."""
        with self._lock:
            self._store.repos[repo].put(path, title, **fields)

    def retract(self, repo, path):
        with self._lock:
            self._store.repos[repo].retract(path)

    def start_indexing(self, repo, listed=()):
        """Leave all but `listed` out of every listing. A fact can still be read by its path."""
        self._store.repos[repo].indexed = set(listed)

    def finish_indexing(self, repo):
        self._store.repos[repo].indexed = None

    def load_facts(self, path):
        for line in Path(path).read_bytes().splitlines():
            fact = json.loads(line)
            if fact["repo"] not in self._store.repos:
                self.add_repo(fact["repo"])
            self.put(**fact)

    def load_corpus(self):
        """Take on the state that the recordings were made in."""
        self.load_facts(FIXTURES / "knomit" / "corpus.jsonl")
        self.add_repo("empty")
        self.add_lens("storefront", "shop", ["platform"])
        self._store.lenses["storefront"].sources["platform"] = "platform-src"
        for name, recorded_id in _RECORDED_IDS.items():
            self._store.repos[name].id = recorded_id


@contextlib.contextmanager
def spawn(*arguments):
    """Yield the URL of a stand-in in its own process, where it takes none of the caller's time."""
    command = [sys.executable, "-m", "tests.support.standin", *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=REPOSITORY, stdin=pipe, stdout=pipe, text=True) as process:
        yield process.stdout.readline().strip()
