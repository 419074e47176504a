"""Seeded random inputs, with ties, absent classes and saturated scores, held to scikit-learn."""

import dataclasses
import warnings
from itertools import product

import numpy as np
import pytest
from helpers import softmax
from msgspec.structs import replace
from pytest import approx
from simulation import Classifier, predictions_of
from sklearn import metrics

from evalreport import EvalReportError, evaluate
from evalreport.analysis.catalog import METRICS
from evalreport.analysis.contrasts import paired
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.summary import summarise
from evalreport.analysis.verify import verify
from evalreport.core import parallel
from evalreport.results.metric import NO_VALID_ANSWER, Metric


def awkward(seed):
    rng = np.random.default_rng(seed)
    classes, rows = rng.choice([2, 2, 3, 4, 7]), rng.choice([1, 2, 5, 12, 40, 200])
    truth = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 0.7)))
    logits = rng.standard_normal((rows, classes)) + rng.choice([-1, 0, 2, 6]) * np.eye(classes)[truth]
    scores = softmax(rng.choice([0, 1, 1, 60, 2000]) * (logits.round() if rng.random() < 0.5 else logits))
    predicted = np.where(rng.random(rows) < 0.15, rng.integers(classes, size=rows), scores.argmax(axis=1))
    return predictions_of(truth, scores.T, predicted, ordinal=True)


def weighted(cases, seed):
    """Weights that round, from a few strata or all different."""
    rng = np.random.default_rng(seed)
    weights = rng.choice([0.3, 1.1, 25.7], cases.rows) if seed % 2 else rng.lognormal(size=cases.rows)
    return dataclasses.replace(cases, weights=weights * rng.choice([1e-4, 1, 1e4]))


@pytest.mark.parametrize(("seed", "has_weights"), [*product(range(150), [False]), *product(range(80), [True])])
def test_every_value_agrees_and_lies_in_its_interval(seed, has_weights):
    predictions = weighted(awkward(seed), seed) if has_weights else awkward(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = summarise(Evaluation(predictions))
    verify(predictions, result)
    for key, metric in result.metrics.items():
        assert (metric.value is None) == (metric.reason is not None)
        if metric.low is not None:
            assert METRICS[key].lowest <= metric.low <= metric.value <= metric.high <= METRICS[key].highest, key


@pytest.mark.parametrize("seed", range(40))
def test_invalid_answers_agree(seed):
    cases = weighted(awkward(seed), seed) if seed % 3 == 0 else awkward(seed)
    is_invalid = np.random.default_rng(seed).random(cases.rows) < [0, 0.2, 0.2, 0.5, 1][seed % 5]
    predicted = np.where(is_invalid, len(cases.classes), cases.predicted)
    cases = dataclasses.replace(cases, predicted=predicted, counts_invalid=True)
    if seed % 2:
        cases = dataclasses.replace(cases, scores=None, score_kind=None, groups=np.arange(cases.rows) // 2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = summarise(Evaluation(cases))
    verify(cases, result)
    assert result.metrics["invalid"].value == approx(np.average(is_invalid, weights=cases.weights))
    assert sum(row.get(NO_VALID_ANSWER, 0) for row in result.confusion.values()) == is_invalid.sum()


@pytest.mark.parametrize("seed", range(40))
def test_every_interval_and_difference_is_sound_with_groups_and_weights(seed):
    rng = np.random.default_rng(seed)
    cases = weighted(awkward(seed), seed) if seed % 3 else awkward(seed)
    if seed % 4:
        groups = rng.integers(rng.choice([1, 2, 5, 30]), size=cases.rows)
        cases = dataclasses.replace(cases, groups=np.unique(groups, return_inverse=True)[1])
    shuffled = cases.subset(rng.permutation(cases.rows))
    other = dataclasses.replace(cases, predicted=shuffled.predicted, scores=shuffled.scores)
    first, second = Evaluation(cases, paired=True), Evaluation(other, paired=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for key in first.keys:
            metric, difference = first.metric(key), paired(first, second, key)
            if metric.low is not None:
                assert METRICS[key].lowest <= metric.low <= metric.value <= metric.high <= METRICS[key].highest, key
                assert np.isfinite([metric.low, metric.high]).all(), key
            if difference.p is not None:
                assert (difference.low > 0 or difference.high < 0) == (difference.p < 1 - 0.95), key
                assert difference.low <= difference.value <= difference.high, key
                assert np.isfinite([difference.low, difference.high]).all(), key


@pytest.mark.parametrize("seed", range(20))
def test_labels_alone_agree(seed):
    predictions = awkward(seed)
    assert evaluate(predictions.truth, predictions.predicted, classes=predictions.classes, verify=True).verified


def test_large_enough_for_threads(monkeypatch):
    monkeypatch.setattr(parallel, "_FOR_SHORT_STEPS", 1)
    predictions = Classifier((0.5, 0.3, 0.2), 0.8).draw(np.random.default_rng(0), 40_000)
    predictions.scores[:, :20_000] = softmax(np.log(predictions.scores[:, :20_000].T).round(1)).T
    result = summarise(Evaluation(predictions))
    verify(predictions, result)
    expected = metrics.roc_auc_score(predictions.truth, predictions.scores.T, multi_class="ovo")
    assert result.metrics["roc_auc_ovo"].value == approx(expected, abs=1e-10)


def test_verify_notices_a_difference():
    predictions = awkward(3)
    result = summarise(Evaluation(predictions))
    wrong = replace(result, metrics=result.metrics | {"accuracy": Metric(result.metrics["accuracy"].value + 1e-8)})
    with pytest.raises(EvalReportError, match="accuracy is"):
        verify(predictions, wrong)


def test_undefined_values_have_reasons():
    result = evaluate(["a", "a", "b", "b"], ["a", "a", "a", "c"], classes="a,b,c,d")
    assert result.per_class["b"].precision == Metric(None, reason="never-predicted")
    assert result.per_class["c"].recall == Metric(None, reason="class-absent")
    assert result.metrics["log_loss"] == Metric(None, reason="no-probabilities")
    assert result.metrics["recall_macro"].value == approx(1 / 3)
    assert evaluate([1, 1, 1], scores=[0.2, 0.7, 0.9]).metrics["roc_auc"].reason == "one-class"


def test_the_auc_is_never_flipped():
    assert evaluate([0, 0, 1, 1], scores=[0.9, 0.8, 0.2, 0.1]).metrics["roc_auc"].value == 0


def test_thinned_curves_keep_their_area():
    result = summarise(Evaluation(Classifier((0.7, 0.3), 0.85).draw(np.random.default_rng(0), 30_000)))
    for curves, key in ((result.roc, "roc_auc"), (result.precision_recall, "average_precision")):
        curve = curves.classes["1"]
        assert len(curve.x) < 500
        assert np.trapezoid(curve.y, curve.x) == approx(result.metrics[key].value, abs=1e-3)
