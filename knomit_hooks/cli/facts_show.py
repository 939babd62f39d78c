"""Print one fact in full, and say whether the code that it cites has changed."""

import argparse

from knomit_hooks.anchors.marks import stale_marks
from knomit_hooks.cli import facts_views
from knomit_hooks.cli.console import print_json
from knomit_hooks.cli.facts_access import open_facts

EXAMPLE = "knomit-hooks facts show kb/gotchas/cart/totals-are-in-cents-3f2a9c1e.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fact", metavar="FACT", help="a fact's path, or its end, such as 3f2a9c1e")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> int:
    with open_facts() as opened:
        fact = opened.find(options.fact)
    marks = stale_marks(opened.project, [fact])
    if options.json:
        print_json(facts_views.whole_as_json(fact, marks))
    else:
        facts_views.print_fact(fact, marks)
        facts_views.print_summary(*facts_views.stale_advice(marks))
    return 0
