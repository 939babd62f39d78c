"""Save a new fact, and print its path.

Cited code need not be committed: commit it together with the fact. A principle applies to all
work in the project, and every conversation is told it.
"""

import argparse
import contextlib
import os
import posixpath

from knomit_hooks.anchors.cite import cite
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.cli.console import warn
from knomit_hooks.cli.facts_access import open_facts
from knomit_hooks.cli.ref import split_place
from knomit_hooks.facts import rules
from knomit_hooks.facts.fact import ROOT, TOPICS, Fact, topic_of
from knomit_hooks.facts.file import tidy_body
from knomit_hooks.project.root import Project, names_in_project
from knomit_hooks.stores.api import Store

EXAMPLE = 'knomit-hooks facts add "Totals are in cents" --topic invariants --cite src/cart.py:10-24'

_NO_CATEGORY = "general"
# A cited file that can have no anchor for one of these reasons is named in the fact instead.
_NO_ANCHOR = {
    "not_in_git": "it is not in a git repository",
    "no_commit": "the repository has no commit yet",
    "shallow_clone": "this is a shallow clone",
    "uncommitted": "git ignores it",
}
_LIKELY_REPEATS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="the claim, in one line")
    parser.add_argument("--topic", required=True, help=f"one of {', '.join(TOPICS)}")
    parser.add_argument(
        "--category",
        metavar="C",
        help=f"the area, such as billing/refunds (default: {_NO_CATEGORY})",
    )
    parser.add_argument("--body", metavar="TEXT", default="", help="the reasons and the details")
    parser.add_argument(
        "--cite",
        metavar="FILE[:A-B]",
        action="append",
        default=[],
        help="anchor the fact to a file, or to some of its lines; can be repeated",
    )


def run(options: argparse.Namespace) -> int:
    # The topic and the category are checked before any server is asked.
    path = rules.new_path(options.topic, options.category or _NO_CATEGORY, options.title)
    with open_facts() as opened:
        fact = _draft(opened.project, path, options)
        rules.check_fact(fact)
        store = opened.store
        fact = fact.replace(path=store.root() + path.removeprefix(ROOT))
        if repeated := _find_repeat(store, fact):
            warn("this very fact is saved already, so nothing was added")
            print(repeated)
            return 0
        store.write(fact)
        print(fact.path)
        with contextlib.suppress(KnomitError):
            warn(*store.check().warnings)
    return 0


def _draft(project: Project, path: str, options: argparse.Namespace) -> Fact:
    citations = [_citation(project, place) for place in options.cite]
    fact = Fact(
        path,
        options.title.strip(),
        tidy_body(options.body),
        domain=["/".join(path.split("/")[2:-1])] if options.category else [],
        entities=list(dict.fromkeys(file for file, _ in citations if file)),
        refs=list(dict.fromkeys(ref for _, ref in citations if ref)),
    )
    if topic_of(path) == "principles":
        return fact.replace(type="policy", domain=["global"], entities=["designer", *fact.entities])
    return fact


def _citation(project: Project, place: str) -> tuple[str | None, str | None]:
    """Return the project's name for the file in FILE[:A-B], and its anchor. It may lack one."""
    file, lines = split_place(place)
    name = next(iter(names_in_project(project, os.path.abspath(file))), None)
    try:
        ref = cite(file, lines, uncommitted=True)
    except KnomitError as error:
        if error.reason not in _NO_ANCHOR or not (name and os.path.exists(file)):
            raise
        warn(f"{name} is named in the fact, but has no anchor: {_NO_ANCHOR[error.reason]}")
        return name, None
    # A path that is not there from the working folder was found from the checkout's top.
    return name if os.path.exists(file) else ref.path, str(ref)


def _find_repeat(store: Store, fact: Fact) -> str | None:
    """Return the path of a fact that equals this one, so that running it twice saves it once."""
    folder = posixpath.dirname(fact.path)
    for other in store.search(fact.title, _LIKELY_REPEATS):
        if posixpath.dirname(other.path) == folder and other == fact.replace(path=other.path):
            return other.path
    return None
