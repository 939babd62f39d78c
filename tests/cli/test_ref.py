import pytest


@pytest.fixture
def cart(box):
    """The anchor of src/cart.py, as git itself would have it."""
    root = box.commit()
    box.write("src/cart.py", "one\ntwo\nthree")
    head = box.commit()
    return f"src://{root[:12]}/src/cart.py@{head}:{box.git('rev-parse', 'HEAD:src/cart.py')}"


@pytest.mark.parametrize(("lines", "fragment"), [("", ""), (":2-3", "#L2-L3"), (":3", "#L3")])
def test_the_full_anchor(box, cart, lines, fragment):
    assert box.cli("ref", f"src/cart.py{lines}").stdout == f"{cart}{fragment}\n"


def test_from_any_folder(box, cart):
    assert box.cli("ref", "src/cart.py", cwd=box.project / "src").stdout.strip() == cart
    assert box.cli("ref", "cart.py", cwd=box.project / "src").stdout.strip() == cart
    assert box.cli("ref", box.project / "src/cart.py", cwd=box.root).stdout.strip() == cart


def test_a_crlf_checkout_is_no_change(box, cart):
    box.git("config", "core.autocrlf", "true")
    box.write("src/cart.py", "one\r\ntwo\r\nthree")

    assert box.cli("ref", "src/cart.py").stdout.strip() == cart


@pytest.mark.parametrize(
    ("place", "code", "message"),
    [
        ("src/cart.py:2-4", 1, "past the end of src/cart.py, which has 3 lines"),
        ("src/cart.py:3-2", 2, "not a range of lines"),
        ("src/cart.py:0", 2, "not a range of lines"),
        ("src/cart.py:total", 2, "not a range of lines"),
        ("src/nope.py:1", 1, "does not exist"),
        ("src", 1, "is a folder"),
        ("new.py", 1, "is not committed"),
        ("../.gitconfig", 1, "not in a git repository"),
    ],
)
def test_each_refusal_says_why(box, cart, place, code, message):
    box.write("new.py", "")

    done = box.cli("ref", place)

    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    "git",
    [["status"], ["add", "."], ["update-index", "--assume-unchanged", "src/cart.py"]],
    ids=["unstaged", "staged", "hidden"],
)
def test_an_uncommitted_change_gets_no_anchor(box, cart, git):
    box.write("src/cart.py", "other")
    box.git(*git)

    done = box.cli("ref", "src/cart.py")

    assert done.returncode == 1
    assert "uncommitted changes" in done.stderr


def test_a_shallow_clone_gets_no_anchor(box, cart):
    box.git("clone", "-q", "--depth=1", box.project.as_uri(), box.home / "shallow")

    done = box.cli("ref", "src/cart.py", cwd=box.home / "shallow")

    assert done.returncode == 1
    assert "git fetch --unshallow" in done.stderr
