"""Print the anchor that cites a committed file, or some of its lines, for a fact's `refs`."""

import argparse
import os
import re

from knomit_hooks.base.errors import UsageError
from knomit_hooks.knomit.anchors.cite import cite

EXAMPLE = "knomit-hooks ref src/cart.py:10-24"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "place", metavar="FILE[:A-B]", help="a file, with a line or a range of lines"
    )


def run(options: argparse.Namespace) -> int:
    print(cite(*_split(options.place)))
    return 0


def _split(place: str) -> tuple[str, tuple[int, int] | None]:
    file, colon, lines = place.rpartition(":")
    match = re.fullmatch(r"L?([0-9]{1,9})(?:-L?([0-9]{1,9}))?", lines)
    if os.path.exists(place) or not colon or not (match or os.path.exists(file)):
        return place, None
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= last:
        raise UsageError(f'"{lines}" is not a range of lines; write FILE:10-24, counting from 1')
    return file, (first, last)
