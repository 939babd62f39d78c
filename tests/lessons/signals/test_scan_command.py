import pytest

from tests.support.sandbox import snapshot
from tests.support.transcripts import Conversation

CAUSE = "The root cause is that each line is rounded."


@pytest.fixture
def talk(box):
    talk = Conversation(box).begin().user("não, 合計 🙂").agent(CAUSE)
    return talk.repeat(3, "read", "src/cart.py").repeat(4, "grep", "load_cart")


def test_the_json_in_any_locale(talk):
    said, replied = (row["uuid"] for row in talk.rows[2:4])

    assert talk.scan(env={"LANG": "C", "PYTHONIOENCODING": "cp1252"}) == {
        "corrections": [{"uuid": said, "text": "não, 合計 🙂", "rule": "marker"}],
        "rereads": [{"path": "src/cart.py", "count": 3}],
        "regreps": [{"pattern": "load_cart", "count": 4}],
        "intents": [
            {"uuid": said, "role": "user", "intent": "correction", "text": "não, 合計 🙂"},
            {"uuid": replied, "role": "assistant", "intent": "fix-bug", "text": CAUSE},
        ],
    }


def test_it_prints_for_people_and_writes_nothing(box, talk):
    talk.save(talk.content() + b"{broken\n")
    before = snapshot(box.home)

    done = box.cli("scan", talk.path)

    assert "Re-greps:\n  4 times    load_cart\n" in done.stdout
    assert "passed over 1 line" in done.stderr
    assert snapshot(box.home) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone", "no transcript at"), ("notes", "not a transcript in a known format")],
)
def test_a_failure_names_its_cause(box, name, cause):
    box.write("notes", "Dear diary\n")

    done = box.cli("scan", name, "--json")

    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
