"""Fixed rules that say what is wrong. A statistical rule allows for the number of things that it looks at."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.gaps import GAP_WORTH_NAMING
from evalreport.core import findings as kinds
from evalreport.core.arrays import Floats, Ints
from evalreport.core.findings import Finding, FindingKind
from evalreport.core.provenance import EXAMPLES
from evalreport.core.task import Needs
from evalreport.metrics.estimates import Estimate, effective_size
from evalreport.metrics.significance import NO_DIFFERENCE, beyond_chance, differ
from evalreport.results.answers import FEWEST_POOLED

FindingRule = Callable[[Evaluation], Finding | None]

FEW_IN_CLASS = 20
TOO_FEW_IN_ALL = 30
_TOO_FEW_IN_ONE_OF_TWO = 10
PERFECT_IS_SUSPECT = 100  # a 97% model is perfect on this many rows less than once in twenty
_OVERCONFIDENCE_WORTH_NAMING = 0.02
_RISK_ERROR_WORTH_NAMING = 0.02
_RARE_RISK_ERROR_WORTH_NAMING = 0.2  # of the rarer outcome's share: 2 points is a great deal where that is 1%
_GAIN_WORTH_HAVING = 1 / 3  # of the mistakes that guessing makes
FEWEST_CONFUSIONS = 5
CONFUSION_WORTH_NAMING = 1.5  # times the share that the other class's size would draw
_ONE_SIDED = 1.96  # standard errors: 2.5%, which leaves room for the normal approximation

_RULES: list[tuple[Needs, FindingRule]] = []


def _rule(needs: Needs) -> Callable[[FindingRule], FindingRule]:
    """Registers a rule, which is passed over where its need is not met."""

    def register(rule: FindingRule) -> FindingRule:
        _RULES.append((needs, rule))
        return rule

    return register


def find(evaluation: Evaluation) -> Iterator[Finding]:
    """What every rule has to say."""
    for needs, rule in _RULES:
        if evaluation.task.lacks(needs):
            continue
        finding = rule(evaluation)
        if finding:
            yield finding


def about_classes(kind: FindingKind, evaluation: Evaluation, indices: Ints, **params: Any) -> Finding:
    """A finding that counts these classes, and names the first few."""
    names = [evaluation.cases.classes[index] for index in indices[:EXAMPLES]]
    return kind.found(len(indices), classes=names, **params)


def _bound(estimate: Estimate, standard_errors: float) -> float:
    value, variance = estimate.moments()
    return value + standard_errors * math.sqrt(variance)


@_rule(Needs.TRUTH)
def _class_absent(evaluation: Evaluation) -> Finding | None:
    absent = np.flatnonzero(evaluation.support == 0)
    if len(absent) and np.count_nonzero(evaluation.support) == 1:
        return about_classes(kinds.CLASS_ABSENT, evaluation, absent, severity="critical")
    absent = np.setdiff1d(absent, _one_off_answers(evaluation))
    if not len(absent):
        return None
    return about_classes(kinds.CLASS_ABSENT, evaluation, absent)


def _never_true_answers(evaluation: Evaluation) -> Ints:
    """The labels that are predicted and never true. One with a column of scores is a class that the model knows."""
    if evaluation.task.has_scores:
        return np.empty(0, np.int64)
    return np.flatnonzero((evaluation.support == 0) & (evaluation.confusion.predictions > 0))


def _one_off_answers(evaluation: Evaluation) -> Ints:
    """Never-true answers that occur once, if there are several: free text, rather than classes that lack cases."""
    answers = _never_true_answers(evaluation)
    if not len(answers):
        return answers
    one_offs: Ints = answers[evaluation.confusion.predictions[answers] == 1]
    if len(one_offs) < FEWEST_POOLED:
        return one_offs[:0]
    return one_offs


@_rule(Needs.PREDICTIONS)
def _unknown_predictions(evaluation: Evaluation) -> Finding | None:
    """It quotes no answer, since one may be any text."""
    answers = _never_true_answers(evaluation)
    if not len(answers) or np.count_nonzero(evaluation.support) < 2:
        return None
    is_unknown = np.isin(evaluation.predicted, answers)
    return kinds.UNKNOWN_PREDICTIONS.found_in(evaluation.cases.metadata, is_unknown, labels=len(answers))


@_rule(Needs.PREDICTIONS)
def _class_never_predicted(evaluation: Evaluation) -> Finding | None:
    never = np.flatnonzero((evaluation.support > 0) & (evaluation.confusion.predictions == 0))
    if not len(never):
        return None
    return about_classes(kinds.CLASS_NEVER_PREDICTED, evaluation, never, missed=int(evaluation.support[never].sum()))


@_rule(Needs.TRUTH)
def _few_examples(evaluation: Evaluation) -> Finding | None:
    units = evaluation.sampling.units_by_class(evaluation.cases.truth, evaluation.task.classes)
    too_few_in_all = evaluation.sampling.units < TOO_FEW_IN_ALL
    limit = FEW_IN_CLASS
    if too_few_in_all:
        limit = TOO_FEW_IN_ALL
    few = np.flatnonzero((units > 0) & (units < limit))
    if not len(few):
        return None
    few = few[units[few].argsort(kind="stable")]
    smallest = int(units[few[0]])
    too_few_in_one = evaluation.task.is_two_class and smallest < _TOO_FEW_IN_ONE_OF_TWO
    severity = None
    if too_few_in_all or too_few_in_one:
        severity = "critical"
    return about_classes(kinds.FEW_EXAMPLES, evaluation, few, severity=severity, limit=limit, smallest=smallest)


@_rule(Needs.TRUTH)
def _suspiciously_perfect(evaluation: Evaluation) -> Finding | None:
    key = catalog.ACCURACY
    if not evaluation.task.has_predictions:
        key = catalog.ROC_AUC
    estimate = evaluation.estimate(key)
    is_unlikely = estimate.size >= PERFECT_IS_SUSPECT or evaluation.task.classes == 1
    if estimate.value == 1 and is_unlikely:
        return kinds.SUSPICIOUSLY_PERFECT.found(evaluation.cases.rows, metric=key)
    return None


@_rule(Needs.PREDICTIONS)
def _no_better_than_majority(evaluation: Evaluation) -> Finding | None:
    """No gain on these rows, and too little on others to mend even a third of the guess's mistakes.

    A screening model gives up accuracy to find the rare class, so one that mends a third class by class is spared.
    """
    classes_present = np.count_nonzero(evaluation.support)
    if classes_present < 2:
        return None
    of_guessing = 1 / classes_present
    balanced_gain = (evaluation.estimate(catalog.BALANCED_ACCURACY).value or 0) - of_guessing
    if balanced_gain >= (1 - of_guessing) * _GAIN_WORTH_HAVING:
        return None
    commonest = int(evaluation.truth_shares.argmax())
    share = float(evaluation.truth_shares[commonest])
    accuracy, _ = evaluation.estimate(catalog.ACCURACY).moments()
    if accuracy > share + NO_DIFFERENCE:
        return None
    guess_is_right = evaluation.cases.truth == commonest
    gain = evaluation.sampling.mean(evaluation.is_right - guess_is_right.astype(np.float64), "free")
    could_be_worth_having = _bound(gain, _ONE_SIDED) >= (1 - share) * _GAIN_WORTH_HAVING
    if could_be_worth_having:
        return None
    name = evaluation.cases.classes[commonest]
    return kinds.NO_BETTER_THAN_MAJORITY.found(accuracy=accuracy, share=share, name=name)


@_rule(Needs.TRUTH)
def _worse_than_chance(evaluation: Evaluation) -> Finding | None:
    if np.count_nonzero(evaluation.support) < 2:
        return None
    chances = {catalog.ROC_AUC_MACRO: 0.5, catalog.BALANCED_ACCURACY: 1 / evaluation.task.classes}
    for key, chance in chances.items():
        estimate = evaluation.estimate(key)
        if estimate.value is None or estimate.value >= chance:
            continue
        if beyond_chance(estimate.value, effective_size(estimate), chance, tests=1):
            return kinds.WORSE_THAN_CHANCE.found(metric=key, value=estimate.value, chance=chance)
    return None


@_rule(Needs.CONFIDENCE)
def _overconfident(evaluation: Evaluation) -> Finding | None:
    forecast, sampling = evaluation.top_class_forecast, evaluation.sampling
    gap = sampling.mean_by_block(forecast.gaps, "free")
    if _bound(gap, -_ONE_SIDED) < _OVERCONFIDENCE_WORTH_NAMING:
        return None
    confidence = sampling.average(forecast.probability)
    return kinds.OVERCONFIDENT.found(confidence=confidence, accuracy=sampling.average(forecast.happened))


@_rule(Needs.PROBABILITIES)
def _miscalibrated(evaluation: Evaluation) -> Finding | None:
    """The mean risk is not the share of cases in which the event came about (calibration in the large)."""
    if not evaluation.task.is_two_class or not evaluation.support.all():
        return None
    forecast, sampling = evaluation.focus_forecast, evaluation.sampling
    gap, variance = sampling.mean_by_block(forecast.gaps, "free").moments()
    # A sample with few events understates the variance, which is at least what true risks would give.
    of_true_risks = sampling.mean_by_block(forecast.variances, "free").moments()[0] / evaluation.cases.rows
    least_gap = abs(gap) - _ONE_SIDED * math.sqrt(max(variance, of_true_risks))
    observed = sampling.average(forecast.happened)
    if least_gap < risk_error_worth_naming(observed):
        return None
    return kinds.MISCALIBRATED.found(
        variant="high" if gap > 0 else "low",
        name=evaluation.cases.classes[evaluation.focus],
        stated=sampling.average(forecast.probability),
        observed=observed,
    )


def risk_error_worth_naming(observed: float) -> float:
    """The least gap between the mean risk and this observed share that is a finding."""
    rarer_share = min(observed, 1 - observed)
    return min(_RISK_ERROR_WORTH_NAMING, _RARE_RISK_ERROR_WORTH_NAMING * rarer_share)


def classes_weaker_than_the_rest(evaluation: Evaluation) -> dict[int, float]:
    """Each class whose recall is lower by a margin and beyond chance, with that of the rest. The worst comes first."""
    recalls = evaluation.by_class(catalog.RECALL)
    values = np.array([estimate.value or 0.0 for estimate in recalls])
    support, shares = evaluation.support, evaluation.truth_shares
    other_rows = support.sum() - support
    other_shares = np.where(other_rows > 0, shares.sum() - shares, 1)
    rest = ((values @ shares - values * shares) / other_shares).round(12)  # so that a true 100% stays one
    is_candidate = (support > 0) & (other_rows > 0) & (values <= rest - GAP_WORTH_NAMING)
    tests = int(np.count_nonzero(support))
    weak = {}
    for index in sorted(np.flatnonzero(is_candidate).tolist(), key=values.__getitem__):
        size = min(effective_size(recalls[index]), support[index] / evaluation.design_effect)
        if differ(values[index], size, rest[index], other_rows[index] / evaluation.design_effect, tests):
            weak[index] = float(rest[index])
    return weak


@_rule(Needs.PREDICTIONS)
def _weak_class(evaluation: Evaluation) -> Finding | None:
    recalls, support = evaluation.by_class(catalog.RECALL), evaluation.support
    rest_of = classes_weaker_than_the_rest(evaluation)
    # A class that is never predicted has a finding of its own.
    weak = [index for index in rest_of if evaluation.confusion.predictions[index]]
    if not weak:
        return None
    worst = weak[0]
    return about_classes(
        kinds.WEAK_CLASS,
        evaluation,
        np.array(weak),
        name=evaluation.cases.classes[worst],
        found=int(np.count_nonzero(evaluation.is_right[evaluation.cases.truth == worst])),
        support=int(support[worst]),
        recall=recalls[worst].value,
        rest=rest_of[worst],
    )


@_rule(Needs.PREDICTIONS)
def _confused_pair(evaluation: Evaluation) -> Finding | None:
    """A class whose mistakes go to one other class far more often than that class's size would draw them."""
    confusion, cases, classes = evaluation.confusion, evaluation.cases, evaluation.task.classes
    if classes < 3:
        return None
    is_wrong = ~confusion.cell_is_right & confusion.cell_is_valid
    truth, predicted = confusion.cell_truth[is_wrong], confusion.cell_predicted[is_wrong]
    counts, totals = confusion.cell_counts[is_wrong], confusion.cell_totals[is_wrong]
    mistakes = np.bincount(truth, counts, classes)[truth]
    observed = totals / np.bincount(truth, totals, classes)[truth]
    drawn = confusion.predicted_shares[predicted] / (1 - confusion.predicted_shares[truth])
    expected = np.maximum(drawn, 1 / (classes - 1))

    pairs = confused_pairs(counts, observed, expected, mistakes / evaluation.design_effect, classes)
    if not pairs:
        return None

    worst = max(pairs, key=counts.__getitem__)
    is_confused = (cases.truth == truth[worst]) & (evaluation.predicted == predicted[worst])
    finding = kinds.CONFUSED_PAIR.found_in(
        cases.metadata,
        is_confused,
        truth=cases.classes[truth[worst]],
        predicted=cases.classes[predicted[worst]],
        confused=int(counts[worst]),
        mistakes=int(mistakes[worst]),
    )
    return replace(finding, count=len(pairs))


def confused_pairs(counts: Ints, observed: Floats, expected: Floats, sizes: Floats, classes: int) -> list[int]:
    """The places of the pairs whose share of the mistakes is clearly over the expected one, on these sample sizes."""
    is_candidate = (counts >= FEWEST_CONFUSIONS) & (observed >= CONFUSION_WORTH_NAMING * expected)
    pairs = []
    for pair in np.flatnonzero(is_candidate).tolist():
        if beyond_chance(observed[pair], sizes[pair], expected[pair], tests=classes * (classes - 1)):
            pairs.append(pair)
    return pairs
