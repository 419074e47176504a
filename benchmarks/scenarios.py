"""Populations that are made from a mechanism, and those of them on which the intervals were developed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import mechanisms
import numpy as np
from mechanisms import Rows
from scipy.special import expit, softmax
from simulation import predictions_of

from evalreport.analysis.evaluation import Evaluation

TRUTH_CELLS = 4_000_000  # the scores from which the true values are worked out
REDRAWN = 0.4  # the share of cases on which a rival model has outputs of its own
LAPSES = 0.12  # the share of cases that a worse model takes for a random class


def even(rng, groups):
    return np.ones(groups)


def uniform(rng, groups):
    return rng.uniform(0.2, 1.8, groups)


def geometric(rng, groups):
    return 0.1 + rng.exponential(0.9, groups)


def pareto(rng, groups):
    return np.minimum(0.5 * (1 + rng.pareto(2, groups)), 10)


def by_stratum(rng, rows, evidence):
    """Three strata that have nothing to do with the model."""
    return rng.choice([1, 1 / 3, 1 / 10], rows.count, p=[0.1, 0.3, 0.6])


def by_score(rng, rows, evidence):
    """The higher its score, the likelier a case is to be checked."""
    return 0.1 + 0.9 * expit(evidence[1] - evidence[0])


def by_household(rng, rows, evidence):
    """The rows of a group share their chance."""
    return rows.by_group(rng.uniform, low=0.2, high=1)


@dataclass(frozen=True)
class Scenario:
    """A mechanism, and how a test set is drawn from it."""

    counts: tuple[int, ...]  # the cases of each class, on average unless `is_fixed`, and before any are left out
    mechanism: Callable
    is_fixed: bool = False
    groups: int | None = None
    sizes: Callable = even  # of the groups, with a mean of about 1
    mix: float | None = None  # Dirichlet's concentration for each group's class shares; near 0, it has one class
    inclusion: Callable | None = None  # each case's chance of being in the test set, whose inverse is its weight
    is_weakly_grouped: bool = False  # whether the narrower aim of width applies
    lapses: float = 0.0
    is_mirrored: bool = False  # whether the second of two equal models errs on the other class

    def true_evaluation(self):
        """Of a large sample in which each row has a group of its own, as large as a row's group tends to be."""
        rng = np.random.default_rng(0)
        count = TRUTH_CELLS // max(len(self.counts), 6)
        sizes = self.sizes(rng, count)
        sizes = rng.choice(sizes, count, p=sizes / sizes.sum())
        truth = np.arange(len(self.counts)).repeat((count * self._shares).round().astype(int))
        rows = Rows(truth, self._shares, np.arange(len(truth)), np.resize(sizes, len(truth)))
        return Evaluation(self._scored(rows, self._evidence(rng, rows)))

    def worse(self):
        """The same cases, with a worse model."""
        return replace(self, lapses=LAPSES)

    def draw(self, rng):
        """One test set."""
        rows = self._rows(rng)
        return self._sampled(rng, rows, [self._evidence(rng, rows)])[0]

    def draw_rivals(self, rng):
        """One test set, scored by this model and by two equal ones that are `worse`."""
        rows = self._rows(rng)
        better = self._evidence(rng, rows)
        shared = self.worse()._lapsed(rng, rows, better)
        rivals = []
        for _ in range(2):
            is_redrawn = rng.random(rows.count) < REDRAWN
            rivals.append(np.where(is_redrawn, self.worse()._evidence(rng, rows), shared))
        if self.is_mirrored:
            rivals[1] = self.worse()._evidence(rng, replace(rows, truth=1 - rows.truth))[::-1]
        return self._sampled(rng, rows, [better, *rivals])

    @property
    def _shares(self):
        return np.divide(self.counts, sum(self.counts))

    def _rows(self, rng):
        classes, count = len(self.counts), sum(self.counts)
        groups, sizes = np.arange(count), np.ones(count)
        if self.groups:
            sizes = self.sizes(rng, self.groups)
            groups = np.arange(self.groups).repeat(np.maximum(sizes * count / self.groups, 1).round().astype(int))
        truth = rng.choice(classes, len(groups), p=self._shares)
        if self.is_fixed:
            truth = np.arange(classes).repeat(self.counts)
        elif self.mix:
            limits = rng.dirichlet(self.mix * self._shares, self.groups).cumsum(axis=1)
            truth = (rng.random((len(groups), 1)) > limits[groups, :-1]).sum(axis=1)
        return Rows(truth, self._shares, groups, sizes[groups])

    def _evidence(self, rng, rows):
        return self._lapsed(rng, rows, self.mechanism(rng, rows))

    def _lapsed(self, rng, rows, evidence):
        if not self.lapses:
            return evidence
        at_random = replace(rows, truth=rng.integers(len(self.counts), size=rows.count))
        return np.where(rng.random(rows.count) < self.lapses, self.mechanism(rng, at_random), evidence)

    def _sampled(self, rng, rows, evidence_by_model):
        groups = rows.groups if self.groups else None
        if self.inclusion is None:
            return [self._scored(rows, evidence, groups=groups) for evidence in evidence_by_model]
        chances = self.inclusion(rng, rows, evidence_by_model[0])
        kept = np.flatnonzero(rng.random(rows.count) < chances)
        models = [self._scored(rows, evidence, groups=groups, weights=1 / chances) for evidence in evidence_by_model]
        return [cases.subset(kept) for cases in models]

    def _scored(self, rows, evidence, **fields):
        logits = evidence + np.log(self._shares)[:, None]
        scores = softmax(np.maximum(logits - logits.max(axis=0), -30), axis=0)
        return predictions_of(rows.truth, scores, evidence.argmax(axis=0), **fields)


