"""Periods and `decline`, on arrays."""

from dataclasses import replace

import numpy as np
import pytest
from faults import Draw, Population
from pytest import approx
from simulation import Classifier

from evalreport.analysis.diagnosis.timeline import timeline
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.errors import InputError
from evalreport.core.features import CaseDates
from evalreport.report.language import Language

ROWS = 4200
DAYS = np.arange(ROWS) * 84 // ROWS  # twelve weeks from 2026-01-05
WEEK = DAYS // 7


def drawn(seed=0, **changes):
    return Draw(replace(Population(rows=ROWS, columns=0), **changes), np.random.default_rng(seed))


def followed(draw):
    cases = draw.cases(DAYS)
    return timeline(Evaluation(cases), cases.metadata.dates)


def on_dates(dates, every=None, rows_each=1):
    days = np.repeat(np.array(dates, "datetime64[D]"), rows_each).astype(float)
    return timeline(Evaluation(drawn(rows=len(days)).cases()), CaseDates("date", days, every))


def test_each_period_has_its_own_cases_metrics_and_mix():
    cases = drawn(weight_spread=0.5).cases(DAYS)
    period = timeline(Evaluation(cases), cases.metadata.dates).periods["2026-01-19"]
    truth, predicted, weights = (values[WEEK == 2] for values in (cases.truth, cases.predicted, cases.weights))
    assert period.rows == len(truth)
    assert period.metrics["accuracy"].value == approx(np.average(truth == predicted, weights=weights))
    assert period.metrics["accuracy"].low < period.metrics["accuracy"].value
    assert period.class_shares["1"] == approx(np.average(truth, weights=weights))


@pytest.mark.parametrize(
    ("every", "first_days"),
    [
        ("day", ["1969-12-28", "2025-12-28", "2025-12-29", "2026-01-04", "2026-05-31"]),
        ("week", ["1969-12-22", "2025-12-22", "2025-12-29", "2026-05-25"]),
        ("month", ["1969-12-01", "2025-12-01", "2026-01-01", "2026-05-01"]),
        ("quarter", ["1969-10-01", "2025-10-01", "2026-01-01", "2026-04-01"]),
        ("year", ["1969-01-01", "2025-01-01", "2026-01-01"]),
    ],
)
def test_periods_go_by_their_first_days_and_weeks_start_on_monday(every, first_days):
    dates = ["2026-05-31", "2025-12-28", "2025-12-29", "2026-01-04", "1969-12-28"]
    assert list(on_dates(dates, every).periods) == first_days


@pytest.mark.parametrize(
    ("days", "step", "rows_each", "every"),
    [
        (1, 1, 9, "day"),
        (10, 1, 3, "day"),
        (40, 1, 80, "day"),
        (40, 1, 9, "week"),
        (700, 1, 3, "month"),
        (300, 31, 99, "month"),
    ],
)
def test_the_period_is_chosen_to_fit_the_dates(days, step, rows_each, every):
    dates = np.datetime64("2026-01-05") + np.arange(0, days, step).astype("m8[D]")
    assert on_dates(dates, None, rows_each).axis.every == every


def test_too_many_periods_are_refused():
    with pytest.raises(InputError, match="1,001 periods"):
        on_dates(np.datetime64("2026-01-05") + np.arange(1001).astype("m8[D]"), "day")


@pytest.mark.parametrize(
    ("weeks", "of_class", "variant", "severity"),
    [
        (range(8, 12), None, "fall_any", "warning"),
        (range(11, 12), None, "fall_any", "warning"),
        (range(8, 12), 1, "fall_missed", "warning"),
        (range(8, 12), 0, "fall_false_alarm", "warning"),
        (range(4, 6), 0, "dip_false_alarm", "note"),
        (range(4, 6), None, "dip_any", "note"),
        (range(4, 6), 1, "dip_missed", "note"),
    ],
)
def test_a_fall_is_found_with_its_start_and_its_class(weeks, of_class, variant, severity):
    draw = drawn()
    draw.chances[np.isin(WEEK, weeks) & ((draw.truth == of_class) | (of_class is None))] += 0.35
    (finding,) = followed(draw).findings
    assert (finding.code, finding.severity, finding.params["variant"]) == ("decline", severity, variant)
    assert finding.params["date"] == str(np.datetime64("2026-01-05") + np.timedelta64(7 * weeks[0], "D"))
    assert finding.params["before"] - finding.params["value"] == approx(0.35, abs=0.15)
    for lang in ("en", "zh"):
        assert finding.params["date"] in Language(lang).finding(finding, "title")
        assert "%" in Language(lang).finding(finding, "evidence")


def test_a_fall_that_the_class_mix_explains_is_no_decline():
    draw = drawn(error_rates=(0.02, 0.4))
    draw.draw_classes(5 * DAYS / 84 - 2)
    over_time = followed(draw)
    first, *_, last = (period.metrics["accuracy"] for period in over_time.periods.values())
    assert last.high < first.low
    assert over_time.findings == ()


def test_neither_a_rise_nor_a_few_bad_groups_are_a_decline():
    rising = drawn()
    rising.chances[WEEK < 4] += 0.2
    assert followed(rising).findings == ()
    grouped = drawn(group_size=70)
    grouped.chances[np.isin(grouped.groups, [56, 58])] = 0.9
    assert followed(grouped).findings == ()
    grouped.population = replace(grouped.population, group_size=1)
    assert followed(grouped).findings


def test_without_predictions_the_ranking_is_watched():
    rng = np.random.default_rng(0)
    cases = replace(Classifier((0.6, 0.4), 0.85).draw(rng, ROWS), predicted=None, score_kind="raw")
    dates = CaseDates("date", DAYS.astype(float), "week")
    assert timeline(Evaluation(cases), dates).findings == ()
    worse = replace(cases, truth=np.where((WEEK > 7) & (rng.random(ROWS) < 0.3), 1 - cases.truth, cases.truth))
    (finding,) = timeline(Evaluation(worse), dates).findings
    assert finding.params["metric"] == "roc_auc"
    assert finding.params["value"] < finding.params["before"] - 0.1
