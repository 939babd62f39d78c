"""Say that facts still hold, and renew their anchors.

An anchor follows its file and its lines to where they now are, committed or not, and a file that
the fact only names gets one. Exits 1 if a fact could not be confirmed.
"""

import argparse
import sys
from collections.abc import Iterable

from knomit_hooks.anchors.lines import describe_span
from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli.facts_access import open_facts
from knomit_hooks.facts.fact import describe
from knomit_hooks.memory.confirm import Confirmation, Confirmer

EXAMPLE = "knomit-hooks facts confirm kb/gotchas/cart/totals-are-in-cents-3f2a9c1e.md"

_NEWLY_ANCHORED = (
    "which it only named. Any change to that file's code now makes the fact stale; "
    "/knomit-update can narrow the anchor to some lines"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("facts", metavar="FACT", nargs="*", help="a fact's path, as `stale` prints")
    parser.add_argument(
        "--cosmetic",
        action="store_true",
        help="instead, renew every anchor where only comments or layout changed",
    )


def run(options: argparse.Namespace) -> int:
    if bool(options.facts) == options.cosmetic:
        raise UsageError("give either the facts to confirm or --cosmetic; `stale` lists them")
    with open_facts() as facts:
        confirmer = Confirmer(facts.project, facts.binding, facts.store)
        if options.cosmetic:
            return _report(confirmer.confirm_cosmetic(facts.listing()))
        # All are read first, so that a mistyped path changes nothing.
        named = {fact.path: fact for fact in map(facts.find, options.facts)}
        return _report(confirmer.confirm(list(named.values())))


def _report(results: Iterable[Confirmation]) -> int:
    refusals = []
    for fact, renewed, added, left, refusal in results:
        name = describe(fact.path, fact.title)
        refusals.append(refusal)
        if refusal:
            print(f"knomit-hooks: cannot confirm {name}: {text.one_line(refusal)}", file=sys.stderr)
            continue
        print(f"Confirmed {name}" if renewed else f"Nothing to renew in {name}")
        for ref in renewed:
            lines = describe_span(ref.lines) if ref.lines else "the whole file"
            print(
                f"  cites {text.one_line(ref.path)}, {_NEWLY_ANCHORED if ref in added else lines}"
            )
        for file, reason in left:
            print(f"  left {text.one_line(file)} as it was: {reason}")
    if not refusals:
        print("No anchor has a cosmetic change.")
    return 1 if any(refusals) else 0
