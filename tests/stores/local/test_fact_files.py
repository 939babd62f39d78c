import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.anchors.digests import digest_of
from knomit_hooks.facts.fact import ALL_TYPES, Fact
from knomit_hooks.facts.file import FactFileError, parse_fact, render_fact, tidy_body
from knomit_hooks.memory.briefing import choose
from tests.support.local import fact
from tests.support.sandbox import FIXTURES

PATH = "kb/gotchas/ramp.md"
CLEAN = """\
---
kind: pragmatic
type: policy
domain: [dock]
confidence: 0.9
entities: [no, "café.py"]
---
# Ramps wait

For the tide.
"""
RAMP = Fact(
    PATH,
    "Ramps wait",
    "For the tide.",
    type="policy",
    domain=["dock"],
    confidence=0.9,
    entities=["no", "café.py"],
)
ALIASES = "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 12}]\n" for n in range(12))
SAVED_AS = {
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-32": CLEAN.encode("utf-32"),
    "keys in capitals": CLEAN.replace("entities", "Entities").replace("type", "TYPE").encode(),
    "singular and plural": CLEAN.replace("entities", "entity").replace("ain:", "ains:").encode(),
    "a list in two spellings": CLEAN.replace("[no, ", "no\nEntities: [").encode(),
    "another tool's keys": CLEAN.replace("kind:", "Origin: Ann\nreferences: a, b\nkind:").encode(),
    "a title key": CLEAN.replace("---\n# Ramps wait", "title: Ramps wait\n---").encode(),
    "a title twice": CLEAN.replace("kind:", "Title: Ramps wait\nkind:").encode(),
    "comments above the title": CLEAN.replace("# R", "<!-- a -->\n\n<!--\n# b\n-->\n# R").encode(),
    "a comment above all": f"<!-- licence -->\n{CLEAN}".encode(),
    "an alias": CLEAN.replace("domain: [dock]", "area: &a [dock]\nDomain: *a").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "blank lines and trailing spaces": ("\n" + CLEAN.replace("\n", "  \n\n")).encode(),
    "a block list": CLEAN.replace(' [no, "café.py"]', "\n- no\n- 'café.py'").encode(),
    "a formatter's list": CLEAN.replace(
        '[no, "café.py"]', '\n  [\n    no,\n    "café.py",\n  ]'
    ).encode(),
    "one value for a list": CLEAN.replace("[dock]", "dock").encode(),
    "empty and unknown keys": CLEAN.replace("kind:", "refs:\nnotes: |\n  é: [\nkind:").encode(),
    "a no-break space": CLEAN.replace("# ", "#\xa0").encode(),
    "a smaller heading": CLEAN.replace("# ", "## ").encode(),
    "no kind": CLEAN.replace("kind: pragmatic\n", "").encode(),
    "capitals and quotes": CLEAN.replace("policy", "Policy").replace("0.9", '"0.90"').encode(),
    "an underlined title": CLEAN.replace("# Ramps wait", "Ramps wait\n=====").encode(),
    "indented keys": "\n".join(f"  {s}" if ": " in s else s for s in CLEAN.split("\n")).encode(),
    "JSON": b'---\n{"type": "policy", "domain": ["dock"], "x": {"y": 1}, "confidence": 0.9,\n'
    b'"entities": ["no", "caf\\u00e9.py"]}\n---\n# Ramps wait\nFor the tide.',
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved_and_after_we_rewrite_it(way):
    read = parse_fact(PATH, SAVED_AS[way])
    rewritten = parse_fact(PATH, render_fact(read))

    assert read == rewritten == RAMP
    assert read.written.keys() <= rewritten.written.keys()


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "`# Title`"),
        (CLEAN.replace("# Ramps", "Ramps"), 8, "`# Title`"),
        (CLEAN.replace("---\n#", "#"), 1, "one below"),
        (CLEAN.replace("For", "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> side\n"), 10, "conflict"),
        (CLEAN.replace("0.9", "0,9"), 5, "from 0 to 1"),
        (CLEAN.replace("0.9", "90"), 5, "from 0 to 1"),
        (CLEAN.replace("0.9", "nan"), 5, "from 0 to 1"),
        (CLEAN.replace("policy", "rule"), 3, "must be one of"),
        (CLEAN.replace("policy", "pattern"), 2, "needs a `type`"),
        (CLEAN.replace("[dock]", "dock, deck"), 4, "must be a list"),
        (CLEAN.replace("[dock]", "[dock"), 4, "not valid YAML"),
        (CLEAN.replace("[no,", "[*.py,"), 6, "quote a value"),
        (CLEAN.replace("[dock]", "[" * 50_000), 4, "nest"),
        (CLEAN.replace("domain", "type"), 4, "given twice"),
        ("---\n- a list\n---\n# Title\n", 2, "`key: value`"),
        (CLEAN.replace("kind:", f"{ALIASES}kind:"), 7, "aliases"),
        (CLEAN.replace("no,", '"\\0",'), 6, "control character"),
        (CLEAN.replace("domain: [dock]", "Domain: dock, deck"), 4, "must be a list"),
        (CLEAN + "\0", 11, "not a text file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_fact_is_refused_with_its_line(content, line, cause):
    with pytest.raises(FactFileError) as refusal:
        parse_fact(PATH, content.encode())

    assert refusal.value.line == line
    assert cause in refusal.value.problem


@settings(max_examples=150)
@given(
    st.builds(
        Fact,
        st.just(PATH),
        st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1),
        st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")).map(tidy_body),
        type=st.sampled_from(ALL_TYPES),
        confidence=st.floats(0, 1),
        entities=st.lists(
            st.text().filter(lambda s: "\0" not in s)
            | st.sampled_from(["null", "---", "\x85", "a\n---\nb", "~"])
        ),
    )
)
def test_what_is_written_reads_back(written):
    assert parse_fact(PATH, render_fact(written)) == written


