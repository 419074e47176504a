"""The scales that scores come on, and their one conversion to probabilities."""

from typing import Literal

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.core.parallel import both

Scale = Literal["probabilities", "percentages", "log-probabilities", "logits", "raw"]
Precision = Literal["float64", "float32", "float16"]

OVERSHOOT = 1e-6  # float32 arithmetic leaves probabilities a hair outside 0 to 1
HALF_PRECISION = 2**-9  # what a sum of float16 probabilities can miss 1 by
_TYPED_DECIMALS = 10  # a number with no more was rounded or typed, and is meant exactly


def in_unit_range(scores: Floats) -> bool:
    """Whether all the scores could be probabilities."""
    lowest, highest = _extremes(scores)
    return bool(lowest >= -OVERSHOOT and highest <= 1 + OVERSHOOT)


def _extremes(scores: Floats) -> tuple[float, float]:
    return both(scores.min, scores.max, scores.shape[-1])


def probabilities(scores: Floats, scale: Scale) -> Floats:
    """Scores of shape (columns, cases) as probabilities of the same shape. The input is left as it is.

    Logits pass through softmax or, where there is one column, through the sigmoid. Nothing else is rescaled.
    """
    if scale == "raw":
        raise ValueError("Raw scores are no probabilities.")
    if scale == "logits" and len(scores) == 1:
        converted = np.exp(-np.logaddexp(0, -scores))
    elif scale == "logits":
        converted = _softmax(scores)
    elif scale == "log-probabilities":
        converted = np.exp(scores)
    elif scale == "percentages":
        converted = scores / 100
    else:
        converted = scores
    lowest, highest = _extremes(converted)
    if lowest < 0 or highest > 1:
        converted = converted.clip(0, 1)
    return converted


def _softmax(logits: Floats) -> Floats:
    shares: Floats = logits - logits.max(axis=0)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def complement(probability: Floats) -> Floats:
    """1 - p. Short decimals stay short, so that 1 - 0.9 ties with 0.1 and reaches a threshold of 0.1."""
    exact = 1 - probability
    is_short = probability == probability.round(_TYPED_DECIMALS)
    return np.where(is_short, exact.round(_TYPED_DECIMALS), exact)
