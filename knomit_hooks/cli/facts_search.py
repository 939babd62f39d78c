"""Find the facts that best match some words, the best first."""

import argparse

from knomit_hooks.anchors.marks import stale_marks
from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli import facts_views
from knomit_hooks.cli.console import positive_number, print_json
from knomit_hooks.cli.facts_access import open_facts

EXAMPLE = 'knomit-hooks facts search "rounding of refunds" --limit 5'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="TEXT", nargs="+", help="plain words, or a question")
    parser.add_argument(
        "--limit",
        metavar="N",
        type=positive_number,
        default=10,
        help="show at most N facts (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> int:
    if not (words := text.one_line(" ".join(options.words))):
        raise UsageError("give some words to search for; `knomit-hooks facts list` shows all")
    with open_facts() as opened:
        facts = opened.store.search(words, options.limit)
        opened.warn_of_unreadable()
    marks = stale_marks(opened.project, facts)
    if options.json:
        print_json([facts_views.whole_as_json(fact, marks) for fact in facts])
    elif facts:
        facts_views.print_facts(facts, marks)
        facts_views.print_summary(*facts_views.stale_advice(marks))
    else:
        facts_views.print_lines("No fact matches. Try other words, or `knomit-hooks facts list`.")
    return 0
