import numpy as np
import pytest
from helpers import Known, findings, site_columns
from pytest import approx
from scipy import stats
from verdicts import FAULTY_SITES, SOUND_SITES, weak_slice_rates

from evalreport import evaluate
from evalreport.analysis.gaps import Gap, Share, _hypergeometric_tail


def at_sites(group_by_site=False, **sites):
    truth, predicted, site = site_columns(**sites).values()
    return evaluate(truth, predicted, by={"site": site}, group=site if group_by_site else None)


def weak(result):
    return [name for name, part in result.slices["site"].items() if part.weak]


def test_a_site_that_misses_its_positives_is_weak_whatever_its_accuracy():
    result = at_sites(north=(180, 20, 40, 760), south=(0, 40, 0, 960))
    north, south = result.slices["site"].values()
    assert south.metrics["accuracy"].value > north.metrics["accuracy"].value
    assert south.per_class["1"].weak and not south.per_class["0"].weak
    expected = {"value": "south", "name": "1", "size": 40, "recall": 0, "rest": 0.9}
    assert findings(result)["weak-slice"].params.items() >= expected.items()


def test_a_site_with_more_false_alarms_is_weak_in_the_negatives():
    result = at_sites(north=(90, 10, 10, 190), south=(90, 10, 60, 140))
    assert weak(result) == ["south"] and findings(result)["weak-slice"].params["variant"] == "negatives"


def test_more_disease_is_no_weakness():
    result = at_sites(north=(70, 30, 45, 855), south=(420, 180, 20, 380))
    assert weak(result) == [] and "weak-slice" not in findings(result)
    assert result.slices["site"]["south"].gap.value == approx(0)


def test_the_gap_has_newcombes_interval():
    # 56/70 less 48/80 is example (a) in Newcombe (1998), whose method 10 gives 0.0524 to 0.3339.
    result = at_sites(a=(56, 14, 5, 50), b=(20, 20, 5, 50), c=(28, 12, 5, 50))
    gap = result.slices["site"]["a"].per_class["1"].gap
    assert (gap.value, gap.low, gap.high) == approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_site_that_is_also_the_group_can_be_weak():
    sound = dict.fromkeys("abc", (45, 5, 5, 95))
    assert weak(at_sites(group_by_site=True, **sound, d=(0, 40, 5, 95))) == ["d"]


def test_copies_of_a_patient_are_no_further_evidence():
    truth = np.tile([1] * 10 + [0] * 10, 2)
    predicted = np.where(np.isin(np.arange(40), [0, 1, 2, 20]), 0, truth)
    site, rows = np.repeat(["a", "b"], 20), np.arange(40).repeat(30)
    assert weak(evaluate(truth[rows], predicted[rows], by={"site": site[rows]})) == ["a"]
    assert weak(evaluate(truth[rows], predicted[rows], by={"site": site[rows]}, group=rows)) == []


def test_a_slice_that_is_a_little_worse_in_each_of_many_classes():
    truth, site = np.arange(3000) % 300, np.arange(3000) // 1500
    is_wrong = np.random.default_rng(0).random(3000) < np.where(site == 1, 0.25, 0.1)
    result = evaluate(truth, np.where(is_wrong, (truth + 1) % 300, truth), by={"site": site})
    assert weak(result) == ["1"] and findings(result)["weak-slice"].params["variant"] == "mix"
    assert result.slices["site"]["1"].gap.value == approx(is_wrong[site == 0].mean() - is_wrong[site == 1].mean())


def test_each_class_has_its_recall_in_each_slice():
    known = Known(rows=300)
    site = np.array(["north", "south"])[np.arange(300) % 2]
    part = evaluate(known.true_names, known.predicted_names, by={"site": site}).slices["site"]["south"]
    for name in known.names:
        chosen = (site == "south") & (known.true_names == name)
        assert part.per_class[name].support == chosen.sum()
        assert part.per_class[name].metrics["recall"].value == approx(np.mean(known.predicted_names[chosen] == name))


def test_a_small_gap_is_not_named_however_sure():
    assert not Gap(Share(0.86, 10**6, 1), Share(0.9, 10**6, 1)).is_weak(1, 0.95)
    assert Gap(Share(0.85, 10**6, 1), Share(0.9, 10**6, 1)).is_weak(1, 0.95)


@pytest.mark.parametrize("draw", [(0, 40, 180, 240), (3, 5, 50, 60), (900, 1000, 9400, 10_000), (1, 2, 9, 10)])
def test_fishers_tail(draw):
    hits, drawn, all_hits, total = draw
    assert _hypergeometric_tail(*draw) == approx(stats.hypergeom.cdf(hits, total, all_hits, drawn), rel=1e-6)


@pytest.mark.parametrize("label", list(SOUND_SITES)[:4])
def test_sound_sites_are_seldom_called_weak(label):
    assert weak_slice_rates(SOUND_SITES[label], np.random.default_rng(1), 60)[0] <= 0.05


def test_a_real_gap_is_mostly_found():
    assert weak_slice_rates(FAULTY_SITES["60%, not 90%, on 40"], np.random.default_rng(1), 60)[0] >= 0.7
