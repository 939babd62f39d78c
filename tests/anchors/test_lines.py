import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.anchors.digests import cited_lines, digest_of, find_digest
from knomit_hooks.anchors.lines import Edit, split_lines
from knomit_hooks.base import line_diff
from tests.support.anchors import CART, TOTAL

lines = st.lists(st.sampled_from([b"", b"a", b"b", b"}", b"return None"]), max_size=12)


@pytest.mark.parametrize(
    ("new", "span", "place"),
    [
        ("x y a b c d e f", (2, 4), (4, 6)),
        ("e f a b c d", (1, 3), (3, 5)),
        ("x a b X d e f", (2, 4), (3, 5)),
        ("a b X Y Z d e f", (2, 4), (2, 6)),
        ("a X Y c d e f", (2, 3), (2, 4)),
        ("a b d e f", (2, 3), (2, 2)),
        ("a X Y Z e f", (3, 3), (3, 3)),
        ("a d e f", (2, 3), (2, 1)),
        ("", (2, 3), (1, 0)),
    ],
)
def test_where_a_range_now_sits(new, span, place):
    assert Edit(b"a b c d e f".split(), new.encode().split()).follow(span) == place


def test_an_edited_line_is_told_from_new_lines_beside_it():
    edit = Edit([b"RATE = 0.2"], [b"import os", b"", b"RATE = 0.25", b"NAME = 'vat'"])

    assert edit.follow((1, 1)) == (3, 3)


def test_a_block_that_was_moved_and_edited_is_found():
    rest = [b"step %d" % n for n in range(9)]
    edit = Edit([b"def f():", b"  a", b"  b", *rest], [*rest, b"def f():", b"  a", b"  c"])

    assert edit.follow((1, 3)) == (10, 12)


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("def f(a):| x| y", "def g():| x||def f(a, b):| z| y| w||def h():| y", (4, 7)),
        ("def f(a):| x| y", "def f(a):| return g(a)||def g(a):| x| z| y", (1, 2)),
        ("int f()|{| x;|}", "int g;|int f(int a)|{|#if A| y;|#endif|}|// g|int g()|{|}", (2, 7)),
    ],
)
def test_a_cited_function_is_followed_whole_and_without_its_neighbours(old, new, place):
    edit = Edit(old.encode().split(b"|"), new.encode().split(b"|"))

    assert edit.follow((1, len(edit.old))) == place


@given(lines.filter(bool), lines, st.data())
def test_a_range_is_always_followed_to_real_lines(old, new, data):
    first = data.draw(st.integers(1, len(old)))
    last = data.draw(st.integers(first, len(old)))
    edit = Edit(old, new)

    start, end = edit.follow((first, last))

    assert 1 <= start <= end + 1 <= len(new) + 1
    if edit.find_intact((first, last)):
        assert new[start - 1 : end] == old[first - 1 : last]
    assert Edit(old, old).find_intact((first, last)) == (first, last)


@given(*[st.lists(st.integers(0, 30).map(b"%d".__mod__), max_size=30)] * 2, st.booleans())
def test_a_diffs_hunks_turn_the_old_lines_into_the_new(old, new, is_long):
    with mock.patch.object(line_diff, "_MOST_PAIRS", 9 if is_long else 10**6):
        steps = [step for hunk in line_diff.hunks(old, new) for step in hunk]

    patched = list(old)
    for fate, start, end, new_start, new_end in reversed(steps):
        assert fate != "equal" or old[start:end] == new[new_start:new_end]
        patched[start:end] = new[new_start:new_end]
    assert patched == new


def test_a_range_is_followed_through_thousands_of_changes():
    old = [b"line %d" % n for n in range(20_000)]
    new = [b"new", *(line + b"!" * (n % 5 == 0) for n, line in enumerate(old))]

    assert Edit(old, new).follow((15_000, 15_009)) == (15_001, 15_010)


@given(lines, lines.filter(bool), lines)
def test_a_digest_finds_its_lines_wherever_they_are(above, cited, below):
    whole = above + cited + below

    first, last = find_digest(whole, (1, len(cited)), digest_of(cited, (1, len(cited))))

    assert whole[first - 1 : last] == cited


@pytest.mark.parametrize("saved", [b"a\nb\nc\n", b"\xef\xbb\xbfa\r\nb\r\nc"])
def test_the_digests_that_fact_files_store_never_change(saved):
    assert digest_of(split_lines(saved), (1, 2)) == "3-a76de9f2d561975f"
    assert digest_of(split_lines(saved), None) == "5-4768c29e9f5326c0"


def test_cited_lines_are_placed_by_digest_by_blob_or_as_written(local):
    local.learn("total", TOTAL, "cart.py:11", "cart.py:1", "cart.py")
    fact = local.read("total")
    total, free, *_ = fact.refs
    unknown = f"src://shop/cart.py@{'1' * 40}:{'2' * 40}#L2-L3"
    text = CART.replace("import tax\n", "").replace("== 0", "< 1").encode()

    for digests in (fact.digests, {}):
        found = cited_lines(str(local.box.project), text, [*fact.refs, unknown], digests)

        assert found == {total: (3, 6), free: (10, 10), unknown: (2, 3)}


def test_placing_by_digest_imports_nothing_slow(box):
    program = (
        "import sys; from knomit_hooks.anchors.digests import cited_lines;"
        f"ref = 'src://s/a@1234567:1234567#L1'; digests = {{ref: '{digest_of([b'a'], None)}'}};"
        "print(*cited_lines('.', b'b\\na', [ref], digests).values(),"
        "{'subprocess', 'hashlib', 'difflib', 'typing', 'pygments'} & set(sys.modules))"
    )

    assert box.run(sys.executable, "-c", program).stdout == "(2, 2) set()\n"
