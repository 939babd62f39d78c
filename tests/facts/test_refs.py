import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.facts.refs import SourceRef, files_named, parse_ref

hashes = st.text("0123456789abcdef", min_size=40, max_size=40)
ranges = st.tuples(st.integers(1, 10**6), st.integers(1, 10**6))


def parts(ref):
    return ref and (ref.source, ref.path, ref.commit, ref.blob, ref.lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("src://s/a.py", ("s", "a.py", "", "", None)),
        ("src://s/a.py#L3", ("s", "a.py", "", "", (3, 3))),
        ("src://s/a.py@3F2A9C1#L1-9", ("s", "a.py", "3f2a9c1", "", (1, 9))),
        ("src://s/a@b.py@3f2a9c1:b7e41d0#L1-L9", ("s", "a@b.py", "3f2a9c1", "b7e41d0", (1, 9))),
        ("src://s/web/@acme/t.ts", ("s", "web/@acme/t.ts", "", "", None)),
        ("src://s/a.py@--output=x", ("s", "a.py@--output=x", "", "", None)),
        ("src://s/a.py#L²", ("s", "a.py#L²", "", "", None)),
        ("src://s", None),
        ("src://s/", None),
        ("src:///a.py", None),
        ("https://example.com/a.py", None),
    ],
)
def test_parsing(text, expected):
    assert parts(parse_ref(text)) == expected


@given(st.text("a/@:#L1-. é", min_size=1), hashes, hashes, st.none() | ranges)
def test_a_full_ref_round_trips_whatever_its_path(path, commit, blob, lines):
    ref = SourceRef("a1b2c3d4e5f6", path, commit, blob, lines)

    assert parts(parse_ref(str(ref))) == parts(ref)


@given(st.lists(st.sampled_from(["s", "/", "@", ":", "#L", "-", "1", "3f2a9c1", "..", "\0"])))
def test_whatever_parses_prints_as_the_same_ref(pieces):
    text = "src://" + "".join(pieces)
    ref = parse_ref(text)

    assert ref is None or parts(parse_ref(str(ref))) == parts(ref)
    assert all(path for path, _ in files_named(text))
