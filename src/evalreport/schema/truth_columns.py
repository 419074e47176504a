"""Which columns could hold the truth."""

import enum
from collections.abc import Sequence

from evalreport.schema.label_columns import (
    FITTING_SHARE,
    are_alike,
    holds_names,
    loose_labels,
    same_partition,
    share_among,
    share_labels,
)
from evalreport.schema.prediction_columns import is_headed_prediction
from evalreport.sources.column import Column
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, VALUES, squeezed


class _Claim(enum.IntEnum):
    """How strongly a header says "truth"."""

    NONE = 0
    OWN_LABEL = 1  # ticket_class
    OWN_EVERYDAY_TRUTH = 2  # target_market
    OWN_TRUTH = 3  # actual_disease
    EVERYDAY_LABEL = 4  # category
    LABEL = 5  # label
    EVERYDAY_TRUTH = 6  # answer
    TARGET = 7  # target
    TRUTH = 8  # y_true


_OUTRIGHT = (_Claim.OWN_TRUTH, _Claim.LABEL, _Claim.TRUTH)


class Outputs:
    """The labels that a table's model seems to speak of, before any role is settled."""

    def __init__(self, columns: Sequence[Column], stated_prediction: Column | None = None) -> None:
        headed = [column for column in columns if is_headed_prediction(column) and column.kind in ("text", "whole")]
        outright = [column for column in headed if column.header.says_outright("prediction")]
        self.predictions = outright or [column for column in headed if column.header.is_plain]
        self._are_sure = bool(outright or stated_prediction)  # a feature can be called `output`
        if stated_prediction:
            self.predictions = [stated_prediction]
        self.has_scores = any(column.kind == "fraction" for column in columns)
        self._in_headers = {labels.loose(column.header.rest or column.name) for column in columns}

    def vouch_for(self, column: Column) -> bool:
        """Whether more speaks for it as the truth than that it has two labels."""
        return self.fit(column) and (bool(self.predictions) or column.header.says_outright("truth"))

    def fit(self, column: Column) -> bool:
        """Whether the column's labels are those that are predicted or, with no predictions, that could be scored."""
        if any(_hold_the_same_labels(column, prediction) for prediction in self.predictions):
            return True
        if self._are_sure or (self.predictions and not self.has_scores):
            return False
        return len(column.sample_labels) == 2 or self.are_named_for(column)

    def are_named_for(self, column: Column) -> bool:
        """Whether other columns are named for its labels, as `prob_cat` is."""
        return len(column.sample_labels) > 1 and share_among(column, self._in_headers) >= FITTING_SHARE


def _hold_the_same_labels(truth: Column, prediction: Column) -> bool:
    """Either may lack the other's rare classes, and a poor model may never predict a common one."""
    predicted_are_true = share_among(prediction, loose_labels(truth))
    true_are_predicted = share_among(truth, loose_labels(prediction))
    is_few = len(truth.sample_labels) <= 2 * len(prediction.sample_labels)
    return predicted_are_true >= FITTING_SHARE and (true_are_predicted >= FITTING_SHARE or is_few)


def truth_candidates(columns: Sequence[Column], outputs: Outputs | None = None) -> list[Column]:
    """The columns with the best claim, and any whose lesser claim cannot be dismissed."""
    outputs = outputs or Outputs(columns)
    claims = {column: claim for column in columns if (claim := _claim_to_truth(column))}
    fitting = list(filter(outputs.fit, claims))
    if not outputs.predictions:
        # Columns named for its words say more for a truth than that it has two labels.
        fitting = [column for column in fitting if holds_names(column) and outputs.are_named_for(column)] or fitting
    claims = {column: claims[column] for column in claims if not _gives_way(column, claims, fitting)}
    if not claims:
        return []
    best = max(claims.values())
    candidates = [column for column in claims if claims[column] == best]
    if best <= _Claim.OWN_EVERYDAY_TRUTH and _could_be_a_feature(candidates[0], best, columns, outputs):
        return []
    return candidates + _rivals(candidates[0], claims, fitting, outputs)


