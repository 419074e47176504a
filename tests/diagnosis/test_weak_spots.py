"""The search, on arrays. The study in benchmarks/ measures how often it is right."""

import math
from dataclasses import replace

import numpy as np
import pytest
from faults import KINDS, ArrayColumns, Draw, Population
from pytest import approx
from scipy import signal, stats
from simulation import Classifier

from evalreport.analysis.diagnosis.bins import binned
from evalreport.analysis.diagnosis.sample import thinned
from evalreport.analysis.diagnosis.weak_spots import weak_spots
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.features import Feature
from evalreport.metrics.excess import Outcomes
from evalreport.metrics.group_ranks import rank_sum_surprise
from evalreport.metrics.serial import memory, serial_effect
from evalreport.results.diagnosis import ColumnCondition

SMALL = Population(rows=4000, columns=8)


def searched(cases, **features):
    own_columns = ArrayColumns(features) if features else cases.metadata.own_columns
    return weak_spots(Evaluation(cases), own_columns)


def names(codes):
    return Feature("name", np.asarray(codes, float), tuple(f"v{code}" for code in range(int(max(codes)) + 1)))


def numbers(values):
    return Feature("number", np.asarray(values, float))


def drawn(seed=0, **changes):
    return Draw(replace(SMALL, **changes), np.random.default_rng(seed))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("of_class", [None, 1])
def test_a_planted_fault_is_named_by_exactly_its_columns(kind, of_class):
    draw = drawn()
    columns = draw.plant(kind, 0.5, of_class)
    (spot,) = searched(draw.cases()).spots
    assert set(spot.columns) == columns
    assert spot.of_class == (None if of_class is None else "1")


@pytest.mark.parametrize(
    "changes",
    [{}, {"group_size": 40, "group_spread": 1.5}, {"group_size": 40, "bad_groups": 0.05}, {"weight_spread": 1.5}],
)
def test_sound_files_seldom_raise_an_alarm(changes):
    assert sum(bool(searched(drawn(seed, **changes).cases()).spots) for seed in range(8)) <= 1


def test_grouped_mistakes_would_raise_alarms_if_the_groups_were_ignored():
    tables = [drawn(seed, group_size=40, group_spread=1.5).cases() for seed in range(4)]
    assert all(searched(replace(cases, groups=None)).spots for cases in tables)


@pytest.mark.parametrize("classes", [2, 60])
def test_a_column_that_only_changes_the_class_mix_is_no_fault(classes):
    draw = drawn(shares=(1 / classes,) * classes, error_rates=tuple(np.linspace(0.02, 0.5, classes)), columns=0)
    is_referred = draw.rng.random(draw.rows) < 0.05 + 0.9 * draw.truth / (classes - 1)
    cases = draw.cases()
    is_wrong = cases.predicted != cases.truth
    assert is_wrong[is_referred].mean() > 1.5 * is_wrong[~is_referred].mean()
    assert searched(cases, clinic=names(is_referred)).spots == ()


def test_the_figures_are_those_of_the_rows_and_are_weighted():
    draw = drawn(columns=0, weight_spread=0.5)
    site = draw.rng.integers(5, size=draw.rows)
    draw.chances[(site == 2) & (draw.truth == 1)] = 0.7
    cases = draw.cases()
    (spot,) = searched(cases, site=names(site)).spots
    is_wrong, weights = cases.predicted != cases.truth, cases.weights
    inside, outside = (site == 2) & (cases.truth == 1), (site != 2) & (cases.truth == 1)
    assert spot.conditions == (ColumnCondition("site", "v2"),)
    assert (spot.rows, spot.cases, spot.mistakes) == ((site == 2).sum(), inside.sum(), is_wrong[inside].sum())
    assert spot.error_rate.value == approx(np.average(is_wrong[inside], weights=weights[inside]))
    assert spot.other_error_rate.value == approx(np.average(is_wrong[outside], weights=weights[outside]))
    assert spot.share_of_mistakes == approx(weights[inside & is_wrong].sum() / weights[is_wrong].sum())
    assert (spot.headline, spot.headline_without.value) == ("recall", approx(1 - spot.other_error_rate.value))


