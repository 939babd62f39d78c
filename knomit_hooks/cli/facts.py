"""`facts`, and the arguments of its actions on single facts."""

import argparse
import contextlib
import os
import re
import sys

from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.cli import check_flags, embedding, fact_drafts, facts_views, transfer
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, positive_number, print_json, warn
from knomit_hooks.facts import rules
from knomit_hooks.facts.fact import TOPICS, Fact, topic_of
from knomit_hooks.memory.api import Memory
from knomit_hooks.project.root import Project, names_in_project

_HOW_TO_ADD = "Save one with /knomit-remember in your agent, or with `knomit-hooks facts add`."


def _list_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--file",
        metavar="PATH",
        action="append",
        help="only the facts about this file or folder; can be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _list(options: argparse.Namespace) -> int:
    with open_memory() as memory:
        if options.file is None:
            facts, about = memory.listing(), ""
        else:
            files = [_locate(memory.project, typed) for typed in options.file]
            names = {file: _names(memory.project, file) for file in files}
            facts = memory.about_files([name for file in files for name in names[file]])
            about = " about " + " or ".join(
                text.one_line(name) + ("" if os.path.lexists(file) else ", which does not exist")
                for file, (name, *_) in names.items()
            )
        _warn_of_unreadable(memory)
    if options.json:
        print_json(list(map(facts_views.listed_as_json, facts)))
    elif facts:
        facts_views.print_facts(facts, f"{text.counted(len(facts), 'fact')}{about}.")
    else:
        facts_views.print_lines(f"No facts{about or ' yet'}. {_HOW_TO_ADD}")
    return 0


def _locate(project: Project, typed: str) -> str:
    """Find a file from the working folder or else, as facts name it, from the checkout's top.

    It may have a line number after it, as compilers print, or be gone.
    """
    if not typed.strip():
        raise UsageError("--file needs a path")
    tidy = os.path.expanduser(typed.strip().strip("`'\"").replace("\\", "/"))
    bare = re.sub(r"(?::L?\d+|#L\d+)(?:[-:]L?\d+)?$", "", tidy)
    places = [
        os.path.normpath(os.path.join(folder, spelling))
        for spelling in (typed, tidy, bare)
        for folder in (os.getcwd(), project.top, project.root)
    ]
    gone = places[-3:]
    in_a_folder = (place for place in gone if os.path.isdir(os.path.dirname(place)))
    return next(filter(os.path.lexists, places), None) or next(in_a_folder, gone[0])


def _names(project: Project, file: str) -> list[str]:
    """List what facts may call a file. A folder's names end with a slash."""
    if os.path.isdir(file):
        inside = names_in_project(project, os.path.join(file, "_"))
        names = [name.removesuffix("_") or "./" for name in inside]
    else:
        names = names_in_project(project, file)
    if not names:
        raise KnomitError(
            reasons.OUTSIDE_PROJECT, f"{text.one_line(file)} is not in the project, {project.root}"
        )
    return names


def _warn_of_unreadable(memory: Memory) -> None:
    """Name each fact file that is left out, with the line to fix."""
    warn(*map(str, memory.health().unreadable))


_LIST = Command(
    description="""\
List the project's facts by path, marking those whose cited code has changed.

With --file, list those that an edit to that file would raise: the facts that name it, or a
folder or a glob that covers it, and the rules that do.
""",
    example="knomit-hooks facts list --file src/cart.py",
    add_arguments=_list_arguments,
    run=_list,
)


def _search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="TEXT", nargs="+", help="plain words, or a question")
    parser.add_argument(
        "--limit",
        metavar="N",
        type=positive_number,
        default=10,
        help="show at most N facts (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _search(options: argparse.Namespace) -> int:
    if not (words := text.one_line(" ".join(options.words))):
        raise UsageError("give some words to search for; `knomit-hooks facts list` shows all")
    with open_memory() as memory:
        facts = memory.search(words, options.limit)
        warn(*map(str, memory.unreadable()), *memory.search_warnings())
    if options.json:
        print_json(list(map(facts_views.whole_as_json, facts)))
    elif facts:
        facts_views.print_facts(facts)
    else:
        facts_views.print_lines("No fact matches. Try other words, or `knomit-hooks facts list`.")
    return 0


_SEARCH = Command(
    description="Find the facts that best match some words, the best first.",
    example='knomit-hooks facts search "rounding of refunds" --limit 5',
    add_arguments=_search_arguments,
    run=_search,
)


def _recall_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="TEXT", nargs="*", help="an area, a task or a question")
    parser.add_argument(
        "--file",
        metavar="PATH",
        action="append",
        default=[],
        help="a file or folder that the work touches, even a new one; can be repeated",
    )