def _rivals(truth: Column, claims: dict[Column, _Claim], fitting: Sequence[Column], outputs: Outputs) -> list[Column]:
    """The columns whose lesser claim cannot be dismissed."""
    best = claims[truth]
    rivals = []
    if _Claim.EVERYDAY_LABEL <= best <= _Claim.TARGET:
        rivals.append(_Claim.OWN_TRUTH)
    if best == _Claim.TRUTH and not (outputs.predictions or outputs.has_scores):
        # In a test log, `actual` is the model's answer and `expected` the truth.
        rivals += [_Claim.EVERYDAY_TRUTH, _Claim.TARGET]
    if best == _Claim.LABEL and not outputs.predictions:
        rivals.append(_Claim.EVERYDAY_LABEL)  # of `class` and `label`, either could be the prediction
    columns = [column for column in claims if claims[column] in rivals and are_alike(column, truth)]
    if best == _Claim.EVERYDAY_TRUTH and not holds_names(truth):
        # `answer` or `reference` says no more than `outcome` does, where a feature could hold its values.
        columns += [column for column in fitting if claims.get(column) in (_Claim.EVERYDAY_LABEL, _Claim.LABEL)]
    return columns


def _gives_way(column: Column, claims: dict[Column, _Claim], fitting: Sequence[Column]) -> bool:
    """A column that does not hold the model's labels gives way to one that does, unless its header is beyond doubt."""
    claim = claims[column]
    if column in fitting:
        return False
    if claim in _OUTRIGHT and column.header.words != ("y",):
        # The scores of a class that is called `true` stand beside `y_true`.
        labelled = [rival for rival in claims if rival.kind != "fraction"]
        return column.kind == "fraction" and any(claims[rival] >= claim for rival in labelled)
    if claim != _Claim.TARGET:
        claim = min(claim, _Claim.EVERYDAY_LABEL)
    return any(claims[rival] in _OUTRIGHT or claims[rival] >= claim for rival in fitting)


def _could_be_a_feature(column: Column, claim: _Claim, columns: Sequence[Column], outputs: Outputs) -> bool:
    """`ticket_class` could, if it lacks the predictions' labels or wherever another column could be the labels."""
    if outputs.predictions and not outputs.fit(column):
        return True
    others = [other for other in columns if not other.header.roles and other.kind != "fraction"]
    has_rival = any(len(other.sample_labels) == 2 or share_labels(other, column) for other in others)
    return claim == _Claim.OWN_LABEL and has_rival


def _claim_to_truth(column: Column) -> _Claim:
    words = column.header
    if words.says(*SCORE_WORDS, "prediction", "highest") or not words.says("truth", "label"):
        return _Claim.NONE
    if words.words[0] == "correct" and len(words.words) == 2:
        return _Claim.TRUTH  # correct_label
    is_class_id = words.is_plain and words.words[-1] in ("id", "ids")
    if words.says("verdict") or (words.says("id") and not is_class_id):
        return _Claim.NONE  # target_image
    if words.is_plain:
        return _plain_claim(column)
    is_coordinate = words.words[-1] == "y" and not words.says("truth")  # start_y
    if column.kind == "fraction" or is_coordinate:
        return _Claim.NONE
    if words.says_outright("truth"):
        return _Claim.OWN_TRUTH
    if words.says("truth"):
        return _Claim.OWN_EVERYDAY_TRUTH
    return _Claim.OWN_LABEL


def _plain_claim(column: Column) -> _Claim:
    if column.header.says_outright("truth"):
        return _Claim.TRUTH
    if column.header.says("target"):
        return _Claim.TARGET
    if column.header.says("truth"):
        return _Claim.EVERYDAY_TRUTH
    if column.header.says_outright("label"):
        return _Claim.LABEL
    return _Claim.EVERYDAY_LABEL


def in_the_models_coding(truth: Column, columns: Sequence[Column], outputs: Outputs) -> Column:
    """The truth or, if the predictions have other labels, the same truth in theirs: `label_numeric` beside `Label`."""
    if not outputs.predictions or outputs.fit(truth):
        return truth
    for column in columns:
        is_output = column.header.says("prediction", *SCORE_WORDS)
        if not is_output and outputs.fit(column) and same_partition(column, truth):
            return column
    return truth


def truth_by_prediction(columns: Sequence[Column], predictions: Sequence[Column]) -> list[Column]:
    """`Species` beside `Prediction (Species)`, or else the column that holds the same class names."""
    others = [column for column in columns if column not in predictions]
    subjects = {squeezed(column.header.rest) for column in predictions} - {""}
    namesakes = [column for column in others if squeezed(column.name) in subjects]
    if namesakes:
        return namesakes
    flags = [column for column in others if column.header.words[:1] == ("is",)]  # `is_fraud` beside `fraud_pred`
    if namesakes := [column for column in flags if squeezed(column.header.rest) in subjects]:
        return namesakes
    names: set[str] = set()
    for column in predictions:
        if column.kind == "text":
            names |= column.sample_labels
    # Any feature could hold the same numbers, or yes and no.
    names -= VALUES["positive"] | VALUES["negative"]
    return [column for column in others if column.kind == "text" and len(column.sample_labels & names) > len(names) / 2]