def test_a_range_ends_at_a_round_number_and_its_near_duplicates_are_one_spot():
    draw = drawn(columns=0)
    age = draw.rng.integers(18, 91, draw.rows)
    draw.chances[age >= 75] = 0.8
    birth_year = 2026 - age + draw.rng.integers(-3, 4, draw.rows)
    (spot,) = searched(draw.cases(), born=numbers(birth_year), age=numbers(age)).spots
    assert spot.conditions == (ColumnCondition("age", low=75),)


def test_errors_that_rise_gradually_are_one_spot():
    draw = drawn(columns=0, rows=12_000)
    blur = draw.rng.random(draw.rows)
    draw.chances = 0.01 + 0.8 * blur**3
    assert len(searched(draw.cases(), blur=numbers(blur)).spots) == 1


def test_blank_cells_can_be_the_spot():
    draw = drawn(columns=0)
    dose = np.where(draw.rng.random(draw.rows) < 0.1, np.nan, draw.rng.random(draw.rows))
    draw.chances[np.isnan(dose)] = 0.5
    (spot,) = searched(draw.cases(), dose=numbers(dose), constant=numbers(np.ones(draw.rows))).spots
    assert spot.conditions == (ColumnCondition("dose", ""),)


def test_the_spot_that_adds_most_mistakes_comes_first():
    draw = drawn(columns=0, rows=10_000)
    small, large = draw.rng.random((2, draw.rows)) < [[0.02], [0.4]]
    draw.chances += 0.85 * small + 0.1 * large
    diagnosis = searched(draw.cases(), small=names(small), large=names(large))
    assert [spot.columns for spot in diagnosis.spots] == [("large",), ("small",)]
    (finding,) = diagnosis.findings
    assert (finding.count, finding.params["columns"]) == (2, ["large"])


def test_a_large_file_is_searched_in_a_sample_and_measured_on_all_rows():
    draw = drawn(rows=80_000, shares=(0.99, 0.01), columns=0)
    site = draw.rng.integers(8, size=draw.rows)
    draw.chances[(site == 3) & (draw.truth == 1)] = 0.6
    draw.chances[site == 5] += 0.015  # beyond chance, but of no account
    diagnosis = searched(draw.cases(), site=names(site))
    assert diagnosis.search.sampled_rows == approx(12_000, rel=0.03)
    assert [(spot.of_class, spot.rows) for spot in diagnosis.spots] == [("1", (site == 3).sum())]


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.4, 0.3, 0.2, 0.1), (1 / 50,) * 50])
def test_columns_that_give_the_answer_away_are_left_out_whatever_their_names(shares):
    cases = Classifier(shares, 0.8).draw(np.random.default_rng(0), 3000)
    cases = replace(cases, predicted=cases.scores.argmax(axis=0))
    recoded = np.random.default_rng(0).permutation(len(shares))
    is_wrong = cases.predicted != cases.truth
    features = {
        "a": names(is_wrong),
        "b": numbers(-np.log(cases.scores[cases.truth, np.arange(cases.rows)])),
        "c": numbers(recoded[cases.predicted]),
        "d": names(recoded[cases.truth]),
        "e": numbers(-(cases.scores * np.log(cases.scores)).sum(axis=0)),
        "f": names(2 * cases.truth + is_wrong),
    }
    diagnosis = searched(cases, **features)
    assert (diagnosis.search.giveaways, diagnosis.spots) == (tuple(features), ())


def test_a_gross_fault_or_a_subtype_is_not_taken_for_a_giveaway():
    draw = drawn(columns=0, error_rates=(0.01, 0.01))
    is_broken = draw.rng.random(draw.rows) < 0.1
    subtype = 3 * draw.truth + draw.rng.integers(3, size=draw.rows)
    draw.chances[is_broken] = 1
    draw.chances[subtype == 4] += 0.3
    diagnosis = searched(draw.cases(), camera=names(is_broken), subtype=names(subtype))
    assert [spot.columns for spot in diagnosis.spots] == [("camera",), ("subtype",)]


@pytest.mark.parametrize("rows", [1, 2, 12])
@pytest.mark.parametrize("chance", [0, 0.5, 1])
def test_tiny_flawless_and_hopeless_files_have_no_spots(rows, chance):
    draw = drawn(rows=rows)
    draw.chances[:] = chance
    assert searched(draw.cases()).spots == ()


