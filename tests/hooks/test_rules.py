"""post-edit tells of the rules that an edit broke and the facts that it contradicted."""

import json
import re
import shutil
import time

import pytest

from knomit_hooks.agents.api import FilesEdited, ReportedEdit
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.facts.checks import read_checks
from knomit_hooks.facts.checks_block import with_block
from knomit_hooks.facts.code import LARGEST_FILE
from knomit_hooks.memory.watch.edits import after_edit
from tests.support import index
from tests.support.editing import hunks, pinned
from tests.support.sandbox import context_of
from tests.support.standin import Reply

OLD = "import os\n\n\ndef old():\n    here = os.getcwd()\n    return here\n"
RETRY = "import time\n\nATTEMPTS = 3\nPAUSE = 1\n"
NO_GETCWD = {
    "in": ["*.py", "*.ipynb"],
    "except": ["tests/", "paths.py"],
    "forbids": r"os\.getcwd\(",
}
ADD = "echo 'x = os.getcwd()' >> "


def places(told):
    return re.findall(r"^- (.*?:\d+): ", told.text, re.MULTILINE)


def learn(work, title, *checks, **fields):
    return work.learn(title, "conventions", checks=read_checks(list(checks)), **fields)


def write(work, name, content):
    asked = {"file_path": work.box.write(name, content), "content": content}
    return work.post_edit(tool_name="Write", tool_input=asked, tool_response={"type": "create"})


@pytest.fixture
def shop(box, work):
    """A conversation in a project that has a rule, an old breach of it, and a fact that holds."""
    box.write("old.py", OLD)
    box.write("retry.py", RETRY)
    box.write(".gitignore", "build/\n")
    box.commit()
    work.rule = learn(work, "Never call os.getcwd", NO_GETCWD, type="policy")
    three = {"in": "retry.py", "contains": "ATTEMPTS = 3"}
    learn(work, "Three attempts", three, refs=[pinned(box, "retry.py", "3-4")])
    box.commit()
    work.start()
    return work


def test_a_new_file_that_no_fact_cites_is_told_the_rule_the_place_and_the_text(shop):
    told = write(shop, "src/new.py", "import os\nx = os.getcwd(token='hunter2hunter2')\n")

    _, place, quoted, *_ = told.text.splitlines()
    assert place == f"- src/new.py:2: Never call os.getcwd ({shop.rule})"
    assert quoted.startswith("    x = os.getcwd(token=")
    assert "hunter2" not in told.text
    assert told.reason is None
    assert shop.shell("ls").text == ""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.py", "# os.getcwd()\n"),
        ("a.py", "os.getcwd()  # knomit: allow\n"),
        ("a.py", "\0os.getcwd()\n"),
        *((name, "os.getcwd()\n") for name in ("paths.py", "tests/a.py", "a.md", "build/a.py")),
        *((name, "os.getcwd()\n") for name in (".knomit/a.py", ".claude/knomit-saved/a.py")),
    ],
)
def test_what_no_rule_reads_is_silent(shop, name, content):
    assert write(shop, name, content).text == ""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import os", "import os, sys\nimport re", []),
        ("    here =", "    if True:\n        here =", []),
        ("here = os.getcwd()\n    return here", "return os.getcwd().lower()", []),
        (OLD, "def old():\n    return 1\n\n\nimport os\nhere = os.getcwd()\n", []),
        ("import os\n", "import os\nhere = os.getcwd()\n", ["old.py:2"]),
        ("    here =", "    first = os.getcwd()\n    here = 1 +", ["old.py:5"]),
        ("os.getcwd()", "os.getcwd() + os.getcwd()", ["old.py:5"]),
        (OLD, "import os\nTOP = os.getcwd()\n\n\ndef old():\n    return here\n", ["old.py:2"]),
    ],
)
def test_only_what_was_added_counts(shop, old, new, expected):
    assert places(shop.edit("old.py", old, new)) == expected


