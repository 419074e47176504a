"""The populations behind the published coverage. They share no mechanism with those that the methods were set on.

They were written once the methods were fixed, and nothing has been set on them. Whoever changes a method in the light
of one must move it to `scenarios.py`, and write another.
"""

from functools import partial

import numpy as np
from mechanisms import of_two
from scenarios import Scenario, Weak, geometric, pareto, uniform
from scipy.special import expit, logit


def risk_factors(rng, rows):
    """A clinical score counts a case's risk factors."""
    return of_two(0.9 * rng.poisson(np.where(rows.truth, 3.6, 1.3)) - 2.1)


def detection_limit(rng, rows):
    """A marker that cannot be measured below a limit, where half of the negatives tie."""
    level = rng.gamma(np.where(rows.truth, 2.5, 0.8), 1.4)
    return of_two(1.8 * np.log(np.maximum(level, 0.7)) - 0.9)


def margins(rng, rows):
    """Most cases lie just beyond a margin, and the others trail across it."""
    return of_two(rows.sign * (3.2 + 0.4 * rng.normal(size=rows.count) - rng.rayleigh(1.6, rows.count)))


def swapped_samples(rng, rows):
    """A sharp assay, with one sample in ten from a random patient."""
    is_swapped = rng.random(rows.count) < 0.1
    seen = np.where(is_swapped, rng.random(rows.count) < rows.shares[1], rows.truth)
    return of_two(rng.normal(7 * seen - 3.5, 1.3))


def artefacts(rng, rows):
    """One image in forty has an artefact, which throws its score far in either direction."""
    thrown = (rng.random(rows.count) < 1 / 40) * rng.uniform(-12, 12, rows.count)
    return of_two(rng.logistic(3 * rows.sign, 0.9) + thrown)


def neighbours(rng, rows):
    """The votes of seven neighbours, drawn from a pool of twelve."""
    alike = rng.integers(4, 13, rows.count)
    votes = rng.hypergeometric(alike, 12 - alike, 7)
    return of_two(rows.sign * logit((votes + 0.5) / 8))


def ensemble(rng, rows):
    """The mean probability of three networks, each of which is overconfident."""
    shared = rng.laplace(3 * rows.sign, 1.8)
    return of_two(logit(expit(shared + rng.normal(0, 3, (3, rows.count))).mean(axis=0).clip(1e-6, 1 - 1e-6)))


def overlapping_ranges(rng, rows):
    """Each class is uniform over a range, and the two share half of theirs."""
    return of_two(rng.uniform(-3, 3, rows.count) + 1.5 * rows.sign)


def strong_model(rng, rows):
    """About one case in twenty is on the wrong side, and none far."""
    return of_two(rows.sign * (7 * rng.weibull(3, rows.count) - 2.6))


def word_counts(rng, rows):
    """Naive Bayes on texts of uneven length, whose words come in bursts that it takes for independent."""
    words = 1 + rng.poisson(3, rows.count)
    return 1.1 * rng.negative_binomial(words, np.where(rows.is_own, 0.42, 0.75))


def seasons(rng, rows):
    """The classes lie on a circle."""
    centres = 2 * np.pi * np.arange(len(rows.shares)) / len(rows.shares)
    return 5 * np.cos(rng.vonmises(centres[rows.truth], 5) - centres[:, None])


