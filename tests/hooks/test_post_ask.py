import pytest

from tests.support.sandbox import FIXTURES, context_of


def replay(box, name):
    return box.hook("post-ask", (FIXTURES / f"payloads/post_tool_use_{name}.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("ask_single", "- Which money type? → Decimal"),
        ("ask_free_text", "- Which type for tax? → Use py-moneyed"),
        ("ask_multi", '- Which types do we accept? → Decimal, "Float, rounded"'),
        ("ask_sdk_multi_list", '- Which types, as a list? → Decimal, "Float, rounded"'),
    ],
)
def test_each_question_is_shown_with_its_answer(box, standin, name, line):
    context = context_of(replay(box, name))

    assert line in context.splitlines()
    assert "/knomit-decided" in context
    assert standin.requests == []


@pytest.mark.parametrize(
    ("name", "reason"), [("ask_sdk_unanswered", "no_answers"), ("edit", "other_tool")]
)
def test_with_no_answer_there_is_no_nudge(box, name, reason):
    done = replay(box, name)

    assert (done.stdout, done.reason) == ("", reason)


def test_a_question_in_reply_is_no_decision_unless_it_was_offered(box):
    asked = {"questions": [{"options": [{"label": "Why not?"}]}]}
    answers = {"Which type?": "how do they differ?", "Ship it?": "Why not?"}

    done = box.hook("post-ask", {"tool_input": asked, "tool_response": {"answers": answers}})

    assert "Which type?" not in context_of(done)
    assert "Ship it? → Why not?" in context_of(done)


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LANG": "C", "LC_ALL": "C"}])
def test_text_survives_any_locale_and_stays_on_one_line(box, env):
    answers = {"Qual não?": "日本語\n🙂\x07"}

    done = box.hook("post-ask", {"tool_response": {"answers": answers}}, env=env)

    assert "- Qual não? → 日本語 🙂" in context_of(done).splitlines()