S = Scenario
Weak = partial(Scenario, is_weakly_grouped=True)
_ZIPF = tuple(round(160 / rank) for rank in range(1, 17))

# The intervals were set on these too. See `held_out.py`.
DEVELOPMENT = {
    "true risks, 20 events in 400": S((380, 20), partial(mechanisms.true_risks, concentration=3)),
    "a regression from elsewhere, 150 rows": S((100, 50), mechanisms.moved_regression),
    "scores at both ends, 45 and 15": S((45, 15), mechanisms.beta_scores, is_fixed=True),
    "a hidden subtype, 12 positives": S((150, 12), mechanisms.hidden_subtype, is_fixed=True),
    "negatives that mimic, 40 positives": S((760, 40), mechanisms.mimics),
    "five-point ratings, 60 rows": S((35, 25), mechanisms.five_point_ratings),
    "a forest's votes, 2,000 rows": S((1700, 300), mechanisms.forest_votes),
    "waiting times, 10 and 10": S((10, 10), mechanisms.waiting_times, is_fixed=True),
    "true risks, 5 classes": S((60, 45, 35, 30, 20), partial(mechanisms.true_risks, concentration=1)),
    "5 grades, 200 down to 10": S((200, 90, 50, 20, 10), mechanisms.grades, is_fixed=True),
    "16 twin classes, 160 down to 10": S(_ZIPF, mechanisms.twin_classes, is_fixed=True),
    "prototypes, 3 classes of 10": S((10, 10, 10), mechanisms.prototypes, is_fixed=True),
    "10 sites with small offsets": Weak((560, 240), partial(mechanisms.site_offsets, spread=0.3), groups=10, mix=200),
    "12 uneven sites, unrelated rows": Weak((900, 300), mechanisms.forest_votes, groups=12, sizes=geometric),
    "15 sites, a cautious screen": Weak((1200, 200), mechanisms.cautious_screen, groups=15, sizes=uniform),
    "25 sites, 3 classes": Weak((400, 300, 200), mechanisms.prototypes, groups=25, sizes=uniform, mix=60),
    "60 Pareto sites": Weak((1200, 400), partial(mechanisms.site_offsets, spread=0.5), groups=60, sizes=pareto),
    "both eyes of 60 patients": S((80, 40), mechanisms.shared_difficulty, groups=60, mix=0.5),
    "frames of 30 videos": S((330, 270), mechanisms.video_frames, groups=30, sizes=uniform, mix=0.02),
    "40 slides, the larger the harder": S((600, 300), mechanisms.larger_is_harder, groups=40, sizes=geometric, mix=3),
    "35 speakers, 4 classes": S((175,) * 4, partial(mechanisms.uneven_skill, shape=4), groups=35, sizes=pareto),
    "30 devices, one in six off": S((500, 250), partial(mechanisms.broken_devices, share=1 / 6, offset=3), groups=30),
    "lesions missed whole, 70 patients": S((400, 300), mechanisms.lesions_missed_whole, groups=70, mix=0.02),
    "three strata": S((900, 300), mechanisms.moved_regression, inclusion=by_stratum),
    "scores at both ends, checked by score": S((1000, 150), mechanisms.beta_scores, inclusion=by_score),
    "80 households": S((330, 170), mechanisms.shared_difficulty, groups=80, mix=4, inclusion=by_household),
    "20 sites, 4 classes": Weak((250,) * 4, partial(mechanisms.uneven_skill, shape=100), groups=20, sizes=uniform),
    "a hidden subtype, checked by score": S((1200, 130), mechanisms.hidden_subtype, inclusion=by_score),
    "4 positives, scores at both ends": S((90, 4), mechanisms.beta_scores, is_fixed=True),
    "grades of 80, 15, 3 and 1": S((80, 15, 3, 1), mechanisms.grades, is_fixed=True),
    "frames of 9 videos": S((100, 80), mechanisms.video_frames, groups=9, sizes=geometric, mix=2),
    "mirrored models, 15 and 15": S((15, 15), mechanisms.hidden_subtype, is_fixed=True, is_mirrored=True),
    "mirrored models, 100 and 100": S((100, 100), mechanisms.mimics, is_fixed=True, is_mirrored=True),
}

# These are made to show what no interval can do. A test set often lacks the rare thing that decides the truth, so an
# interval must be either too narrow where that thing exists, or too wide where it does not.
_DEVICES = partial(mechanisms.broken_devices, offset=9)
AT_THE_LIMIT = {
    "5 grades, 200 down to 10": DEVELOPMENT["5 grades, 200 down to 10"],
    "16 twin classes, 160 down to 10": DEVELOPMENT["16 twin classes, 160 down to 10"],
    "nearly perfect, 40 positives": S((160, 40), mechanisms.clear_cases),
    "30 sound devices": Weak((900, 900), partial(_DEVICES, share=0), groups=30),
    "30 devices, one in twenty dead": S((900, 900), partial(_DEVICES, share=0.05), groups=30),
}
