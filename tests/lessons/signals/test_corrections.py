import pytest

from tests.support.transcripts import Conversation, texts


def rules(talk):
    return [finding.rule for finding in talk.findings()]


@pytest.mark.parametrize(
    "message",
    [
        "no",
        "No.",
        "NO!",
        "no,the other one",
        "no that's not it, os.path is fine",
        "não, usa o outro",
        "Nao precisa",
        "na\u0303o",
        "don't push",
        "don’t push",
        "dont push",
        "stop",
        "Wrong file",
        "actually, round at the end",
        "instead use a set",
        "remove the cache",
        "  **No**, keep it",
    ],
)
def test_a_marker_always_counts_even_in_a_first_message(box, message):
    assert rules(Conversation(box).user(message)) == ["marker"]


@pytest.mark.parametrize(
    "message",
    [
        "now the footer",
        "note the new port",
        "no problem",
        "No worries, go on",
        "don't worry about it",
        "não tem problema",
        "no menu lateral, coloca um atalho",
        "no-op is fine",
        "stop_words needs a test",
        "stop.py needs a test",
        "remove() needs a test",
        "here is the log\nNo records matched",
    ],
)
def test_what_only_looks_like_a_marker(box, message):
    assert "marker" not in rules(Conversation(box).begin().user(message))


@pytest.mark.parametrize(
    "message",
    [
        "tried it on the kiosk and that's the wrong font",
        "I said blue",
        "you forgot the tests",
        "same error",
        "same error: the port is taken",
        "pinching does nothing",
        "why did you add a third cache?",
        "pass it as an argument instead",
        "> It runs nightly\nonly on weekdays",
        "esse não era o arquivo",
        "continua dando 401",
    ],
)
def test_an_objection_is_likely_in_a_reply_but_not_in_a_first_message(box, message):
    assert rules(Conversation(box).begin().user(message)) == ["likely"]
    assert rules(Conversation(box).user(message)) == []


@pytest.mark.parametrize(
    "message",
    [
        "now the footer",
        "no problem",
        "looks good, commit it",
        "my bad, wrong link",
        "TypeError: wrong number of arguments",
        "add this\n```\nraise Error('wrong, does not work')\n```",
    ],
)
def test_other_replies_are_no_corrections(box, message):
    assert rules(Conversation(box).begin().user(message).agent("On it.")) == []


@pytest.mark.parametrize(
    "output",
    [
        "2026-01-01 10:00:01 ERROR wrong berth id",
        "2026-01-01T10:00:01Z wrong berth id\n2026-01-01T10:00:02Z still failing",
        "Jan  1 10:00:01 dock berths[7]: wrong berth id",
        "10:00:01.250 [main] wrong berth id",
        "WARN wrong berth id",
        "FAILED tests/test_dock.py::test_berth - wrong berth id",
        'level=error msg="wrong berth id"',
        "dock.c:12:5: error: wrong type",
        "dock.ts(12,5): error TS2322: wrong type",
        "error[E0308]: wrong type",
        "fatal: wrong branch",
        "npm ERR! wrong version",
        "web-1  | ERROR wrong berth id",
        "E   assert wrong == right",
        "✗ does not take the wrong berth (12 ms)",
        "cat: berths.txt: No such file or directory",
        "\x1b[31mERROR\x1b[0m wrong berth id",
    ],
)
def test_pasted_output_is_no_correction_even_after_an_interrupt(box, output):
    talk = Conversation(box).begin().correct(output).call("Bash").interrupt().user(output)

    assert rules(talk.agent("Good catch.")) == []
    assert rules(talk.user(f"{output}\nsame error as before")) == ["likely"]


@pytest.mark.parametrize(
    "typed",
    [
        "#12 is the wrong issue",
        "dock.py:12: wrong type here",
        "ERROR IS STILL THERE",
        "the 2 ERROR lines are still there",
        "WARN no berth <- wrong berth",
    ],
)
def test_typed_words_may_look_a_little_like_output(box, typed):
    assert rules(Conversation(box).begin().user(typed)) == ["likely"]


def test_plain_words_count_after_stopping_the_agent_or_refusing_a_call(box):
    def working():
        return Conversation(box).begin().call("Bash", command="make")

    assert rules(working().user("only the cart tests")) == []
    assert rules(working().interrupt().user("only the cart tests")) == ["likely"]
    assert rules(working().refuse("only the cart tests")) == ["likely"]
    assert rules(working().interrupt().user("continue")) == []


def test_stopping_to_amend_ones_own_prompt_is_no_correction(box):
    talk = Conversation(box).begin().user("test the cart").interrupt().user("test the cart page")

    assert rules(talk) == []


def test_a_denial_that_answers_a_question_is_no_correction(box):
    assert rules(Conversation(box).agent("Add a demo too?").user("nope")) == []
    assert rules(Conversation(box).agent("I added a demo.").user("nope")) == ["likely"]


@pytest.mark.parametrize(
    ("reply", "found"),
    [("You're absolutely right.", 1), ("Tem razão.", 1), ("Good catch!", 1), ("Noted.", 0)],
)
def test_the_agent_giving_way_shows_a_plain_statement_to_be_a_correction(box, reply, found):
    talk = Conversation(box).begin().user("zstd files, all of them")
    uuid = talk.rows[-1]["uuid"]

    corrections = talk.bash("ls").agent(reply).agent("You're right.").scan()["corrections"]

    assert corrections == found * [
        {"uuid": uuid, "text": "zstd files, all of them", "rule": "likely"}
    ]


def test_the_agents_flattery_does_not_make_a_yes_a_correction(box):
    talk = Conversation(box).begin().user("yes please").agent("You're absolutely right!")

    assert rules(talk) == []


def test_likely_corrections_can_be_switched_off(box):
    box.write(".claude/settings.json", {"env": {"KNOMIT_MARKERS_ONLY": "1"}})
    talk = Conversation(box).begin().correct("no, use tabs").user("I said blue").agent("Sorry.")

    assert texts(talk.scan()["corrections"]) == ["no, use tabs"]


def test_a_correction_comes_with_what_the_agent_said_and_did_in_that_turn(box):
    talk = Conversation(box).edit("old.py").user("next").agent("Using a float.")
    talk.edit("cart.py", "float(x)").user("no").agent("Sorry.").user("no")

    assert [(finding.said, finding.did) for finding in talk.findings()] == [
        ("Using a float.", "Edit cart.py: float(x)"),
        ("Sorry.", ""),
    ]