def _recall(options: argparse.Namespace) -> int:
    from knomit_hooks.cli.recall_view import recalled

    words = text.one_line(" ".join(options.words))
    with open_memory() as memory:
        files = [_names(memory.project, _locate(memory.project, one)) for one in options.file]
        found = memory.recall(words, [name for names in files for name in names])
        warn(*memory.search_warnings())
    print(recalled(found, list(dict.fromkeys(names[0] for names in files))))
    return 0


_RECALL = Command(
    description="""\
Print what to know before some work: the area's principles, the facts about the files, and the
best matches of TEXT, with their bodies and marks.

It prints at most 6,000 characters, or about 1,500 tokens. What does not fit is listed by title, or
counted. With neither TEXT nor --file, it prints the principles.
""",
    example='knomit-hooks facts recall "rounding of refunds" --file src/cart.py',
    add_arguments=_recall_arguments,
    run=_recall,
)


def _show_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fact", metavar="FACT", help="a fact's path, or its end, such as 3f2a9c1e")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def _show(options: argparse.Namespace) -> int:
    with open_memory() as memory:
        fact = memory.get(options.fact)
    if options.json:
        print_json(facts_views.whole_as_json(fact))
    else:
        facts_views.print_fact(fact)
    return 0


_SHOW = Command(
    description="Print one fact in full, and say whether the code that it cites has changed.",
    example="knomit-hooks facts show kb/gotchas/cart/totals-are-in-cents-3f2a9c1e.md",
    add_arguments=_show_arguments,
    run=_show,
)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="the claim, in one line")
    parser.add_argument("--topic", required=True, help=f"one of {', '.join(TOPICS)}")
    parser.add_argument(
        "--category",
        metavar="C",
        help=f"the area, such as billing/refunds (default: {fact_drafts.NO_CATEGORY})",
    )
    parser.add_argument("--body", metavar="TEXT", default="", help="the reasons and the details")
    parser.add_argument(
        "--cite",
        metavar="FILE[:A-B]",
        action="append",
        default=[],
        help="anchor the fact to the few lines that show it; can be repeated",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="try the fact and its checks, and save nothing"
    )
    check_flags.add_arguments(parser)


def _add(options: argparse.Namespace) -> int:
    # The topic and the category are checked before any server is asked.
    path = fact_drafts.path_for(options.topic, options.category, options.title)
    with open_memory() as memory:
        draft = _draft(memory.project, path, options)
        if options.dry_run:
            return _try_out(memory, draft)
        saved = memory.save([draft])
        print(saved.facts[0].path, flush=True)
        for matches in saved.matches.values():
            for remark in check_flags.describe_matches(matches):
                print(f"knomit-hooks: {text.inert(remark)}", file=sys.stderr)
        if saved.receipt.written and not saved.new:
            warn("this fact is saved already, and has gained the new checks")
        elif saved.new:
            with contextlib.suppress(KnomitError):
                warn(*memory.health().warnings)
            # A script that saves many facts is spared a search for each.
            if sys.stdout.isatty():
                _print_similar(memory, saved.new[0])
        else:
            warn("this very fact is saved already, so nothing was added")
    return 0


def _try_out(memory: Memory, draft: Fact) -> int:
    rules.check_fact(draft)
    if matches := memory.try_out(draft):
        print(*map(text.inert, check_flags.describe_matches(matches)), sep="\n")
    elif draft.checks:
        print(f"{text.counted(len(draft.checks), 'check')} passed")
    _print_similar(memory, draft)
    print("nothing was saved; to save it, run this without --dry-run")
    return 0


