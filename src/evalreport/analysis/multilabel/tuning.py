"""A recalibration or a threshold for each label apart, fitted as for two classes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from msgspec import structs

from evalreport.analysis import tuning
from evalreport.core.cases import Cases
from evalreport.core.errors import InputError, message, public
from evalreport.core.multilabel import LabelCases
from evalreport.core.options.study import ThresholdRule
from evalreport.core.provenance import EXAMPLES, Note
from evalreport.core.study import TuningData
from evalreport.results.study import ChosenThreshold, Recalibration
from evalreport.results.thresholds import USUAL_THRESHOLD
from evalreport.transforms.calibration import predictor
from evalreport.transforms.multilabel import at_thresholds, labels_undecided
from evalreport.transforms.thresholds import refusal


def fit_lines(data: TuningData) -> Recalibration:
    """A logistic regression for each label. One that has no fit keeps its probabilities."""
    cases = _scored(data.cases, "--calibrate")
    is_raw = cases.score_kind == "raw"
    lines = {}
    for label, name in enumerate(cases.classes):
        with _naming(name):
            try:
                fitted = tuning.fit_recalibration(_of_label(data, label))
            except InputError:
                if is_raw:
                    raise
                continue
        assert fitted.intercept is not None and fitted.slope is not None
        lines[name] = fitted.intercept, fitted.slope
    if not lines:
        raise refusal(cases, public("--calibrate has no finite fit for any label. Give more cases."))
    return Recalibration(data.name, cases.rows, of_raw_score=is_raw, lines=lines)


def recalibrated(given: Cases, fitted: Recalibration) -> LabelCases:
    """The cases with each label's line applied."""
    cases = _scored(given, "--calibrate")
    assert cases.scores is not None
    if (cases.score_kind == "raw") != fitted.of_raw_score:
        raise refusal(cases, public("--calibrate needs the same kind of scores here as in the tuning data."))
    scores, ranks = cases.scores.copy(), np.empty(cases.scores.shape)
    for label, name in enumerate(cases.classes):
        two_classes = cases.as_two_classes(label)
        if name not in fitted.lines:
            ranks[label] = predictor(two_classes)
            continue
        intercept, slope = fitted.lines[name]
        line = structs.replace(fitted, intercept=intercept, slope=slope)
        two_classes = tuning.recalibrated(two_classes, line)
        assert two_classes.scores is not None and two_classes.ranks is not None
        scores[label], ranks[label] = two_classes.scores[1], two_classes.ranks[1]
    cases = labels_undecided(cases)
    cases = replace(cases, scores=scores, ranks=ranks, score_kind="probability", score_precision="float64")
    return _noting_labels(cases, "uncalibrated-labels", [name for name in cases.classes if name not in fitted.lines])


def thresholded(given: Cases, rule: ThresholdRule, data: TuningData | None) -> tuple[LabelCases, ChosenThreshold]:
    """The cases at a threshold for each label. One that the tuning data has always or never stays at the usual one."""
    cases = _scored(given, "--threshold")
    if rule.name == "fixed":
        note = Note("label-threshold", {"threshold": rule.number})
        cases = at_thresholds(cases, np.full(len(cases.classes), rule.number)).noting(note)
        return cases, ChosenThreshold(rule.number, rule.text)

    thresholds = np.full(len(cases.classes), USUAL_THRESHOLD)
    choices, untuned = [], []
    for label, name in enumerate(cases.classes):
        own = cases.as_two_classes(label).known_only()
        own_data = None if data is None else _of_label(data, label)
        truth = (own if own_data is None else own_data.cases).truth
        has_both_classes = 0 < truth.sum() < len(truth)
        if rule.is_tuned and not has_both_classes and cases.score_kind != "raw":
            untuned.append(name)
            continue
        with _naming(name):
            choices.append(tuning.choose_threshold(rule, own, own_data))
        thresholds[label] = choices[-1].value
    if not choices:
        raise refusal(cases, public(f"--threshold {rule.text} needs a label with both positive and negative cases."))
    chosen = structs.replace(choices[0], value=None, optimistic=all(choice.optimistic for choice in choices))
    if chosen.tuned_on is not None and data is not None:
        chosen = structs.replace(chosen, tuned_rows=data.cases.rows)
    return _noting_labels(at_thresholds(cases, thresholds), "untuned-labels", untuned), chosen


def _scored(cases: Cases, flag: str) -> LabelCases:
    assert isinstance(cases, LabelCases)
    if cases.scores is None:
        raise refusal(cases, public(f"{flag} needs a score for each label."))
    return cases


def _of_label(data: TuningData, label: int) -> TuningData:
    cases = _scored(data.cases, "--tune-on").as_two_classes(label)
    if cases.known is not None and not cases.known.any():
        cases = replace(cases, known=None)  # all negatives, which nothing is fitted to
    return TuningData(data.name, cases.known_only())


def _noting_labels(cases: LabelCases, code: str, names: list[str]) -> LabelCases:
    if not names:
        return cases
    return cases.noting(Note(code, {"count": len(names), "classes": names[:EXAMPLES]}))


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        template = "{cause}\nThat is for the label {label!r}. To leave it out, list the others with --classes."
        raise InputError(message(template, cause=error.args[0], label=label)) from error
