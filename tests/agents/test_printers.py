import pytest

from knomit_hooks.agents.effects import files_printed
from knomit_hooks.agents.printers import may_print_a_file


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        ("cat a.py", (1, -1)),
        ("/bin/cat -n 'a.py' 2>/dev/null", (1, -1)),
        ("cat < a.py", (1, -1)),
        ("ls; LANG=C head -n 5 a.py", (1, 5)),
        ("if true; then tail -3 a.py; fi", (-3, -1)),
        ("tail -n +7 a.py", (7, -1)),
        ("sed -n '4,$p' a.py", (4, -1)),
        ("nl -ba a.py | sed -n '10,20p'", (10, 20)),
        ('bash -lc "sed -n 1,9p a.py"', (1, 9)),
        ('pwsh -Command "Get-Content a.py -Tail 2"', (-2, -1)),
    ],
)
def test_the_glance_passes_every_command_that_prints_a_file(line, lines):
    assert files_printed(line, "/shop", is_powershell=False) == [("/shop/a.py", lines)]
    assert may_print_a_file(line)


@pytest.mark.parametrize(
    "line",
    [
        "pytest -q 2>&1 | tail -n 20",
        "git log | head -5 | cat",
        "git commit -m 'more tests, less code'",
        "cat > a.py <<'END'\nrate = 1\nEND",
        "sed -i s/a/b/ a.py",
        "ls | sed -n 1,5p",
    ],
)
def test_the_glance_stops_the_usual_commands_that_print_none(line):
    assert not may_print_a_file(line)


@pytest.mark.parametrize(
    ("line", "reported", "file"),
    [
        ("cd src/tax && cat a.py", "/shop", "/shop/src/tax/a.py"),
        ("cd src/tax && cat a.py", "/shop/src/tax", "/shop/src/tax/a.py"),
        ("cat a.py; cd src", "/shop/src", "/shop/a.py"),
        ("cd .. && cat a.py", "/shop", "/shop/a.py"),
        ("cd /shop/src && cat a.py", "/shop", "/shop/src/a.py"),
    ],
)
def test_the_folder_that_is_reported_may_be_the_one_before_a_cd_or_after_it(line, reported, file):
    assert files_printed(line, reported, is_powershell=False) == [(file, (1, -1))]
