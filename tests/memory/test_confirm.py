import pytest

from knomit_hooks.facts.checks import read_checks
from tests.support.anchors import TOTAL


def confirm(shop, *arguments):
    return shop.run("facts", "confirm", *arguments)


def test_it_follows_a_move_and_shifted_lines_and_changes_nothing_else(shop):
    other = "https://example.com/why"
    refs = [other, shop.ref(TOTAL), shop.ref("cart.py:11")]
    path = shop.learn("total", refs=refs, entities=["Cart", "cart.py"], confidence=0.9)
    before = shop.read("total")
    shop.edit("import tax", "import os\nimport tax")
    shop.edit("    return net +", "    net -= 1\n    return net +")
    (shop.box.project / "cart.py").rename(shop.box.project / "basket.py")

    code, out, _ = confirm(shop, path)

    assert (code, "cites basket.py, lines 5-9" in out) == (0, True)
    refs = [other, shop.ref("basket.py:5-9"), shop.ref("basket.py:13")]
    after = before.replace(refs=refs, entities=["Cart", "basket.py"])
    assert (shop.read("total"), shop.rows()) == (after, {})
    shop.box.commit()
    shop.clone("--depth=1")
    assert shop.rows() == {}
    assert "Nothing to renew" in confirm(shop, path)[1]


def test_it_anchors_the_files_that_a_fact_only_names(shop):
    shop.box.write(".gitignore", ".env\n")
    shop.box.write(".env", "A=1\n")
    path = shop.learn("named", entities=["tax.py", "cart.py", ".env", "Cart", "../.gitconfig"])
    shop.box.git("mv", "cart.py", "basket.py")

    assert confirm(shop, path)[0] == 0

    fact = shop.read("named")
    assert sorted(fact.refs) == [shop.ref("basket.py"), shop.ref("tax.py")]
    assert fact.entities[:2] == ["tax.py", "basket.py"]


def test_renewing_cited_lines_anchors_no_other_file_whole(shop):
    path = shop.learn("total", TOTAL, entities=["tax.py"])
    shop.edit("net + tax.on(net)", "net")

    assert confirm(shop, path)[0] == 0

    assert shop.read("total").refs == [shop.ref(TOTAL)]


def test_clearing_the_mark_for_a_retracted_source_anchors_no_file_whole(local):
    source = local.learn("source")
    path = local.learn("rate", refs=[source], entities=["tax.py"])
    local.box.commit()
    (local.box.project / ".knomit" / source).unlink()

    assert "Confirmed" in confirm(local, path)[1]

    assert local.read("rate").refs == [source]


def test_a_fact_with_checks_gets_no_anchor_but_its_names_follow_a_move(shop):
    checks = read_checks([{"in": "tax.py", "contains": "RATE = 0.2"}])
    path = shop.learn("rate", entities=["tax.py", "cart.py"], checks=checks)
    assert "Nothing to renew" in confirm(shop, path)[1]
    shop.box.git("mv", "cart.py", "basket.py")

    assert "names basket.py now" in confirm(shop, path)[1]

    fact = shop.read("rate")
    assert (fact.refs, fact.entities, shop.rows()) == ([], ["tax.py", "basket.py"], {})


def test_a_file_whose_lines_are_cited_under_its_old_name_is_not_anchored_whole(local):
    path = local.learn("total", TOTAL, entities=["basket.py"])
    local.box.git("mv", "cart.py", "basket.py")

    confirm(local, path)

    assert local.read("total").refs == [local.ref("basket.py:4-7")]


def test_stale_does_not_advise_confirming_a_file_that_is_only_named(local):
    local.learn("rate", entities=["tax.py"])
    local.box.git("mv", "tax.py", "vat.py")

    out = local.run("stale")[1]

    assert ("1 renamed: run /knomit-update" in out, "confirm" in out) == (True, False)


def test_it_gives_an_older_ref_a_version(local):
    path = local.learn("old", refs=["src://shop/cart.py#L4-L7"])

    confirm(local, path)

    assert local.read("old").refs == [local.ref(TOTAL)]


def test_what_is_gone_is_refused_and_the_other_facts_are_confirmed(shop):
    paths = [
        shop.learn("rate", "tax.py", TOTAL),
        shop.learn("free", "cart.py:10-11"),
        shop.learn("total", TOTAL),
    ]
    refused = shop.read("rate"), shop.read("free")
    shop.box.git("rm", "-q", "tax.py")
    shop.edit("def is_free(items):\n    return total(items) == 0\n", "")
    shop.edit("net + tax.on(net)", "net")

    code, _, err = confirm(shop, *paths)

    assert code == 1
    assert "tax.py was deleted" in err
    assert "no longer has what stood at lines 10-11" in err
    assert (shop.read("rate"), shop.read("free")) == refused
    assert shop.rows().keys() == {"rate", "free"}


def test_cosmetic_clears_no_real_change(shop):
    shop.learn("total", TOTAL, entities=["tax.py"])
    shop.learn("both", TOTAL, "cart.py:11")
    shop.edit("    # Prices are in cents.\n", "")
    shop.edit("== 0", "< 1")

    assert confirm(shop, "--cosmetic")[0] == 0

    assert shop.read("total").refs == [shop.ref("cart.py:4-6")]
    assert {title: row["lines"] for title, row in shop.rows().items()} == {"both": [10, 10]}
    assert confirm(shop, "--cosmetic")[1] == "No anchor has a cosmetic change.\n"


def test_it_says_that_a_named_file_is_anchored_whole(local):
    path = local.learn("rate", entities=["tax.py"])

    assert "tax.py, which it only named. Any change to that file" in confirm(local, path)[1]


def test_in_a_shallow_clone_that_never_had_the_blob(local):
    local.edit("net + tax", "net - tax")
    path = local.learn("total", TOTAL)
    local.edit("import tax", "import os\nimport tax")
    local.box.commit()
    local.clone("--depth=1")
    local.edit("net - tax", "net * tax")

    assert (confirm(local, path)[0], local.rows()) == (0, {})
    assert local.read("total").refs[0].endswith("#L5-L8")


@pytest.mark.parametrize(
    ("more", "code"), [(["kb/gotchas/shop/typo.md"], 1), (["../x.md"], 1), (["--cosmetic"], 2)]
)
def test_a_wrong_command_line_changes_nothing(local, more, code):
    path = local.learn("rate", "tax.py")
    local.edit("0.2", "0.3", "tax.py")

    assert (confirm(local, path, *more)[0], confirm(local)[0]) == (code, 2)
    assert local.statuses() == {"rate": "changed"}
