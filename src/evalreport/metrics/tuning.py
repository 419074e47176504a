"""Fitting a threshold or a temperature to tuning data."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import brentq

from evalreport.core.arrays import Bools, Floats, Ints, score_of
from evalreport.core.options.study import ThresholdRule
from evalreport.core.scales import probabilities
from evalreport.metrics.sweep import weight_reaching
from evalreport.metrics.thresholds import ROUNDING

_SHARPENINGS = (1e-3, 1e3)  # the range of one over the temperature that is searched


@dataclass(frozen=True)
class Candidates:
    """Every distinct score as a threshold, rising, with the weight of the true and false positives that it gives."""

    thresholds: Floats
    true_positives: Floats
    false_positives: Floats

    @classmethod
    def of(cls, scores: Floats, is_positive: Bools, weights: Floats | None) -> Candidates:
        """The cases must hold both classes."""
        if weights is None:
            weights = np.ones(len(scores))
        thresholds = np.unique(scores)
        return cls(
            thresholds,
            weight_reaching(scores[is_positive], weights[is_positive], thresholds),
            weight_reaching(scores[~is_positive], weights[~is_positive], thresholds),
        )

    def rates(self, name: str) -> Floats:
        """The sensitivity, the specificity or the precision at each threshold."""
        rates: Floats
        if name == "sensitivity":
            rates = self.true_positives / self.true_positives[0]
        elif name == "specificity":
            rates = 1 - self.false_positives / self.false_positives[0]
        else:
            rates = self.true_positives / (self.true_positives + self.false_positives)
        return rates

    def chosen_by(self, rule: ThresholdRule) -> float | None:
        """The threshold that a rule picks, or None where none reaches its target."""
        if rule.name in ("sensitivity", "specificity", "precision"):
            reaching = self.thresholds[self.rates(rule.name) >= rule.number - ROUNDING]
            if not len(reaching):
                return None
            if rule.name == "sensitivity":
                return float(reaching[-1])
            return float(reaching[0])
        merit = self._merit(rule)
        return float(self.thresholds[merit >= merit.max() - ROUNDING][-1])

    def _merit(self, rule: ThresholdRule) -> Floats:
        """On a scale of about 1, so that one allowance for rounding serves."""
        positives, negatives = self.true_positives[0], self.false_positives[0]
        merit: Floats
        if rule.name == "youden":
            merit = self.rates("sensitivity") + self.rates("specificity")
        elif rule.name == "f1":
            merit = 2 * self.true_positives / (positives + self.true_positives + self.false_positives)
        else:
            cost = rule.miss_cost * (positives - self.true_positives) + rule.alarm_cost * self.false_positives
            merit = -cost / (rule.miss_cost * positives + rule.alarm_cost * negatives)
        return merit


def fit_temperature(truth: Ints, logits: Floats, weights: Floats | None) -> float | None:
    """Guo and others' (2017) temperature, which gives the lowest log loss, or None where no finite one does."""
    own = score_of(logits, truth)

    def loss_slope(sharpening: float) -> float:
        expected = np.einsum("ij,ij->j", probabilities(sharpening * logits, "logits"), logits)
        return float(np.average(expected - own, weights=weights))

    # The loss is convex in the sharpening, so its slope has one root at most.
    lowest, highest = _SHARPENINGS
    if not loss_slope(lowest) < 0 < loss_slope(highest):
        return None
    return 1 / float(brentq(loss_slope, lowest, highest))
