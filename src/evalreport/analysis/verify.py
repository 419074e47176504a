"""Every point value again, from scikit-learn, sharing no code with our own metrics."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from evalreport.analysis import catalog
from evalreport.analysis.multilabel.verify import label_pairs
from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.cases import Cases
from evalreport.core.errors import EvalReportError
from evalreport.core.multilabel import LabelCases
from evalreport.results.result import Result

TOLERANCE = 1e-9

_FAULTS_SHOWN = 5


def verify(cases: Cases, result: Result) -> None:
    """Raises where a value of the result is not what scikit-learn gives for the cases."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if isinstance(cases, LabelCases):
            pairs = list(label_pairs(cases.known_only(), result))
        else:
            pairs = list(_pairs(result, _Reference(cases.known_only(), result)))
    faults = []
    for label, ours, theirs in pairs:
        if not abs(ours - theirs) <= TOLERANCE * max(1, abs(theirs)):
            faults.append(f"{label} is {ours!r} here and {float(theirs)!r} in scikit-learn")
    if faults:
        raise EvalReportError("--verify failed, which is a fault in evalreport:\n" + "\n".join(faults[:_FAULTS_SHOWN]))


def _pairs(result: Result, reference: _Reference) -> Iterator[tuple[str, float, float]]:
    """Each defined value of the result, with its label and its reference."""
    for key, metric in result.metrics.items():
        if metric.value is not None:
            yield key, metric.value, reference.overall[key]
    for index, (name, row) in enumerate(result.per_class.items()):
        for field in row.__struct_fields__:
            entry = getattr(row, field)
            value = getattr(entry, "value", entry)
            if value is not None:
                yield f"{field}[{name}]", value, reference.by_class[field][index]


