"""Large inputs are worked through in blocks of rows, which must change no result."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from helpers import leaves
from pytest import approx
from scipy.special import expit
from sklearn.metrics import precision_recall_curve, roc_curve

import evalreport
from evalreport.analysis import study
from evalreport.core import arrays, parallel
from evalreport.metrics import case_places, logistic, ranking, sweep
from evalreport.metrics.sampling import Sampling
from evalreport.sources import hashes, packed, pooling, typed

ROWS = 900
RANDOM = np.random.default_rng(0)
AWKWARD_SCORES = {
    "of both signs": RANDOM.normal(size=ROWS),
    "tied": RANDOM.integers(-3, 4, ROWS).astype(float),
    "apart in the last bits": RANDOM.choice([-1, 1], ROWS) * (1 + RANDOM.integers(300, size=ROWS) * 2.0**-52),
    "at the ends of the range": RANDOM.choice([0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308], ROWS),
    "once float32": RANDOM.random(ROWS, np.float32).round(2).astype(float),
    "once float32, of both signs": RANDOM.normal(size=ROWS).astype(np.float32).astype(float),
    "once float32, but for the last": np.append(np.full(ROWS, 0.5), [0.25 + 2.0**-54, 0.25]),
    "one": np.array([0.5]),
    "none": np.array([]),
}


@pytest.mark.parametrize("kind", AWKWARD_SCORES)
def test_sorting_is_numpys_stable_sort(kind, monkeypatch):
    monkeypatch.setattr(arrays, "_BLOCK", 64)
    scores = AWKWARD_SCORES[kind]
    order, ordered = arrays.sorting(scores)
    assert order.tolist() == scores.argsort(kind="stable").tolist()
    assert ordered.tolist() == np.sort(scores).tolist()


@pytest.mark.parametrize("kind", AWKWARD_SCORES)
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_places_are_those_that_numpy_finds(kind, precision):
    with np.errstate(over="ignore"):
        scores = AWKWARD_SCORES[kind].astype(precision)
    ordered = np.sort(scores)
    for sought in (scores, abs(scores), scores[scores > 0]):
        assert arrays.places_among(ordered, sought).tolist() == ordered.searchsorted(sought).tolist()


@pytest.mark.parametrize("options", [{}, {"weight": "w", "group": "patient"}], ids=["plain", "weights and groups"])
@pytest.mark.parametrize("classes", [2, 4])
def test_blocks_and_threads_change_no_result(classes, options, monkeypatch):
    random = np.random.default_rng(classes)
    truth = random.integers(classes, size=ROWS)
    scores = np.exp(random.normal(size=(ROWS, classes)).round(1) + 1.5 * np.eye(classes)[truth])
    scores /= scores.sum(axis=1, keepdims=True)
    table = pd.DataFrame(scores, columns=[f"prob_{index}" for index in range(classes)]).assign(
        y_true=truth,
        image=[f"{'train' if row % 200 == 199 else 'test'}/{'x' * (row % 20)}{row}.png" for row in range(ROWS)],
    )
    if options:
        table = table.assign(w=random.uniform(1, 3, ROWS), patient=np.arange(ROWS) // 3)

    def evaluated():
        return leaves(msgspec.to_builtins(evalreport.evaluate_file(table, **options)) | {"created": None})

    whole = evaluated()
    monkeypatch.setattr(arrays, "_BLOCK", 64)
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr(logistic, "_FIRST_FITTED", 100)
    assert evaluated() == approx(whole, abs=1e-9)
    # As for the longest tables: one task at a time, with its blocks on every thread.
    monkeypatch.setattr(parallel, "LONG_COLUMN", 1)
    monkeypatch.setattr(parallel, "_TOO_LONG_FOR_TWO_TASKS", 1)
    monkeypatch.setattr(study, "LONG_COLUMN", 1)
    monkeypatch.setattr(typed, "_MANY_ROWS", 1)
    monkeypatch.setattr(hashes, "_SORTED_AT_A_TIME", 200)
    assert evaluated() == approx(whole, abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("paired", [False, True])
def test_listing_only_the_high_cases_changes_no_estimate(weighted, paired, monkeypatch):
    random = np.random.default_rng(0)
    truth = random.integers(30, size=ROWS)
    scores = random.normal(size=(30, ROWS)).round(2) + 4.5 * np.eye(30)[:, truth]
    sampling = Sampling(ROWS, weights=random.uniform(1, 5, ROWS) if weighted else None, paired=paired)

    def moments(fewer):
        monkeypatch.setattr(case_places, "_FEW_CASES", fewer)
        ranked = ranking.rank(truth, scores, sampling)
        estimates = [ranked.one_against_one]
        for areas in (ranked.roc, ranked.precision_recall):
            estimates += [*areas.per_class, areas.macro, areas.micro, areas.weighted]
        return np.array([estimate.moments() for estimate in estimates])

    assert moments(fewer=0) == approx(moments(fewer=ROWS), rel=1e-9, abs=1e-18)


def test_sparse_codes_are_renumbered_as_dense_ones_are():
    assert arrays.renumbered(np.array([900, 7, 900, 40])).tolist() == [2, 0, 2, 1]
    assert arrays.renumbered(np.array([9, 1, 9, 4])).tolist() == [2, 0, 2, 1]


@pytest.mark.parametrize("groups", [None, np.arange(ROWS) // 3], ids=["rows", "groups"])
def test_a_slice_has_the_areas_of_the_whole_ranking(groups):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=ROWS)  # the fourth class is absent
    scores = random.normal(size=(4, ROWS)).round(1) + np.eye(4)[:, truth]
    sampling = Sampling(ROWS, groups, truth=truth)
    alone, whole = ranking.roc_of_classes(truth, scores, sampling), ranking.rank(truth, scores, sampling).roc
    assert (alone.per_class, alone.macro) == (whole.per_class, whole.macro)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["one label", "several labels"])
def test_single_precision_slopes_move_no_value_and_no_interval_visibly(task, monkeypatch):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=ROWS)
    has_class = np.eye(3)[truth]
    if task == "several labels":
        truth = has_class = random.integers(2, size=(ROWS, 3))
    scores = expit(random.normal(size=(ROWS, 3)) + 2 * has_class)
    exact = evalreport.evaluate(truth, scores=scores).metrics
    monkeypatch.setattr(arrays, "_MANY_SLOPES", 1)
    for key, metric in evalreport.evaluate(truth, scores=scores).metrics.items():
        assert metric.value == exact[key].value
        assert (metric.low, metric.high) == approx((exact[key].low, exact[key].high), abs=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
def test_an_outline_stays_on_the_curves(weighted, monkeypatch):
    monkeypatch.setattr(sweep, "_OUTLINE_STEPS", 100)
    monkeypatch.setattr(arrays, "_BLOCK", 3000)
    random = np.random.default_rng(0)
    truth = random.integers(2, size=20_000)
    score = (random.normal(size=len(truth)) + truth).clip(max=2)  # a tenth are tied at the top
    weights = random.uniform(1, 5, len(truth)) if weighted else None
    whole = ranking.rank(truth, np.stack([-score, score]), Sampling(len(truth), weights=weights)).sweeps[1]
    assert len(whole.outline.positives) < len(whole.positives) / 10

    false_rates, true_rates, _ = roc_curve(truth, score, sample_weight=weights)
    x, y = whole.roc_points()
    along = np.linspace(0, 2, 1000)
    assert np.interp(along, x + y, y) == approx(np.interp(along, false_rates + true_rates, true_rates), abs=0.01)
    precision, recall, _ = precision_recall_curve(truth, score, sample_weight=weights)
    on_curve = set(zip(recall.round(9), precision.round(9), strict=True))
    x, y = whole.precision_recall_points()
    assert set(zip(x[1::2].round(9), y[1::2].round(9), strict=True)) <= on_curve


@pytest.mark.parametrize("repeated", [None, 0, 1, 2, 3])
def test_hashes_that_are_sorted_in_shares_show_a_repeat(repeated, monkeypatch):
    monkeypatch.setattr(hashes, "_SORTED_AT_A_TIME", 300)
    values = np.arange(ROWS, dtype=np.uint64)
    if repeated is not None:
        values[-1] = repeated
    assert hashes.are_distinct(values) == (repeated is None)


def test_ids_of_a_long_table_are_kept_where_they_are_shown(monkeypatch, tmp_path):
    monkeypatch.setattr(study, "LONG_COLUMN", 1)
    monkeypatch.setattr(typed, "_MANY_ROWS", 1)
    table = pd.DataFrame({"image": ["a.png", "b.png", "c.png"], "y_true": [0, 1, 1], "y_pred": [0, 1, 0]})
    assert evalreport.evaluate_file(table, show_ids=True).mistakes.ids == ("c.png",)
    evalreport.evaluate_file(table, mistakes=tmp_path / "wrong.parquet")
    written = pd.read_parquet(tmp_path / "wrong.parquet")[list(table)]
    assert written.values.tolist() == [["c.png", 1, 0]]
    assert written["y_true"].dtype == np.int64


@pytest.mark.parametrize(
    ("options", "repeats_an_id"),
    [({}, False), ({}, True), ({"show_ids": True}, False), ({"where": "site=a"}, False)],
    ids=["plain", "repeated id", "shown", "filtered"],
)
def test_packed_ids_of_many_parts_change_no_result(options, repeats_an_id, monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=3000)
    images = [f"{'train' if row == 1700 else 'test'}/{label}/图{row}.png" for row, label in enumerate(truth)]
    images[3] = None
    if repeats_an_id:
        images[2500] = images[5]
    table = pd.DataFrame({"image": images, "y_true": truth, "y_score": random.random(3000), "site": ["a", "b"] * 1500})
    for number, rows in enumerate([slice(900), slice(900, 1000), slice(1000, 2200), slice(2200, None)]):
        table[rows].to_parquet(tmp_path / f"part-{number}.parquet", index=False)

    def evaluated():
        return msgspec.to_builtins(evalreport.evaluate_file(tmp_path, **options)) | {"created": None}

    monkeypatch.setattr(arrays, "_BLOCK", 640)
    plain = evaluated()
    unpacked_in_full = []
    monkeypatch.setattr(packed.PackedTexts, "__call__", lambda texts: unpacked_in_full.append(len(texts)) or texts[:])
    monkeypatch.setattr(packed, "_PIECE_ROWS", 250)
    monkeypatch.setattr(pooling, "LONG_COLUMN", 950)
    assert evaluated() == plain
    assert unpacked_in_full == [3000] * bool(options or repeats_an_id)
