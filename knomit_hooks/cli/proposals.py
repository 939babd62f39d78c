"""`knomit-hooks proposals`: the arguments of its actions, and what each prints."""

import argparse
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from knomit_hooks.agents import transcripts
from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import limits, reasons, text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.cli import proposal_views
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import print_json, progress_bar, warn
from knomit_hooks.lessons import review
from knomit_hooks.lessons.dispositions import ARCHIVED, DISCARDED, PROMOTED
from knomit_hooks.lessons.drafts import parse_draft
from knomit_hooks.lessons.folder import ProposalFolder
from knomit_hooks.lessons.history.moves import moves_of
from knomit_hooks.lessons.queue import Queue

if TYPE_CHECKING:
    from knomit_hooks.lessons.sifting import Sifting

_ROWS_IN_A_TERMINAL = 20
_LESSONS_IN_A_REVIEW = 20
_AFTERWARDS = {
    PROMOTED: "If it happens again, it comes back flagged.",
    ARCHIVED: "It comes back only if it happens again.",
    DISCARDED: "It will not come back.",
}
_AFTERWARDS_FOR_SEVERAL = {
    ARCHIVED: "Each comes back only if it happens again.",
    DISCARDED: "They will not come back.",
}
_VERDICT_HELP = """\
the verdict, on stdin:
  {"page": ID, "lessons": [{"text": TEXT, "entries": [ID, ...]}]}
  A lesson may also have "sure": true, "joins": LESSON_ID and
  "written_in": WHERE. The page's other entries are set aside."""
_DRAFT_HELP = """\
the draft, on stdin:
  {"lessons": [{"id": ID, "facts": [FACT, ...]}, {"id": ID, "to": WHERE},
               {"id": ID, "drop": "archive" or "discard"}]}
  A FACT has "topic" and "title", and may have "category", "body",
  "cite": ["FILE:A-B"], "checks": [...] and "rule": true."""


def _add_arguments(parser: argparse.ArgumentParser) -> None:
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

    digest = add("digest", "print the next page of messages and findings to sift", _digest)
    digest.add_argument(
        "--history",
        action="store_true",
        help="instead, page through reverts, fixes that say why, and comments that warn",
    )
    sift = add("sift < verdict.json", "record the lessons that were found on a page", _sift)
    sift.epilog = f"{_VERDICT_HELP}\n\n{sift.epilog}"
    sift.add_argument("--next", action="store_true", help="then print the next page")
    batch = add("review", "show the best lessons, with their evidence and like facts", _review)
    batch.add_argument("ids", metavar="ID", nargs="*", help="only these, sifted or not")
    batch.add_argument(
        "--limit",
        metavar="N",
        type=_positive,
        default=_LESSONS_IN_A_REVIEW,
        help="show the first N (default: %(default)s)",
    )
    draft = add("draft < draft.json", "try what is proposed for them, and write nothing", _draft)
    draft.epilog = f"{_DRAFT_HELP}\n\n{draft.epilog}"
    apply = add("apply 5d0c77e1a9b2", "save a draft's facts, and record its decisions", _apply)
    apply.add_argument("draft", metavar="DRAFT", nargs="?", help="its id (default: read stdin)")
    apply.add_argument(
        "--except",
        dest="left_out",
        metavar="ID",
        nargs="+",
        action="extend",
        default=[],
        help="leave these lessons waiting",
    )
    listing = add("list --json", "list what is waiting, best first", _list)
    listing.add_argument(
        "--limit",
        metavar="N",
        type=_positive,
        help=f"show the first N only (in a terminal, {_ROWS_IN_A_TERMINAL} unless --all)",
    )
    listing.add_argument("--all", action="store_true", help="add the findings that were set aside")
    for action in (digest, listing):
        action.add_argument("--json", action="store_true", help="print JSON, for scripts")
    show = add("show 3f9a1c2e", "show the evidence for each, and where it might belong", _show)
    promote = add("promote 3f9a1c2e --to CLAUDE.md", "record that you wrote it down", _promote)
    archive = add("archive 3f9a1c2e 7b04d1aa", "hide them until they happen again", _archive)
    discard = add("discard 3f9a1c2e", "drop them, and any similar findings, for good", _discard)
    promote.add_argument("id", metavar="ID", help="an id from `proposals list`")
    for action in (show, archive, discard):
        action.add_argument("ids", metavar="ID", nargs="+", help="ids from `proposals list`")
    promote.add_argument(
        "--to", metavar="WHERE", required=True, help="where you wrote it: a path, or `knomit`"
    )
    add("backfill", "fill the queue from this project's earlier conversations", _backfill)


def _run(options: argparse.Namespace) -> int:
    options.perform(options)
    return 0


def _positive(value: str) -> int:
    if not (value.isdecimal() and int(value) > 0):
        raise argparse.ArgumentTypeError("give a whole number of 1 or more")
    return int(value)


