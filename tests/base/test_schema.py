from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import files, schema
from knomit_hooks.base.errors import KnomitError
from tests.support.strategies import recorded_payloads, with_one_change

ENTRY = {"command": "knomit-bridge", "args": ["--repo", "shop"], "env": {"A": "b"}}
FACT = {"path": "kb/a.md", "title": "T", "confidence": 1, "entities": ["a"], "refs": [{"raw": "r"}]}
GOOD = [
    *((event, None, recorded_payloads(event)) for event in HOOKS),
    ("mcp", None, [{"mcpServers": {"knomit": ENTRY}}]),
    ("mcp", "entry", [ENTRY, {"type": "http", "url": "http://localhost/mcp"}]),
    ("server", "fact", [FACT]),
    ("server", "facts", [{"count": 1, "_embedded": {"facts": [FACT]}}]),
    ("server", "lens", [{"write": "shop"}, {"write": {"name": "shop"}}]),
]


@pytest.mark.parametrize(
    "path", sorted(Path(files.BUNDLE, "schemas").iterdir()), ids=lambda p: p.name
)
def test_each_schema_is_a_schema(path):
    content = schema.load(path.name.removesuffix(".schema.json"))

    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(content)


@pytest.mark.parametrize(("name", "part", "examples"), GOOD, ids=[f"{n}-{p}" for n, p, _ in GOOD])
def test_the_quick_check_agrees_with_jsonschema(name, part, examples):
    rules = schema.load(name, part)
    authority = Draft202012Validator(rules)
    assert all(schema.accepts(example, rules) for example in examples)

    @settings(max_examples=200)
    @given(st.sampled_from(examples).flatmap(with_one_change))
    def check(value):
        assert schema.accepts(value, rules) == authority.is_valid(value)

    check()


def test_a_keyword_that_the_quick_check_lacks_is_left_to_jsonschema():
    schema.validate(3, {"maximum": 5}, "the number", "bad")
    with pytest.raises(KnomitError, match="the value is greater than the maximum"):
        schema.validate(7, {"maximum": 5}, "the number", "bad")
