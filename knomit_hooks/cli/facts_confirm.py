"""Say that facts still hold, and renew their anchors.

An anchor follows its file and its lines to where they now are, committed or not, and a file that
the fact only names gets one. Exits 1 if a fact could not be confirmed.
"""

import argparse
import sys
from collections.abc import Iterable

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.cli.console import progress_bar, settings_of
from knomit_hooks.knomit.anchors.audit import REQUEST_TIMEOUT
from knomit_hooks.knomit.anchors.confirm import Confirmation, Confirmer
from knomit_hooks.knomit.anchors.lines import describe_span
from knomit_hooks.knomit.binding import find_binding
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.facts import describe
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.knomit.store import Store, open_store

EXAMPLE = "knomit-hooks facts confirm kb/gotchas/cart/totals-are-in-cents-3f2a9c1e.md"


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
    project = current_project()
    binding = find_binding(project, settings_of(project))
    with open_store(binding, REQUEST_TIMEOUT) as store:
        confirmer = Confirmer(project, binding, store)
        if options.cosmetic:
            with progress_bar("Reading facts") as progress:
                results = confirmer.confirm_cosmetic(progress)
        else:
            results = confirmer.confirm(_read_all(store, options.facts))
        return _report(results)


def _read_all(store: Store, paths: list[str]) -> list[Document]:
    """Read every fact first, so that a mistyped path changes nothing."""
    facts = {}
    for path in paths:
        if (fact := store.read(path)) is None:
            raise KnomitError(
                "fact_not_found",
                f"there is no fact {text.one_line(path, 300)}; `knomit-hooks stale` prints paths",
            )
        facts[fact.path] = fact
    return list(facts.values())


def _report(results: Iterable[Confirmation]) -> int:
    refusals = []
    for fact, renewed, left, refusal in results:
        name = describe(fact.path, fact.title)
        refusals.append(refusal)
        if refusal:
            print(f"knomit-hooks: cannot confirm {name}: {text.one_line(refusal)}", file=sys.stderr)
            continue
        print(f"Confirmed {name}" if renewed else f"Nothing to renew in {name}")
        for ref in renewed:
            lines = f", {describe_span(ref.lines)}" if ref.lines else ""
            print(f"  cites {text.one_line(ref.path)}{lines}")
        for file, reason in left:
            print(f"  left {text.one_line(file)} as it was: {reason}")
    if not refusals:
        print("No anchor has a cosmetic change.")
    return 1 if any(refusals) else 0
