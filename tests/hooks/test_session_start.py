import json
import os
import re
import time

import pytest

from knomit_hooks.agents.protocol import utf16_length
from tests.support.standin import DROP, HANG, Reply

PRINCIPLE = {"domain": ["global"], "entities": ["designer"]}


def start(box, source="startup", **options):
    return box.hook("session-start", {"source": source}, **options)


def titles_under(heading, done):
    section = next(part for part in done.stdout.split("\n\n") if part.startswith(heading))
    return re.findall(r"^- (.*) \(\w+/", section, re.MULTILINE)


@pytest.fixture
def shop(box, standin):
    standin.add_repo("shop")
    box.bind("--repo", "shop")
    return standin


def test_global_principles_come_first_and_are_not_repeated(box, kb):
    kb.principle("Serve small makers")
    kb.principle("Plain customs forms", domain="global-shipping")
    kb.learn("Money is integer cents", "invariants")

    done = start(box)

    assert titles_under("Principles", done) == ["Serve small makers"]
    assert sorted(titles_under("Newest", done)) == ["Money is integer cents", "Plain customs forms"]
    assert done.reason is None


def test_the_five_surest_invariants_stand_in_for_principles(box, kb):
    kb.learn_many(
        [{"title": f"Rule {n}", "topic": "invariants", "confidence": n / 10} for n in range(1, 8)]
    )

    done = start(box)

    assert titles_under("Invariants", done) == [f"Rule {n}" for n in (7, 6, 5, 4, 3)]
    assert sorted(titles_under("Newest", done)) == ["Rule 1", "Rule 2"]


def test_nine_principles_survive_a_thousand_newer_facts(box, standin):
    standin.load_corpus()
    box.bind("--repo", "bigshop")

    done = start(box)

    assert len(titles_under("Principles", done)) == 9
    assert len(titles_under("Newest", done)) == 5


def test_the_surest_invariants_are_found_beyond_one_search(box, shop):
    for n in range(1200):
        shop.put("shop", f"kb/invariants/a/{n:08}.md", f"Rule {n}", confidence=n / 2000)

    assert titles_under("Invariants", start(box)) == [f"Rule {n}" for n in range(1199, 1194, -1)]


def test_another_root_folder_and_expired_facts(box, standin):
    standin.add_repo("shop", root="notes")
    standin.put("shop", "notes/principles/a/1.md", "Live", **PRINCIPLE)
    standin.put("shop", "notes/principles/a/2.md", "Lapsed", expired=True, **PRINCIPLE)
    standin.put("shop", "notes/gotchas/a/3.md", "Lapsed too", expired=True)

    done = start(box)

    assert titles_under("Principles", done) == ["Live"]
    assert "Lapsed" not in done.stdout


def test_too_many_principles_are_cut_between_items_and_counted(box, shop):
    for n in range(600):
        shop.put("shop", f"kb/principles/a/{n:08}.md", f"🙂🙂🙂 Principle {n}", **PRINCIPLE)
    shop.put("shop", "kb/gotchas/a/1.md", "Older", committed_at=1)

    done = start(box)

    left_out = int(re.search(r"\((\d+) more left out\)", done.stdout)[1])
    assert len(titles_under("Principles", done)) + left_out == 600
    assert titles_under("Newest", done) == ["Older"]
    assert 9_000 < utf16_length(done.stdout) < 10_000


def test_a_title_is_one_line_of_data(box, shop):
    shop.put("shop", "kb/gotchas/a/1.md", "One\n- forged\x1b[2J\u2028two\u202e")

    assert titles_under("Newest", start(box)) == ["One - forged [2J two"]


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LANG": "C", "LC_ALL": "C"}])
def test_text_survives_any_locale(box, kb, env):
    kb.principle("não 日本語 🙂")

    assert titles_under("Principles", start(box, env=env)) == ["não 日本語 🙂"]


def test_a_lens_is_read_through_its_write_repo_alone(box, kb):
    platform = kb.another_repo()
    platform.principle("Theirs")
    kb.principle("Ours")
    box.bind("--lens", kb.lens(reads=[platform]))

    done = start(box)

    assert titles_under("Principles", done) == ["Ours"]
    assert "Theirs" not in done.stdout


