import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.stores.index import with_index
from knomit_hooks.stores.local import store
from tests.support.local import Tools, fact

SEARCHES = [
    ("Refunds are retried with the stored key", "retrying a refund"),
    ("parseHTTPResponse drops empty headers", "http response parsing"),
    ("load_user_profile is cached", "loadUserProfile"),
    ("Le café ferme à midi", "CAFE"),
    ("Die Größe der Dateien", "datei grosse"),
    ("消費税は切り捨てで計算する", "税の計算"),
    ("订单超时后自动取消", "取消订单"),
    ("결제는 두 번 청구되지 않는다", "결제를"),
    ("ราคารวมภาษีแล้ว", "ภาษี"),
    ("Платежи проходят через очередь", "очереди платежей"),
    ("الفواتير تُرسل ليلا", "فواتير"),
    ("החשבוניות נשלחות בלילה", "חשבוניות"),
    ("भुगतान रात में होता है", "भुगतान"),
    ("Old sessions are purged", "when do we delete them"),
    ("ＡＰＩ limits", "api"),
]


def index_id_of(tools):
    return with_index(tools.binding, lambda index: index.status().id)


def test_search_finds_a_fact_by_other_forms_of_its_words_in_any_script(tools):
    tools.learn(*(fact(title) for title, _ in SEARCHES))

    assert [(tools.titles(text=query)[:1], query) for _, query in SEARCHES] == [
        ([title], query) for title, query in SEARCHES
    ]
    assert tools.titles(text="what is the zebra") == []


def test_a_word_counts_for_more_than_its_synonym_and_a_title_than_a_body(tools):
    others = [fact(f"Unrelated {number}") for number in range(8)]
    tools.learn(fact("Purge"), fact("Delete"), fact("Note", body="Delete"), *others)

    assert tools.titles(text="delete") == ["Delete", "Note", "Purge"]


def test_query_syntax_stays_text(tools):
    tools.learn(fact("Near misses are logged"))
    pieces = st.sampled_from(['"', "*", "NEAR(", "OR", "NOT", "title:", "^", "-", "'", "%", "\0"])
    index_id = index_id_of(tools)

    @settings(max_examples=60)
    @given(st.lists(pieces | st.text(max_size=3), max_size=6))
    def check(words):
        assert tools.titles(text=" ".join(["logged", *words])) == ["Near misses are logged"]

    check()
    assert (
        tools.titles(**{name: ["a/b"] * 400 for name in ("entities", "domain", "applies_to")}) == []
    )
    assert tools.titles(path="%") == tools.titles(domain=["%"]) == []
    assert index_id_of(tools) == index_id


def test_filters_combine(tools):
    tools.learn(
        fact("parent", domain=["billing"], entities=["Cart", "a, b"], confidence=0.9),
        fact("child", domain=["billing/refunds"], entities=["Cart"], type="pattern"),
        fact("sibling", domain=["billing-old"], topic="invariants", confidence=0.2),
    )
    expected = [
        ({"entities": ["cart"]}, ["parent", "child"]),
        ({"entities": ["cart", "A, B"]}, ["parent"]),
        ({"entities": ["Car"]}, []),
        ({"domain": ["Billing"]}, ["parent", "child"]),
        ({"domain": ["billing"], "domain_exact": True}, ["parent"]),
        ({"applies_to": ["billing/refunds/cards"]}, ["parent", "child"]),
        ({"applies_to": ["billing"]}, ["parent"]),
        ({"path": "KB/invariants/"}, ["sibling"]),
        ({"type": ["pattern", "policy"]}, ["child"]),
        ({"min_confidence": 0.8, "cursor": None}, ["parent"]),
        ({"text": "child sibling", "entities": ["Cart"]}, ["child"]),
    ]

    assert [(query, tools.titles(**query)) for query, _ in expected] == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({}, "at least one of"),
        ({"text": " "}, "at least one of"),
        ({"entity": "Cart"}, 'unknown key "entity"'),
        ({"text": "x", "sort": "newest"}, "`sort`"),
        ({"text": "x", "limit": -1}, "negative"),
        ({"entities": "Cart"}, "$.entities"),
        ({"type": ["Observation"]}, "`type` takes"),
        ({"entities": ["a"] * 401}, "at most 400"),
        ({"cursor": "old"}, "start again"),
    ],
)
def test_a_bad_query_says_why(tools, query, cause):
    assert cause in tools.refusal("query", **query)