def taxonomy(rng, rows):
    """Species come three to a genus. A genus is mistaken whole, and more rarely than a species within it."""
    genera = np.arange(len(rows.shares)) // 3
    of_genus = rng.logistic(5.0 * (np.unique(genera)[:, None] == rows.truth // 3))
    return of_genus[genera] + rng.normal(2.0 * rows.is_own)


def catch_all(rng, rows):
    """One case in five is unclear, and drifts to the first class."""
    evidence = rng.laplace(3.0 * rows.is_own)
    evidence[0] += 3 * (rng.random(rows.count) < 0.2)
    return evidence


def laboratory_gains(rng, rows, spread):
    """Each laboratory multiplies the level of a marker by a gain of its own."""
    level = rng.chisquare(np.where(rows.truth, 9, 3)) * rows.by_group(rng.lognormal, sigma=spread)
    return of_two(3 * np.log(level / 5))


def rule_out_test(rng, rows):
    """It clears three negatives in four, and misses one positive in seventy. Sites differ a little."""
    return of_two(rng.logistic(np.where(rows.truth, 4.25, -1.1) + rows.by_group(rng.normal, scale=0.12)))


def nodules(rng, rows):
    """A patient's scans share their noise level, and lean one way."""
    noise = rows.by_group(rng.uniform, low=0.5, high=2)
    return of_two(2.2 * rows.sign + rows.by_group(rng.laplace, scale=1.2) + rng.normal(0, noise))


def bursts(rng, rows):
    """Where a recording is noisy, the model guesses. That is often little of it, and sometimes nearly all."""
    is_noisy = rng.random(rows.count) < rows.by_group(rng.beta, a=0.3, b=0.9)
    return of_two(rng.logistic(3.5 * rows.sign * ~is_noisy))


def crowded_wards(rng, rows):
    """The larger a ward, the higher everyone in it scores."""
    lean = 0.9 * (rows.relative_sizes - 1.5) + rows.by_group(rng.logistic, scale=0.4)
    return of_two(rng.normal(2.2 * rows.sign + lean, 1.7))


def handwriting(rng, rows):
    """Each writer has one class that others of theirs tend to look like."""
    habit = rows.by_group(rng.integers, low=len(rows.shares))
    is_habit = habit == np.arange(len(rows.shares))[:, None]
    return rng.normal(2.6 * rows.is_own + rows.by_group(rng.exponential, scale=1.2) * is_habit)


def blurred_cameras(rng, rows):
    """One camera in seven is out of focus, and keeps a fifth of the signal."""
    signal = np.where(rows.by_group(rng.random) < 1 / 7, 0.6, 3)
    return of_two(rng.laplace(signal * rows.sign, 1.2))


def atypical_patients(rng, rows):
    """A patient's slices are all about as plain or as obscure, and a few patients are on the wrong side whole."""
    plainness = 9 * rows.by_group(rng.beta, a=3, b=2) - 2.5
    return of_two(rng.normal(plainness * rows.sign, 0.8))


def by_outcome(rng, rows, evidence):
    """A nested case-control study keeps every case, and one control in eight."""
    return np.where(rows.truth, 1, 1 / 8)


def by_referral(rng, rows, evidence):
    """Cases are checked at one of three rates, by the band of their score."""
    return np.array([0.15, 0.5, 1])[np.digitize(evidence[1] - evidence[0], [-1.5, 0.5])]


def by_quota(rng, rows, evidence):
    """About as many rows are taken from each group, however large."""
    return np.minimum(0.5 / rows.relative_sizes, 1)


S = Scenario
_LONG_TAIL = tuple(round(10 + 140 * 0.7**rank) for rank in range(18))

INDEPENDENT = {
    "risk factors, 25 events in 500": S((475, 25), risk_factors),
    "a detection limit, 120 rows": S((80, 40), detection_limit),
    "margins, 50 and 14": S((50, 14), margins, is_fixed=True),
    "swapped samples, 12 positives": S((130, 12), swapped_samples, is_fixed=True),
    "artefacts, 45 positives": S((655, 45), artefacts),
    "seven neighbours, 70 rows": S((40, 30), neighbours),
    "an ensemble, 2,500 rows": S((2100, 400), ensemble),
    "overlapping ranges, 10 and 10": S((10, 10), overlapping_ranges, is_fixed=True),
    "a strong model, 400 rows": S((320, 80), strong_model),
    "word counts, 5 classes": S((70, 50, 35, 25, 20), word_counts),
    "6 seasons, 180 down to 10": S((180, 100, 60, 30, 15, 10), seasons, is_fixed=True),
    "18 species, 150 down to 10": S(_LONG_TAIL, taxonomy, is_fixed=True),
    "a catch-all, 4 classes of 10": S((10,) * 4, catch_all, is_fixed=True),
}
WEAKLY_GROUPED = {
    "10 laboratories": Weak((500, 250), partial(laboratory_gains, spread=0.08), groups=10, mix=300),
    "11 uneven sites, unrelated rows": Weak((850, 250), ensemble, groups=11, sizes=geometric),
    "14 sites, a rule-out test": Weak((1100, 180), rule_out_test, groups=14, sizes=uniform),
    "18 sites, a strong model": Weak((1000, 400), strong_model, groups=18, sizes=uniform, mix=100),
    "24 sites, 3 classes": Weak((450, 300, 150), word_counts, groups=24, sizes=geometric, mix=80),
    "50 Pareto laboratories": Weak((1100, 400), partial(laboratory_gains, spread=0.15), groups=50, sizes=pareto),
}
STRONGLY_GROUPED = {
    "three scans of 50 patients": S((95, 55), nodules, groups=50, mix=0.4),
    "32 recordings with bursts": S((400, 240), bursts, groups=32, sizes=uniform, mix=1),
    "40 wards, the larger the higher": S((650, 250), crowded_wards, groups=40, sizes=geometric, mix=5),
    "36 writers, 4 classes": S((180,) * 4, handwriting, groups=36, sizes=pareto),
    "30 cameras, one in seven blurred": S((480, 270), blurred_cameras, groups=30),
    "slices of 64 patients": S((380, 260), atypical_patients, groups=64, sizes=uniform, mix=0.02),
}
WEIGHTED = {
    "nested case-control": S((1000, 70), detection_limit, inclusion=by_outcome),
    "artefacts, checked by referral": S((1100, 140), artefacts, inclusion=by_referral),
    "quotas from 60 wards": S((600, 300), crowded_wards, groups=60, sizes=geometric, mix=5, inclusion=by_quota),
}

COVERAGE = INDEPENDENT | WEAKLY_GROUPED | STRONGLY_GROUPED | WEIGHTED

# A comparison takes several times as long, so this leaves out some. Tests must also hold on the last five: three are
# too small for any target of coverage, and in two the models are equal but cannot be swapped.
COMPARISONS = {
    name: COVERAGE[name]
    for name in (
        "a detection limit, 120 rows",
        "swapped samples, 12 positives",
        "a strong model, 400 rows",
        "seven neighbours, 70 rows",
        "a catch-all, 4 classes of 10",
        "10 laboratories",
        "32 recordings with bursts",
        "slices of 64 patients",
        "nested case-control",
    )
} | {
    "margins, 4 positives": S((80, 4), margins, is_fixed=True),
    "word counts of 70, 12, 3 and 1": S((70, 12, 3, 1), word_counts, is_fixed=True),
    "8 recordings with bursts": S((100, 70), bursts, groups=8, sizes=geometric, mix=2),
    "mirrored models, 14 and 14": S((14, 14), detection_limit, is_fixed=True, is_mirrored=True),
    "mirrored models, 120 and 120": S((120, 120), rule_out_test, is_fixed=True, is_mirrored=True),
}
