import shutil

import pytest

from tests.support.review import proposals, queue
from tests.support.transcripts import Conversation, proposal_files


def sessions(box, **options):
    return {item["text"]: item["sessions"] for item in queue(box, **options)}


@pytest.fixture
def parent(box):
    talk = Conversation(box).begin().enqueue("no, use tabs").correct("no, use tabs")
    return talk.repeat(3, "read", "cart.py").repeat(3, "grep", "total")


def test_a_fork_that_only_repeats_its_parent_adds_nothing(box, parent):
    parent.stop()
    shutil.rmtree(box.state)

    done = parent.fork("fork").grep("total").stop()

    assert done.stdout == ""
    assert len(proposal_files(box)) == 1
    assert sessions(box) == {"no, use tabs": 1, "cart.py": 1, "total": 1}


def test_a_forks_own_friction_counts_turn_by_turn(box, parent):
    parent.stop()
    fork = parent.fork("fork").correct("no, use tabs")

    for _ in range(3):
        fork.grep("total").read("cart.py").stop()

    assert sessions(box) == {"no, use tabs": 2, "cart.py": 2, "total": 2}


def test_backfill_counts_a_fork_once(box, parent):
    parent.save()
    parent.fork("fork").correct("don't push").save()

    proposals(box, "backfill")

    assert sessions(box) == {"no, use tabs": 1, "cart.py": 1, "total": 1, "don't push": 1}


@pytest.mark.parametrize("place", ["../elsewhere", ".claude/worktrees/x"])
def test_worktrees_share_the_main_checkouts_queue(box, place):
    box.bind("--repo", "shop")
    box.commit()
    box.git("worktree", "add", "-q", "-b", "x", place)
    worktree = (box.project / place).resolve()

    Conversation(box, "a").repeat(3, "read", "cart.py").stop()
    Conversation(box, "b", worktree).repeat(3, "read", "cart.py").stop()
    Conversation(box, "c", worktree).repeat(3, "read", "cart.py").save()
    proposals(box, "backfill")

    assert not (worktree / ".octopus").exists()
    assert sessions(box) == sessions(box, cwd=worktree) == {"cart.py": 3}


def test_a_conversation_in_a_subfolder_files_at_the_top(box):
    (box.project / "src").mkdir()

    Conversation(box, cwd=box.project / "src").repeat(3, "read", "cart.py").stop()

    assert len(proposal_files(box)) == 1
    assert sessions(box) == {"src/cart.py": 1}
