"""The manual, held to the programs that it describes."""

import ast
import re

import pytest

from knomit_hooks.base import limits
from knomit_hooks.claude import settings
from knomit_hooks.cli.commands import COMMANDS
from knomit_hooks.knomit import address
from tests.support.sandbox import REPOSITORY

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "examples" / "README.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]


def page(name):
    return (REPOSITORY / "docs" / f"{name}.md").read_text(encoding="utf-8")


SYNOPSES = re.findall(r"^\| `(knomit-[^`]*)` \|", page("commands"), re.MULTILINE)


def command_of(synopsis):
    return re.match(r"[a-z-]+(?: [a-z]+)*", synopsis)[0].split()


def arguments_in(synopsis):
    return set(re.findall(r"--[a-z-]+|\b[A-Z]{2,}\b", synopsis))


@pytest.mark.parametrize("synopsis", SYNOPSES)
def test_a_command_has_the_arguments_that_the_manual_gives_and_an_example(box, synopsis):
    command = command_of(synopsis)

    done = box.run(*command, "--help")

    usage = re.split(r"\n\n|\n +knomit-", done.stdout)[0]
    assert arguments_in(usage) == arguments_in(synopsis)
    assert " ".join(command) in done.stdout.partition("\nexample:\n")[2]


def test_the_manual_lists_every_command(box):
    actions = re.findall(r"^    (\w+) ", box.cli("proposals", "--help").stdout, re.MULTILINE)
    commands = {*COMMANDS, *(f"proposals {action}" for action in actions)} - {"proposals"}

    assert {" ".join(command_of(synopsis)[1:]) for synopsis in SYNOPSES} == commands | {""}


def test_the_manual_lists_every_setting():
    names = {value for value in vars(settings).values() if str(value).startswith("KNOMIT_")}
    listed = re.findall(r"^\| `(KNOMIT_\w+)` \|", page("commands"), re.MULTILINE)

    assert set(listed) == names | set(address.VARIABLES)


def test_the_manual_gives_every_limit():
    sizes = [size for name, size in vars(limits).items() if name.endswith("_BYTES")]
    listed = re.findall(r"\| (\d+) (?:MiB|levels) \|", page("privacy"))

    assert list(map(int, listed)) == [size // limits.MIB for size in sizes] + [limits.JSON_DEPTH]


def reasons_raised_in(*folders):
    for folder in folders:
        for path in (REPOSITORY / "knomit_hooks" / folder).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Call(ast.Name("KnomitError"), [ast.Constant(reason), *_]):
                        yield reason


def test_the_manual_explains_every_reason_that_a_hook_can_give():
    reasons = set(reasons_raised_in("hooks", "proposals", "signals", "knomit", "claude", "base"))
    # The first is handled where it is raised, and only a command can give the second.
    reasons -= {"fact_not_found", "unknown_id"}

    assert "no_facts" in reasons
    assert [reason for reason in reasons if f"`{reason}`" not in page("hooks")] == []


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(REPOSITORY)))
def test_each_link_leads_somewhere(path):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", path.read_text(encoding="utf-8"))

    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")

    assert [path for path in PAGES[1:] if f"({path.relative_to(REPOSITORY)})" not in readme] == []
