"""Whether a column under an everyday word, such as `decision`, `answer` or `class`, has a role or is a feature.

The table is first read without such columns. One of them is a feature if that reading leaves it no role to play.
"""

import math

import numpy as np

from evalreport.core.arrays import Ints, renumbered
from evalreport.core.schema import Evidence, Use
from evalreport.schema.agreement import FOLLOWS, MADE_BY, Predictions
from evalreport.schema.label_columns import holds_fractions, holds_names, same_partition, share_labels
from evalreport.schema.layout import Layout
from evalreport.schema.wording import sample_matrix
from evalreport.sources.column import Column
from evalreport.words.headers import SCORE_WORDS, Header

_LEAST_AGREEMENT = 0.6  # of predictions with the top one of three or more scores
_BEYOND_CHANCE = 4  # standard deviations of Pearson's statistic


def has_everyday_header(column: Column) -> bool:
    """Whether its header speaks of a truth, a label or predictions, but only in words that head features too."""
    words = column.header
    if not words.is_plain or words.says("target", *SCORE_WORDS):
        return False
    if words.says("prediction") and holds_fractions(column):
        return False  # the rules on scores judge it
    roles = ("truth", "label", "prediction")
    return _is_coordinate(words) or (words.says(*roles) and not words.says_outright(*roles))


def _is_coordinate(words: Header) -> bool:
    return words.words == ("y",)


def is_feature(column: Column, without: Layout) -> bool:
    """`without` is the table as it is read without any column that has an everyday header."""
    if any(_is_no_chance(column, other) for other in without.columns("truth", "prediction")):
        return False
    if column.header.says("prediction"):
        return _cannot_be_predictions(column, without)
    return _cannot_be_truth(column, without) and _cannot_be_predictions(column, without)


def _is_no_chance(column: Column, labels: Column) -> bool:
    """Whether it has the classes' own names, or is the same labels in another coding."""
    if holds_names(column) and share_labels(column, labels):
        return True
    return len(column.sample_labels) == len(labels.sample_labels) and same_partition(column, labels)


def _cannot_be_predictions(column: Column, layout: Layout) -> bool:
    if column.kind == "fraction" or _outranks(layout, "prediction", column):
        return True
    if not _tell_predictions(layout) or not _outranks(layout, "score", column):
        return False
    if column.header.says("prediction") and column.distinct == 1:
        return False  # a threshold beyond every score gives that
    scores = layout.columns("score")
    if len(scores) > 2:
        return _fit(column, scores) < _LEAST_AGREEMENT
    return _fit(column, scores) < FOLLOWS


def _cannot_be_truth(column: Column, layout: Layout) -> bool:
    truths = layout.columns("truth")
    if not truths:
        return False
    if layout.evidence("truth") in (Evidence.STATED, Evidence.PATTERN):
        return True
    words = truths[0].header
    if not words.is_plain and len(truths) == 1:
        return False  # actual_price
    if words.says_outright("truth") or words.says("target"):
        return True
    if not words.says_outright("label") or _could_be_predictions(truths[0], layout):
        return False
    # In `gold, label, pred`, `label` is the worse of two truths.
    claims_more = column.header.says("truth") or _is_coordinate(column.header)
    return not claims_more or _is_unrelated(column, truths)


def _could_be_predictions(label: Column, layout: Layout) -> bool:
    if layout.columns("prediction") and layout.evidence("prediction") != Evidence.PATTERN:
        return False
    return not _tell_predictions(layout) or _fit(label, layout.columns("score")) >= MADE_BY


def _outranks(layout: Layout, use: Use, column: Column) -> bool:
    """Whether the predictions or the scores are surely the model's. `baseline_pred` may be another model's."""
    outputs = layout.columns(use)
    if not outputs:
        return False
    if layout.evidence(use) in (Evidence.STATED, Evidence.CLASS_NAMES):
        return True
    words = outputs[0].header
    if not words.says_outright("prediction", *SCORE_WORDS):
        return False
    return words.is_plain or _is_unrelated(column, layout.columns("truth"))


def _tell_predictions(layout: Layout) -> bool:
    """Whether there are scores that say what the model predicts, which a confidence does not."""
    scores = layout.columns("score")
    if len(scores) != 1:
        return bool(scores)
    has_many_classes = any(len(truth.sample_labels) > 2 for truth in layout.columns("truth"))
    # A confidence is never under 0.5, though its logarithm always is.
    numbers = scores[0].sample_numbers
    return not has_many_classes and bool(np.any(numbers < 0.5) and np.any(numbers > 0))


def _fit(column: Column, scores: list[Column]) -> float:
    """How well the scores account for the column as their predictions, up to 1."""
    predictions = Predictions(column)
    if len(scores) > 2:
        return predictions.agreement(scores)
    separation = predictions.separation(scores[0])
    if len(scores) == 1:
        return separation
    return max(separation, predictions.agreement(scores))  # two logits decide by their difference


def _is_unrelated(column: Column, truths: list[Column]) -> bool:
    """Whether the sample shows no tie to the truth, as it would for a second truth or for predictions."""
    if not truths:
        return False
    classes: Ints = truths[0].sample.codes
    if len(truths) > 1:
        classes = renumbered(sample_matrix(truths).argmax(axis=0))
    labels = column.sample.codes
    counts = np.zeros((classes.max() + 1, labels.max() + 1))
    np.add.at(counts, (classes, labels), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(labels)
    statistic = ((counts - expected) ** 2 / expected).sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(statistic < freedom + _BEYOND_CHANCE * math.sqrt(2 * freedom))
