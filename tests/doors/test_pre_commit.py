"""The hooks in .pre-commit-hooks.yaml, installed and run by the real pre-commit."""

import pytest

from tests.doors.shop import BREACH, RULE_TITLE, fill_shop
from tests.support.sandbox import BIN, Sandbox
from tests.support.scaffold import copy_product
from tests.support.wheelhouse import go_offline


@pytest.fixture(scope="module")
def publisher(tmp_path_factory, dead_address):
    """Has the product as a repository, and the cache in which pre-commit builds it once."""
    box = Sandbox(tmp_path_factory.mktemp("publisher"), dead_address)
    source = box.home / "knomit-claude"
    hooks = [{"id": "knomit-check"}, {"id": "knomit-check-all"}]
    box.config = {
        "repos": [{"repo": str(source), "rev": copy_product(box, source), "hooks": hooks}]
    }
    return box


@pytest.fixture
def user(box, publisher, wheelhouse):
    """Someone who has installed the git hook, and not knomit-claude."""
    go_offline(box, wheelhouse)
    box.env["PRE_COMMIT_HOME"] = publisher.home / "cache"
    box.env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"
    box.write(".pre-commit-config.yaml", publisher.config)
    box.commit()
    done = box.run(BIN / "pre-commit", "install", "--install-hooks", timeout=600)
    assert done.returncode == 0, done.stdout
    return box


@pytest.fixture
def shop(user):
    fill_shop(user)
    user.git("add", "-A")
    user.git("commit", "-qm", "With an old breach", "--no-verify")
    return user


def commit(box, *options):
    done = box.run("git", "commit", "-m", "Work", *options)
    return done.returncode, done.stderr


def test_a_commit_is_held_to_what_it_stages(shop):
    shop.write("new.py", f"import os\n{BREACH}")
    shop.git("add", "new.py")
    shop.write("new.py", "import os\n")
    code, said = commit(shop)
    assert code == 1
    assert f"new.py:2: rule broken: {RULE_TITLE}" in said
    assert "old.py" not in said

    shop.git("add", "new.py")
    shop.write("new.py", f"import os\n{BREACH}")
    shop.write("untracked.py", BREACH)
    code, said = commit(shop)
    assert (code, "Passed" in said) == (0, True)

    code, said = commit(shop, "--all")
    assert (code, "new.py:2: rule broken" in said) == (1, True)


def test_a_commit_that_only_deletes_is_checked(shop):
    shop.git("rm", "old.py")
    assert commit(shop)[0] == 0

    shop.git("rm", "retry.py")
    code, said = commit(shop)
    assert (code, "retry.py:1: contradicted: Three attempts" in said) == (1, True)


def test_old_breaches_fail_only_the_hook_for_every_file(shop):
    staged = shop.run(BIN / "pre-commit", "run", "--all-files")
    whole = shop.run(BIN / "pre-commit", "run", "--all-files", "--hook-stage", "manual")

    assert (staged.returncode, "(staged changes)" in staged.stdout) == (0, True)
    assert (whole.returncode, "old.py:1: rule broken" in whole.stdout) == (1, True)


def test_a_project_with_no_facts_can_commit(user):
    user.bind("--repo", "shop", "local")
    user.write("new.py", BREACH)
    user.git("add", "-A")

    code, said = commit(user)

    assert (code, "Passed" in said) == (0, True)
    assert user.git("status", "--porcelain") == ""
