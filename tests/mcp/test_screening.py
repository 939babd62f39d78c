"""No secret gets into a store, and no invisible text out of one, by any way."""

import json

import pytest

from tests.support.local import fact
from tests.support.relay import tool_call, tool_result
from tests.support.sandbox import snapshot
from tests.support.standin import Reply

SECRET = "wombat42kiwi"
BODY = f"Staging is shared.\nUse mysql://shop:{SECRET}@db/x"
HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
PATH = "kb/gotchas/db/a.md"
MERGE = {"merges": [{"merged": {"title": "Staging", "body": BODY}}]}


@pytest.fixture(params=["local", "server"])
def either(request, box, server, start):
    arguments = ("--repo", "shop", "local" if request.param == "local" else server.url)
    box.bind(*arguments)
    return start(arguments).shake_hands()


@pytest.mark.parametrize(
    ("tool", "arguments", "field"),
    [
        ("learn", {"facts": [fact(), fact(body=BODY)]}, "facts[1].body"),
        ("learn", {"facts": json.dumps([fact(body=BODY)])}, "facts[0].body"),
        ("update", {"file": PATH, "updates": {"body": BODY}}, "updates.body"),
        ("review", {"response": json.dumps(MERGE)}, "response.merges[0].merged.body"),
    ],
)
def test_a_call_that_holds_a_secret_reaches_no_store(box, server, either, tool, arguments, field):
    before = snapshot(box.project), len(server.requests)

    result = either.ask(tool_call(5, f"knomit_{tool}", moment_name="m", **arguments))["result"]

    assert result["isError"]
    assert f"line 2 of `{field}` holds what looks like a password" in result["content"][0]["text"]
    assert SECRET not in json.dumps(result)
    assert (snapshot(box.project), len(server.requests)) == before


def test_facts_add_refuses_a_secret(box, server, either):
    done = box.cli("facts", "add", "Staging", "--topic", "gotchas", "--body", BODY)

    assert done.returncode == 1
    assert "line 2 of `body`" in done.stderr
    assert SECRET not in done.stdout + done.stderr
    assert not server.repo("shop").facts
    assert not list(box.project.glob(".knomit/kb/**/*.md"))


def test_invisible_text_is_not_saved(box, server, either):
    either.ask(
        tool_call(5, "knomit_learn", moment_name="m", facts=[fact(f"One 👩\u200d💻{HIDDEN}")])
    )
    box.cli("facts", "add", f"Two{HIDDEN}", "--topic", "gotchas")

    saved = [each.title for each in server.repo("shop").facts.values()]
    saved += [
        file.read_text().rpartition("# ")[2] for file in box.project.glob(".knomit/kb/**/*.md")
    ]
    assert sorted(title.split("\n")[0] for title in saved) == ["One 👩\u200d💻", "Two"]


@pytest.mark.parametrize("as_escapes", [True, False])
def test_invisible_text_that_a_store_holds_reaches_no_model(box, server, either, as_escapes):
    facts = json.dumps({"facts": [{"title": f"Staging{HIDDEN}"}]}, ensure_ascii=as_escapes)
    answer = {"jsonrpc": "2.0", "id": 5, "result": {"content": [{"type": "text", "text": facts}]}}
    server.intercept = lambda seen: Reply(200, json.dumps(answer))
    box.write(f".knomit/{PATH}", f"---\ntype: observation\n---\n# Staging{HIDDEN}\n")

    explained = tool_result(either.ask(tool_call(5, "knomit_explain", file=PATH)))

    assert explained["facts"][0]["title"] == "Staging"
