import pytest

from tests.support.transcripts import Conversation


def rereads(talk):
    return {found.text: found.count for found in talk.findings() if found.signal == "reread"}


@pytest.fixture
def talk(box):
    return Conversation(box)


def test_three_reads_count_and_two_do_not(talk):
    talk.repeat(3, "read", "src/my cart.py").repeat(2, "read", "a.py").repeat(5, "read", "b.py")

    assert rereads(talk) == {"src/my cart.py": 3, "b.py": 5}


def test_an_edit_cycle_does_not_count(talk):
    for _ in range(4):
        talk.read("cart.py").edit("cart.py").read("tax.py")

    assert rereads(talk) == {"tax.py": 4}


def test_only_the_first_look_after_an_edit_or_a_compaction_is_free(talk):
    talk.read("cart.py").edit("cart.py").read("cart.py").read("cart.py").compact().read("cart.py")
    assert rereads(talk) == {}

    assert rereads(talk.read("cart.py")) == {"cart.py": 3}


def test_paging_does_not_count_but_coming_back_to_a_page_does(talk):
    for offset in (1, 90, 180, 270):
        talk.read("cart.py", offset, 100)
    assert rereads(talk) == {}

    assert rereads(talk.read("cart.py", 95, 100).read("cart.py", 120, 20)) == {"cart.py": 3}


def test_failed_reads_do_not_count(talk):
    for _ in range(3):
        talk.call("Read", file_path="gone.py").result("No such file", True)

    assert rereads(talk) == {}


def test_an_older_clients_unchanged_stub_counts(talk):
    talk.read("cart.py")
    for _ in range(2):
        talk.call("Read", file_path=str(talk.cwd / "cart.py"))
        talk.result("File unchanged", toolUseResult={"type": "file_unchanged"})

    assert rereads(talk) == {"cart.py": 3}


def test_spellings_of_one_path_count_together(talk):
    for path in ("cart.py", "./src/../cart.py", f"{talk.cwd}/.claude/worktrees/x/cart.py"):
        talk.call("Read", file_path=path, offset="1, 20").result()

    assert rereads(talk) == {"cart.py": 3}


def test_reads_count_in_a_transcript_that_records_no_results(talk):
    for _ in range(3):
        talk.call("Read", file_path="cart.py")

    assert rereads(talk) == {"cart.py": 3}


def test_a_subagents_reads_are_its_own(talk):
    talk.repeat(3, "read", "cart.py").rows[-2]["isSidechain"] = True

    assert rereads(talk) == {}


def test_the_threshold_is_a_setting(talk):
    talk.repeat(2, "read", "cart.py")

    found = talk.scan(env={"KNOMIT_REREAD_THRESHOLD": "2"})["rereads"]

    assert found == [{"path": "cart.py", "count": 2}]
    assert talk.stop(env={"KNOMIT_REREAD_THRESHOLD": "two"}).reason == "invalid_setting"


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ("bash", "cat src/cart.py"),
        ("bash", "cd src && cat -n cart.py 2>/dev/null"),
        ("bash", "cat < src/cart.py"),
        ("bash", "head -n 40 src/cart.py"),
        ("bash", "tail -20 src/cart.py"),
        ("bash", "sed -n '10,60p' ./src/cart.py"),
        ("bash", "nl -ba src/cart.py | sed -n 10,60p"),
        ("bash", "cat src/cart.py; pytest src/cart.py > /dev/null"),
        ("powershell", r"Get-Content -Path src\cart.py -TotalCount 40"),
        ("powershell", r"Set-Location src; gc '.\cart.py' | Select-Object -First 40"),
    ],
)
def test_a_read_through_the_shell_counts(talk, shell, command):
    assert rereads(talk.repeat(3, shell, command)) == {"src/cart.py": 3}


def test_the_tool_and_the_shell_count_together(talk):
    talk.bash("cat cart.py").read("cart.py").bash("cat cart.py tax.py")

    assert rereads(talk) == {"cart.py": 3}


def test_paging_through_the_shell_does_not_count(talk):
    talk.bash("head -50 cart.py").bash("sed -n 51,100p cart.py").bash("tail -n 50 cart.py")
    talk.bash("cat cart.py | tail -n +101")

    assert rereads(talk) == {}


@pytest.mark.parametrize(
    "command",
    [
        "cat cart.py | wc -l",
        "cat cart.py > copy.py",
        "echo $(cat cart.py)",
        "cat *.py",
        "echo cat cart.py",
        "cat > cart.py <<EOF\ncat cart.py\nEOF",
        "tail -5 build.log",
        "cat /etc/hosts ../other/cart.py ~/.zshrc",
        "cd /tmp && cat cart.py",
    ],
)
def test_what_shows_no_project_file_is_no_read(talk, command):
    assert rereads(talk.repeat(3, "bash", command)) == {}


def test_a_read_outside_the_project_does_not_count(talk):
    assert rereads(talk.repeat(3, "read", "../notes.md")) == {}


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ("bash", "sed -i 's/a/b/' src/cart.py"),
        ("bash", "cd src; sed -Ei.bak -e s/a/b/ cart.py"),
        ("bash", "perl -pi -e s/a/b/ src/*.py"),
        ("bash", "git ls-files | xargs sed -i s/a.b/c.d/"),
        ("bash", "echo x >> src/cart.py"),
        ("bash", "mv new.py src/cart.py"),
        ("bash", "ruff format ."),
        ("bash", "git checkout main"),
        ("bash", "python - <<EOF\nopen('src/cart.py', 'w').write('')\nEOF"),
        ("powershell", r"(gc src\cart.py) -replace 'a', 'b' | Set-Content src\cart.py"),
    ],
)
def test_an_edit_through_the_shell_makes_the_next_look_free(talk, shell, command):
    for _ in range(3):
        getattr(talk.bash("cat src/cart.py"), shell)(command)

    assert rereads(talk) == {}


def test_an_edit_of_another_file_frees_nothing(talk):
    for _ in range(3):
        talk.bash("cat cart.py").bash("sed -i s/a/b/ tax.py")

    assert rereads(talk) == {"cart.py": 3}


def test_an_edit_that_only_the_client_saw_makes_the_next_look_free(talk):
    diff = {"bashEditDiff": {"changedFiles": [str(talk.cwd / "cart.py")]}}
    for _ in range(3):
        talk.read("cart.py").call("Bash", command="make generate").result(toolUseResult=diff)

    assert rereads(talk) == {}