def _print_similar(memory: Memory, fact: Fact) -> None:
    """Name the facts that `fact` may repeat or contradict, where the store can tell."""
    with contextlib.suppress(KnomitError):
        for line in facts_views.like_lines(memory.similar(fact)):
            print(line)


def _draft(project: Project, path: str, options: argparse.Namespace) -> Fact:
    fact = fact_drafts.new_fact(
        project, path, options.title, options.body, options.cite, has_area=bool(options.category)
    )
    fact = fact.replace(checks=check_flags.checks_given(project, options, fact.entities))
    if options.forbids:
        fact = fact.replace(type="policy")
    if topic_of(path) == "principles":
        return fact.replace(type="policy", domain=["global"], entities=["designer", *fact.entities])
    return fact


_ADD = Command(
    description="""\
Save a new fact, and print its path.

Cited code need not be committed: commit it together with the fact. A principle applies to all
work in the project, and every conversation is told it.

Checks must pass now, and the fact is contradicted when one no longer does. A rule is different: it
may match existing code, which is listed, and any change that adds a match is reported.
""",
    example='knomit-hooks facts add "Totals are in cents" '
    "--topic invariants --cite src/cart.py:10-24",
    add_arguments=_add_arguments,
    run=_add,
)


def _confirm_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("facts", metavar="FACT", nargs="*", help="a fact's path, as `stale` prints")
    parser.add_argument(
        "--cosmetic",
        action="store_true",
        help="instead, renew every anchor where only comments or layout changed",
    )
    parser.add_argument(
        "--holding",
        action="store_true",
        help="instead, renew every stale fact whose checks all pass",
    )


def _confirm(options: argparse.Namespace) -> int:
    if bool(options.facts) + options.cosmetic + options.holding != 1:
        raise UsageError(
            "give either the facts to confirm or --cosmetic or --holding; `stale` lists them"
        )
    refusals = []
    with open_memory() as memory:
        if options.facts:
            results = memory.confirm(options.facts)
        else:
            results = memory.confirm_cosmetic() if options.cosmetic else memory.confirm_holding()
        for result in results:
            facts_views.print_confirmation(result)
            refusals.append(result.refusal)
    if not refusals:
        nothing = "stale fact has checks that all pass" if options.holding else ""
        print(f"No {nothing or 'anchor has a cosmetic change'}.")
    return 1 if any(refusals) else 0


_CONFIRM = Command(
    description="""\
Say that facts still hold, and renew their anchors.

An anchor follows its file and its lines to where they now are, committed or not. Checks follow
their files too. A fact with no mark and no check gets an anchor to each file that it only names.
Exits 1 if a fact could not be confirmed, as a contradicted one cannot.
""",
    example="knomit-hooks facts confirm kb/gotchas/cart/totals-are-in-cents-3f2a9c1e.md",
    add_arguments=_confirm_arguments,
    run=_confirm,
)

_ACTIONS = {
    "list": (_LIST, "list the facts, or those that cover a file"),
    "search": (_SEARCH, "find facts by their meaning and their words"),
    "recall": (_RECALL, "print what to know about an area and its files, briefly"),
    "show": (_SHOW, "print one fact in full"),
    "add": (_ADD, "save a new fact"),
    "confirm": (_CONFIRM, "say that facts still hold, and renew their anchors"),
    "index": (embedding.INDEX, "fetch the model for search by meaning, and embed the facts"),
    "push": (transfer.PUSH, "copy the local store's facts to a server"),
    "pull": (transfer.PULL, "copy a server's facts to the local store"),
}


def _facts_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, (action, summary) in _ACTIONS.items():
        subparser = actions.add_parser(
            name, help=summary, formatter_class=parser.formatter_class, allow_abbrev=False
        )
        action.describe(subparser)
        subparser.set_defaults(perform=action.run)


FACTS = Command(
    description="""\
See and add to the project's facts, or move them between the local store and a server.""",
    example="knomit-hooks facts list --file src/cart.py",
    add_arguments=_facts_arguments,
    run=lambda options: options.perform(options),
)
