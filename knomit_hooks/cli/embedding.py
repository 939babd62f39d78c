"""`facts index`."""

import argparse

from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, progress_bar


def _index(options: argparse.Namespace) -> int:
    with open_memory() as memory:
        if not memory.can_embed:
            print("Nothing to do: the project's server does its own searching.")
            return 0
        memory.fetch_model()
        with progress_bar("Embedding facts") as progress:
            facts, new = memory.embed(progress)
    print(f"Search by meaning is ready: {text.counted(facts, 'fact')}, {new} newly embedded.")
    return 0


INDEX = Command(
    description="""\
Make the local store searchable by meaning. Needs the extra knomit-claude[semantic].

The first run downloads a 23 MB model from huggingface.co, unless KNOMIT_MODEL_DIR names a folder
that holds it. Then each fact that has no vector gets one. An interrupted run goes on where it was.
""",
    example="knomit-hooks facts index",
    add_arguments=lambda parser: None,
    run=_index,
)