@pytest.mark.parametrize(("inside", "others"), [(1, 49), (3, 20), (5, 45), (10, 40)])
def test_ranks_are_never_surer_than_the_exact_test_and_are_close_to_it_in_the_tail(inside, others):
    for inversions in range(0, others, 3):
        ranks = [others - inversions - 0.5, *range(others + 1, others + inside)]
        exact = -math.log(stats.mannwhitneyu(ranks, range(others), alternative="greater", method="exact").pvalue)
        assert 0.8 * exact - 0.5 < rank_sum_surprise(inversions, inside, others) <= exact + 1e-9


@pytest.mark.parametrize(("bad_groups", "is_found"), [(1, False), (2, False), (4, True)])
def test_a_few_of_fifty_groups_are_a_spot_only_if_they_are_too_many_for_luck(bad_groups, is_found):
    draw = drawn(rows=10_000, group_size=200, group_spread=0.3)
    is_inside = draw.groups < bad_groups
    draw.chances[is_inside] = 0.5
    spots = searched(draw.cases(), **draw.features, scanner=names(is_inside)).spots
    assert [spot.columns for spot in spots] == [("scanner",)] * is_found


def test_among_few_groups_a_second_condition_is_named_if_it_parts_the_first():
    draw = drawn(rows=10_000, group_size=200, group_spread=0.3)
    is_old_scanner = draw.groups < 8
    is_at_night = draw.rng.random(draw.rows) < 0.5
    features = {"scanner": names(is_old_scanner), "night": names(is_at_night)}
    usual = draw.chances.copy()
    for is_inside, columns in ((is_old_scanner & is_at_night, ("scanner", "night")), (is_old_scanner, ("scanner",))):
        draw.chances = np.where(is_inside, 0.8, usual)
        assert [spot.columns for spot in searched(draw.cases(), **features).spots] == [columns]


def test_a_second_condition_that_only_picks_the_worse_groups_is_dropped():
    draw = drawn(seed=27, rows=10_000, group_size=200, group_spread=0.5)  # here a pair is the more surprising
    columns = draw.plant("value", 0.3)
    assert [set(spot.columns) for spot in searched(draw.cases()).spots] == [columns]


def test_a_short_tail_is_cut_finely():
    draw = drawn(rows=10_000, columns=0, shares=(1, 1e-9))
    row = np.arange(draw.rows)
    is_wrong = np.where(row >= 9850, thinned(0 * row, np.array([0.225])), row % 10 == 0)
    cases = replace(draw.cases(), predicted=is_wrong.astype(int))
    (spot,) = searched(cases, dose=numbers(row)).spots
    assert spot.conditions[0].low == approx(9850, abs=100)


@pytest.mark.parametrize("period", [2, 7, 10, 1024])
def test_a_sample_favours_no_place_in_a_period_of_the_rows(period):
    is_kept = thinned(np.zeros(300 * period, np.intp), np.array([0.3]))
    assert is_kept.reshape(300, period).mean(axis=0) == approx(0.3, abs=0.03)


def test_a_narrow_band_across_two_tenths_is_found():
    draw = drawn(rows=10_000, columns=0, shares=(1, 1e-9))
    row = np.arange(draw.rows)
    is_wrong = np.where(abs(row - 4000) < 250, row % 5 == 0, row % 10 == 0)
    cases = replace(draw.cases(), predicted=is_wrong.astype(int))
    (spot,) = searched(cases, dose=numbers(row)).spots
    assert (spot.conditions[0].low, spot.conditions[0].high) == approx((3750, 4250), abs=100)


def test_the_ranges_of_a_column_use_most_of_its_false_alarms_and_no_more():
    runs = binned("dose", numbers(np.arange(4000))).runs
    steps = np.random.default_rng(0).standard_normal((40_000, 40))
    walks = np.pad((steps - steps.mean(axis=1, keepdims=True)).cumsum(axis=1), [(0, 0), (1, 0)])
    lengths = runs.stops - runs.starts
    limits = stats.norm.isf(0.01 * np.exp(-runs.penalties)) * np.sqrt(lengths * (1 - lengths / 40))
    alarms = (walks[:, runs.stops] - walks[:, runs.starts] > limits).any(axis=1)
    assert 0.008 < alarms.mean() < 0.011


