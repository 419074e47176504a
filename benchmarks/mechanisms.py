"""Ways in which a model's evidence comes about, for the populations of `scenarios.py`.

Each takes a generator and some `Rows`, and gives the logarithm of the evidence, with a row for each class.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtr


@dataclass(frozen=True)
class Rows:
    """Cases that have yet to be scored. Those of one group are side by side."""

    truth: np.ndarray
    shares: np.ndarray  # of the classes, in the population
    groups: np.ndarray
    relative_sizes: np.ndarray  # of each row's group, against the usual one

    @property
    def count(self):
        return len(self.truth)

    @property
    def sign(self):
        """Of two classes, 1 for a positive and -1 for a negative."""
        return 2 * self.truth - 1

    @property
    def is_own(self):
        """For each class, whether each row is of it."""
        return self.truth == np.arange(len(self.shares))[:, None]

    def by_group(self, draw, **parameters):
        """One draw for each group, given to each of its rows."""
        return draw(size=self.groups.max() + 1, **parameters)[self.groups]


def of_two(log_odds):
    return np.array([-log_odds, log_odds]) / 2


def true_risks(rng, rows, concentration):
    """Each case's probabilities are Dirichlet's, and its class is drawn from them, so they are calibrated."""
    risks = rng.gamma(concentration * rows.shares[:, None] + rows.is_own)
    return np.log(risks + 1e-12) - np.log(rows.shares)[:, None]


def moved_regression(rng, rows):
    """A regression on two markers and a symptom, whose coefficients were fitted in another population."""
    marker = rng.lognormal(0.7 * rows.truth, 0.6)
    age = rng.uniform(-1, 1, rows.count) + 0.4 * rows.truth
    symptom = rng.random(rows.count) < 0.2 + 0.4 * rows.truth
    return of_two(1.1 * marker + 1.5 * age + 2 * symptom - 2.6)


def beta_scores(rng, rows):
    """Probabilities that pile up at both ends."""
    of_own_class = rng.beta(2, 0.6, rows.count).clip(1e-6, 1 - 1e-6)
    return of_two(rows.sign * logit(of_own_class))


def hidden_subtype(rng, rows):
    """A quarter of the positives look like any negative."""
    shows = rows.truth * (rng.random(rows.count) < 0.75)
    return of_two(rng.logistic(6 * shows - 2.5))


def mimics(rng, rows):
    """One negative in thirty has another condition, which scores higher than the positives do."""
    is_mimic = (rows.truth == 0) & (rng.random(rows.count) < 1 / 30)
    return of_two(rng.gumbel(4 * rows.truth + 5 * is_mimic - 2.5))


def five_point_ratings(rng, rows):
    """A reader's categories, each of which stands for one probability."""
    ratings = rng.binomial(4, 0.25 + 0.45 * rows.truth)
    return of_two(logit(np.array([0.03, 0.15, 0.45, 0.8, 0.97]))[ratings])


def forest_votes(rng, rows):
    """The votes of 25 trees, smoothed by one for each class."""
    votes = rng.binomial(25, rng.beta(0.7 + 2.5 * rows.truth, 3 - 1.8 * rows.truth))
    return of_two(logit((votes + 1) / 27))


def waiting_times(rng, rows):
    """Lehmann's model: the positives' times are exponential too, and a quarter as long."""
    return of_two(np.log(4) - 3 * rng.exponential(np.where(rows.truth, 0.25, 1)))


def clear_cases(rng, rows):
    """The classes overlap only at their very edges."""
    return of_two(rows.sign * rng.triangular(-1.5, 6, 10, rows.count))


def grades(rng, rows):
    """The classes lie on a line, and are taken for their neighbours."""
    seen = rows.truth + rng.laplace(0, 0.45, rows.count)
    return -2 * abs(seen - np.arange(len(rows.shares))[:, None])


def twin_classes(rng, rows):
    """The classes come in pairs that are hard to tell apart."""
    is_twin = rows.truth // 2 == np.arange(len(rows.shares))[:, None] // 2
    return rng.gumbel(1.2 * rows.is_own + 3.2 * is_twin)


def prototypes(rng, rows):
    """Points in a plane are scored by their distance from each class's centre. Later classes are more spread."""
    centres = np.exp(2j * np.pi * np.arange(len(rows.shares)) / len(rows.shares))
    scatter = rng.normal(size=rows.count) + 1j * rng.normal(size=rows.count)
    points = centres[rows.truth] + (0.55 + 0.15 * rows.truth) * scatter
    return -(abs(points - centres[:, None]) ** 2)


def site_offsets(rng, rows, spread):
    """Each site's device reads higher or lower, whatever the class."""
    offsets = rows.by_group(rng.uniform, low=-spread, high=spread)
    return of_two(rng.logistic(1.8 * rows.sign + offsets))


def uneven_skill(rng, rows, shape):
    """The model's skill in each group is a gamma variate. The higher its shape, the more alike the groups are."""
    skill = rows.by_group(rng.gamma, shape=shape, scale=2.6 / shape)
    return rng.gumbel(skill * rows.is_own)


def video_frames(rng, rows):
    """The noise drifts from frame to frame, and starts anew with each video."""
    noise = rng.normal(size=rows.count)
    for frame in np.flatnonzero(rows.groups[1:] == rows.groups[:-1]) + 1:
        noise[frame] = 0.9 * noise[frame - 1] + np.sqrt(1 - 0.9**2) * noise[frame]
    return of_two(2.2 * rows.sign + 2 * noise)


def larger_is_harder(rng, rows):
    """The more rows a group has, the worse the model does in it."""
    skill = 2 - 0.6 * np.log(rows.relative_sizes) + rows.by_group(rng.normal, scale=0.6)
    return of_two(rng.logistic(skill * rows.sign))


def shared_difficulty(rng, rows):
    """A patient's rows are alike, and their scores are bounded."""
    luck = 0.8 * rows.by_group(rng.normal) + 0.6 * rng.normal(size=rows.count)
    return of_two(rows.sign * (7 * ndtr(luck) - 1.2))


def broken_devices(rng, rows, share, offset):
    """In some groups the device reads far too low."""
    is_broken = rows.by_group(rng.random) < share
    return of_two(rng.logistic(2.4 * rows.sign - offset * is_broken))


def cautious_screen(rng, rows):
    """It flags one negative in six, and so misses only one positive in about a hundred."""
    return of_two(rng.laplace(np.where(rows.truth, 4.0, -1.1)))


def lesions_missed_whole(rng, rows):
    """A faint lesion is missed on every image of its patient, while false alarms are scattered."""
    visibility = rows.by_group(rng.gamma, shape=4, scale=2)
    return of_two(rng.normal(rows.truth * visibility - 2.5, np.where(rows.truth, 0.5, 1.7)))
