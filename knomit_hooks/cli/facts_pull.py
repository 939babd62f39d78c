"""Copy a knomit server's facts to the local store, as files in .knomit/kb.

Each fact keeps its path. A file that differs is listed and left, unless you pass --force.
Nothing is deleted or committed, and a run that was stopped can be repeated. Exits 1 if any fact
was left or could not be copied.
"""

import argparse

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.cli.console import staged_progress_bar, warn
from knomit_hooks.cli.facts_access import TIMEOUT
from knomit_hooks.cli.facts_transfer import add_arguments as add_arguments
from knomit_hooks.cli.facts_transfer import conclude, find_ends
from knomit_hooks.facts.fact import ROOT
from knomit_hooks.project.address import LOCAL

EXAMPLE = "knomit-hooks facts pull https://knomit.example.com --repo shop"


def run(options: argparse.Namespace) -> int:
    # The other actions are spared the HTTP client.
    from knomit_hooks.memory.transfer.pull import pull
    from knomit_hooks.stores.server.rest import Server

    ends = find_ends(options)
    with Server(ends.address, TIMEOUT) as server, staged_progress_bar() as progress:
        name = ends.repo_name(server)
        if (repo := server.find_repo(name)) is None:
            raise KnomitError(
                "repo_not_found",
                f'the knomit server at {ends.address} has no repo "{name}"; name one with --repo',
            )
        store = ends.local_store(name)
        report = pull(store, repo, progress, force=options.force, dry_run=options.dry_run)
    warn(*store.sharing_warnings([ROOT]))
    return conclude(report, ends, store.name, LOCAL, options.dry_run)
