"""What a tree reads ahead spares git a run, and changes no answer."""

import pytest

from knomit_hooks.anchors.worktree import WorkingTree
from knomit_hooks.base import git

FILES = ["cart.py", "a b/tax 5"]
ABSENT = "f" * 40


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("true", 1),
        ("echo new > cart.py", 2),
        ("echo new > cart.py; git add cart.py", 2),
        ("git rm -q 'a b/tax 5'", 2),
        ("echo '* eol=crlf' > .gitattributes; rm cart.py; git checkout -q cart.py", 2),
    ],
)
def test_reading_ahead_gives_the_same_answers(box, monkeypatch, command, runs):
    for name in FILES:
        box.write(name, f"{name}\n")
    commit = box.commit()
    blob = box.git("rev-parse", "HEAD:cart.py")
    box.run("sh", "-c", command).check_returncode()
    names = [commit[:9], blob]

    def answers(tree):
        found = tree.resolve(names, "commit"), tree.resolve(names, "blob"), tree.read_blobs(names)
        return tree.clean_blobs, *found

    expected, run, calls = answers(WorkingTree(str(box.project), FILES)), git.run, []
    monkeypatch.setattr(git, "run", lambda *words, **more: calls.append(1) or run(*words, **more))
    tree = WorkingTree(str(box.project), FILES, ahead=[*names, ABSENT])

    assert answers(tree) == expected
    assert expected[1:] == ({commit[:9]: commit}, {blob: blob}, {blob: b"cart.py\n"})
    assert len(calls) == runs
    assert tree.read_blobs([ABSENT]) == {}
