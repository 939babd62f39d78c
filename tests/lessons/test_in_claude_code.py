"""From friction to a decision, in the real Claude Code."""

import json
import re
import textwrap

import pytest

from knomit_hooks.lessons.sifting import parse_verdict
from knomit_hooks.lessons.signals.finding import short_id
from tests.support.model import use
from tests.support.sandbox import REPOSITORY
from tests.support.transcripts import corrected, proposal_files, proposals, queue, texts

COMMAND = REPOSITORY / "template" / ".claude" / "commands" / "octopus" / "review-proposals.md"
CORRECTION = "no, money is stored as integer cents"


@pytest.fixture(autouse=True)
def _set_up(box):
    box.write("cart.py", "def load_cart(): ...\n")
    done = box.cli("init", "--repo", "shop")
    assert done.returncode == 0, done.stderr
    box.commit()


def bash(command):
    return use("Bash", command=command)


def test_three_turns_leave_one_proposal_no_extra_model_call_and_a_clean_tree(box, claude):
    with claude.session() as session:
        session.say("Add tax", bash("grep -rn load_cart cart.py"), "I stored it as a float.")
        session.say(CORRECTION, bash("cd . && grep -n 'load_cart' cart.py"), "Changed.")
        session.say("Now the footer", bash("git grep load_cart | head"), "Done.")

    (path,) = proposal_files(box)
    assert "`I stored it as a float.`" in path.read_text()
    assert "`load_cart`: 3 times" in path.read_text()
    assert texts(queue(box)) == [CORRECTION, "load_cart"]
    assert len(claude.model.prompts) == 6
    assert path.name not in claude.model.prompts[-1].text
    stops = [event for event in session.events("hook_response") if event["hook_event"] == "Stop"]
    assert [path.name in event["output"] for event in stops] == [False, True, False]
    assert box.git("status", "--porcelain") == ""
    assert "Read 1 transcript and added 0 findings" in proposals(box, "backfill")


def test_an_interrupted_last_turn_is_caught(box, claude):
    with claude.session() as session:
        session.say("Add tax", "I stored it as a float.")
        session.interrupt(CORRECTION)
        assert proposal_files(box) == []

    assert texts(queue(box)) == [CORRECTION]


def test_real_reads_count_and_a_real_fork_does_not_count_again(box, claude):
    read = use("Read", file_path=box.project / "cart.py")
    parent = claude.run(CORRECTION, read, read, read)

    claude.run("Go on", flags=("--resume", parent.init["session_id"], "--fork-session"))

    assert len(claude.transcripts()) == 2
    assert [(item["text"], item["sessions"]) for item in queue(box)] == [
        (CORRECTION, 1),
        ("cart.py", 1),
    ]


def test_the_review_command_expands_and_each_command_in_it_works(box, claude):
    earlier = corrected(box, "a", CORRECTION, "don't push", "stop the server")
    earlier.correct("we only ship on Tuesdays").save()
    page = json.loads(proposals(box, "digest", "--json"))
    cents, push, server, _ = (entry["id"] for entry in page["entries"][1:])
    written = COMMAND.read_text()
    drafting, sifting = map(textwrap.dedent, re.findall(r"(?s)```sh\n(.*?) *```", written))
    assert parse_verdict("".join(sifting.splitlines()[1:-1]).encode())

    def filled(example, content):
        opening, *_, closing = example.splitlines()
        return "\n".join([opening, json.dumps(content), closing])

    lesson = {"text": "Money is in integer cents.", "entries": [cents]}
    choices = [{"id": cents, "to": "knomit"}, {"id": push, "drop": "archive"}]
    draft = {"lessons": [*choices, {"id": server, "drop": "discard"}]}
    lines = [
        "knomit-hooks proposals review",
        filled(sifting, {"page": page["page"], "lessons": [lesson]}),
        "knomit-hooks proposals review",
        filled(drafting, draft),
        f"knomit-hooks proposals apply {short_id(json.dumps(draft))}",
    ]

    session = claude.run("/octopus:review-proposals", *map(bash, lines))

    expanded, counted, sifted, shown, tried, applied = (prompt.news for prompt in session.prompts)
    assert "knomit-hooks proposals review" in expanded
    assert "from conversations: 5" in counted
    assert "1 lesson" in sifted
    assert lesson["text"] in shown
    assert lines[-1] in tried
    assert f"to knomit\nArchived {push}\nDiscarded {server}" in applied
    assert queue(box) == []


def test_a_full_page_in_any_script_reaches_the_model_whole(review, claude):
    review.said("a", *(f"{number} {'合計を直して🙂 ' * 25}" for number in range(100)))

    session = claude.run("Go on", bash("knomit-hooks proposals digest"))

    assert review.page()["remaining"]
    assert review("digest").strip() in session.prompts[-1].news
