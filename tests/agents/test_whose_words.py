"""The person's words are found wherever the client puts them, and nothing else passes for them."""

import pytest

from knomit_hooks.agents.claude.transcript import ClaudeTranscript
from knomit_hooks.lessons.messages import sent_messages
from tests.support.transcripts import RECORDINGS, REFUSAL, Conversation, scan, texts

WORDS = "no, use tabs"


def text(words):
    return {"type": "text", "text": words}


def sent(talk):
    with ClaudeTranscript(str(talk.save())) as transcript:
        return [each.message.text for each in sent_messages(talk.session, transcript)]


def result(content, **fields):
    return {"type": "tool_result", "tool_use_id": "t", "content": content} | fields


THEIRS = {
    "a string": lambda talk: talk.user(WORDS),
    "an array": lambda talk: talk.user([text(WORDS)]),
    "beside a tool result": lambda talk: talk.user([result("ok"), text(WORDS)]),
    "with an image": lambda talk: talk.user([{"type": "image"}, text(f"[Image #1] {WORDS}")]),
    "after an IDE tag": lambda talk: talk.user(f"<ide_selection>x = 1</ide_selection>\n{WORDS}"),
    "after an IDE block": lambda talk: talk.user(
        [text("<ide_opened_file>The user opened a.py</ide_opened_file>"), text(WORDS)]
    ),
    "after a paste": lambda talk: talk.user(f'<pasted_content id="1">log</pasted_content>{WORDS}'),
    "from an IDE": lambda talk: talk.user(WORDS, promptSource="sdk"),
    "after an interrupt": lambda talk: talk.interrupt().user(WORDS),
    "typed mid-turn": lambda talk: talk.deliver(WORDS, origin={"kind": "human"}),
    "only ever queued": lambda talk: talk.enqueue(WORDS),
    "queued, then sent": lambda talk: talk.enqueue(WORDS).agent("Working.").user(WORDS),
    "queued, then attached": lambda talk: talk.enqueue(WORDS).deliver(WORDS),
    "a refusal": lambda talk: talk.call("Edit").refuse(WORDS),
    "a refusal's own field": lambda talk: talk.call("Edit").result("x", True, userFeedback=WORDS),
    "a refusal of two calls": lambda talk: talk.call("A").call("B").refuse(WORDS).refuse(WORDS),
}
NOT_THEIRS = {
    "a tool result": lambda talk: talk.bash("cat notes", WORDS),
    "a failed tool": lambda talk: talk.call("Bash").result(WORDS, True),
    "a file that quotes a refusal": lambda talk: talk.bash("cat", f"{REFUSAL}the user said:\nno"),
    "a wordless refusal": lambda talk: talk.call("Edit").result(f"{REFUSAL}STOP and wait.", True),
    "a refusal worded by the client": lambda talk: talk.call("Ask").refuse(
        "The user wants to clarify these questions."
    ),
    "a skill's body": lambda talk: talk.user(WORDS, isMeta=True),
    "a summary": lambda talk: talk.user(WORDS, isCompactSummary=True),
    "a subagent's prompt": lambda talk: talk.user(WORDS, isSidechain=True),
    "a task's notice": lambda talk: talk.user(WORDS, origin={"kind": "task-notification"}),
    "an unmarked notice": lambda talk: talk.user("<task-notification>That is wrong"),
    "a queued notice": lambda talk: talk.enqueue("<task-notification>That is wrong"),
    "an attached notice": lambda talk: talk.deliver(WORDS, commandMode="task-notification"),
    "a command": lambda talk: talk.user("<command-name>/undo</command-name> wrong"),
    "a command's message": lambda talk: talk.user("<command-message>wrong</command-message>"),
    "a queued command": lambda talk: talk.enqueue("/revert that is wrong"),
    "a command's output": lambda talk: talk.user("<local-command-stdout>wrong"),
    "shell mode": lambda talk: talk.user("<bash-input>echo wrong</bash-input>"),
    "a plan": lambda talk: talk.user("Implement the following plan:\nDon't use the wrong one"),
    "a hook's feedback": lambda talk: talk.user("Stop hook feedback:\nThat is wrong"),
    "an IDE tag alone": lambda talk: talk.user("<ide_selection>no, wrong</ide_selection>"),
    "a copy of a request": lambda talk: talk.row("api-request-blob", message={"content": WORDS}),
    "a scheduled prompt": lambda talk: talk.scheduled(WORDS),
    "a scheduled prompt that is still queued": lambda talk: (
        talk.call("CronCreate", cron="* * * * *", prompt=WORDS).result().enqueue(WORDS)
    ),
    "a queued prompt that the client wrote": lambda talk: talk.enqueue(WORDS).deliver(
        WORDS, origin={"kind": "peer"}
    ),
    "a draft that was taken back": lambda talk: talk.enqueue(WORDS).bash("ls").take_back(WORDS),
    "a draft taken back with no content": lambda talk: talk.enqueue(WORDS).take_back(None),
    "another session": lambda talk: talk.user('<cross-session-message from="a">That is wrong'),
    "a sender of a new kind": lambda talk: talk.enqueue('<channel source="chat">That is wrong'),
    "an envelope of a new kind": lambda talk: talk.user("<ci-event>That is wrong</ci-event>"),
    "the agent": lambda talk: talk.agent(WORDS),
}


@pytest.mark.parametrize("place", THEIRS)
def test_the_persons_words_count_once(box, place):
    talk = THEIRS[place](Conversation(box).begin())

    assert [finding.text for finding in talk.findings()] == [WORDS]
    assert sent(talk) == ["Add a total to the cart", WORDS]


@pytest.mark.parametrize("row", NOT_THEIRS)
def test_other_rows_are_no_corrections_even_just_after_an_interrupt(box, row):
    talk = NOT_THEIRS[row](Conversation(box).begin().interrupt())

    assert talk.agent("You're right.").findings() == []
    assert sent(talk) == ["Add a total to the cart"]


def test_a_message_that_starts_with_a_path_is_not_a_command(box):
    talk = Conversation(box).begin().user("/src/cart.py is the wrong file")

    assert texts(talk.scan()["corrections"]) == ["/src/cart.py is the wrong file"]


def test_the_same_words_twice_are_two_corrections(box):
    talk = Conversation(box).begin().enqueue(WORDS).correct(WORDS).correct(WORDS)

    uuids = [found["uuid"] for found in talk.scan()["corrections"]]

    assert uuids == [talk.rows[3]["uuid"], talk.rows[5]["uuid"]]


@pytest.mark.parametrize(
    ("recording", "corrections"),
    [
        (
            "interactive",
            [
                "no, never use float for money",
                "actually, não uses pytest here",
                "don't do that, explain first",
            ],
        ),
        ("compact_resume", ["actually, round once at the end (second text block)"]),
        ("fork", []),
        ("old_2.1.119", []),
    ],
)
def test_transcripts_that_the_real_client_wrote(box, recording, corrections):
    assert texts(scan(box, RECORDINGS / f"{recording}.jsonl")["corrections"]) == corrections


@pytest.mark.parametrize(
    "words", ["/login still fails", '{"error": "x"}\nyou broke it', "<cart-row> is the wrong tag"]
)
def test_a_message_may_start_like_a_command_json_or_a_tag(box, words):
    talk = Conversation(box).begin().interrupt().user(words)

    assert texts(talk.scan()["corrections"]) == [words.replace("\n", " ")]


def test_a_compaction_ends_the_effect_of_an_interrupt(box):
    talk = Conversation(box).begin().interrupt().user("/compact keep the plan").compact()

    assert talk.user("please put the year in the footer").scan()["corrections"] == []
