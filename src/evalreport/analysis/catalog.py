"""Every metric, declared once, in the order that reports list them: its key, its formula, when it applies, its
direction, its range and its format. Each constant here is a metric's key.

The formulas import nothing, so that a report can be made from a saved result without the libraries that work them out.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from evalreport.core.errors import nearest
from evalreport.core.task import Needs, Task

if TYPE_CHECKING:
    from evalreport.analysis.measures import Measures
    from evalreport.analysis.multilabel.evaluation import LabelEvaluation
    from evalreport.metrics.estimates import Estimate
    from evalreport.metrics.rates import Rate

MetricFamily = Literal["counts", "ranking", "probability"]
Average = Literal["macro", "micro", "weighted"]
Condition = Callable[[Task], bool]
Formula = Callable[["Measures"], "Estimate"]


@dataclass(frozen=True)
class Guess:
    """A model that always predicts the commonest class."""

    commonest_share: float
    classes_present: int
    # These are None without a positive class.
    positive_share: float | None = None
    recall: float | None = None
    specificity: float | None = None


def _f1_of_guessing(guess: Guess) -> float:
    return 2 * guess.commonest_share / (1 + guess.commonest_share) / guess.classes_present


def _always(task: Task) -> bool:
    return True


def _never(task: Task) -> bool:
    return False


def _with_positive(task: Task) -> bool:
    return task.has_positive


def _with_two_classes(task: Task) -> bool:
    return task.is_two_class


def _with_grades(task: Task) -> bool:
    return task.is_ordinal


def _without_scores(task: Task) -> bool:
    return not task.has_scores


def _with_invalid_answers(task: Task) -> bool:
    return task.counts_invalid


def _with_absent_class_predicted(task: Task) -> bool:
    return task.predicts_absent_class


@dataclass(frozen=True)
class MetricKind:
    """What several metrics have in common."""

    family: MetricFamily
    needs: Needs
    style: Literal["percent", "decimal"]  # 92.4% or 0.9241


@dataclass(frozen=True, kw_only=True)
class MetricSpec(MetricKind):
    """All that is known of a metric. One that applies, but lacks what it needs, is listed as undefined."""

    formula: Formula | None  # None for a metric of single classes alone, or of stored results alone
    applies: Condition  # to cases of one class each; `OF_LABELS` lists those that apply to several labels
    of_labels: Callable[[LabelEvaluation], Estimate] | None  # for a metric of several labels alone
    by_class: Callable[[Measures], list[Estimate]] | None
    rate: Callable[[Measures], Rate] | None  # of a metric of single classes that comes from their counts
    is_average: bool  # over the classes
    applies_by_class: Condition
    better: Literal["higher", "lower"] | None  # None where the ideal lies inside the range
    lowest: float
    highest: float
    has_interval: bool
    is_compared: bool  # whether `compare` tests its differences
    of_guessing: Callable[[Guess], float | None] | None


METRICS: dict[str, MetricSpec] = {}

_AVERAGES = {"macro", "micro", "weighted", "ovo"}  # the words that name one in a key


def _each_class(rate: Callable[[Measures], Rate]) -> Callable[[Measures], list[Estimate]]:
    return lambda measures: rate(measures).per_class()


def _declare(
    key: str,
    kind: MetricKind,
    formula: Formula | None,
    *,
    applies: Condition = _always,
    of_labels: Callable[[LabelEvaluation], Estimate] | None = None,
    by_class: Callable[[Measures], list[Estimate]] | None = None,
    rate: Callable[[Measures], Rate] | None = None,
    applies_by_class: Condition = _always,
    better: Literal["higher", "lower"] | None = "higher",
    lowest: float = 0.0,
    highest: float = 1.0,
    has_interval: bool = True,
    is_compared: bool = False,
    of_guessing: Callable[[Guess], float | None] | None = None,
) -> str:
    if rate is not None:
        by_class = _each_class(rate)
    METRICS[key] = MetricSpec(
        kind.family,
        kind.needs,
        kind.style,
        formula=formula,
        applies=applies if of_labels is None else _never,
        of_labels=of_labels,
        by_class=by_class,
        rate=rate,
        is_average=not _AVERAGES.isdisjoint(key.split("_")),
        applies_by_class=applies_by_class,
        better=better,
        lowest=lowest,
        highest=highest,
        has_interval=has_interval,
        is_compared=is_compared,
        of_guessing=of_guessing,
    )
    return key


def averaged(key: str, average: Average) -> str:
    """The key of that average of a metric of single classes."""
    return f"{key}_{average}"


_RATE = MetricKind("counts", Needs.PREDICTIONS, "percent")
_AGREEMENT = MetricKind("counts", Needs.PREDICTIONS, "decimal")
_RATIO = MetricKind("counts", Needs.PREDICTIONS, "decimal")
_AREA = MetricKind("ranking", Needs.SCORES, "decimal")
_ONE_POINT_AREA = MetricKind("ranking", Needs.PREDICTIONS, "decimal")
_TOP_K = MetricKind("ranking", Needs.SCORES, "percent")
_OF_PROBABILITIES = MetricKind("probability", Needs.PROBABILITIES, "decimal")
_OF_CONFIDENCE = MetricKind("probability", Needs.CONFIDENCE, "percent")

ACCURACY = _declare(
    "accuracy",
    _RATE,
    lambda measures: measures.confusion.accuracy,
    is_compared=True,
    of_guessing=lambda guess: guess.commonest_share,
)
BALANCED_ACCURACY = _declare(
    "balanced_accuracy",
    _RATE,
    lambda measures: measures.rates.recall.macro_where_defined(),
    is_compared=True,
    of_guessing=lambda guess: 1 / guess.classes_present,
)
INVALID = _declare(
    "invalid", _RATE, lambda measures: measures.invalid_rate(), applies=_with_invalid_answers, better="lower"
)

RECALL = _declare(
    "recall",
    _RATE,
    lambda measures: measures.rates.recall.of_class(measures.focus),
    applies=_with_positive,
    rate=lambda measures: measures.rates.recall,
    is_compared=True,
    of_guessing=lambda guess: guess.recall,
)
SPECIFICITY = _declare(
    "specificity",
    _RATE,
    lambda measures: measures.clearing_rates.specificity.of_class(measures.focus),
    applies=_with_positive,
    rate=lambda measures: measures.clearing_rates.specificity,
    is_compared=True,
    of_guessing=lambda guess: guess.specificity,
)
PRECISION = _declare(
    "precision",
    _RATE,
    lambda measures: measures.rates.precision.of_class(measures.focus),
    applies=_with_positive,
    rate=lambda measures: measures.rates.precision,
    is_compared=True,
)
NPV = _declare(
    "npv",
    _RATE,
    lambda measures: measures.clearing_rates.npv.of_class(measures.focus),
    applies=_with_positive,
    rate=lambda measures: measures.clearing_rates.npv,
)
F1 = _declare(
    "f1",
    _RATE,
    lambda measures: measures.rates.f1.of_class(measures.focus),
    applies=_with_positive,
    rate=lambda measures: measures.rates.f1,
    is_compared=True,
)
LR_POSITIVE = _declare(
    "lr_positive",
    _RATIO,
    lambda measures: measures.likelihood_ratio(is_flagged=True),
    applies=_with_positive,
    highest=math.inf,
)
LR_NEGATIVE = _declare(
    "lr_negative",
    _RATIO,
    lambda measures: measures.likelihood_ratio(is_flagged=False),
    applies=_with_positive,
    better="lower",
    highest=math.inf,
)

# The weighted recall is the micro recall and, with one class for each case, the accuracy.
PRECISION_MACRO = _declare("precision_macro", _RATE, lambda measures: measures.rates.precision.macro())
PRECISION_MICRO = _declare("precision_micro", _RATE, lambda measures: measures.rates.pooled_precision())
PRECISION_WEIGHTED = _declare("precision_weighted", _RATE, lambda measures: measures.rates.precision.weighted())
RECALL_MACRO = _declare("recall_macro", _RATE, lambda measures: measures.rates.recall.macro())
RECALL_MICRO = _declare("recall_micro", _RATE, lambda measures: measures.rates.pooled_recall())
RECALL_WEIGHTED = _declare("recall_weighted", _RATE, lambda measures: measures.rates.pooled_recall())
F1_MACRO = _declare(
    "f1_macro",
    _RATE,
    lambda measures: measures.rates.f1.macro(),
    is_compared=True,
    of_guessing=_f1_of_guessing,
)
F1_MICRO = _declare("f1_micro", _RATE, lambda measures: measures.rates.pooled_f1())
F1_WEIGHTED = _declare("f1_weighted", _RATE, lambda measures: measures.rates.f1.weighted())
SPECIFICITY_MACRO = _declare("specificity_macro", _RATE, lambda measures: measures.clearing_rates.specificity.macro())
PRECISION_MACRO_PRESENT = _declare(
    "precision_macro_present",
    _RATE,
    lambda measures: measures.rates.precision.macro_where_present(),
    applies=_with_absent_class_predicted,
)
RECALL_MACRO_PRESENT = _declare(
    "recall_macro_present",
    _RATE,
    lambda measures: measures.rates.recall.macro_where_present(),
    applies=_with_absent_class_predicted,
)
F1_MACRO_PRESENT = _declare(
    "f1_macro_present",
    _RATE,
    lambda measures: measures.rates.f1.macro_where_present(),
    applies=_with_absent_class_predicted,
    is_compared=True,
    of_guessing=_f1_of_guessing,
)

MCC = _declare("mcc", _AGREEMENT, lambda measures: measures.matthews_correlation(), lowest=-1.0, is_compared=True)
KAPPA = _declare("kappa", _AGREEMENT, lambda measures: measures.kappa(), lowest=-1.0, of_guessing=lambda guess: 0.0)
KAPPA_LINEAR = _declare(
    "kappa_linear",
    _AGREEMENT,
    lambda measures: measures.weighted_kappa(power=1),
    applies=_with_grades,
    lowest=-1.0,
)
KAPPA_QUADRATIC = _declare(
    "kappa_quadratic",
    _AGREEMENT,
    lambda measures: measures.weighted_kappa(power=2),
    applies=_with_grades,
    lowest=-1.0,
    is_compared=True,
)

ROC_AUC = _declare(
    "roc_auc",
    _AREA,
    lambda measures: measures.roc_of_classes.per_class[measures.focus],
    applies=_with_two_classes,
    by_class=lambda measures: measures.roc_of_classes.per_class,
    is_compared=True,
    of_guessing=lambda guess: 0.5,
)
ROC_AUC_MACRO = _declare(
    "roc_auc_macro",
    _AREA,
    lambda measures: measures.roc_of_classes.macro,
    is_compared=True,
    of_guessing=lambda guess: 0.5,
)
ROC_AUC_MICRO = _declare("roc_auc_micro", _AREA, lambda measures: measures.ranking.roc.micro)
ROC_AUC_WEIGHTED = _declare("roc_auc_weighted", _AREA, lambda measures: measures.ranking.roc.weighted)
ROC_AUC_OVO = _declare("roc_auc_ovo", _AREA, lambda measures: measures.ranking.one_against_one)
ROC_AUC_MACRO_CURVE = _declare(
    "roc_auc_macro_curve", _AREA, lambda measures: measures.ranking.macro_curve, has_interval=False
)

HARD_LABEL_AUC = _declare(
    "hard_label_auc",
    _ONE_POINT_AREA,
    None,
    applies=_never,
    rate=lambda measures: measures.clearing_rates.one_point_area,
    applies_by_class=_without_scores,
)
HARD_LABEL_AUC_MACRO = _declare(
    "hard_label_auc_macro",
    _ONE_POINT_AREA,
    lambda measures: measures.clearing_rates.one_point_area.macro_where_defined(),
    applies=_without_scores,
)
HARD_LABEL_AUC_MICRO = _declare(
    "hard_label_auc_micro",
    _ONE_POINT_AREA,
    lambda measures: measures.clearing_rates.pooled_one_point_area(),
    applies=_without_scores,
)

AVERAGE_PRECISION = _declare(
    "average_precision",
    _AREA,
    lambda measures: measures.ranking.precision_recall.per_class[measures.focus],
    applies=_with_positive,
    by_class=lambda measures: measures.ranking.precision_recall.per_class,
    is_compared=True,
    of_guessing=lambda guess: guess.positive_share,
)
AVERAGE_PRECISION_MACRO = _declare(
    "average_precision_macro", _AREA, lambda measures: measures.ranking.precision_recall.macro, is_compared=True
)
AVERAGE_PRECISION_MICRO = _declare(
    "average_precision_micro", _AREA, lambda measures: measures.ranking.precision_recall.micro
)
AVERAGE_PRECISION_WEIGHTED = _declare(
    "average_precision_weighted", _AREA, lambda measures: measures.ranking.precision_recall.weighted
)


def _declare_top_k(k: int) -> str:
    return _declare(
        f"top{k}_accuracy", _TOP_K, lambda measures: measures.top_k_accuracy(k), applies=lambda task: k < task.classes
    )


TOP_K = {k: _declare_top_k(k) for k in (2, 3, 5)}

LOG_LOSS = _declare(
    "log_loss",
    _OF_PROBABILITIES,
    lambda measures: measures.log_loss(),
    better="lower",
    highest=math.inf,
    is_compared=True,
)
BRIER = _declare(
    "brier", _OF_PROBABILITIES, lambda measures: measures.brier(), better="lower", highest=2.0, is_compared=True
)
ECE = _declare(
    "ece", _OF_CONFIDENCE, lambda measures: measures.expected_calibration_error(), better="lower", has_interval=False
)
# What format 1 stored as `ece` for two classes. Nothing works it out now, so no new value is held against one.
ECE_TOP_CLASS = _declare("ece_top_class", _OF_CONFIDENCE, None, applies=_never, better="lower", has_interval=False)
CALIBRATION_SLOPE = _declare(
    "calibration_slope",
    _OF_PROBABILITIES,
    lambda measures: measures.calibration_slope(),
    applies=_with_positive,
    better=None,
    lowest=-math.inf,
    highest=math.inf,
)
CALIBRATION_INTERCEPT = _declare(
    "calibration_intercept",
    _OF_PROBABILITIES,
    lambda measures: measures.calibration_intercept(),
    applies=_with_positive,
    better=None,
    lowest=-math.inf,
    highest=math.inf,
)

SUBSET_ACCURACY = _declare("subset_accuracy", _RATE, None, of_labels=lambda labels: labels.subset_accuracy())
HAMMING_LOSS = _declare("hamming_loss", _RATE, None, of_labels=lambda labels: labels.hamming_loss(), better="lower")
F1_SAMPLES = _declare("f1_samples", _RATE, None, of_labels=lambda labels: labels.f1_by_case())
JACCARD_SAMPLES = _declare("jaccard_samples", _RATE, None, of_labels=lambda labels: labels.jaccard_by_case())
LABEL_RANKING_AVERAGE_PRECISION = _declare(
    "label_ranking_average_precision", _AREA, None, of_labels=lambda labels: labels.label_ranking_average_precision()
)
BRIER_MACRO = _declare(
    "brier_macro", _OF_PROBABILITIES, None, of_labels=lambda labels: labels.calibration.brier(), better="lower"
)
ECE_MACRO = _declare(
    "ece_macro",
    MetricKind("probability", Needs.PROBABILITIES, "percent"),
    None,
    of_labels=lambda labels: labels.calibration.ece(),
    better="lower",
    has_interval=False,
)

PER_CLASS = tuple(key for key, spec in METRICS.items() if spec.by_class)
COMPARED = tuple(key for key, spec in METRICS.items() if spec.is_compared)
AT_A_THRESHOLD = (RECALL, SPECIFICITY, PRECISION, NPV)  # the fields of an operating point
# Each macro average's counterpart over the classes that have cases. Where that is not given, the two are equal.
OVER_PRESENT_CLASSES = {
    PRECISION_MACRO: PRECISION_MACRO_PRESENT,
    RECALL_MACRO: RECALL_MACRO_PRESENT,
    F1_MACRO: F1_MACRO_PRESENT,
}


# The metrics of cases with several labels: all of them, those that `compare` tests, and those of a short table.
AVERAGED_OVER_LABELS = (RECALL, PRECISION, F1, ROC_AUC, AVERAGE_PRECISION)
_LABEL_AVERAGES = {averaged(key, average) for key in AVERAGED_OVER_LABELS for average in get_args(Average)}
OF_LABELS = tuple(
    key for key, spec in METRICS.items() if spec.of_labels or key in _LABEL_AVERAGES or key == SPECIFICITY_MACRO
)
COMPARED_OF_LABELS = (
    PRECISION_MICRO,
    RECALL_MICRO,
    F1_MACRO,
    F1_MICRO,
    ROC_AUC_MACRO,
    ROC_AUC_MICRO,
    AVERAGE_PRECISION_MACRO,
    AVERAGE_PRECISION_MICRO,
    SUBSET_ACCURACY,
    HAMMING_LOSS,
    BRIER_MACRO,
)
MAIN_OF_LABELS = (F1_MICRO, F1_MACRO, ROC_AUC_MACRO, AVERAGE_PRECISION_MACRO, SUBSET_ACCURACY)
# For a part of the cases, such as a slice or a week. A label that it lacks would count as 0 in a macro F1.
POOLED_OF_LABELS = (F1_MICRO, RECALL_MICRO, PRECISION_MICRO, SUBSET_ACCURACY)


# What reports and papers call these. By spelling alone, `sensitivity` is nearest to `specificity` and `ppv` to `npv`.
_OTHER_NAMES = {"sensitivity": RECALL, "tpr": RECALL, "ppv": PRECISION, "auc": ROC_AUC, "auroc": ROC_AUC}


def nearest_metric(name: str, keys: Iterable[str]) -> str:
    """A sentence that suggests the key that was meant, or nothing."""
    first_word, separator, rest = name.lower().partition("_")
    return nearest(_OTHER_NAMES.get(first_word, first_word) + separator + rest, keys)


def compared(is_multi_label: bool) -> tuple[str, ...]:
    """The metrics whose differences are tested."""
    if is_multi_label:
        return COMPARED_OF_LABELS
    return COMPARED


def main_area(classes: int, is_multi_label: bool) -> str:
    """The AUC that stands for a model with this many classes."""
    if classes == 2 and not is_multi_label:
        return ROC_AUC
    return ROC_AUC_MACRO
