"""Which columns could hold the predictions."""

import enum
from collections.abc import Sequence

from evalreport.schema.label_columns import (
    FITTING_SHARE,
    are_alike,
    holds_fractions,
    holds_names,
    same_partition,
    share_among,
)
from evalreport.schema.sums import adds_up
from evalreport.schema.wording import class_named, sample_matrix
from evalreport.sources.column import Column
from evalreport.words.headers import SCORE_WORDS


class _PredictionClaim(enum.IntEnum):
    """How strongly a column says "predictions"."""

    NONE = 0
    DOUBTFUL = 1  # `checked_out`, or `predicted_visits` with other labels than the truth's
    LIKELY = 2  # `svm_pred` or `decision`, with the truth's labels
    PLAIN = 3  # y_pred


def prediction_candidates(columns: Sequence[Column], known: set[str], truths: Sequence[Column] = ()) -> list[Column]:
    """The columns that could each be a model's predictions. `known` has the truth's labels, in their loose form."""
    claims = _claims_to_prediction(columns, known, truths)
    credible = [column for column in claims if claims[column] > _PredictionClaim.DOUBTFUL]
    return credible or list(claims)


def best_predictions(columns: Sequence[Column], known: set[str], truths: Sequence[Column]) -> list[Column]:
    """Those with the best claim, unless it is so poor that a feature could have it."""
    claims = _claims_to_prediction(columns, known, truths)
    best = max([_PredictionClaim.LIKELY, *claims.values()])
    return [column for column in claims if claims[column] == best]


def _claims_to_prediction(
    columns: Sequence[Column], known: set[str], truths: Sequence[Column]
) -> dict[Column, _PredictionClaim]:
    grades = {name for truth in truths for name in truth.sample_labels}
    headed = [column for column in columns if column not in truths and is_headed_prediction(column)]
    by_class = [column for column in headed if column.kind != "text" and not column.header.is_plain]
    if len(by_class) > 1 and adds_up(sample_matrix(by_class)):
        # `prediction_cat` is a score even where it happens to hold only 0 and 1.
        headed = [column for column in headed if column not in by_class]
    return {column: claim for column in headed if (claim := _claim_to_prediction(column, known, grades))}


def is_headed_prediction(column: Column) -> bool:
    words = column.header
    says_so = words.says("prediction") or {"highest", "label"} <= words.meanings
    return says_so and not words.says("verdict", *SCORE_WORDS)


def _claim_to_prediction(column: Column, known: set[str], grades: set[str]) -> _PredictionClaim:
    words = column.header
    # Fractions are scores, unless the truth has the same ones, such as 0, 0.5 and 1.
    if holds_fractions(column) and not (column.kind == "fraction" and column.sample_labels <= grades):
        return _PredictionClaim.NONE
    is_outright = words.says_outright("prediction") or {"highest", "label"} <= words.meanings
    if words.is_plain and is_outright:
        return _PredictionClaim.PLAIN
    if not words.is_plain and column.kind != "text" and class_named(words, known):
        return _PredictionClaim.NONE
    if known and not _holds_known_labels(column, known):
        return _PredictionClaim.DOUBTFUL
    if words.is_plain or is_outright or (known and holds_names(column)):
        return _PredictionClaim.LIKELY
    return _PredictionClaim.DOUBTFUL


def _holds_known_labels(column: Column, known: set[str]) -> bool:
    """One shared name is telling. Any count or rating has a few 0s and 1s."""
    share = share_among(column, known)
    if column.kind == "text":
        return share > 0
    return share > FITTING_SHARE or (len(known) > 2 and share > 0.5)


def bare_labels(columns: Sequence[Column], truth: Column | None) -> list[Column]:
    """Columns called just `label` or the like, which could be a second truth or else the predictions."""
    bare = [column for column in columns if _is_bare_label(column, truth)]
    return [column for column in bare if column.header.says_outright("label")] or bare


def _is_bare_label(column: Column, truth: Column | None) -> bool:
    words = column.header
    if not words.is_plain or words.roles - {"label"} or column.kind == "fraction":
        return False
    if truth is None:
        return words.says("label") or words.words == ("index",)  # timm's name for its prediction
    if words.words == ("y",) and truth.header.says_outright("truth"):
        return False  # a coordinate
    return words.says("label") and are_alike(column, truth) and not same_partition(column, truth)
