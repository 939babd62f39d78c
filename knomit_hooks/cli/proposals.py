"""Review the lessons that conversations have proposed.

In Claude Code, /octopus:review-proposals takes you through these commands.
"""

import argparse
import os
from collections.abc import Callable

from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.cli import proposal_views
from knomit_hooks.cli.console import print_json, progress_bar, settings_of, warn
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.proposals.dispositions import ARCHIVED, DISCARDED, PROMOTED
from knomit_hooks.proposals.folder import ProposalFolder
from knomit_hooks.proposals.queue import Queue, decide

EXAMPLE = "knomit-hooks proposals list"

_AFTERWARDS = {
    PROMOTED: "If it happens again, it comes back flagged.",
    ARCHIVED: "It comes back only if it happens again.",
    DISCARDED: "It will not come back.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(
        example: str, summary: str, perform: Callable[[argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        action = actions.add_parser(
            example.split()[0],
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  knomit-hooks proposals {example}",
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        action.set_defaults(perform=perform)
        return action

    listing = add("list --json", "list what is waiting, best first", _list)
    listing.add_argument("--json", action="store_true", help="print JSON, for scripts")
    show = add("show 3f9a1c2e", "show the evidence for one, and where it might belong", _show)
    promote = add("promote 3f9a1c2e --to CLAUDE.md", "record that you wrote it down", _promote)
    archive = add("archive 3f9a1c2e", "set it aside until it happens again", _archive)
    discard = add("discard 3f9a1c2e", "drop it, and any like it, for good", _discard)
    for action in (show, promote, archive, discard):
        action.add_argument("id", metavar="ID", help="an id from `proposals list`")
    promote.add_argument(
        "--to", metavar="WHERE", required=True, help="where you wrote it: a path, or `knomit`"
    )
    add("backfill", "fill the queue from this project's earlier conversations", _backfill)


def run(options: argparse.Namespace) -> int:
    options.perform(options)
    return 0


def _list(options: argparse.Namespace) -> None:
    items = _read_queue(_folder()).waiting()
    if options.json:
        print_json([proposal_views.as_json(item) for item in items])
    else:
        print(proposal_views.listing(items))


def _show(options: argparse.Namespace) -> None:
    folder = _folder()
    print(proposal_views.details(_read_queue(folder).find(options.id), folder))


def _promote(options: argparse.Namespace) -> None:
    if not (where := text.one_line(options.to)):
        raise UsageError("--to is empty; say where you wrote the lesson, as in --to CLAUDE.md")
    _decide(options.id, PROMOTED, where)


def _archive(options: argparse.Namespace) -> None:
    _decide(options.id, ARCHIVED)


def _discard(options: argparse.Namespace) -> None:
    _decide(options.id, DISCARDED)


def _decide(identifier: str, decision: str, where: str | None = None) -> None:
    item = decide(_folder(), identifier, decision, where)
    print(f"{decision.capitalize()} {item.id}{f' to {where}' if where else ''}: {item.text}")
    print(_AFTERWARDS[decision])


def _backfill(options: argparse.Namespace) -> None:
    from knomit_hooks.claude.history import history_folder
    from knomit_hooks.proposals.backfill import backfill

    project = current_project()
    settings = settings_of(project)
    with progress_bar("Reading transcripts") as report:
        result = backfill(project, settings, report)
    warn(*result.warnings)
    if not result.transcripts:
        print(f"There is no transcript of {project.root} in {os.path.join(history_folder(), '')}.")
        return
    read = text.counted(result.transcripts, "transcript")
    print(f"Read {read} and added {text.counted(result.findings, 'finding')}.")
    if result.findings:
        print(proposal_views.NEXT_STEP)


def _folder() -> ProposalFolder:
    return ProposalFolder(current_project())


def _read_queue(folder: ProposalFolder) -> Queue:
    queue = Queue(folder)
    warn(*queue.warnings)
    return queue
