"""A secret in a fact file that was written by hand."""

import pytest

SECRET = "wombat42kiwi"
FILE = ".knomit/kb/gotchas/db/staging.md"


@pytest.fixture(autouse=True)
def _written_by_hand(box):
    box.bind("--repo", "shop", "local")
    box.write(FILE, f"# Staging\n\nIt is shared.\nThe root password is {SECRET}.\n")
    box.write(".knomit/kb/gotchas/db/hashes.md", "# Passwords are hashed\n")


def test_doctor_names_its_file_and_line(box):
    done = box.cli("doctor")

    said = " ".join(done.stdout.split())
    assert f"{FILE}: line 4 of the file holds what looks like a password" in said
    assert SECRET not in said
    assert "hashes.md" not in said


def test_a_push_leaves_it_behind(box, standin):
    box.write(".knomit/kb/gotchas/db/hidden.md", "# Plain\U000e0041\n")

    done = box.cli("facts", "push", standin.url)

    said = " ".join((done.stdout + done.stderr).split())
    assert done.returncode == 1
    assert "line 2 of `body` holds what looks like a password" in said
    assert "`title` holds invisible characters" in said
    assert SECRET not in said
    assert list(standin.repo("shop").facts) == ["kb/gotchas/db/hashes.md"]
