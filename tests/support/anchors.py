"""A project with facts, whose commands run in the test's own process, which is far quicker."""

import io
import json
import os
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from unittest import mock

from knomit_hooks.agents.api import agent_named
from knomit_hooks.anchors.marks import anchor_marks
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.cli.main import main
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.verdict import STALE, Verdict
from knomit_hooks.stores.api import Change
from knomit_hooks.stores.open import open_store

CART = """\
import tax


def total(items):
    # Prices are in cents.
    net = sum(item.price for item in items)
    return net + tax.on(net)


def is_free(items):
    return total(items) == 0
"""
TOTAL = "cart.py:4-7"


@contextmanager
def inside(box):
    """Give this process the folder and the environment that `box` gives its own."""
    with mock.patch.dict(os.environ, box.environment(), clear=True), chdir(box.project):
        yield


def run_here(box, *arguments):
    """Run `knomit-hooks`, and return its exit code, stdout and stderr."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with inside(box), redirect_stdout(out), redirect_stderr(err):
        try:
            code = main(list(arguments))
        except SystemExit as stop:
            code = stop.code
    printed, complaints = (stream.buffer.getvalue().decode() for stream in (out, err))
    assert "bug in knomit-claude" not in complaints, complaints
    return code, printed, complaints


class Shop:
    """`box`, with cart.py and tax.py committed. A fact's path is made from its title."""

    def __init__(self, box):
        self.box = box
        self._titles = []
        box.write("cart.py", CART)
        box.write("tax.py", "RATE = 0.2\n")
        box.commit()

    def run(self, *arguments):
        return run_here(self.box, *arguments)

    def ref(self, place):
        code, out, err = self.run("ref", "--uncommitted", place)
        assert code == 0, err
        return out.strip()

    def learn(self, title, *places, **fields):
        fields.setdefault("refs", [self.ref(place) for place in places])
        with self._store() as store:
            store.write([Change(None, Fact(self.path(title), title, "Why.", **fields))])
        self._titles.append(title)
        return self.path(title)

    def path(self, title):
        return f"kb/gotchas/shop/{title}.md"

    def read(self, title):
        with self._store() as store:
            return store.read(self.path(title))

    def edit(self, old, new, file="cart.py"):
        assert old in self.box.read(file)
        self.box.write(file, self.box.read(file).replace(old, new))

    def rows(self, *arguments):
        """Map each stale fact's title to its row."""
        _, out, err = self.run("stale", "--json", *arguments)
        assert err == ""
        return {row["title"]: row for row in json.loads(out)}

    def statuses(self, *arguments):
        return {title: row["status"] for title, row in self.rows(*arguments).items()}

    def marks(self, seconds=None, grade=STALE):
        facts = [self.read(title) for title in self._titles]
        with inside(self.box):
            deadline = None if seconds is None else Deadline(seconds)
            found = anchor_marks(agent_named().current_project(), facts, deadline)
        return {
            fact.title: [(mark.subject, mark.detail) for mark in marks]
            for fact in facts
            if (marks := Verdict(found[fact.path]).marks(grade))
        }

    def clone(self, *options):
        """Carry on in a fresh clone, which has only the objects that were committed."""
        target = self.box.home / "clones" / str(len(options)) / "shop"
        self.box.git("clone", "-q", *options, self.box.project.as_uri(), target)
        self.box.project = target

    @contextmanager
    def _store(self):
        with inside(self.box), open_store(agent_named().workspace().binding(), 10) as store:
            yield store
