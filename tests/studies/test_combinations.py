"""Every option of a study with every other, from one table, against pandas and scikit-learn."""

import numpy as np
import pytest
from helpers import write
from pytest import approx
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import evalreport

SWITCHES = ("compare", "sets", "runs", "folds", "weight", "aggregate", "calibrate", "rule", "by")
MODELS = ("strong", "fair", "weak")
# Each switch alone, all together, and seeded draws in which every pair of switches meets.
DRAWN = [{name for name in SWITCHES if rng.random() < 0.55} for rng in map(np.random.default_rng, range(16))]
COMBINATIONS = [*({name} for name in SWITCHES), set(SWITCHES), *DRAWN]


def by_hand(table, tuning, model, on):
    """One model's values on one set under one seed."""

    def cases_of(rows):
        rows = rows.assign(score=rows[f"prob_{model}"], w=rows.w if "weight" in on else 1.0)
        if "aggregate" in on:
            rows = rows.groupby("patient").agg({"score": "max", "y_true": "max", "w": "mean"})
        return rows.y_true.to_numpy(), rows.score.to_numpy(), rows.w.to_numpy()

    truth, score, weights = cases_of(table)
    tuning_truth, tuning_score, tuning_weights = cases_of(tuning)
    if "calibrate" in on:
        fit = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12)
        fit.fit(logit(tuning_score)[:, None], tuning_truth, tuning_weights)
        score, tuning_score = (expit(fit.intercept_ + fit.coef_[0] * logit(p)) for p in (score, tuning_score))
    threshold = 0.5
    if "rule" in on:
        _, reached, thresholds = metrics.roc_curve(
            tuning_truth, tuning_score, sample_weight=tuning_weights, drop_intermediate=False
        )
        threshold = thresholds[reached >= 0.8 - 1e-12][0]
    return {
        "accuracy": metrics.accuracy_score(truth, score >= threshold, sample_weight=weights),
        "precision": metrics.precision_score(truth, score >= threshold, sample_weight=weights),
        "roc_auc": metrics.roc_auc_score(truth, score, sample_weight=weights),
        "log_loss": metrics.log_loss(truth, score, sample_weight=weights),
    }


def options_for(on):
    options = {"group": "patient", "verify": True}
    chosen = {
        "runs": {"runs": "seed"},
        "folds": {"folds": "part"},
        "weight": {"weight": "w"},
        "aggregate": {"aggregate": "max"},
        "calibrate": {"calibrate": True, "tune_on": "val"},
        "rule": {"threshold": "sensitivity=0.8", "tune_on": "val"},
        "by": {"by": "sex"},
        "sets": {"sets": "cohort"},
    }
    for name in on & chosen.keys():
        options |= chosen[name]
    if "sets" not in on:
        options["where"] = "cohort=external"
    return options


def test_every_pair_of_switches_meets():
    assert all(any({a, b} <= on for on in DRAWN) for a in SWITCHES for b in SWITCHES)


@pytest.mark.parametrize("on", COMBINATIONS, ids=lambda on: "+".join(sorted(on)))
def test_options_combine(study, tmp_path, on):
    table = study if "runs" in on else study[study.seed == 0]
    if "compare" in on:
        path = write(tmp_path / "study.csv", table)
        document = evalreport.compare(path, scores=[f"prob_{model}" for model in MODELS], **options_for(on))
    else:
        path = write(tmp_path / "study.csv", table.drop(columns=["prob_fair", "prob_weak"]))
        document = evalreport.evaluate_file(path, scores="prob_strong", **options_for(on))

    sets = document.sets if "sets" in on else {"external": document}
    for name, of_set in sets.items():
        results = of_set.models if "compare" in on else {"strong": of_set}
        for model, result in results.items():
            by_seed = [
                by_hand(rows[rows.cohort == name], rows[rows.cohort == "val"], model.removeprefix("prob_"), on)
                for _, rows in table.groupby("seed")
            ]
            for key in by_seed[0]:
                assert result.metrics[key].value == approx(np.mean([run[key] for run in by_seed]), abs=1e-7), key
            cases = study[(study.cohort == name) & (study.seed == 0)]
            assert result.input.rows == (cases.patient.nunique() if "aggregate" in on else len(cases))
            assert sum(count for row in result.confusion.values() for count in row.values()) == result.input.rows
            assert result.caveat is None
            assert (result.folds is not None, result.runs is not None) == ("folds" in on, "runs" in on)
            if "by" in on:
                assert sum(part.rows for part in result.slices["sex"].values()) == result.input.rows

    document.save(tmp_path / "first.json", tmp_path / "report.xlsx")
    evalreport.load(tmp_path / "first.json").save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
