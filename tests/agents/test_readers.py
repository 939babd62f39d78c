"""Which command lines plainly change no file."""

import pytest

from knomit_hooks.agents.readers import only_reads


@pytest.mark.parametrize(
    "line",
    [
        "ls",
        "cd src && cat a.py | head -3",
        "grep -rn 'rm; a|b' . 2>/dev/null",
        "git status\ngit diff HEAD 2>&1 | tail",
    ],
)
def test_these_only_read(line):
    assert only_reads(line)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "make",
        "./ls",
        "ls; rm a.py",
        "ls & rm a.py",
        "ls\n> a.py",
        "cat a.py >b.py",
        "cat a.py | tee b.py",
        'echo "$(rm a.py)"',
        "cat <<END\n`rm a.py`\nEND",
        "diff <(make) a.py",
        "git",
        "git checkout .",
        "git diff --output=a.py",
        "ls " + "a " * 20_000 + "; rm a.py",
    ],
    ids=lambda line: line[:30],
)
def test_these_may_write(line):
    assert not only_reads(line)


def test_powershell_is_read_by_its_own_rules():
    assert only_reads("Get-Content a.py | Select-String x", powershell=True)
    assert not only_reads(r"Get-ChildItem src\; Remove-Item a.py", powershell=True)