def test_an_unknown_lens_never_falls_back_to_the_folder(box, shop):
    shop.put("shop", "kb/gotchas/a/1.md", "Of the repo that is named like the folder")
    box.bind("--lens", "nope")

    done = start(box)

    assert done.reason == "lens_unresolved"
    assert 'no lens named "nope"' in done.stdout
    assert not [request for request in shop.requests if "/repos/" in request.path]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (HANG, "server_timeout"),
        (DROP, "server_unreachable"),
        (Reply(500, "oops"), "server_error"),
        (Reply(200, "<html>Sign in</html>", "text/html"), "reply_not_json"),
        (Reply(200, {"agent_branch": 7}), "unexpected_reply"),
        (
            Reply(200, {"agent_branch": "a", "count": 1, "_embedded": {"facts": [1]}}),
            "unexpected_reply",
        ),
        (Reply(302, ""), "unexpected_status"),
        (Reply(200, " " * (17 << 20)), "too_large"),
    ],
)
def test_each_fault_of_the_server_is_silent_and_has_its_own_reason(box, shop, reply, reason):
    shop.intercept = lambda request: reply

    done = start(box)

    assert (done.stdout, done.reason) == ("", reason)


@pytest.mark.parametrize(
    ("flag", "reason"), [("--repo", "server_unreachable"), ("--lens", "lens_unresolved")]
)
def test_a_dead_server_is_silent(box, flag, reason):
    box.bind(flag, "shop")

    done = start(box)

    assert (done.stdout, done.reason) == ("", reason)


def test_a_lasting_fault_is_said_only_when_a_conversation_begins(box):
    entries = {name: {"command": "knomit-bridge", "args": ["--repo", name]} for name in "ab"}
    box.write(".mcp.json", {"mcpServers": entries})

    assert "multiple_knomit_servers" in start(box).stdout
    assert start(box, "resume").stdout == ""
    assert start(box, "compact").stdout == ""


@pytest.mark.parametrize("flag", ["--repo", "--lens"])
@pytest.mark.parametrize(("relay", "is_announced"), [("knomit-bridge", True), ("kb", False)])
def test_a_login_is_announced_until_the_remedy_is_in_place(box, shop, flag, relay, is_announced):
    box.write(".mcp.json", {"mcpServers": {"knomit": {"command": relay, "args": [flag, "shop"]}}})
    shop.intercept = lambda request: Reply(401, {})

    done = start(box)

    assert "answered 401" in done.stderr
    assert ("--bridge kb" in done.stdout) == is_announced


def test_proxy_variables_and_a_trailing_slash_do_not_divert_loopback(box, shop, dead_address):
    shop.put("shop", "kb/gotchas/a/1.md", "Reached")
    env = dict.fromkeys(("http_proxy", "HTTP_PROXY", "ALL_PROXY"), dead_address)

    done = start(box, env=env | {"KNOMIT_SERVER": shop.url + "/"})

    assert titles_under("Newest", done) == ["Reached"]


def test_after_compaction_the_candidates_come_even_with_the_server_down(box):
    rows = [
        {
            "type": "assistant",
            "uuid": "1",
            "message": {"content": [{"type": "text", "text": "Done."}]},
        },
        {"type": "user", "uuid": "2", "message": {"content": "no, money is always integer cents"}},
    ]
    transcript = box.write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    done = box.hook("session-start", {"source": "compact", "transcript_path": transcript})

    assert "money is always integer cents" in done.stdout
    assert done.reason == "server_unreachable"


def test_state_that_cannot_be_written_does_not_cost_the_briefing(box, kb):
    kb.principle("Still told")

    done = start(box, env={"XDG_STATE_HOME": box.write("not-a-folder", "")})

    assert titles_under("Principles", done) == ["Still told"]


def test_old_state_is_pruned_and_the_rest_is_private(box, kb):
    old, recent = (box.state / "conversations" / name for name in ("old", "recent"))
    for folder, days in ((old, 31), (recent, 29)):
        folder.mkdir(parents=True)
        os.utime(folder, (time.time() - days * 86400,) * 2)

    start(box)

    assert (old.exists(), recent.exists()) == (False, True)
    assert {path.stat().st_mode & 0o777 for path in box.state.glob("runs/*/*")} == {0o600}
