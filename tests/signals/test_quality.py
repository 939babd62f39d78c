"""Floors on invented, model-labelled examples. They catch regressions, and estimate nothing."""

import pytest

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