class _Reference:
    def __init__(self, cases: Cases, result: Result) -> None:
        self._cases = cases
        self._truth = cases.truth
        self._labels = np.arange(len(cases.classes))
        self._one_hot = cases.truth[:, None] == self._labels
        self._weights = np.ones(cases.rows)
        if cases.weights is not None:
            self._weights = cases.weights

        self._ranks: Any = cases.scores
        if cases.ranks is not None:
            self._ranks = cases.ranks

        self.overall: dict[str, Any] = {}
        self.by_class: dict[str, Any] = {"support": self._one_hot.sum(axis=0)}
        if cases.predicted is not None:
            self._add_counts(cases.predicted)
            self._add_clearing(self._judged(cases.predicted))
            self._add_agreement(cases.predicted)
        if cases.scores is not None:
            self._add_top_k(self._ranks.T)
            self._add_ranking(self._ranks.T)
        elif cases.predicted is not None:
            self._add_one_point_areas(self._judged(cases.predicted))
        if cases.scores is not None and cases.score_kind == "probability":
            self._add_probabilities(cases.scores.T, result)
        elif cases.confidence is not None:
            self.overall[catalog.ECE] = self._calibration_error(cases.truth == cases.predicted, cases.confidence)
        if cases.focus is not None:
            for key, values in self.by_class.items():
                self.overall[key] = values[cases.focus]

    def _score(self, function: Callable[..., Any], *arrays: Any, **settings: Any) -> Any:
        return function(*arrays, sample_weight=self._cases.weights, **settings)

    def _each_class(self, function: Callable[..., float], scores: Any) -> Floats:
        values = np.full(len(self._labels), np.nan)
        for index, is_member in enumerate(self._one_hot.T):
            if is_member.any() and not is_member.all():
                values[index] = self._score(function, is_member, scores[:, index])
        return values

    def _pooled(self, function: Callable[..., float], scores: Any) -> float:
        weights = self._weights.repeat(len(self._labels))
        return function(self._one_hot.ravel(), scores.ravel(), sample_weight=weights)

    def _judged(self, predicted: Ints) -> Ints:
        """With two classes, an invalid answer clears no case."""
        if len(self._labels) != 2:
            return predicted
        return np.where(predicted == 2, 1 - self._truth, predicted)

    def _add_counts(self, predicted: Ints) -> None:
        truth, labels = self._truth, self._labels
        self.overall[catalog.ACCURACY] = self._score(sk.accuracy_score, truth, predicted)
        self.overall[catalog.BALANCED_ACCURACY] = self._score(sk.balanced_accuracy_score, truth, predicted)
        keys = (catalog.PRECISION, catalog.RECALL, catalog.F1)
        by_class = self._score(sk.precision_recall_fscore_support, truth, predicted, labels=labels)
        self.by_class.update(zip(keys, by_class[:3], strict=True))
        occurring = np.intersect1d(labels, np.union1d(truth, predicted))
        for average in ("macro", "micro", "weighted"):
            values = self._score(
                sk.precision_recall_fscore_support, truth, predicted, labels=occurring, average=average
            )
            for key, value in zip(keys, values[:3], strict=True):
                self.overall[catalog.averaged(key, average)] = value
        for key, values in zip(keys, by_class[:3], strict=True):
            self.overall[catalog.OVER_PRESENT_CLASSES[catalog.averaged(key, "macro")]] = values[np.unique(truth)].mean()
        self.overall[catalog.INVALID] = np.average(predicted == len(labels), weights=self._weights)

        counts = sk.multilabel_confusion_matrix(truth, predicted, labels=labels).reshape(-1, 4).T
        self.by_class.update(zip(("tn", "fp", "fn", "tp"), counts, strict=True))

    def _add_clearing(self, predicted: Ints) -> None:
        truth, labels = self._truth, self._labels
        counts = sk.multilabel_confusion_matrix(truth, predicted, labels=labels).reshape(-1, 4).T
        self.by_class["tn"] = counts[0]
        tn, fp, fn, tp = self._score(sk.multilabel_confusion_matrix, truth, predicted, labels=labels).reshape(-1, 4).T
        self.by_class[catalog.SPECIFICITY] = np.where(counts[0] > 0, tn / (tn + fp), 0)
        self.by_class[catalog.NPV] = np.where(counts[0] > 0, tn / (tn + fn), 0)
        self.overall[catalog.SPECIFICITY_MACRO] = self.by_class[catalog.SPECIFICITY][tp + fp + fn > 0].mean()
        if self._cases.positive is not None:
            in_order = [1 - self._cases.positive, self._cases.positive]
            ratios = self._score(sk.class_likelihood_ratios, truth, predicted, labels=in_order)
            self.overall[catalog.LR_POSITIVE], self.overall[catalog.LR_NEGATIVE] = ratios

    def _add_agreement(self, predicted: Ints) -> None:
        self.overall[catalog.MCC] = self._score(sk.matthews_corrcoef, self._truth, predicted)
        self.overall[catalog.KAPPA] = self._score(sk.cohen_kappa_score, self._truth, predicted)
        if not self._cases.ordinal or predicted.max() == len(self._labels):
            return
        grades = self._cases.grades
        if grades is None:
            grades = self._labels
        scale = np.arange(grades.min(), grades.max() + 1)
        for key, weights in ((catalog.KAPPA_LINEAR, "linear"), (catalog.KAPPA_QUADRATIC, "quadratic")):
            self.overall[key] = self._score(
                sk.cohen_kappa_score, grades[self._truth], grades[predicted], labels=scale, weights=weights
            )

    def _add_one_point_areas(self, predicted: Ints) -> None:
        scores = (predicted[:, None] == self._labels).astype(np.float32)
        areas = self._each_class(sk.roc_auc_score, scores)
        self.by_class[catalog.HARD_LABEL_AUC] = areas
        self.overall[catalog.HARD_LABEL_AUC_MACRO] = np.nanmean(areas)
        self.overall[catalog.HARD_LABEL_AUC_MICRO] = self._pooled(sk.roc_auc_score, scores)

    def _add_top_k(self, scores: Floats) -> None:
        """scikit-learn lets the later class win a tie, so it is given each class's place with the ties broken."""
        is_predicted = np.zeros(scores.shape, bool)
        if self._cases.predicted is not None:
            is_predicted = self._cases.predicted[:, None] == self._labels
        earliness = np.broadcast_to(-self._labels, scores.shape)
        places = np.lexsort((earliness, is_predicted, scores)).argsort()
        for k, key in catalog.TOP_K.items():
            if k < len(self._labels):
                self.overall[key] = self._score(sk.top_k_accuracy_score, self._truth, places, k=k, labels=self._labels)

    def _add_ranking(self, scores: Floats) -> None:
        present = np.unique(self._truth)
        if len(present) < 2:
            return
        class_totals = np.bincount(self._truth, self._weights)
        functions = {catalog.ROC_AUC: sk.roc_auc_score, catalog.AVERAGE_PRECISION: sk.average_precision_score}
        for key, function in functions.items():
            areas = self._each_class(function, scores)
            self.by_class[key] = areas
            self.overall[catalog.averaged(key, "macro")] = areas[present].mean()
            self.overall[catalog.averaged(key, "weighted")] = np.average(areas[present], weights=class_totals[present])
            self.overall[catalog.averaged(key, "micro")] = self._pooled(function, scores)

        curves = [self._roc_curve(self._one_hot[:, index], scores[:, index]) for index in present]
        grid = np.unique(np.concatenate([rates for rates, _ in curves]))
        mean_curve = sum(np.interp(grid, *curve) for curve in curves) / len(curves)
        self.overall[catalog.ROC_AUC_MACRO_CURVE] = sk.auc(grid, mean_curve)

        # multi_class="ovo" needs rows that sum to 1. Weighting the classes alike gives the same mean over pairs.
        alike = self._weights / class_totals[self._truth]
        means = [sk.roc_auc_score(self._one_hot[:, index], scores[:, index], sample_weight=alike) for index in present]
        self.overall[catalog.ROC_AUC_OVO] = np.mean(means)

    def _roc_curve(self, is_member: Bools, scores: Floats) -> tuple[Floats, Floats]:
        if self._cases.weights is None:
            false_rates, true_rates, _ = sk.roc_curve(is_member, scores)
            return false_rates, true_rates
        # Which points `roc_curve` keeps would depend on how its sums of weights happen to round.
        false_rates, true_rates, _ = self._score(sk.roc_curve, is_member, scores, drop_intermediate=False)
        bends = abs(np.diff(false_rates[1:], 2)) + abs(np.diff(true_rates[1:], 2))
        is_kept = np.ones(len(false_rates), bool)
        is_kept[2:-1] = bends > 1e-14
        return false_rates[is_kept].round(13), true_rates[is_kept]

    def _add_probabilities(self, scores: Floats, result: Result) -> None:
        focus = self._cases.focus
        self.overall[catalog.LOG_LOSS] = self._score(sk.log_loss, self._truth, scores, labels=self._labels)
        if focus is None:
            is_top = self._ranks.argmax(axis=0) == self._truth
            self.overall[catalog.ECE] = self._calibration_error(is_top, scores.max(axis=1))
            self.overall[catalog.BRIER] = self._score(sk.mean_squared_error, self._one_hot, scores) * len(self._labels)
            return
        is_positive = self._one_hot[:, focus]
        self.overall[catalog.ECE] = self._calibration_error(is_positive, scores[:, focus])
        self.overall[catalog.BRIER] = self._score(sk.brier_score_loss, is_positive, scores[:, focus], pos_label=True)
        if self._cases.positive is None:
            return
        limit = np.finfo(float).eps
        log_odds = logit(scores[:, focus].clip(limit, 1 - limit))
        if result.metrics[catalog.CALIBRATION_SLOPE].value is not None:
            regression = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-14, max_iter=1000)
            self._score(regression.fit, log_odds[:, None], is_positive)
            self.overall[catalog.CALIBRATION_SLOPE] = regression.coef_[0, 0]
        if result.metrics[catalog.CALIBRATION_INTERCEPT].value is not None:
            # scikit-learn's regressions take no offset, so this one solves the likelihood's equation.
            def gradient(shift: float) -> float:
                return float(self._weights @ (is_positive - expit(log_odds + shift)))

            self.overall[catalog.CALIBRATION_INTERCEPT] = brentq(gradient, -100, 100)

    def _calibration_error(self, happened: Bools, probability: Floats) -> float:
        """On the bins of scikit-learn's `calibration_curve`, which takes no weights."""
        bins = np.linspace(0, 1, 11)[1:-1].searchsorted(probability)
        error = 0.0
        for index in np.unique(bins):
            weights = self._weights[bins == index]
            stated = np.average(probability[bins == index], weights=weights)
            observed = np.average(happened[bins == index], weights=weights)
            error += abs(stated - observed) * weights.sum() / self._weights.sum()
        return error
