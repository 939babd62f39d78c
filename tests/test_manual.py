"""The manual, held to the programs that it describes."""

import re
import subprocess

import pytest

from knomit_hooks.cli.commands import COMMANDS
from knomit_hooks.project import address, settings
from scripts import reference
from tests.support.sandbox import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
PAGES.append(REPOSITORY / "examples" / "README.md")
REGION = re.compile(rb"^\W*\[\[\[cog\s", re.MULTILINE)
FLAG = re.compile(r"--[a-z][a-z-]+")


def files_with_generated_regions():
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=REPOSITORY, text=True)
    paths = (REPOSITORY / name for name in listing.split("\0"))
    return [path for path in paths if path.is_file() and REGION.search(path.read_bytes())]


def test_every_generated_region_is_current(box):
    paths = files_with_generated_regions()

    def is_current(path):
        done = box.run("cog", "-n", "utf-8", path, cwd=REPOSITORY)
        assert done.returncode == 0, done.stderr
        return done.stdout == path.read_text(encoding="utf-8")

    assert REPOSITORY / "docs" / "reference" / "commands.md" in paths
    assert [path.name for path in paths if not is_current(path)] == [], "run `make docs`"


def test_the_reference_reaches_every_command_and_its_actions():
    reached = {name for name, _, _ in reference.all_commands()}

    assert {*COMMANDS, "proposals list"} <= reached


def test_the_reference_has_every_flag_that_a_help_text_has(box):
    page = (REPOSITORY / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    helps = [parser.format_help() for _, _, parser in reference.all_commands()]
    helps.append(box.run("knomit-bridge", "--help").stdout)

    assert set(FLAG.findall("".join(helps))) - set(FLAG.findall(page)) == set()


def test_each_command_gives_an_example_of_itself():
    helps = {name: parser.format_help() for name, _, parser in reference.all_commands()}
    examples = {name: text.partition("\nexample")[2] for name, text in helps.items()}

    assert [name for name, example in examples.items() if name not in example] == []


def test_the_manual_lists_every_setting():
    names = {value for value in vars(settings).values() if str(value).startswith("KNOMIT_")}
    listed = re.findall(r"^\| `(KNOMIT_\w+)` \|", reference.settings_table(), re.MULTILINE)

    assert set(listed) == names | set(address.VARIABLES)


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
    readme = README.read_text(encoding="utf-8")
    others = [path.relative_to(REPOSITORY) for path in PAGES if path != README]

    assert [path for path in others if f"({path})" not in readme] == []