def test_each_new_breach_is_told_and_no_earlier_one_again(shop):
    assert places(write(shop, "a.py", "os.getcwd()\n")) == ["a.py:1"]
    assert places(shop.shell("echo 'y = 1' >> a.py")) == []
    assert places(shop.shell(f"{ADD} a.py")) == ["a.py:3"]
    assert places(shop.shell("mv a.py b.py")) == []
    assert places(shop.edit("b.py", "os.getcwd()\ny", "y")) == []
    assert places(write(shop, "c.py", "os.getcwd()\n")) == ["c.py:1"]


def test_a_file_that_a_tool_made_and_the_next_command_moved_is_not_told_again(shop):
    shop.shell("make")
    assert places(write(shop, "src/a.py", "os.getcwd()\n")) == ["src/a.py:1"]

    assert places(shop.shell("mv src/a.py b.py")) == []


def test_an_old_match_that_one_edit_cuts_and_the_next_pastes_is_not_new(shop):
    shop.edit("old.py", "    here = os.getcwd()\n", "")

    assert places(write(shop, "a.py", "here = os.getcwd()\n")) == []
    assert places(write(shop, "b.py", "here = os.getcwd()\n")) == ["b.py:1"]


@pytest.mark.parametrize("listed", [["src/a.py"], []], ids=["listed", "by its times"])
@pytest.mark.parametrize("then", ["true", "false", "git add -A; git commit -qm Work"])
def test_a_shell_edit_is_told_once(shop, listed, then):
    assert places(shop.shell(f"mkdir src; {ADD} src/a.py; {then}", listed)) == ["src/a.py:1"]
    assert shop.shell("touch src/a.py").text == ""


@pytest.mark.parametrize("listed", [[], ["old.py"]])
@pytest.mark.parametrize("then", ["git save", "sh ../ship.sh"])
def test_a_commit_by_an_alias_or_a_script_hides_no_edit(shop, listed, then):
    shop.box.git("config", "alias.save", "commit -qam Work")
    script = "git commit -qam One; touch b; git add b; git commit -qm Two; git checkout -qb next"
    shop.box.write("../ship.sh", script)

    assert places(shop.shell(f"{ADD} old.py; {then}", listed)) == ["old.py:7"]
    assert places(shop.shell("touch old.py")) == []


def test_the_first_commit_of_all_is_an_edit_too(work):
    learn(work, "Never call os.getcwd", NO_GETCWD, type="policy")
    work.start()

    assert places(work.shell(f"{ADD} a.py; git add -A; git commit -qm First")) == ["a.py:1"]


@pytest.mark.parametrize(
    "command",
    [
        "git mv old.py new.py; git mv retry.py again.py",
        "git mv old.py new.py; git commit -qm Move",
        "mv old.py new.py",
        "grep getcwd old.py > new.py; sed -i.bak /getcwd/d old.py",
        f"mkdir build; {ADD} build/a.py",
        "ln -s old.py link.py",
    ],
)
def test_a_command_that_adds_nothing_breaks_nothing(shop, command):
    assert places(shop.shell(command)) == []


@pytest.mark.parametrize(
    "command",
    ["checkout -q other", "pull -q --autostash . other", "merge --no-commit --no-ff other"],
)
def test_what_git_brings_is_no_edit(shop, command):
    script = f"git checkout -qb other; {ADD} old.py; {ADD} b.py; git add -A; git commit -qm Work"
    shop.box.run("sh", "-c", f"{script}; git checkout -q main")
    if "autostash" in command:
        shop.edit("old.py", "import os", "import os, sys")

    told = shop.shell(f"git {command}")

    assert "x = os.getcwd()" in shop.box.read("old.py")
    assert places(told) == []


def test_what_comes_back_from_the_stash_is_not_new(shop):
    assert places(shop.shell(f"{ADD} old.py; {ADD} a.py")) == ["a.py:1", "old.py:7"]
    assert places(shop.shell("git stash -qu")) == []
    assert places(shop.shell("git stash pop")) == []
    assert places(shop.shell("git checkout old.py")) == []
    assert places(shop.shell(f"{ADD} old.py")) == ["old.py:7"]


