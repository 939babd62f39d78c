"""Floors on invented, model-labelled examples. They catch regressions, and estimate nothing."""

import pytest

from benchmarks import detection
from benchmarks.proposals import correction_quality, intent_quality


@pytest.mark.parametrize(("with_answers", "least_recall"), [(True, 0.75), (False, 0.55)])
def test_corrections(box, with_answers, least_recall):
    precision, recall = correction_quality(box, with_answers)

    assert precision >= 0.75
    assert recall >= least_recall


def test_intents(box):
    precision, recall = intent_quality(box)

    assert precision >= 0.9
    assert recall >= 0.7


def test_the_scorer_counts_each_language_and_splits_without_overlap(box):
    def example(repo, lang, text, correction, **fields):
        place = {"repo": repo, "lang": lang, "conversation": len(text), "first": False}
        sent = {"source": "typed", "after": None, "prev": "Done.", "next": "", "text": text}
        return place | sent | {"correction": correction, "lesson": False} | fields

    examples = [
        example("a", "en", "only the cart tests", True, after="interrupt"),
        example("a", "en", "the grey one", True),
        example("b", "en", "remove the widget", False),
        example("c", "ja", "違います", True),
        example("c", "en", "Always use tabs", False, lesson=True),
    ]

    lines = list(detection.report(examples, [detection.rule_for(box, e) for e in examples]))

    assert lines[1:4] == [
        "| all | 5 | 3 | 0.67 | 0.67 |",
        "| en | 4 | 2 | 0.50 | 0.50 |",
        "| ja | 1 | 1 | 1.00 | 1.00 |",
    ]
    assert "1 found, of which 1 are lessons" in lines[4]
    assert detection.half_of(examples, "tuning") == [*examples[:2], examples[3]]
    assert detection.half_of(examples, "held-out") == [examples[2], examples[4]]
