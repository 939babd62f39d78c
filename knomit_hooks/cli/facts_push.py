"""Copy the local store's facts to a knomit server, creating the repo there if need be.

Each fact keeps its path, and is read back to check it. One that differs on the server is listed
and left, unless you pass --force. Nothing is deleted, and a run that was stopped can be
repeated. Exits 1 if any fact was left or could not be copied.
"""

import argparse

from knomit_hooks.cli.console import staged_progress_bar
from knomit_hooks.cli.facts_access import TIMEOUT
from knomit_hooks.cli.facts_transfer import add_arguments as add_arguments
from knomit_hooks.cli.facts_transfer import conclude, find_ends

EXAMPLE = "knomit-hooks facts push https://knomit.example.com --repo shop"


def run(options: argparse.Namespace) -> int:
    # The other actions are spared the HTTP client.
    from knomit_hooks.memory.transfer.push import push
    from knomit_hooks.stores.server.rest import Server

    ends = find_ends(options)
    with Server(ends.address, TIMEOUT) as server, staged_progress_bar() as progress:
        name = ends.repo_name(server)
        store = ends.local_store(name)
        report = push(store, server, name, progress, force=options.force, dry_run=options.dry_run)
    if report.created_repo:
        print(f'{"Would create" if options.dry_run else "Created"} repo "{name}".')
    return conclude(report, ends, name, str(ends.address), options.dry_run)
