import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.agents.effects import Effects
from tests.support.transcripts import Conversation

SHELL_PIECES = [
    *("grep", "rg", "git", "sh", "-c", "xargs", "find", "-exec", "-e", "-r", "-A", "--", "-"),
    *("&&", "$(", "<<", "EOF", "a=", *"|;()`'\"\\>#\n"),
]


def patterns_in(line):
    return list(Effects(line, "", is_powershell=False).searches)


def test_the_tool_and_the_shell_count_together(box):
    talk = Conversation(box).grep("def load cart").repeat(2, "grep", "other")
    talk.bash("cd src && grep -rn 'def load cart' . | head").bash('rg "def load cart" tests')

    assert talk.scan()["regreps"] == [{"pattern": "def load cart", "count": 3}]
    assert talk.scan(env={"KNOMIT_REGREP_THRESHOLD": "4"})["regreps"] == []


@pytest.mark.parametrize(
    "command",
    [
        "grep total cart.py",
        "/usr/bin/grep -rniA3 total .",
        "grep -A 3 --include '*.py' -r total",
        "grep -r --include=*.py -e total .",
        "grep -- total cart.py 2>/dev/null",
        "egrep total < cart.py",
        "rg total",
        "rg -t py -g '!x' --color never total src",
        "git grep -n total",
        "git -C src --no-pager grep total",
        "LC_ALL=C timeout 5 grep -r total .",
        "ls | xargs grep total",
        r"find . -name '*.py' -exec grep -l total {} \;",
        "for f in *.py; do grep total $f; done",
        "if grep -q total a; then echo y; fi",
        "wc -l $(grep -rl total .)",
        "bash -c 'grep -r total .'",
        "grep -r \\\n  total . | grep -v test",
        "grep total a || grep total b",
        "cat <<EOF\ngrep other b\nEOF\ngrep total a # grep more c",
    ],
)
def test_a_search_in_the_shell(command):
    assert patterns_in(command) == ["total"]


@pytest.mark.parametrize(
    "command",
    [
        "make test | grep FAIL",
        "make test 2>&1 |\n  rg -i fail",
        "git log | grep fix -",
        'grep total <<< "$text"',
        "echo grep total a",
        "git commit -m 'grep total a'",
        "git log --grep total",
        "rg --files src",
        "grep -f patterns.txt a",
        "find . -name grep -print",
        "grep '' a",
        "grep",
    ],
)
def test_a_filter_or_a_mention_is_no_search(command):
    assert patterns_in(command) == []


@given(st.text("ab '\"\\$|;#<>()\n`*é", min_size=1).filter(str.strip))
def test_any_quoted_pattern_comes_back_whole(pattern):
    assert patterns_in(f"grep -rn -e {shlex.quote(pattern)} .") == [pattern]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(SHELL_PIECES), max_size=12).map(" ".join))
def test_nothing_that_follows_a_search_hides_it(rest):
    assert patterns_in(f"rg total\n{rest}")[0] == "total"


def searched(talk):
    return [finding.text for finding in talk.findings() if finding.signal == "regrep"]


@pytest.mark.parametrize(
    "command",
    [
        "make > build.log && grep overflow build.log",
        "make 2>&1 | tee result.txt; grep overflow result.txt",
        "grep overflow logs/server.log",
        "grep -r overflow /usr/include ../other ~/notes $HOME/notes",
        "cd /tmp && rg overflow",
        "git -C /srv/other grep overflow",
        "find /etc -type f | xargs grep overflow",
    ],
)
def test_a_search_of_output_or_outside_the_project_does_not_count(box, command):
    assert searched(Conversation(box).repeat(3, "bash", command)) == []


def test_output_that_an_earlier_command_saved_is_still_output(box):
    talk = Conversation(box).bash("make > result.txt").bash("cat > cart.py <<EOF\nx\nEOF")
    talk.repeat(3, "bash", "grep overflow result.txt; grep total cart.py /etc/hosts")

    assert searched(talk) == ["total"]


def test_the_tool_outside_the_project_does_not_count(box):
    talk = Conversation(box)
    for _ in range(3):
        talk.call("Grep", pattern="overflow", path="/usr/include").result()
        talk.call("Grep", pattern="total", path="src").result()

    assert searched(talk) == ["total"]


@pytest.mark.parametrize(
    ("command", "found"),
    [
        (r"Select-String -Path src\*.py -Pattern 'def total' -Context 2,2", ["def total"]),
        (r'sls "def total" src\cart.py', ["def total"]),
        ("Get-ChildItem src -Recurse -Filter *.py | Select-String total", ["total"]),
        (r"& 'C:\Program Files\rg.exe' -n 'it''s' .\src", ["it's"]),
        (r"$found = git grep total; findstr /s /c:cart src\*.py", ["total", "cart"]),
        ("npm test | Select-String FAIL", []),
        (r"Select-String total $env:TEMP\notes.txt", []),
        ("@'\nrg total\n'@ | Set-Content notes.txt", []),
    ],
)
def test_a_search_in_powershell(box, command, found):
    assert searched(Conversation(box).repeat(3, "powershell", command)) == found