def test_an_earlier_commit_is_not_the_commands_whatever_its_date(shop):
    date = f"@{int(time.time()) + 3600} +0000"
    shop.shell(f"{ADD} old.py; GIT_COMMITTER_DATE='{date}' git commit -qam Earlier")
    assert places(shop.shell(f"{ADD} old.py")) == ["old.py:8"]

    assert places(shop.shell("git stash -q")) == []
    assert places(shop.shell("git stash pop")) == []


@pytest.mark.parametrize("in_git", [True, False])
def test_what_was_uncommitted_before_the_conversation_is_old(shop, in_git):
    shop.box.write("draft.py", "os.getcwd()\n")
    if not in_git:
        shutil.rmtree(shop.box.project / ".git")
    shop.start(session_id="s2")

    assert places(shop.shell(f"{ADD} draft.py", session_id="s2")) == ["draft.py:2"]


def test_text_that_only_a_files_time_shows_is_not_surely_the_agents(shop):
    shop.box.write("mine.py", "os.getcwd()\n")

    assert "If someone else wrote it" in shop.shell("make").text
    assert "someone else" not in shop.shell(f"{ADD} a.py", ["a.py"]).text


@pytest.mark.parametrize("then", ["true", "git commit -qam Move"])
@pytest.mark.parametrize("is_new_conversation", [False, True])
def test_checks_follow_what_was_renamed(shop, then, is_new_conversation):
    shop.box.write("paths.py", "def here():\n    return os.getcwd()\n")
    shop.box.write("api/views.py", "def show():\n    print(1)\n")
    learn(shop, "No print", {"in": "api/**/*.py", "forbids": r"print\("}, type="policy")
    shop.box.commit()
    shop.start()
    move = f"git mv paths.py where.py; git mv retry.py again.py; git mv api web; {then}"
    if is_new_conversation:
        shop.box.run("sh", "-c", move)
        shop.start()
    else:
        assert places(shop.shell(move)) == []

    assert places(shop.shell(f"{ADD} where.py")) == []
    assert places(shop.shell("echo 'print(2)' >> web/views.py")) == ["web/views.py:3"]
    assert places(write(shop, "web/new.py", "print(3)\n")) == ["web/new.py:1"]
    assert places(shop.edit("again.py", "= 3", "= 5")) == ["again.py:3"]
    assert places(write(shop, "api/back.py", "print(4)\n")) == ["api/back.py:1"]


def test_a_notebooks_cells_are_read_as_code(shop):
    def book(source):
        return json.dumps({"cells": [{"cell_type": "code", "source": source}]}, indent=1)

    before, after = book("# os.getcwd()"), book("# os.getcwd()\nos.getcwd()")
    told = shop.post_edit(
        tool_name="NotebookEdit",
        tool_input={"notebook_path": shop.box.write("a.ipynb", after)},
        tool_response={"original_file": before, "updated_file": after},
    )

    assert places(told) == ["a.ipynb:5"]


@pytest.mark.parametrize("with_patch", [True, False])
def test_an_agent_that_gives_only_a_path_or_a_patch_is_told_the_same(shop, with_patch):
    def add_a_line(line):
        before = shop.box.read("old.py")
        path = shop.box.write("old.py", before + line)
        patch = [(hunk["newStart"], hunk["lines"]) for hunk in hunks(before, before + line)]
        edit = ReportedEdit(str(path), hunks=patch if with_patch else None)
        event = FilesEdited([edit], conversation="s1")
        nudge = after_edit(shop.workspace(), event, time.time(), Deadline(60), lambda nudge: [])
        return [alarm.line for alarm in nudge.alarms]

    assert list(map(add_a_line, ["a = 1\n", "b = os.getcwd()\n", "c = 1\n"])) == [[], [8], []]


def test_a_contradicted_fact_comes_after_rules_and_before_stale_facts(shop):
    shop.learn("Pauses", refs=[pinned(shop.box, "retry.py", "3-4")])
    shop.start()

    told = shop.edit("retry.py", "= 3", "= len(os.getcwd())").text

    order = ["breaks a rule", "contradicted", "retry.py:3: Three", "may no longer hold", "Pauses"]
    assert sorted(order, key=told.index) == order
    assert told.count("Three attempts") == 1


