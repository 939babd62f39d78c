"""Confirmations on the local store: they merge on their own, and everything reads them."""

import json
import shutil

import pytest

from knomit_hooks.facts.file import parse_fact
from tests.support.anchors import TOTAL
from tests.support.editing import Workshop
from tests.support.relay import INITIALIZE, RelayProcess, tool_call
from tests.support.sandbox import FIXTURES

OURS = ("def total(items):", "def total(items, rate):")
THEIRS = ("tax.on(net)", "tax.of(net)")
JOINS = {
    "merge": ["merge -q --no-edit theirs"],
    "rebase": ["rebase -q theirs"],
    "rebase by patches": ["rebase -q --apply theirs"],
    "squash": ["merge -q --squash theirs", "commit -qm Squash"],
    "cherry-pick": ["cherry-pick theirs~1 theirs"],
}


def confirm(shop, change, title="total"):
    shop.edit(*change)
    code, _, err = shop.run("facts", "confirm", shop.path(title))
    assert code == 0, err
    shop.box.commit()


def records(shop):
    return sorted((shop.box.project / ".knomit" / "confirmed").glob("*"))


def is_marked(shop):
    return any("stale" in row for row in json.loads(shop.run("facts", "list", "--json")[1]))


def update(shop, path, **fields):
    with RelayProcess(shop.box, "--repo", "shop", "local") as relay:
        relay.ask(INITIALIZE)
        reply = relay.ask(tool_call(1, "knomit_update", file=path, moment_name="m", updates=fields))
    assert not reply["result"].get("isError"), reply


@pytest.fixture
def confirmed(local):
    """Commit a fact, and then a confirmation of it."""
    local.learn("total", TOTAL, entities=["cart.py"])
    local.box.commit()
    confirm(local, ("item.price", "item.cents"))
    return local


@pytest.mark.parametrize("join", JOINS)
def test_two_branches_join_cleanly_and_the_code_is_judged_afresh(confirmed, join):
    shop, box = confirmed, confirmed.box
    box.git("checkout", "-qb", "theirs")
    confirm(shop, ("tax.on(net)", "tax.by(net)"))
    confirm(shop, ("tax.by(net)", "tax.of(net)"))
    box.git("checkout", "-q", "main")
    confirm(shop, OURS)

    for command in JOINS[join]:
        box.git(*command.split())

    assert (box.git("status", "--porcelain"), len(records(shop))) == ("", 2)
    assert (shop.statuses(), is_marked(shop)) == ({"total": "changed"}, True)
    for side in (OURS, THEIRS):
        shop.edit(*reversed(side))
        assert (shop.statuses(), is_marked(shop)) == ({}, False)
        shop.edit(*side)
    assert shop.run("facts", "confirm", shop.path("total"))[0] == 0
    assert (shop.statuses(), len(records(shop))) == ({}, 1)


def test_code_that_neither_branch_saw_whole_is_stale(local):
    local.learn("total", "cart.py:4", "cart.py:7")
    local.box.commit()
    local.box.git("branch", "theirs")
    confirm(local, OURS)
    local.box.git("checkout", "-q", "theirs")
    confirm(local, THEIRS)

    local.box.git("merge", "-q", "--no-edit", "main")

    assert local.statuses() == {"total": "changed"}


def test_a_fact_that_outlives_a_retracted_one_on_two_branches_merges_too(local):
    source = local.learn("source")
    local.learn("total", refs=[local.ref(TOTAL), source])
    local.box.commit()
    local.box.git("rm", "-q", f".knomit/{source}")
    local.box.commit()
    local.box.git("branch", "theirs")
    assert "retracted" in local.run("facts", "list")[1]
    confirm(local, OURS)
    local.box.git("checkout", "-q", "theirs")
    confirm(local, THEIRS)

    local.box.git("merge", "-q", "--no-edit", "main")

    assert "retracted" not in local.run("facts", "list")[1]


def test_a_retraction_takes_them_along_and_merges_with_another_branchs(confirmed):
    shop, box = confirmed, confirmed.box
    box.git("checkout", "-qb", "theirs")
    confirm(shop, THEIRS)
    box.git("checkout", "-q", "main")
    with RelayProcess(box, "--repo", "shop", "local") as relay:
        relay.ask(INITIALIZE)
        relay.ask(tool_call(1, "knomit_retract", file=shop.path("total"), moment_name="m"))
    assert records(shop) == []
    box.commit()

    box.git("merge", "-q", "--no-edit", "theirs")

    assert json.loads(shop.run("facts", "list", "--json")[1]) == []