def _digest(options: argparse.Namespace) -> None:
    page = _sifting(options.history).offer()
    if options.json:
        print_json(page.as_json())
    else:
        print(page.as_text())


def _sift(options: argparse.Namespace) -> None:
    from knomit_hooks.lessons.sifting import is_history_page, parse_verdict

    given = parse_verdict(_read_stdin("sift", "verdict"))
    sifting = _sifting(history := is_history_page(given["page"]))
    verdict = sifting.record(given)
    left = sifting.left_after(verdict)
    if options.next and left:
        found = text.counted(len(verdict.lessons), "lesson")
        print(f"Sifted page {verdict.page}: {found}.\n{_sifting(history).offer().as_text()}")
    else:
        print(proposal_views.sifted(verdict, left, history))


def _sifting(history: bool) -> "Sifting":
    from knomit_hooks.lessons.sifting import Sifting

    with progress_bar("Reading transcripts") as report:
        sifting = Sifting(agent_named().workspace(), report, history=history)
    warn(*sifting.warnings)
    return sifting


def _review(options: argparse.Namespace) -> None:
    from knomit_hooks.cli.review import print_review

    print_review(options)


def _draft(options: argparse.Namespace) -> None:
    from knomit_hooks.cli.review import try_draft

    try_draft(parse_draft(_read_stdin("draft", "draft")))


def _apply(options: argparse.Namespace) -> None:
    from knomit_hooks.cli.review import apply_draft

    apply_draft(options.draft or parse_draft(_read_stdin("apply", "draft")), options.left_out)


def _read_stdin(action: str, what: str) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError(
            f"{action} reads a {what} from stdin: knomit-hooks proposals {action} < FILE"
        )
    data = sys.stdin.buffer.read(limits.VERDICT_BYTES + 1)
    if len(data) > limits.VERDICT_BYTES:
        raise KnomitError(reasons.TOO_LARGE, limits.too_large(f"the {what}", limits.VERDICT_BYTES))
    return data


def _list(options: argparse.Namespace) -> None:
    waiting, aside, warnings = review.undecided(agent_named().current_project())
    warn(*warnings)
    items = waiting + aside if options.all else waiting
    if options.json:
        print_json([proposal_views.as_json(item) for item in items[: options.limit]])
        return
    is_brief = sys.stdout.isatty() and not options.all
    shown = items[: options.limit or (_ROWS_IN_A_TERMINAL if is_brief else None)]
    print(proposal_views.listing(shown, len(items) - len(shown), 0 if options.all else len(aside)))


def _show(options: argparse.Namespace) -> None:
    project = agent_named().current_project()
    folder = ProposalFolder(project)
    queue = Queue(folder)
    warn(*queue.warnings)
    items = dict.fromkeys(map(queue.find, options.ids))
    moves = moves_of(project, items)
    print("\n\n".join(proposal_views.details(item, folder, moves) for item in items))


def _promote(options: argparse.Namespace) -> None:
    if not (where := text.one_line(options.to)):
        raise UsageError("--to is empty; say where you wrote the lesson, as in --to CLAUDE.md")
    _decide([options.id], PROMOTED, where)
    if not review.is_destination(agent_named().current_project(), where):
        warn(
            f"there is no file {where}. The promotion is recorded, but writes nothing: write the "
            "lesson there, or promote it again with the right path"
        )


def _archive(options: argparse.Namespace) -> None:
    _decide(options.ids, ARCHIVED)


def _discard(options: argparse.Namespace) -> None:
    _decide(options.ids, DISCARDED)


def _decide(identifiers: list[str], decision: str, where: str | None = None) -> None:
    items = review.decide(agent_named().current_project(), identifiers, decision, where)
    for item in items:
        print(f"{decision.capitalize()} {item.id}{f' to {where}' if where else ''}: {item.text}")
    print((_AFTERWARDS if len(items) == 1 else _AFTERWARDS_FOR_SEVERAL)[decision])


def _backfill(options: argparse.Namespace) -> None:
    from knomit_hooks.lessons.backfill import backfill

    workspace = agent_named().workspace()
    warn(*workspace.settings.ignored)
    with progress_bar("Reading transcripts") as report:
        result = backfill(workspace, report)
    warn(*result.warnings)
    if not result.transcripts:
        folders = ", ".join(transcripts.history_folders())
        print(f"There is no transcript of {workspace.project.root} in {folders}.")
        return
    read = text.counted(result.transcripts, "transcript")
    print(f"Read {read} and added {text.counted(result.findings, 'finding')}.")
    if result.findings:
        print(proposal_views.NEXT_STEP)


PROPOSALS = Command(
    description="""Review the lessons in earlier conversations, and in the repository's history.

In your agent, /octopus:review-proposals takes you through these commands.
""",
    example="knomit-hooks proposals list",
    add_arguments=_add_arguments,
    run=_run,
)
