"""The areas that one sort gives for all resamples are those of a full evaluation of each."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from labels import drawn, evaluation
from populations import Population
from pytest import approx

from evalreport.analysis import catalog
from evalreport.analysis.multilabel.evaluation import evaluation_of
from evalreport.core.multilabel import label_matrix
from evalreport.core.options import EvaluationOptions
from evalreport.metrics import textbook


def of_classes(*sizes):
    return Population(sizes, 1.2, is_fixed=True, decimals=1).draw(np.random.default_rng(0))


def of_labels():
    rng = np.random.default_rng(0)
    truth, scores = drawn(rng, 40, np.array([0.05, 0.3, 0.5]), 0.3)
    is_unknown = rng.random(truth.shape) < 0.1
    cases = evaluation(truth & ~is_unknown, scores.round(1)).cases
    return replace(cases, unknown_labels=label_matrix(*is_unknown.nonzero(), truth.shape))


# Scores tie, and some resamples lack a class.
CASES = {"two": lambda: of_classes(38, 2), "four": lambda: of_classes(20, 12, 7, 1), "labels": of_labels}


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("kind", CASES)
def test_each_resample(kind, is_grouped):
    cases = CASES[kind]()
    groups = np.arange(cases.rows)
    if is_grouped:
        groups = groups % 13
        cases = replace(cases, groups=groups, weights=1.0 + np.arange(cases.rows) % 3)
    whole = evaluation_of(cases, EvaluationOptions(intervals="textbook"))

    def estimates(of_cases):
        keys = [key for key in whole.keys if catalog.METRICS[key].family == "ranking"]
        keys = [key for key in keys if catalog.METRICS[key].has_interval and not key.startswith("top")]
        by_class = [*of_cases.by_class(catalog.ROC_AUC), *of_cases.by_class(catalog.AVERAGE_PRECISION)]
        return [*map(of_cases.estimate, keys), *by_class]

    resampled = np.column_stack([estimate.textbook.resampled() for estimate in estimates(whole)])
    assert np.isnan(resampled[:25]).any()
    for times, values in zip(islice(textbook.draws(groups.max() + 1), 25), resampled, strict=False):
        rows = np.arange(cases.rows).repeat(times[groups])
        expected = estimates(evaluation_of(replace(cases, groups=None).subset(rows)))
        assert values == approx(np.array([estimate.value for estimate in expected], float), abs=1e-12, nan_ok=True)
