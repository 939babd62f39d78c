"""Editing JSON as text agrees with editing the parsed value."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.install.splice import JsonText
from tests.support.layouts import json_text, values
from tests.support.scaffold import only_inserts

documents = values.flatmap(lambda value: json_text({"top": value}))


def containers(value, place=()):
    if isinstance(value, (dict, list)):
        yield place, value
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(child, (*place, key))


@given(text=documents, addition=values, data=st.data())
def test_appending_only_inserts_and_removing_undoes_it(text, addition, data):
    expected, document = json.loads(text), JsonText(text)
    place, container = data.draw(st.sampled_from(list(containers(expected))))
    had_items = bool(container)
    if isinstance(container, dict):
        key = "new"
        container[key] = addition
        document.append(place, addition, key)
    else:
        key = len(container)
        container.append(addition)
        document.append(place, addition)

    assert json.loads(document.text) == expected
    assert only_inserts(text, document.text)

    document.remove((*place, key))
    assert document.text == text if had_items else json.loads(document.text) == json.loads(text)


@given(text=documents, data=st.data())
def test_any_item_can_be_removed(text, data):
    expected, document = json.loads(text), JsonText(text)
    place, container = data.draw(
        st.sampled_from([pair for pair in containers(expected) if pair[1]])
    )
    keys = container if isinstance(container, dict) else range(len(container))
    key = data.draw(st.sampled_from(list(keys)))

    document.remove((*place, key))

    del container[key]
    assert json.loads(document.text) == expected


def test_of_two_members_with_one_key_the_last_is_edited():
    document = JsonText('{"a": [1], "\\u0061": [2]}')

    document.append(("a",), 3)

    assert document.text == '{"a": [1], "\\u0061": [2, 3]}'


@pytest.mark.parametrize("place", [("b",), ("a", 1), ("a", 0, "c")])
def test_a_place_that_is_not_there(place):
    with pytest.raises(LookupError):
        JsonText('{"a": ["{c}"]}').get(place)
