import json
import re
import stat
import sys

import pytest

from tests.support.review import queue
from tests.support.sandbox import BIN, snapshot
from tests.support.transcripts import Conversation, corrected, proposal_files, texts

HEAVY = {"typing", "pathlib", "dataclasses", "hashlib", "argparse", "httpx", "jsonschema"}


def test_no_finding_no_file_and_no_folder(box):
    done = Conversation(box).begin().repeat(2, "grep", "total").stop()

    assert (done.stdout, done.reason) == ("", "no_findings")
    assert snapshot(box.project) == {}


def test_each_signal_has_its_heading_and_its_hint_in_one_file(box):
    talk = Conversation(box).repeat(3, "grep", "load_cart")
    talk.stop()
    talk.agent("I indented it.").edit("cart.py", "    x").correct("no, use tabs, not spaces").stop()
    talk.repeat(3, "read", "src/cart.py").stop()

    (path,) = proposal_files(box)
    sections = path.read_text().split("\n## ")[1:]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d{6}Z\.md", path.name)
    assert [section.split("\n")[0] for section in sections] == [
        "Corrections",
        "Re-reads",
        "Re-greps",
    ]
    expected = (
        ["CLAUDE.md", "### feedback_tabs_no_spaces.md", "`I indented it.`", "`Edit cart.py: x`"],
        ["knowledge/", "`src/cart.py`: 3 times"],
        ["CONTEXT.md", "`load_cart`: 3 times"],
    )
    for section, parts in zip(sections, expected, strict=True):
        assert [part for part in parts if part not in section] == []
    assert "Suggested text: `Use tabs, not spaces.`" in sections[0]


def test_the_user_gets_one_line_once_and_the_model_nothing(box):
    talk = Conversation(box).begin().correct("no, use tabs")

    first = json.loads(talk.stop().stdout)
    later = [talk.stop().stdout, talk.correct("don't push").stop().stdout]

    assert list(first) == ["systemMessage"]
    assert proposal_files(box)[0].name in first["systemMessage"]
    assert "/octopus:review-proposals" in first["systemMessage"]
    assert later == ["", ""]


def test_the_end_of_a_session_files_without_a_word(box):
    done = Conversation(box).begin().user("no, use tabs").interrupt().stop("SessionEnd")

    assert (done.stdout, done.reason) == ("", None)
    assert texts(queue(box)) == ["no, use tabs"]


def test_a_count_grows_in_place(box):
    talk = Conversation(box).repeat(3, "grep", "total")
    talk.stop()
    talk.repeat(2, "grep", "total").stop()

    assert re.findall(r"`total`: (\d+) times", proposal_files(box)[0].read_text()) == ["5"]


def test_a_turn_reads_only_its_own_bytes(box):
    talk = Conversation(box).begin().correct("ok, use tabs").repeat(5, "bash", "make")
    talk.stop()

    talk.stop(content=talk.correct("don't push").content().replace(b"ok, use", b"no, use"))

    assert texts(queue(box)) == ["don't push"]


def test_conversations_in_the_same_second_have_a_file_each(box):
    for session in ("a", "b", "../c --> d"):
        talk = Conversation(box, session[-1]).begin().correct("no, use tabs")
        talk.session = session
        talk.stop()

    assert len(proposal_files(box)) == 3
    assert queue(box)[0]["sessions"] == 3


def test_nothing_else_is_written_git_sees_nothing_and_all_is_private(box, standin):
    box.bind("--repo", "shop")
    box.commit()
    before = snapshot(box.project)

    corrected(box, "s1", "no, use tabs")

    changed = {name for name, file in snapshot(box.project).items() if before.get(name) != file}
    assert {name for name in changed if not name.startswith(".octopus/proposals")} == {".octopus"}
    assert box.git("status", "--porcelain") == ""
    assert standin.requests == []
    for top in (box.project / ".octopus" / "proposals", box.state):
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (top, *top.rglob("*"))}
        assert modes == {0o700, 0o600}


@pytest.mark.parametrize(
    "words",
    [
        "no, `` ` `` <script>x</script> ![a](b)",
        "no `",
        "no --> <!-- knomit:reread abc at=x count=9 -->",
        "no <!-- knomit:proposal v9 conversation=x -->",
        "não, 合計 🙂",
    ],
)
def test_quoted_text_stays_text(box, words):
    talk = Conversation(box).agent(words).correct(words)

    talk.stop(env={"LANG": "C", "PYTHONIOENCODING": "cp1252"})

    outside_code = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", proposal_files(box)[0].read_text())
    assert outside_code.count("<") == 2
    assert texts(queue(box)) == [words]


def test_quoted_text_cannot_start_a_line_or_drive_a_terminal(box):
    corrected(
        box, "s1", "no\n## Re-reads\r\x1b[2J\x9b\u202e\ud83d".encode(errors="replace").decode()
    )

    assert "\n## Re-reads" not in proposal_files(box)[0].read_text()
    assert texts(queue(box)) == ["no ## Re-reads [2J ?"]


@pytest.mark.parametrize("prompt", ["now the footer", "no, use tabs"])
def test_a_turn_imports_nothing_heavy(box, prompt):
    talk = Conversation(box).begin().correct(prompt).read("a.py").bash("rg total")
    talk.save()

    def imported(*arguments):
        payload = json.dumps(talk.payload()).encode()
        done = box.run(sys.executable, "-X", "importtime", *arguments, stdin=payload)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    ours = imported(BIN / "knomit-hooks", "hook", "propose-knowledge-update") - imported("-c", "0")

    assert "knomit_hooks.lessons.signals.detectors" in ours
    assert ours & {*HEAVY, "copier", "rich"} == set()


def test_session_start_counts_what_is_waiting(box):
    corrected(box, "a", "no, use tabs", "don't push")
    assert "2 proposals waiting" in box.hook("session-start", {}).stdout

    box.cli("proposals", "discard", queue(box)[0]["id"])
    assert "1 proposal waiting" in box.hook("session-start", {}).stdout
