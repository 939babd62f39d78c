"""`ref`, which prints anchors. It stands apart from `facts`, since it needs no store."""

import argparse
import os
import re

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.anchors.cite import cite
from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli.commands import Command
from knomit_hooks.project.binding import Binding


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "places", metavar="FILE[:A-B]", nargs="+", help="a file, with a line or a range of lines"
    )
    parser.add_argument(
        "--uncommitted",
        action="store_true",
        help="pin the file as it is on the disk, so that code and fact can share a commit",
    )


def _run(options: argparse.Namespace) -> int:
    # All are made first, so that the lines printed always match the files given.
    anchors = [
        cite(*split_place(place), binding_at, options.uncommitted) for place in options.places
    ]
    print(*anchors, sep="\n")
    return 0


def binding_at(folder: str) -> Binding:
    agent = agent_named()
    return Workspace(agent, agent.locate_project(folder)).binding()


def split_place(place: str) -> tuple[str, tuple[int, int] | None]:
    """Split FILE[:A-B] into the file and its lines."""
    file, colon, lines = place.rpartition(":")
    match = re.fullmatch(r"L?([0-9]{1,9})(?:-L?([0-9]{1,9}))?", lines)
    if os.path.exists(place) or not colon or not (match or os.path.exists(file)):
        return place, None
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= last:
        raise UsageError(f'"{lines}" is not a range of lines; write FILE:10-24, counting from 1')
    return file, (first, last)


REF = Command(
    description="""\
Print the anchors that cite files, or some of their lines, for a fact's `refs`: one a line.""",
    example="knomit-hooks ref src/cart.py:10-24",
    add_arguments=_add_arguments,
    run=_run,
)
