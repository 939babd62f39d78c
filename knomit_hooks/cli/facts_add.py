"""Save a new fact, and print its path.

Cited code need not be committed: commit it together with the fact. A principle applies to all
work in the project, and every conversation is told it.
"""

import argparse
import contextlib
import os
from dataclasses import replace

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import names_in_project
from knomit_hooks.cli.console import warn
from knomit_hooks.cli.facts_access import open_facts
from knomit_hooks.cli.ref import split_place
from knomit_hooks.knomit import rules
from knomit_hooks.knomit.anchors.cite import cite
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.fact_file import tidy_body
from knomit_hooks.knomit.facts import ROOT, TOPICS, topic_of
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.knomit.store import Store

EXAMPLE = 'knomit-hooks facts add "Totals are in cents" --topic invariants --cite src/cart.py:10-24'

_NO_CATEGORY = "general"
# A cited file that can have no anchor for one of these reasons is named in the fact instead.
_NO_ANCHOR_YET = {
    "not_in_git": "it is not in a git repository",
    "no_commit": "the repository has no commit yet",
    "shallow_clone": "this is a shallow clone",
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
        fact = _draft(path, options)
        rules.check_fact(fact)
        store = opened.store
        if repeated := _find_repeat(store, fact):
            warn("this very fact is saved already, so nothing was added")
            print(repeated)
            return 0
        fact = replace(fact, path=store.root() + path.removeprefix(ROOT))
        store.write(fact)
        print(fact.path)
        with contextlib.suppress(KnomitError):
            warn(*store.check().warnings)
    return 0


def _draft(path: str, options: argparse.Namespace) -> Document:
    citations = [_citation(place) for place in options.cite]
    fact = Document(
        path,
        options.title.strip(),
        tidy_body(options.body),
        domain=["/".join(path.split("/")[2:-1])] if options.category else [],
        entities=list(dict.fromkeys(file for file, _ in citations)),
        refs=list(dict.fromkeys(ref for _, ref in citations if ref)),
    )
    if topic_of(path) == "principles":
        return replace(
            fact, type="policy", domain=["global"], entities=["designer", *fact.entities]
        )
    return fact


def _citation(place: str) -> tuple[str, str | None]:
    """Return the name of the file in FILE[:A-B], and its anchor if it can have one."""
    file, lines = split_place(place)
    try:
        ref = cite(file, lines, uncommitted=True)
    except KnomitError as error:
        names = names_in_project(current_project(), os.path.abspath(file))
        if error.reason not in _NO_ANCHOR_YET or not names:
            raise
        warn(f"{names[0]} is named in the fact, but has no anchor: {_NO_ANCHOR_YET[error.reason]}")
        return names[0], None
    return ref.path, str(ref)


def _find_repeat(store: Store, fact: Document) -> str | None:
    """Return the path of a fact that equals this one, so that running it twice saves it once."""
    folder = fact.path.removeprefix(ROOT).rpartition("/")[0]
    for other in store.search(fact.title, _LIKELY_REPEATS):
        if other.path.rpartition("/")[0].endswith(folder) and other == replace(
            fact, path=other.path
        ):
            return other.path
    return None