def test_a_measure_of_the_scores_is_a_giveaway_in_a_small_file_too():
    cases = Classifier((0.6, 0.4), 0.8).draw(np.random.default_rng(0), 300)
    cases = replace(cases, predicted=cases.scores.argmax(axis=0))
    entropy = -(cases.scores * np.log(cases.scores)).sum(axis=0)
    assert searched(cases, a=numbers(entropy)).search.giveaways == ("a",)


def test_in_a_file_of_one_class_a_column_of_two_values_is_no_coding_of_it():
    draw = drawn(columns=0, shares=(1, 1e-9))
    is_dark = draw.rng.random(draw.rows) < 0.1
    draw.chances[is_dark] = 0.5
    assert [spot.columns for spot in searched(draw.cases(), light=names(is_dark)).spots] == [("light",)]


def counted(inside, wrong_inside, outside, wrong_outside):
    """Outcomes of one class, and the cases that are inside."""
    is_wrong = np.concatenate([np.arange(inside) < wrong_inside, np.arange(outside) < wrong_outside])
    return Outcomes(np.zeros(len(is_wrong), int), is_wrong), np.arange(len(is_wrong)) < inside


@pytest.mark.parametrize(("inside", "wrong"), [(15, 8), (40, 14), (150, 35), (1000, 150)])
def test_surprise_is_that_of_fishers_mid_p_value(inside, wrong):
    outcomes, is_inside = counted(inside, wrong, 5000, 500)
    chance = stats.hypergeom(5000 + inside, 500 + wrong, inside)
    assert outcomes.excess(is_inside).surprise == approx(-math.log(chance.sf(wrong) + chance.pmf(wrong) / 2), abs=0.25)


def test_weights_that_undo_a_thinning_of_right_cases_add_no_surprise():
    outcomes, is_inside = counted(40, 25, 5000, 1100)
    weighted = Outcomes(outcomes.truth, outcomes.is_wrong, weights=np.where(outcomes.is_wrong, 1.0, 3.0))
    assert 10 < weighted.excess(is_inside).surprise <= outcomes.excess(is_inside).surprise


def test_one_heavy_mistake_is_no_surprise():
    outcomes, is_inside = counted(40, 1, 5000, 500)
    weights = np.r_[500.0, np.ones(5039)]
    assert Outcomes(outcomes.truth, outcomes.is_wrong, weights=weights).excess(is_inside).surprise < 4


def test_the_serial_effect_is_the_variance_that_runs_add():
    noise = np.random.default_rng(0).standard_normal((2, 400_000))
    is_inside = signal.lfilter([1], [1, -0.95], noise[0]) > 2
    is_wrong = signal.lfilter([1], [1, -0.7], noise[1]) > 1.8
    first, second = is_inside - is_inside.mean(), is_wrong - is_wrong.mean()
    products = first * second
    effect = products.reshape(-1, 200).sum(axis=1).var() / (200 * products.var())
    assert serial_effect(memory(first), memory(second)) == approx(effect, rel=0.1)


def test_one_run_of_mistakes_in_one_video_is_no_spot_where_mistakes_come_in_runs():
    draw = drawn(rows=10_000, group_size=200, shares=(1, 1e-9))
    row = np.arange(draw.rows)
    is_dark = (row >= 1000) & (row < 1020)
    is_in_a_run = np.repeat(draw.rng.random(1250) < 0.1, 8)
    is_alone = draw.rng.random(draw.rows) < 0.1
    for is_wrong, spots in ((is_in_a_run, 0), (is_alone, 1)):
        cases = replace(draw.cases(), predicted=np.where(is_dark, row < 1016, is_wrong).astype(int))
        assert len(searched(cases, **draw.features, light=names(is_dark)).spots) == spots


def test_a_pair_that_outdoes_its_halves_keeps_a_second_condition_that_is_only_likely():
    draw = drawn(rows=10_000, group_size=50, group_spread=0.3)
    is_old_scanner = draw.groups < 15
    is_north = (draw.groups < 12) | (draw.groups >= 100)
    draw.chances[is_old_scanner & is_north] += 0.4
    spots = searched(draw.cases(), **draw.features, scanner=names(is_old_scanner), north=names(is_north)).spots
    assert [spot.columns for spot in spots] == [("scanner", "north")]
