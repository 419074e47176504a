"""What must hold for every metric in the catalogue, overall and for each class."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import softmax
from pytest import approx
from simulation import predictions_of

from evalreport.analysis.catalog import ECE_TOP_CLASS, METRICS
from evalreport.analysis.evaluation import Evaluation

ROWS = 60
SHAPES = ["two", "six", "two-labels", "six-labels", "two-invalid", "six-invalid-labels", "six-absent"]


def drawn(shape, skill=1.2):
    rng = np.random.default_rng(0)
    classes = 2 if "two" in shape else 6
    truth = np.concatenate([np.arange(classes).repeat(2), rng.integers(classes, size=ROWS - 2 * classes)])
    scores = softmax(rng.standard_normal((ROWS, classes)) + skill * np.eye(classes)[truth])
    cases = predictions_of(truth, scores.T, ordinal=True)
    if "invalid" in shape:
        is_invalid = rng.random(ROWS) < 0.25 - skill / 40
        cases = replace(cases, predicted=np.where(is_invalid, classes, cases.predicted), counts_invalid=True)
    if "absent" in shape:
        cases = replace(cases, truth=np.minimum(truth, classes - 2))
    return replace(cases, scores=None, score_kind=None) if "labels" in shape else cases


def estimates(cases):
    evaluation = Evaluation(cases)
    everything = {(key, None): evaluation.estimate(key) for key in evaluation.keys}
    for key in evaluation.class_keys:
        for name, estimate in zip(cases.classes, evaluation.by_class(key), strict=True):
            everything[key, name] = estimate
    return {label: estimate for label, estimate in everything.items() if estimate.value is not None}


def values(cases):
    return {label: estimate.value for label, estimate in estimates(cases).items()}


def intervals(cases):
    sampling = Evaluation(cases).sampling
    metrics = {label: sampling.metric(estimate) for label, estimate in estimates(cases).items()}
    return {(label, end): getattr(metric, end) for label, metric in metrics.items() for end in ("value", "low", "high")}


def test_the_shapes_reach_every_metric():
    of_one_label = {key for key, spec in METRICS.items() if spec.of_labels is None}
    assert {key for shape in SHAPES for key, _ in values(drawn(shape))} == of_one_label - {ECE_TOP_CLASS}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_order_of_the_rows_changes_nothing(shape):
    cases = drawn(shape)
    assert intervals(cases.subset(np.random.default_rng(1).permutation(ROWS))) == approx(intervals(cases))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_order_of_the_classes_changes_nothing(shape):
    cases = drawn(shape)
    last = len(cases.classes) - 1
    reversed_classes = replace(
        cases,
        classes=cases.classes[::-1],
        truth=last - cases.truth,
        predicted=np.where(cases.predicted > last, cases.predicted, last - cases.predicted),
        scores=None if cases.scores is None else cases.scores[::-1],
        positive=None if cases.positive is None else last - cases.positive,
    )
    assert intervals(reversed_classes) == approx(intervals(cases))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_weight_of_two_is_a_repeated_row(shape):
    cases = drawn(shape)
    copies = np.random.default_rng(1).integers(1, 4, ROWS)
    repeated = values(cases.subset(np.arange(ROWS).repeat(copies)))
    assert values(replace(cases, weights=copies.astype(float))) == approx(repeated)
    assert repeated != approx(values(cases))


@pytest.mark.parametrize("groups", [None, np.arange(ROWS) // 3], ids=["rows", "groups"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_unit_of_the_weights_changes_nothing(shape, groups):
    cases = replace(drawn(shape), groups=groups)
    assert intervals(replace(cases, weights=np.full(ROWS, 0.037))) == approx(intervals(cases))
    weights = np.random.default_rng(1).lognormal(size=ROWS)
    assert intervals(replace(cases, weights=1000 * weights)) == approx(intervals(replace(cases, weights=weights)))


@pytest.mark.parametrize("shape", SHAPES)
def test_masked_rows_count_for_nothing(shape):
    cases = drawn(shape)
    known = np.arange(ROWS) % 7 != 6
    assert intervals(replace(cases, known=known)) == approx(intervals(cases.subset(np.flatnonzero(known))))
    assert values(replace(cases, known=known)) != approx(values(cases))


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if "absent" not in shape])
def test_a_better_model_moves_every_metric_its_declared_way(shape):
    poor, good = values(drawn(shape, skill=-1)), values(drawn(shape, skill=8))
    for (key, name), value in good.items():
        spec = METRICS[key]
        assert spec.lowest <= value <= spec.highest
        if spec.better and (key, name) in poor:
            assert (value > poor[key, name]) == (spec.better == "higher"), key


@pytest.mark.parametrize("shape", SHAPES)
def test_an_interval_is_given_where_one_is_declared(shape):
    for (key, _), estimate in estimates(drawn(shape)).items():
        assert (estimate.variance is not None) == METRICS[key].has_interval, key


@pytest.mark.parametrize("shape", ["two", "six", "two-invalid", "six-invalid-labels", "six-absent"])
def test_a_weighted_influence_is_the_slope_times_the_weight(shape):
    weights = np.random.default_rng(1).lognormal(size=ROWS)
    cases = replace(drawn(shape), weights=weights)
    before = Evaluation(cases, paired=True).estimates
    for row in (0, 17, 40):
        after = Evaluation(replace(cases, weights=weights * (1 + 1e-5 * (np.arange(ROWS) == row)))).estimates
        for key, estimate in before.items():
            if estimate.influence is not None:
                # An AUC's influences are raised a little, for DeLong's n - 1.
                measured = (after[key].value - estimate.value) / 1e-5
                allowed = 0.002 if "roc_auc" in key else 1e-6
                assert estimate.influence[row] == approx(measured, rel=1e-3, abs=allowed), key


def test_grouped_cases_hold_one_mask_of_right_answers():
    evaluation = Evaluation(replace(drawn("two"), groups=np.arange(ROWS) // 3))
    assert evaluation.sampling.is_right is evaluation.is_right