def test_status_counts_what_was_caught(shop):
    path = shop.box.write("retry.py", "ATTEMPTS = len(os.getcwd())\n")
    shop.box.hook("post-edit", {"session_id": "s1", "tool_input": {"file_path": path}})

    assert "1 broken rule and 1 contradicted fact" in shop.box.cli("status").stdout
    counted = json.loads(shop.box.cli("status", "--json").stdout)["told"]
    assert (counted["rules_broken"], counted["facts_contradicted"]) == (1, 1)


@pytest.mark.parametrize("command", ["sed -i.bak s/3/5/ retry.py", "git rm -q retry.py"])
def test_a_command_that_contradicts_a_fact_is_told_once(shop, command):
    assert places(shop.shell(command)) == ["retry.py:3"]
    assert places(shop.shell("echo 'x = 1' >> retry.py")) == []


def test_where_the_checks_hold_the_wording_is_milder(shop):
    told = shop.edit("retry.py", "PAUSE = 1", "PAUSE = 2").text

    assert "checks still hold:\n- retry.py: Three attempts" in told
    assert "may no longer hold" not in told


def test_text_that_another_covered_file_still_has_contradicts_nothing(shop):
    learn(shop, "Imports", {"in": "*.py", "matches": "^import "})
    shop.start()

    assert places(shop.edit("old.py", "import os", "")) == []
    assert places(shop.edit("retry.py", "import time", "")) == ["retry.py:1"]


def test_a_file_that_is_too_large_is_said_to_be_unchecked(shop):
    content = "x = 1\n" * (LARGEST_FILE // 5)

    told = write(shop, "big.py", content)

    assert "not checked" in told.text
    assert "big.py: it is over 2 MiB" in told.text
    assert told.reason == "edit_unchecked"
    assert write(shop, "build/big.py", content).text == ""


def test_a_rule_that_cannot_be_run_is_named_once(shop):
    file = f".knomit/{shop.rule}"
    shop.box.write(file, shop.box.read(file).replace("\\(", "(").replace("\\(", "("))
    shop.start()

    assert "does not compile" in write(shop, "a.py", "os.getcwd()\n").text
    assert write(shop, "b.py", "os.getcwd()\n").text == ""


def test_no_pattern_hangs_the_hook(shop):
    slow = {"in": "*.txt", "forbids": "[ab]*a[ab]{999}[ab]{999}[ab]{999}[^ab]"}
    learn(shop, "Slow", slow, type="policy")
    shop.start()
    noise = "".join(f"{n * n * 2654435761 % 2**32:b}" for n in range(60_000))
    path = shop.box.write("a.txt", noise.translate(str.maketrans("01", "ab")))

    done = shop.box.hook("post-edit", {"session_id": "s1", "tool_input": {"file_path": path}})

    assert "a.txt: time ran out" in context_of(done)


@pytest.mark.parametrize("then", ["other.py", "a.py"])
def test_an_edit_made_before_the_index_had_the_rule_is_judged_with_the_next(box, standin, then):
    box.write("old.py", OLD)
    box.commit()
    standin.add_repo("shop")
    body = with_block("Why.", read_checks([NO_GETCWD]))
    standin.put("shop", "kb/conventions/a/1.md", "Never call os.getcwd", body=body, type="policy")
    standin.intercept = lambda request: Reply(503, "")
    box.write("a.py", "os.getcwd()\n")
    box.write("old.py", f"{OLD}x = 1\n")
    assert [index.edit(box, name).stdout for name in ("a.py", "old.py")] == ["", ""]
    standin.intercept = lambda request: None
    assert box.cli("facts", "list").returncode == 0

    told = context_of(index.edit(box, then))

    assert re.findall(r"^- (.*?:\d+): ", told, re.MULTILINE) == ["a.py:1"]
    assert index.edit(box, then).stdout == ""