def test_a_broken_file_is_named_hides_no_other_and_is_never_overwritten(tools):
    broken, _ = tools.learn(fact("Broken"), fact("Whole"))
    tools.file(broken).write_text("# Broken\n\n<<<<<<< HEAD\n")
    tools.file("kb/README.md").write_text("About these files.\n")

    health = tools.store.check()

    assert [str(file).partition(": ")[0] for file in health.unreadable] == [
        f".knomit/{broken}, line 3"
    ]
    assert (health.facts, tools.titles(sort="recent")) == (1, ["Whole"])
    assert "line 3" in tools.refusal("update", file=broken, moment_name="t", updates={"body": ""})
    assert "line 3" in tools.refusal("retract", file=broken, moment_name="t")


def test_a_store_of_format_1_opens_whole_and_is_written_as_it_was(tools, box):
    shutil.copytree(FIXTURES / "local-store-1", box.project / ".knomit")
    paths = [row["file"] for row in tools.call("query", path="kb/")["facts"]]
    facts = {fact.title: fact for fact in tools.store.readable(paths)}
    cents = facts["Amounts are whole cents"]

    assert [fact.title for fact in choose(tools.store).principles] == ["Never charge twice"]
    assert facts["Money errs towards the buyer"].refs == [cents.path]
    assert facts["The sandbox gateway forgets cards at midnight"].confidence == 0.7
    assert (cents.sources, cents.entities) == (2, ["money.py", "src/billing/", "no"])
    cited = [b"def to_cents(amount):", b"    return round(amount * 100)"]
    assert cents.digests == {cents.refs[0]: digest_of(cited, (1, 2))}
    assert render_fact(cents) == tools.file(cents.path).read_bytes()


def test_a_store_of_a_later_format_is_left_alone(tools, box):
    box.write(".knomit/format", "2\n")

    assert "upgrade knomit-claude" in tools.refusal("learn", moment_name="t", facts=[fact()])
    assert "upgrade knomit-claude" in tools.refusal("query", text="anything")
