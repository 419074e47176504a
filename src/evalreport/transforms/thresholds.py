"""Predictions from scores: by a threshold, or by the top score."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from evalreport.core.arrays import Bools, Floats, top_class
from evalreport.core.cases import Cases
from evalreport.core.errors import InputError, message, public
from evalreport.core.findings import PREDICTION_NOT_TOP_SCORE
from evalreport.core.provenance import Note, title_of
from evalreport.results.thresholds import USUAL_THRESHOLD
from evalreport.words.labels import listed


def decided(cases: Cases) -> Cases:
    """The cases with predictions: their own, else from their scores.

    One raw score has no usual threshold, so it stays without predictions.
    """
    if cases.predicted is not None:
        return cases
    if not _has_lone_score(cases):
        return by_top_score(cases)
    if cases.score_kind == "raw":
        return cases
    return at_threshold(cases, USUAL_THRESHOLD)


def by_top_score(cases: Cases) -> Cases:
    """Each case is predicted to be of the first class with its highest score."""
    assert cases.scores is not None
    return _with_note(replace(cases, predicted=top_class(cases.scores)), Note("top-score"))


def at_threshold(cases: Cases, threshold: float) -> Cases:
    """A positive class's score of `threshold` or more is positive, whatever the input predicted."""
    scores = positive_scores(cases)
    assert cases.positive is not None
    predicted = np.where(reaches(cases, scores, threshold), np.int8(cases.positive), np.int8(1 - cases.positive))
    note = Note("threshold", {"threshold": threshold, "name": cases.classes[cases.positive]})
    return _with_note(replace(undecided(cases), predicted=predicted, threshold=threshold), note)


def reaches(cases: Cases, scores: Floats, threshold: float) -> Bools:
    """Whether each of these scores of the cases is the threshold or more."""
    if cases.score_kind != "raw" and not 0 <= threshold <= 1:
        cause = f"--threshold {threshold:g} is not between 0 and 1, and the scores are read as probabilities."
        raise refusal(cases, public(cause))
    return scores >= lowest_reaching(cases, threshold)


def lowest_reaching(cases: Cases, threshold: float) -> float:
    """A score that was saved as 0.7 in float32 is a little under 0.7, and is meant to reach it."""
    rounded = float(np.array(threshold).astype(cases.score_precision))
    return min(threshold, rounded)


def positive_scores(cases: Cases) -> Floats:
    """What a threshold applies to. Raises where there is no such thing."""
    if cases.scores is None or not cases.task.is_two_class:
        raise refusal(cases, public("--threshold needs two classes and their scores."))
    if cases.positive is None:
        template = "--threshold needs to know the positive class. Choose from {choices} with --positive."
        raise refusal(cases, message(template, choices=listed(cases.classes)))
    scores: Floats = cases.scores[cases.positive]
    return scores


def undecided[SomeCases: Cases](cases: SomeCases) -> SomeCases:
    """The cases without their predictions, and without what was said of the input's column of them."""
    columns = []
    for column in cases.input.columns:
        if column.role == "prediction":
            column = structs.replace(column, role="unused")
        columns.append(column)
    findings = tuple(finding for finding in cases.findings if finding.code != PREDICTION_NOT_TOP_SCORE.code)
    source = structs.replace(cases.input, columns=tuple(columns))
    return replace(cases, input=source, findings=findings, predicted=None, threshold=None, counts_invalid=False)


def _has_lone_score(cases: Cases) -> bool:
    score_columns = [column for column in cases.input.columns if column.role in ("score", "confidence")]
    return len(score_columns) == 1


def _with_note(cases: Cases, note: Note) -> Cases:
    """The note goes with the others on the scores, which come before the one on the classes."""
    notes = sorted([*cases.input.notes, note], key=lambda note: note.code == "by-position")
    return replace(cases, input=structs.replace(cases.input, notes=tuple(notes)))


def refusal(cases: Cases, cause: str) -> InputError:
    """An error that names the cases' input."""
    title = public(title_of(cases.input.file, cases.input.sheet))
    return InputError(message("{title}: {cause}", title=title, cause=cause))
