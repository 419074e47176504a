"""Which column could hold the one score of each row. `known` is always the labels, in their loose form."""

import enum
from collections.abc import Sequence

import numpy as np

from evalreport.core.scales import in_unit_range
from evalreport.schema.agreement import FOLLOWS, MADE_BY, Predictions
from evalreport.schema.label_columns import holds_fractions
from evalreport.schema.wording import class_named
from evalreport.sources.column import Column
from evalreport.words.headers import SCORE_WORDS

_ROUNDING = 0.005  # of a score with two decimals


class Claim(enum.IntEnum):
    """How strongly a header says "the model's score"."""

    NONE = 0
    OWN_SCORE = 1  # credit_score
    OWN_FRACTION = 2  # svm_score, from 0 to 1
    POINTS = 3  # score, in whole numbers
    OWN_PROBABILITY = 4  # svm_prob
    EVERYDAY = 5  # risk, p
    SCORE = 6  # score, confidence
    EVERYDAY_FOR_A_CLASS = 7  # p1, benign
    OUTRIGHT = 8  # y_score, probability
    OUTRIGHT_FOR_A_CLASS = 9  # prob_benign


def score_claims(columns: Sequence[Column], known: set[str]) -> dict[Column, Claim]:
    """The columns that have any claim."""
    # Among several numbered columns, one called `1` is a feature.
    numbered = [column for column in columns if column.name.isdecimal()]
    may_be_bare = len(known) <= 2 and len(numbered) < 2
    return {column: claim for column in columns if (claim := _claim(column, known, may_be_bare))}


def best_claimants(claims: dict[Column, Claim]) -> list[Column]:
    """The columns with the best claim."""
    best = max(claims.values(), default=Claim.NONE)
    return [column for column in claims if claims[column] == best]


def models_scores(columns: Sequence[Column], known: set[str]) -> list[Column]:
    """The lone scores of several models, which need only be headed alike, whatever their scales."""
    claims = score_claims(columns, known)
    for lowest in (Claim.EVERYDAY_FOR_A_CLASS, Claim.EVERYDAY, Claim.OWN_PROBABILITY, Claim.OWN_SCORE):
        if any(claim >= lowest for claim in claims.values()):
            return [column for column in claims if claims[column] >= lowest]
    return []


def _claim(column: Column, known: set[str], may_be_bare: bool) -> Claim:
    words = column.header
    says_score = words.says(*SCORE_WORDS) or (words.says("prediction") and holds_fractions(column))
    if not says_score:
        is_named_for_class = may_be_bare and column.kind == "fraction" and class_named(words, known)
        if is_named_for_class and (not words.rest or class_named(words, known) == words.text or words.says("label")):
            return Claim.EVERYDAY_FOR_A_CLASS
        return Claim.NONE
    is_outright = words.says_outright("probability", "logit", "score", "prediction")
    if class_named(words, known):
        if is_outright or words.says("confidence"):
            return Claim.OUTRIGHT_FOR_A_CLASS
        if holds_fractions(column):
            return Claim.EVERYDAY_FOR_A_CLASS
        return Claim.OWN_SCORE
    if words.says("truth", "verdict") or _is_blank(column):
        return Claim.NONE
    if words.is_plain and is_outright:
        return Claim.OUTRIGHT
    if words.is_plain:
        return _plain_claim(column)
    return _own_claim(column, is_outright)


def _plain_claim(column: Column) -> Claim:
    words = column.header
    if words.says("confidence"):
        return Claim.SCORE
    if not holds_fractions(column) and not is_share(column):
        return Claim.POINTS
    if words.says("score") and "risk" not in words.words and is_share(column):
        return Claim.SCORE
    return Claim.EVERYDAY


def _own_claim(column: Column, is_outright: bool) -> Claim:
    words = column.header
    is_fraction_of_one = column.kind == "fraction" and is_share(column)
    if words.says_outright(*SCORE_WORDS) or (is_outright and is_fraction_of_one):
        return Claim.OWN_PROBABILITY
    if words.says("percent"):
        return Claim.NONE  # PercentSalaryHike
    if is_fraction_of_one:
        return Claim.OWN_FRACTION
    is_margin = words.says("prediction") and np.nanmin(column.sample_numbers, initial=0) < 0  # decision_function
    if words.says("score") or is_outright or is_margin:
        return Claim.OWN_SCORE
    return Claim.NONE  # pr_interval, estimated_salary


def says_score(column: Column) -> bool:
    """Whether its header does so more clearly than `risk` or `p`."""
    return _claim(column, set(), may_be_bare=False) > Claim.EVERYDAY


def _is_blank(column: Column) -> bool:
    """In every row, and not for want of calculating."""
    if column.kind != "empty" or column.uncalculated:
        return False
    return column.is_bulky or bool(np.isnan(column.numbers()).all())


def is_share(column: Column) -> bool:
    """Whether the sample's numbers are all from 0 to 1."""
    numbers = column.sample_numbers[~np.isnan(column.sample_numbers)]
    return bool(len(numbers)) and in_unit_range(numbers)


def goes_with(column: Column, claim: Claim, predictions: Predictions, known: set[str]) -> bool:
    """Whether a score can be of the model that made the predictions. One that a feature could be must prove it."""
    if claim >= Claim.OUTRIGHT or (claim >= Claim.SCORE and column.header.says("confidence")):
        return True
    if claim >= Claim.EVERYDAY and is_share(column) and _could_be_confidence(column, len(known)):
        return True
    if claim >= Claim.SCORE and is_share(column) and len(known) <= 2:
        return predictions.column.distinct == 1 or predictions.separation(column) >= FOLLOWS
    return len(known) <= 2 and made_the_predictions(column, predictions)


def _could_be_confidence(column: Column, classes: int) -> bool:
    return could_be_top(float(np.nanmin(column.sample_numbers)), max(classes, 2))


def could_be_top(lowest: float, classes: int) -> bool:
    """Whether probabilities that are never under `lowest` could each be the top one, which is at least 1/K."""
    if classes == 2:
        return lowest >= 0.5
    return lowest >= 1 / classes - _ROUNDING


def made_the_predictions(column: Column, predictions: Predictions) -> bool:
    """Whether a threshold on the column gives them."""
    return predictions.separation(column) >= MADE_BY


def same_ranking(first: Column, second: Column) -> bool:
    """Whether the second never falls where the first rises, as a logit does not beside its probability."""
    by_first = np.lexsort([second.sample_numbers, first.sample_numbers])
    return not (np.diff(second.sample_numbers[by_first]) < 0).any()
