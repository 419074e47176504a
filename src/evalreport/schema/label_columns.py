"""Which columns could hold the truth or the predictions."""

import enum
from collections.abc import Collection, Sequence

import numpy as np

from evalreport.schema.questions import which_column
from evalreport.schema.sums import adds_up
from evalreport.schema.wording import class_named, sample_matrix
from evalreport.sources.column import Coded, Column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, VALUES, squeezed

_FITTING_SHARE = 0.8  # of the rows have labels that the partner has; the rest may be rare classes or typing errors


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
        headed = [column for column in columns if _is_headed_prediction(column) and column.kind in ("text", "whole")]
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
        return len(column.sample_labels) > 1 and share_among(column, self._in_headers) >= _FITTING_SHARE


def _hold_the_same_labels(truth: Column, prediction: Column) -> bool:
    """Either may lack the other's rare classes, and a poor model may never predict a common one."""
    predicted_are_true = share_among(prediction, _loose_labels(truth))
    true_are_predicted = share_among(truth, _loose_labels(prediction))
    is_few = len(truth.sample_labels) <= 2 * len(prediction.sample_labels)
    return predicted_are_true >= _FITTING_SHARE and (true_are_predicted >= _FITTING_SHARE or is_few)


def _loose_labels(column: Column) -> set[str]:
    return set(map(labels.loose, column.sample_labels))


def share_among(column: Column, known: Collection[str]) -> float:
    """The share of the sample's filled cells whose labels, in their loose form, are known."""
    coded = column.sample.coded()
    filled = coded.where(bool(text.strip()) for text in coded.texts)
    among = coded.where(labels.loose(text) in known for text in coded.texts)
    return float((among & filled).sum() / max(filled.sum(), 1))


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
    rivals = []
    if _Claim.EVERYDAY_LABEL <= best <= _Claim.TARGET:
        rivals.append(_Claim.OWN_TRUTH)
    if best == _Claim.TRUTH and not (outputs.predictions or outputs.has_scores):
        # In a test log, `actual` is the model's answer and `expected` the truth.
        rivals += [_Claim.EVERYDAY_TRUTH, _Claim.TARGET]
    if best == _Claim.LABEL and not outputs.predictions:
        rivals.append(_Claim.EVERYDAY_LABEL)  # of `class` and `label`, either could be the prediction
    candidates += [column for column in claims if claims[column] in rivals and _are_alike(column, candidates[0])]
    if best == _Claim.EVERYDAY_TRUTH and not holds_names(candidates[0]):
        # `answer` or `reference` says no more than `outcome` does, where a feature could hold its values.
        candidates += [column for column in fitting if claims.get(column) in (_Claim.EVERYDAY_LABEL, _Claim.LABEL)]
    return candidates


def _gives_way(column: Column, claims: dict[Column, _Claim], fitting: Sequence[Column]) -> bool:
    """A column that does not hold the model's labels gives way to one that does, unless its header is beyond doubt."""
    claim = claims[column]
    if column in fitting:
        return False
    if claim in _OUTRIGHT and column.header.words != ("y",):
        # The scores of a class that is called `true` stand beside `y_true`.
        return column.kind == "fraction" and any(
            claims[rival] >= claim and rival.kind != "fraction" for rival in claims
        )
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
    headed = [column for column in columns if column not in truths and _is_headed_prediction(column)]
    by_class = [column for column in headed if column.kind != "text" and not column.header.is_plain]
    if len(by_class) > 1 and adds_up(sample_matrix(by_class)):
        # `prediction_cat` is a score even where it happens to hold only 0 and 1.
        headed = [column for column in headed if column not in by_class]
    return {column: claim for column in headed if (claim := _claim_to_prediction(column, known, grades))}


def _is_headed_prediction(column: Column) -> bool:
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


def holds_names(column: Column) -> bool:
    """Whether its labels are words that a feature would not share by chance, as it would numbers or yes and no."""
    return column.kind == "text" and bool(column.sample_labels - VALUES["positive"] - VALUES["negative"])


def holds_fractions(column: Column) -> bool:
    """Whether it is a column of numbers with a fraction in any row. A sure model's scores are mostly 0 and 1."""
    if column.kind != "whole":
        return column.kind == "fraction"
    if column.is_integer or not column.sample_labels <= {"0", "1"}:
        return False
    numbers = column.numbers()
    return len(np.unique(numbers[(numbers > 0) & (numbers < 1)])) > 1  # one alone could be a damaged cell


def _holds_known_labels(column: Column, known: set[str]) -> bool:
    """One shared name is telling. Any count or rating has a few 0s and 1s."""
    share = share_among(column, known)
    if column.kind == "text":
        return share > 0
    return share > _FITTING_SHARE or (len(known) > 2 and share > 0.5)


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
    return words.says("label") and _are_alike(column, truth) and not same_partition(column, truth)


def _are_alike(column: Column, truth: Column) -> bool:
    """Whether most of the column's labels are the truth's."""
    return share_among(column, _loose_labels(truth)) > 0.5


def share_labels(first: Column, second: Column) -> bool:
    """Whether their samples have any label in common."""
    return not first.sample_labels.isdisjoint(second.sample_labels)


def one_reading(candidates: Sequence[Column], partners: Sequence[Column] = ()) -> Column | None:
    """Candidates that say the same in other words are one reading. The best shares its labels with its partner.

    There is none where the candidates differ.
    """
    shared = {name for partner in partners for name in partner.sample_labels}
    coded_alike = [column for column in candidates if column.sample_labels == shared]
    if len(coded_alike) == 1 and all(same_partition(coded_alike[0], other) for other in candidates):
        return coded_alike[0]  # 0 and 1 beside 1 and 2
    if any(not same_labelling(candidates[0], other) for other in candidates[1:]):
        return None

    def fit(column: Column) -> tuple[bool, bool]:
        return not shared.isdisjoint(column.sample_labels), column.kind == "text"

    return max(candidates, key=fit, default=None)


def the_one(table: Table, candidates: Sequence[Column], flag: str) -> Column | None:
    """The one reading among the candidates, if there are any. Raises an InputError where they differ."""
    column = one_reading(candidates)
    if candidates and column is None:
        raise table.error(which_column(flag, [candidate.name for candidate in candidates]))
    return column


def same_labelling(first: Column, second: Column) -> bool:
    """Whether, in every row, they hold equal labels, or names beside their codes."""
    one, other = _folded(first), _folded(second)
    if not np.array_equal(one.codes, other.codes):
        return False
    is_recoded = set(one.texts) & set(other.texts) <= {""}
    return one.texts == other.texts or is_recoded


def same_partition(first: Column, second: Column) -> bool:
    """Whether each label of one always goes with the same label of the other."""
    return first is second or np.array_equal(_folded(first).codes, _folded(second).codes)


def _folded(column: Column) -> Coded:
    coded = column.coded()
    return coded.merged(map(labels.folded, coded.texts))
