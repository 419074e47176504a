"""Weak spots and declines where a case has several labels."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings
from pytest import approx

import evalreport
from evalreport.report.documents import report_of
from evalreport.results.change import causes

LABELS = list("abcdefgh")


def tagged(seed=0, rows=2800):
    """A sound model. The hard label `a` is far commoner in the north, which is no fault."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"site": rng.choice(["north", "south", "east"], rows), "age": rng.integers(18, 91, rows)})
    table["day"] = np.datetime64("2026-01-05") + (np.arange(rows) // 50).astype("m8[D]")
    for label in LABELS:
        share = np.where((table.site == "north") & (label == "a"), 0.7, 0.15)
        truth = rng.random(rows) < share
        is_wrong = rng.random(rows) < np.where(truth & (label == "a"), 0.5, 0.05)
        table[f"true_{label}"], table[f"pred_{label}"] = truth.astype(int), (truth ^ is_wrong).astype(int)
    return table


def test_another_mix_of_labels_and_copies_of_the_output_are_no_faults():
    table = tagged()
    result = evalreport.evaluate_file(table.assign(flag=np.where(table.pred_b, "call", "wait")))
    assert (result.weak_spots, result.spot_search.giveaways) == ((), ("flag",))


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(("truth", "kind", "headline"), [(1, "missed", "recall"), (0, "added", "specificity")])
def test_a_fault_in_one_label_is_named(lang, truth, kind, headline):
    table = tagged()
    is_inside = (table.site == "east") & (table.true_c == truth)
    table.loc[table.index[is_inside][::3], "pred_c"] = 1 - truth
    result = evalreport.evaluate_file(table, by="auto", time="day", lang=lang)
    (spot,) = result.weak_spots
    assert (spot.columns, spot.kind, spot.of_class, spot.cases) == (("site",), kind, "c", is_inside.sum())
    assert spot.error_rate.value == approx((table.pred_c != truth)[is_inside].mean())
    assert spot.headline_with == approx(getattr(result.per_class["c"], headline).value)
    assert "site = east" in str(report_of(result).summary.blocks)
    assert "time-class-mix" in [figure.name for figure in report_of(result).figures()]


def test_a_decline_in_one_label_is_named():
    table = tagged()
    table.loc[table.index[table.day >= "2026-02-16"][::3], "pred_d"] = 1
    finding = findings(evalreport.evaluate_file(table, time="day", every="week"))["decline"]
    assert [finding.params[key] for key in ("variant", "name", "date")] == ["fall_added", "d", "2026-02-16"]


def test_a_change_is_not_split_by_class():
    assert causes(evalreport.evaluate_file(tagged(0, 200)), evalreport.evaluate_file(tagged(1, 200))) is None
