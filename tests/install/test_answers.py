"""The answers: which are accepted, what they change, and the file that keeps them."""

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import ANSWERS, CLAUDE_MD, MCP, entry, marked, replace_in, servers

# Each new answer costs a run of Copier.


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--repo=Shop", "a-z, 0-9, _ and -"),
        ("--repo=shop\n", "choose one with `--repo NAME`"),
        ("--repo=", "cannot name a repo"),
        ('--lens=a"b', "choose one with `--lens NAME`"),
        ("--lens=", "cannot name a lens"),
        ("--lens=" + "x" * 28, "at most 27 characters, and this has 28"),
        ("--server=localhost:19278", "`--server http://localhost:19278`"),
        ("--server=http://localhost:99999", "must be http://HOST:PORT"),
        ("--server=https://ann:hunter2@kb.example.com", "holds a login"),
        ("--bridge= ", "`--bridge kb`"),
    ],
)
def test_a_bad_answer_names_the_rule_and_writes_nothing(box, cli, flag, words):
    done = cli("init", flag, code=2)

    assert words in done.stderr
    assert "hunter2" not in done.stderr
    assert snapshot(box.project) == {}


def test_a_repo_and_a_lens_are_never_both_given(box, cli):
    assert "not allowed with" in cli("init", "--repo=a", "--lens=b", code=2).stderr


def test_a_directory_that_cannot_name_a_repo_is_given_as_the_cause(box, cli):
    done = cli("init", "--merge", box.home / "My.App", code=2)

    assert 'named after the directory, "My.App"' in done.stderr
    assert "`--repo my-app`" in done.stderr
    assert not (box.home / "My.App").exists()


@pytest.mark.parametrize("name", ["x" * 27, "no", "007", "1e3", "null", "-x"])
def test_a_name_survives_the_answers_file(box, cli, name):
    cli("init", f"--repo={name}")
    (box.project / MCP).unlink()

    cli("update")

    assert servers(box) == {f"knomit-repo-{name}": entry("--repo", name)}


@pytest.mark.parametrize("server", ["http://[::1]:19278/", "unix:///run/kb.sock", "${TEAM_KB}"])
def test_the_server_and_the_bridge_go_into_the_entry(box, cli, server):
    bridge = 'C:\\Program Files\\"é"\\knomit-bridge.exe'

    cli("init", "--server", server, "--bridge", bridge)

    assert servers(box) == {"knomit-repo-shop": entry("--repo", "shop", server, command=bridge)}
    assert "Nothing needed changing" in cli("update").stdout


def test_a_lens_changes_only_the_entry_and_the_answers(box, cli):
    box.git("init", "-q", box.root / "shop")
    cli("init", box.root / "shop")

    done = box.run("knomit-bridge", "claude", "init", "-lens", "work")

    assert done.returncode == 0, done.stderr
    assert servers(box) == {"knomit-lens-work": entry("--lens", "work")}
    differences = snapshot(box.project).items() ^ snapshot(box.root / "shop").items()
    assert {name for name, _ in differences} == {MCP, ANSWERS}


@pytest.mark.parametrize(
    "theirs", ["repo: theirs\n", "project: knomit_setup_tools\n", "not: [even, YAML\n"]
)
def test_another_templates_answers_file_is_untouched(box, cli, theirs):
    box.write(ANSWERS, theirs)
    before = snapshot(box.project)

    cli("init")
    assert "repo: shop" in box.read(".copier-answers.knomit.yml")
    assert "Nothing needed changing" in cli("update").stdout

    cli("uninstall")
    assert snapshot(box.project) == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("repo: shop", "<<<<<<< HEAD\nrepo: shop", ", line "),
        ("revision: ", "revision: x", "`knomit_setup` is damaged"),
    ],
)
def test_a_damaged_answers_file_is_named_with_the_remedy(box, cli, old, new, words):
    cli("init")
    replace_in(box.project / ANSWERS, old, new)

    done = cli("update", code=1)

    for expected in (ANSWERS, words, "restore it from git"):
        assert expected in done.stderr


@pytest.mark.parametrize(
    ("line", "words"), [("", "names no repo or lens"), ("lens: Work\n", "cannot name a lens")]
)
def test_a_lost_or_spoilt_scope_is_not_guessed(box, cli, line, words):
    cli("init", "--lens=work")
    (box.project / MCP).unlink()
    replace_in(box.project / ANSWERS, "lens: work\n", line)

    done = cli("update", code=1)

    assert [part for part in (ANSWERS, words, "knomit-hooks init") if part not in done.stderr] == []
    cli("init", "--merge", "--lens=work")
    assert list(servers(box)) == ["knomit-lens-work"]


@pytest.mark.parametrize("command", [["init", "--merge"], ["merge"]], ids=" ".join)
@pytest.mark.parametrize(
    "content",
    [b"# Shop\r\n", "".encode("utf-16"), marked("v9").encode()],
    ids=["CRLF", "UTF-16", "newer block"],
)
def test_a_block_that_stock_copier_could_not_merge_is_noted(box, cli, command, content):
    box.write(CLAUDE_MD, "# Shop\n")
    cli("init")
    assert "block_is_mergeable: true" in box.read(ANSWERS)
    box.write(CLAUDE_MD, content)

    cli(*command)

    assert "block_is_mergeable: false" in box.read(ANSWERS)
