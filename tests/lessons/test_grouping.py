import itertools
import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from knomit_hooks.lessons import vocabulary
from knomit_hooks.lessons.dispositions import DISCARDED, Disposition
from knomit_hooks.lessons.grouping import group
from knomit_hooks.lessons.proposal import FiledFinding
from knomit_hooks.lessons.signals.finding import CORRECTION, REGREP, REREAD, Finding, short_id
from tests.support.transcripts import lessons


def grouped(*wordings, signal=CORRECTION):
    entries = [
        FiledFinding(Finding(signal, short_id(words), words), "a.md", "a") for words in wordings
    ]
    return [[entry.finding.text for entry in item.entries] for item in group(entries, [])]


@pytest.mark.parametrize(
    "pair",
    [
        ("no, use tabs, not spaces", "don't indent with spaces, use tabs"),
        ("no, use pnpm instead of npm", "Don’t use NPM use pnpm"),
        ("don't merge without squashing", "no, squash before merging"),
        ("stop modifying existing migrations", "don't edit old migrations"),
        ("no, use pnpm", "no, use pnpm not npm"),
        ("don't skip the tests", "no, write the tests"),
        ("no, never force-push", "stop force pushing"),
        ("não, usa pytest em vez de unittest", "nao use unittest, usa pytest"),
    ],
)
def test_one_lesson_in_other_words(pair):
    assert grouped(*pair) == [list(pair)]


@pytest.mark.parametrize(
    "pair",
    [
        ("no, use tabs, not spaces", "no, use spaces, not tabs"),
        ("no, indent with tabs", "no, indent with spaces, not tabs"),
        ("no, validate before saving", "no, validate after saving"),
        ("don't mock the database in tests", "don't mock the clock in tests"),
        ("no emojis in commit messages", "no, commit messages are in English"),
        ("don't hardcode the URL, read the config", "don't hardcode the port, read the config"),
        ("no, push to master, not main", "always push to main instead of master"),
        ("no, use master, not main branch", "please use main, not master branch"),
        ("no, push to master, not main", "no, push to main"),
        ("no, restart the dock first", "no, restart the docker first"),
        ("no, the other one", "no, not that"),
        ("remove the comments", "don't remove the comments"),
        ("no remove the comments", "stop removing comments"),
        ("no, skip the tests", "don't skip the tests"),
        ("don't add comments", "don't remove comments"),
        ("don't run the migrations", "don't write migrations"),
        ("don't touch the tests", "never edit tests to make them pass"),
        ("don't push to main", "don't force push to main"),
        ("no, lint before tests", "no, tests before lint"),
        ("no, lint before tests", "don't lint without tests"),
    ],
)
def test_different_lessons_in_like_words(pair):
    assert len(grouped(*pair)) == 2


SWAPS = (
    "no, push to {}, not {}",
    "don't put the cart totals in {} when they belong in {}",
    "keep the long names of the cart tables as {} instead of {}",
    "não, grava os totais em {} e não em {}",
    "nimm für die Summen {} statt {}",
    "合計 テーブル は {} じゃなくて {}",
)
SMALL_WORDS = vocabulary.FILLERS | vocabulary.NEGATIONS | vocabulary.REVERSALS
WORDS = st.text(st.characters(exclude_categories=("C", "Z")), min_size=1, max_size=6)
# Words that grouping could take for one, or could overlook.
PAIRS = st.one_of(
    st.sampled_from([group[:2] for group in vocabulary.SYNONYMS]),
    st.sampled_from([("test", "tests"), ("Id", "id"), ("==", "==="), ("-f", "-F"), ("é", "e")]),
    st.tuples(*2 * [st.sampled_from(sorted(SMALL_WORDS)) | WORDS]),
)


@settings(max_examples=400)
@given(st.sampled_from(SWAPS), PAIRS)
def test_a_not_b_never_joins_b_not_a(pattern, pair):
    assume(pair[0] != pair[1])
    one, opposite = pattern.format(*pair), pattern.format(*pair[::-1])
    discard = Disposition("00000000", DISCARDED, "", None, CORRECTION, {"000000000000": one})
    entry = FiledFinding(Finding(CORRECTION, short_id(opposite), opposite), "a.md", "a")

    assert [item.text for item in group([entry], [discard]) if item.waiting()] == [opposite]
    # Nor by way of a wording that is like both.
    items = grouped(pattern.format(pair[0], pair[0]), one, opposite)
    assert [item for item in items if one in item and opposite in item] == []


def test_a_stored_decision_keeps_its_findings_however_they_would_group_now():
    findings = {"a" * 12: "no, restart the dock", "b" * 12: "no, restart the docker"}
    discard = Disposition("aaaaaaaa", DISCARDED, "", None, CORRECTION, findings)
    entries = [FiledFinding(Finding(CORRECTION, *pair), "a.md", "a") for pair in findings.items()]

    assert [(len(item.entries), item.waiting()) for item in group(entries, [discard])] == [(2, [])]


@pytest.mark.parametrize("signal", [REREAD, REGREP])
def test_paths_and_patterns_group_only_when_equal(signal):
    assert len(grouped("src/cart.py", "src/carts.py", "src/Cart.py", signal=signal)) == 3


@pytest.mark.parametrize("seed", range(5))
def test_many_lessons_in_any_order_mostly_group_and_never_merge(seed):
    lesson_of = {words: number for number, lesson in enumerate(lessons()) for words in lesson}
    wordings = random.Random(seed).sample(list(lesson_of), len(lesson_of))

    items = grouped(*wordings)

    def pairs(groups):
        return sum(len(list(itertools.combinations(members, 2))) for members in groups)

    assert [item for item in items if len({lesson_of[words] for words in item}) > 1] == []
    assert pairs(items) >= 0.8 * pairs(lessons())