def test_a_cursor_alone_goes_on_where_the_page_ended_whatever_is_written_between(tools):
    paths = tools.learn(*(fact(f"Fact {n}", body="long " * 100) for n in range(5)))

    page = tools.call("query", path="kb/", limit=2)
    rows = page["facts"]
    tools.learn(fact("Late", confidence=1))
    while page["has_more"]:
        page = tools.call("query", cursor=page["cursor"])
        rows += page["facts"]

    assert sorted(row["file"] for row in rows) == sorted(paths)
    assert all(row["body_truncated"] for row in rows)
    assert "body_truncated" not in tools.call("query", text="long", include_body=True)["facts"][0]


def test_a_running_relay_rereads_what_it_returns_and_later_sees_a_hand_edit(tools, monkeypatch):
    monkeypatch.setattr(store, "_TRUST_FACTOR", 10**9)
    edited, deleted = tools.learn(fact("Ramp angle"), fact("Ramp length"))
    tools.file(edited).write_text("# Gangway angle\n")
    tools.file(deleted).unlink()

    assert tools.titles(text="ramp") == ["Gangway angle"]

    now = store.time.monotonic()
    monkeypatch.setattr(store.time, "monotonic", lambda: now + 30)
    assert tools.titles(text="ramp") == []
    assert tools.titles(text="gangway") == ["Gangway angle"]


def test_dates_and_history_come_from_git_and_from_the_file_until_then(tools, box):
    old, new = tools.learn(fact("Old"), fact("New"))
    box.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    first = box.commit("Learn both")
    tools.update(new, confidence=0.9)
    box.env["GIT_COMMITTER_DATE"] = "2021-01-01T00:00:00Z"
    second = box.commit("Trust it more")
    clone = Tools(box, box.root / "clone")
    box.git("clone", "-q", ".", str(clone.home))
    os.utime(clone.file(new), (0, 0))

    rows = clone.call("query", sort="recent")["facts"]
    assert [(row["commit"], row["frontmatter"]["committed_at"]) for row in rows] == [
        (second, 1609459200),
        (first, 1577836800),
    ]

    clone.update(old, body="Edited.")
    clone.update(new, confidence=1)
    clone.reopen()
    assert [row["commit"] for row in clone.call("query", sort="recent")["facts"]] == ["", ""]
    revisions = clone.call("explain", file=new)["facts"][0]["history"]["revisions"]
    assert [(r["commit"], r["message"], r["diff"]) for r in revisions] == [
        ("", "not committed yet", {"confidence": [0.9, 1]}),
        (second, "Trust it more", {"confidence": [0.7, 0.9]}),
        (first, "Learn both", None),
    ]
    assert clone.call("explain", file=old, commit=first)["facts"][0]["body"] == ""


def test_each_branch_has_its_own_facts_and_two_that_learn_merge_cleanly(tools, box):
    [shared] = tools.learn(fact("Shared"))
    first = box.commit()
    box.git("switch", "-qc", "side")
    tools.learn(fact("Same title"))
    tools.update(shared, confidence=1)
    box.commit()
    tools.store.check()
    box.git("switch", "-q", "main")
    tools.reopen()
    [row] = tools.call("query", sort="recent")["facts"]
    assert (row["file"], row["commit"]) == (shared, first)

    tools.learn(fact("Same title"))
    box.commit()
    box.git("merge", "-q", "side")
    tools.reopen()

    assert tools.titles(text="title") == ["Same title"] * 2


def test_a_stale_fact_is_marked_in_query_and_explain(tools, box):
    box.write("cart.py", "CENTS = 100\nTAX = 20\n")
    box.commit()
    refs = [box.cli("ref", f"cart.py:{line}-{line}").stdout.strip() for line in (1, 2)]
    current, stale = tools.learn(fact("Cents", refs=refs[:1]), fact("Tax", refs=refs[1:]))
    box.write("cart.py", "CENTS = 100\nTAX = 25\n")

    marks = {row["file"]: row.get("stale") for row in tools.call("query", path="kb/")["facts"]}

    assert marks == {current: None, stale: [{"file": "cart.py", "status": "changed"}]}
    assert tools.call("explain", file=stale)["facts"][0]["stale"] == marks[stale]
    assert list(tools.store.read(stale).digests) == refs[1:]


def test_a_secret_in_a_commits_message_is_not_explained(tools, box):
    (path,) = tools.learn(fact())
    box.commit("Connect to mysql://shop:wombatkiwi@db/x")

    (revision,) = tools.call("explain", file=path)["facts"][0]["history"]["revisions"]

    assert revision["message"] == "Connect to mysql://shop:[redacted]@db/x"


def test_a_letter_with_a_star_is_a_name(tools):
    tools.learn(fact("It is a VPN, a slow one"), fact("A* finds the routes of all our vans"))

    assert tools.titles(text="A*") == ["A* finds the routes of all our vans"]