def test_the_facts_file_is_untouched_and_no_other_fact_is_confirmed(local):
    files = [f".knomit/{local.learn(title, TOTAL)}" for title in ("total", "other")]
    local.box.write(".knomit/kb/gotchas/copy/total.md", local.box.read(files[0]))
    before = local.box.read(files[0])

    confirm(local, OURS)

    stale = [row["fact"] for row in json.loads(local.run("stale", "--json")[1])]
    assert stale == ["kb/gotchas/copy/total.md", local.path("other")]
    assert local.box.read(files[0]) == before


def test_one_that_arrives_or_leaves_by_git_alone_is_noticed(confirmed):
    (record,) = records(confirmed)
    assert confirmed.statuses() == {}
    confirmed.box.git("rm", "-q", record)
    assert confirmed.statuses() == {"total": "changed"}
    confirmed.box.git("checkout", "HEAD", "--", record)
    assert confirmed.statuses() == {}


def test_it_follows_its_fact_through_git_mv(confirmed):
    old = f".knomit/{confirmed.path('total')}"
    confirmed.box.git("mv", old, f".knomit/{confirmed.path('sum')}")
    assert confirmed.statuses() == {}

    confirm(confirmed, OURS, "sum")

    assert (confirmed.statuses(), len(records(confirmed))) == ({}, 1)


def test_the_nudge_knows_the_file_that_a_confirmation_followed(confirmed):
    confirmed.box.git("mv", "cart.py", "basket.py")
    confirmed.run("facts", "confirm", confirmed.path("total"))
    workshop = Workshop(confirmed.box)
    workshop.start()

    assert workshop.edit("basket.py", *OURS).check == ["total"]


def test_an_update_of_the_text_leaves_it_and_one_of_the_refs_takes_it_in(confirmed):
    path, refs = confirmed.path("total"), confirmed.read("total").refs

    update(confirmed, path, body="Because.", refs=refs)
    assert (confirmed.statuses(), len(records(confirmed))) == ({}, 1)

    update(confirmed, path, refs=[*refs, "https://example.com/why"])
    assert (confirmed.statuses(), records(confirmed)) == ({}, [])
    filed = parse_fact(path, confirmed.box.read(f".knomit/{path}").encode())
    assert (filed.refs[0], list(filed.digests)) == (refs[0], refs)


def test_it_yields_to_an_anchor_that_is_written_into_the_file(confirmed):
    file = f".knomit/{confirmed.path('total')}"
    (old,) = parse_fact("", confirmed.box.read(file).encode()).refs

    confirmed.edit(old, new := confirmed.ref("tax.py:1"), file)

    assert confirmed.read("total").refs == [new]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "damaged"), ('{"format": 1, "fact": 3}', "damaged"), ('{"format": 2}', "upgrade")],
)
def test_one_that_cannot_be_read_is_named_and_kept_and_vouches_for_nothing(
    confirmed, content, cause
):
    (record,) = records(confirmed)
    record.unlink()
    record.write_text(content)

    assert confirmed.statuses() == {"total": "changed"}
    said = "".join(confirmed.run("status")[1:])
    assert (record.name in said, cause in said) == (True, True)
    confirmed.run("facts", "confirm", confirmed.path("total"))
    assert (confirmed.statuses(), record.read_text()) == ({}, content)


def test_a_push_sends_the_confirmed_anchor(confirmed, standin):
    standin.add_repo("shop")

    code, _, err = confirmed.run("facts", "push", standin.url)

    assert code == 0, err
    confirmed.box.bind("--repo", "shop", standin.url)
    assert (len(confirmed.read("total").refs), confirmed.statuses()) == (1, {})


def test_format_1_keeps_opening(local):
    shutil.copytree(FIXTURES / "confirmations-1", local.box.project / ".knomit")
    local.edit("item.price", "item.cents")
    assert local.statuses() == {}

    local.edit(*THEIRS)

    assert local.statuses() == {"total": "changed"}
