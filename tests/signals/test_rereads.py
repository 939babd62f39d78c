import pytest

from tests.support.transcripts import Conversation


def rereads(talk, **options):
    return {found["path"]: found["count"] for found in talk.scan(**options)["rereads"]}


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
        talk.call("Read", file_path="/gone.py").result("No such file", True)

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

    assert rereads(talk, env={"KNOMIT_REREAD_THRESHOLD": "2"}) == {"cart.py": 2}
    assert talk.stop(env={"KNOMIT_REREAD_THRESHOLD": "two"}).reason == "invalid_setting"
