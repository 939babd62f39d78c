import re

import pytest
from jsonschema import Draft202012Validator

from knomit_hooks.base import schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import Check, check_checks, read_checks, united
from knomit_hooks.facts.checks_block import split_block, with_block
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import parse_fact, render_fact

PATH = "kb/conventions/paths/no-getwd.md"
WRITTEN = rb"""---
type: policy
checks:
  - {in: src/retry.py, contains: "MAX_ATTEMPTS = 3"}
  - {in: "**/*.go", except: ["**/*_test.go", paths/paths.go], forbids: 'os\.Getwd\('}
---
# No Getwd
"""


def test_a_file_gives_its_checks_and_keeps_their_text():
    fact = parse_fact(PATH, WRITTEN)
    assert [(check.kind, check.pattern) for check in fact.checks] == [
        ("contains", "MAX_ATTEMPTS = 3"),
        ("forbids", r"os\.Getwd\("),
    ]
    assert fact.is_rule
    assert not fact.replace(type="heuristic").is_rule
    assert b"\n".join(WRITTEN.splitlines()[2:5]) in render_fact(fact.replace(body="Why."))
    Draft202012Validator(schema.load("checks")).validate([check.data for check in fact.checks])


@pytest.mark.parametrize("pattern", ['it\'s "\\d"', "a\n---\nb", "null", "é\u2028\t", " #: {,"])
def test_any_pattern_reads_back(pattern):
    fact = Fact(PATH, "T", checks=read_checks([{"in": ["a", "*.py"], "contains": pattern}]))
    assert parse_fact(PATH, render_fact(fact)).checks[0].data == fact.checks[0].data


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ({"in": "src/a.py"}, ["src/a.py"], ["src/a.pyc", "x/src/a.py"]),
        ({"in": "src"}, ["src/a.py", "src/b/c.py"], ["src2/a.py", "x/src/a.py"]),
        ({"in": "./src/"}, ["src/a.py"], ["a.py"]),
        ({"in": "Makefile"}, ["Makefile"], ["sub/Makefile"]),
        ({"in": "*.{ts,tsx}"}, ["a.ts", "b/c.tsx"], ["a.js"]),
        ({"in": "src/*.py"}, ["src/a.py"], ["src/b/a.py"]),
        ({"in": "**/*.go", "except": ["*_test.go", "gen"]}, ["a.go"], ["p/a_test.go", "gen/a.go"]),
        ({"in": ["app/[id].tsx", "t/a[1].py"]}, ["app/[id].tsx", "t/a[1].py"], ["app/i.tsx"]),
        ({"in": "cafe\u0301/"}, ["caf\u00e9/a", "cafe\u0301/a"], ["cafe/a"]),
        ({"in": "."}, ["a", "b/c"], []),
        ({}, ["a", "b/c"], []),
    ],
)
def test_scope(scope, inside, outside):
    check = Check(scope | {"forbids": "x"})
    assert list(filter(check.covers, inside + outside)) == inside


@pytest.mark.parametrize(
    ("data", "source", "found"),
    [
        ({"contains": " f(a, b) "}, "é = f(a,\n\t b)", ["f(a,\n\t b)"]),
        ({"contains": "a.b"}, "axb a. b", []),
        ({"contains": "a b"}, "ab", []),
        ({"matches": r"^import \w+$"}, "x\nimport os\n import re\n", ["import os"]),
        ({"forbids": "(?i)é+"}, "aÉé", ["Éé"]),
        ({"forbids": "(a+)+b"}, "a" * 100_000, []),
    ],
    ids=range(6),
)
def test_spans(data, source, found):
    assert [source[start:end] for start, end in Check(data).spans(source)] == found


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"forbids": "os.Getwd("}, "does not compile as RE2 (missing ): os.Getwd()"),
        ({"matches": "(?<!a)b"}, "look-around"),
        *(({"forbids": p}, "empty text") for p in ("", "a*", "^", r"\b", "a|", "^$", r"\B")),
        ({"contains": " \n"}, "empty text"),
        *(
            ({"in": glob, "contains": "x"}, "leaves the project")
            for glob in ("../x", "/etc/*", "a/../../b", "~/x", "C:\\x", "{a,..}/b")
        ),
        ({"except": ["../x"], "contains": "x"}, "leaves the project"),
        ({"in": "src\\a.py", "contains": "x"}, "with /"),
        ({"in": [], "contains": "x"}, "`in` is empty"),
        ({"in": [3], "contains": "x"}, "takes a path"),
        ({"in": "a", "contain": "x"}, '"contain" is not a key'),
        ({"contains": "x", "forbids": "y"}, "exactly one"),
        ({"contains": ["x"]}, "takes text"),
        ({"forbids": r"\pL{100}"}, "too large"),
        ("x", "a mapping"),
    ],
)
def test_a_bad_check_is_named_with_its_cause(data, cause, capfd):
    with pytest.raises(KnomitError, match=f"^check 1 .*{re.escape(cause)}"):
        check_checks(read_checks([data]))
    assert capfd.readouterr().err == ""


def test_a_bad_check_leaves_the_fact_readable_and_survives_a_rewrite():
    fact = parse_fact(PATH, WRITTEN.replace(b"contains", b"has"))
    assert [bool(check.fault()) for check in fact.checks] == [True, False]
    more = fact.replace(checks=united(fact.checks, read_checks([{"contains": "x"}]), fact.checks))
    assert parse_fact(PATH, render_fact(more)).checks == [*fact.checks, Check({"contains": "x"})]


def test_the_ninth_check_is_named():
    checks = read_checks([{"contains": str(n)} for n in range(9)])
    assert [bool(check.fault()) for check in checks] == [False] * 8 + [True]
    with pytest.raises(KnomitError, match="at most 8 checks, and this would have 9"):
        check_checks(checks)


@pytest.mark.parametrize("body", ["", "Why.", "    code\n\n```py\nopen", "````\nx\n````"])
def test_checks_travel_in_a_body(body):
    checks = read_checks([{"in": "a", "contains": "```\né\u2028"}, "no check"])
    assert split_block(with_block(body, checks)) == (body, checks)


def test_a_block_counts_with_text_below_it_but_not_where_it_is_quoted():
    checks = read_checks([{"forbids": "x"}])
    block = with_block("", checks)
    assert split_block(f"One.\n\n{block}\n\nTwo.") == ("One.\n\nTwo.", checks)
    assert split_block(f"````\n{block}\n````") == (f"````\n{block}\n````", [])


def test_a_file_that_an_earlier_release_pulled_gives_its_checks():
    checks = read_checks([{"forbids": "x"}])
    fact = parse_fact(PATH, f"# T\n\n{with_block('Why.', checks)}\n".encode())
    assert (fact.body, fact.checks) == ("Why.", checks)
