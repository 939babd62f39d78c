"""The nudge where git has changed what the checkout holds, or how it holds it."""

import pytest

CART = "src/cart.py"


@pytest.mark.parametrize("listed", [[CART], []], ids=["listed by the client", "by its times"])
def test_narrowing_a_sparse_checkout_is_no_edit(cart, listed):
    cart.box.commit()

    told = cart.shell("git sparse-checkout set .knomit", listed)

    assert not (cart.box.project / CART).exists()
    assert (told.titles, told.reason) == ([], "no_edits")


def test_a_cited_line_is_raised_on_an_orphan_branch(cart):
    cart.box.git("checkout", "-q", "--orphan", "public")
    cart.box.commit("Publish")
    cart.start(session_id="s2")

    assert cart.edit(CART, "rate = 10", "rate = 15", session_id="s2").check == ["Discounts"]


def test_a_shell_edit_of_a_filtered_file_touches_only_its_own_lines(cart):
    box = cart.box
    box.git("config", "filter.upper.clean", "tr a-z A-Z")
    box.git("config", "filter.upper.smudge", "tr A-Z a-z")
    box.write(".gitattributes", "*.txt filter=upper\n")
    box.write("notes.txt", "one\ntwo\nthree\n")
    box.commit()
    cart.learn("Two", refs=[box.cli("ref", "notes.txt:2").stdout.strip()])
    cart.start(session_id="s2")

    assert cart.shell("touch notes.txt", session_id="s2").reason == "no_edits"
    assert cart.shell("sed -i.bak s/three/four/ notes.txt", session_id="s2").check == []
    assert cart.shell("sed -i.bak s/two/too/ notes.txt", session_id="s2").check == ["Two"]


@pytest.mark.parametrize("clean", ["tr a-z A-Z", "tr a-z n-za-m", "sed 1d"])
@pytest.mark.parametrize("by_shell", [False, True])
def test_a_filter_that_alters_the_cited_lines_raises_no_false_alarm(cart, clean, by_shell):
    box = cart.box
    box.git("config", "filter.ours.clean", clean)
    box.write(".gitattributes", "*.txt filter=ours\n")
    box.write("notes.txt", "zero\none\ntwo\nthree\n")
    box.commit()
    cart.learn("Two", refs=[box.cli("ref", "notes.txt:3").stdout.strip()])
    cart.start(session_id="s2")

    def edit(old, new):
        if by_shell:
            return cart.shell(f"sed -i.bak s/{old}/{new}/ notes.txt", session_id="s2")
        return cart.edit("notes.txt", old, new, session_id="s2")

    assert edit("three", "four").check == []
    assert edit("two", "too").check == ["Two"]
