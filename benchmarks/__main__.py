"""Print every figure, or those of the named groups. Exits 1 if a target is missed."""

import argparse
import importlib
import os
import platform

from benchmarks.harness import Figure

GROUPS = (
    "hooks",
    "reads",
    "agents",
    "local",
    "search",
    "meaning",
    "stale",
    "checks",
    "proposals",
    "transcripts",
    "history",
    "review",
    "report",
    "relay",
    "context",
)


def as_row(figure: Figure) -> str:
    bounds = (("≤", figure.at_most), ("≥", figure.at_least))
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
    digits = 0 if figure.value >= 20 or figure.value == int(figure.value) else 2
    result = f"{figure.value:.{digits}f} {figure.unit}" + ("" if figure.is_met else " (missed)")
    return f"| {figure.name} | {result} | {target} | {figure.note} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups).difference(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| What | Result | Target | Notes |\n|---|---|---|---|")
    missed = 0
    for group in groups:
        for figure in importlib.import_module(f"benchmarks.{group}").measure():
            print(as_row(figure), flush=True)
            missed += not figure.is_met
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
