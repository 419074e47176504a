"""The numbers in the score columns, as a row of probabilities or raw scores for each class."""

from dataclasses import dataclass

import numpy as np

from evalreport.core.arrays import Floats, Ints, blocks, filled
from evalreport.core.cases import ScoreKind
from evalreport.core.findings import SCORES_NOT_NORMALISED, Finding
from evalreport.core.parallel import for_blocks
from evalreport.core.provenance import Note
from evalreport.core.scales import Precision, complement, probabilities
from evalreport.core.schema import Schema, ScoreReading
from evalreport.schema.layout import Values
from evalreport.sources.nested import SUM_TOLERANCE
from evalreport.sources.table import Table

_LEAST_ALLOWANCE = 0.001  # for a sum of probabilities to miss 1 by
_MOST_DECIMALS = 7  # float32 holds no more
_FLOAT32_ERROR = 0.5e-7
_ARITHMETIC_ERROR = 1e-12
_NEARLY_SURE = 1e-9  # this near to 1, a probability keeps under half of its digits
_BEYOND_ANY_LOGIT = 1e30  # stands in for infinity, which no metric takes
_FLOAT32_AS_TEXT = 1e-14  # what a spreadsheet's 15 digits lose of one


@dataclass(frozen=True, kw_only=True)
class DecodedScores:
    """The parts of `Cases` that come from the score columns."""

    scores: Floats | None = None
    ranks: Floats | None = None
    kind: ScoreKind | None = None
    confidence: Floats | None = None
    notes: tuple[Note, ...] = ()
    findings: tuple[Finding, ...] = ()


def decode_scores(schema: Schema, values: Values, predicted: Ints | None) -> DecodedScores:
    """Converts the scores as the schema says, into new arrays wherever they change."""
    reading = schema.scores
    if reading is None or values.scores is None:
        return DecodedScores()
    if reading.subject == "each class":
        return _class_scores(values.scores, reading, schema.labelling.score_order, values.table)
    column = values.layout.columns("score")[0].name
    classes = schema.labelling.classes
    if reading.owner is not None:
        return _one_class_score(values.scores, reading, reading.owner, column, classes[reading.owner])
    assert predicted is not None
    return _confidence(values.scores, reading, column, predicted, len(classes))


def score_precision(schema: Schema, values: Values) -> Precision:
    """The type that two classes' scores were made in, which a threshold is rounded to.

    A float32 0.7 is 0.699999988079071, also where it was widened on its way into a file.
    """
    reading = schema.scores
    is_as_given = reading is not None and reading.scale in ("probabilities", "raw")
    if not is_as_given or values.scores is None or len(schema.labelling.classes) != 2:
        return "float64"
    if all(column.precision == "float16" for column in values.layout.columns("score")):
        return "float16"
    parts = [values.scores[:, block] for block in blocks(values.scores.shape[1])]
    are_whole = all((part == part.round()).all() for part in parts)
    if not are_whole and all(map(_fits_float32, parts)):
        return "float32"
    return "float64"


def _fits_float32(scores: Floats) -> bool:
    with np.errstate(over="ignore"):
        narrowed = scores.astype(np.float32)
    return np.array_equal(narrowed, scores) or np.allclose(narrowed, scores, rtol=_FLOAT32_AS_TEXT, atol=0)


def _conversion_notes(reading: ScoreReading) -> tuple[Note, ...]:
    if reading.scale in ("probabilities", "raw"):
        return ()
    if reading.scale == "logits" and reading.subject != "each class":
        return (Note("log-odds"),)
    return (Note(reading.scale),)


def _class_scores(scores: Floats, reading: ScoreReading, order: tuple[int, ...], table: Table) -> DecodedScores:
    if list(order) != sorted(order):
        scores = scores[list(order)]
    if reading.scale == "raw":
        if scores.min() == -np.inf:
            scores = np.nan_to_num(scores)
        return DecodedScores(scores=scores, kind="raw", notes=(Note("raw-scores"),))
    given = scores
    scores = probabilities(given, reading.scale)
    ranks = None
    if reading.scale == "logits" and _is_saturated(scores):
        ranks = _log_odds(given)
    elif reading.scale == "log-probabilities" and _is_saturated(scores):
        ranks = np.nan_to_num(given)
    notes = _conversion_notes(reading)
    finding = _not_normalised(scores, reading, table)
    if finding:
        return DecodedScores(scores=scores, ranks=ranks, kind="unnormalised", notes=notes, findings=(finding,))
    return DecodedScores(scores=scores, ranks=ranks, kind="probability", notes=notes)


def _not_normalised(scores: Floats, reading: ScoreReading, table: Table) -> Finding | None:
    """A finding on the rows whose probabilities miss a sum of 1 by more than rounding explains."""
    rows = table.rows
    if all(abs(scores[:, block].sum(axis=0) - 1).max() <= _LEAST_ALLOWANCE for block in blocks(rows)):
        return None
    totals = scores.sum(axis=0)
    allowance = _allowance(scores, reading) + _ARITHMETIC_ERROR
    is_off = filled(lambda block: abs(totals[block] - 1) > allowance, rows, bool)
    if not is_off.any():
        return None
    return SCORES_NOT_NORMALISED.found_in(table, is_off, lowest=float(totals.min()), highest=float(totals.max()))


def _is_saturated(probability: Floats) -> bool:
    """Whether any is so near to 1, or to 0, that different scores could have become equal."""
    return bool(probability.max() > 1 - _NEARLY_SURE or probability.min() < np.finfo(float).tiny)


def _log_odds(logits: Floats) -> Floats:
    """Each class against all the others, which rises with its probability and never saturates."""
    logits = np.maximum(logits, -_BEYOND_ANY_LOGIT)
    log_odds: Floats = np.full_like(logits, -np.inf)
    log_odds[1:] = np.logaddexp.accumulate(logits[:-1])
    after = np.logaddexp.accumulate(logits[:0:-1])[::-1]
    np.logaddexp(log_odds[:-1], after, out=log_odds[:-1])
    np.subtract(logits, log_odds, out=log_odds)
    return log_odds


def _allowance(scores: Floats, reading: ScoreReading) -> float:
    """How far rounding can take a sum from 1: half a unit of the last decimal for each class, within limits."""
    if reading.scale == "log-probabilities":
        return SUM_TOLERANCE  # the rounding of a logarithm does not show in the decimals of its exponential
    least = max(_LEAST_ALLOWANCE, reading.roundoff)
    for decimals in range(1, _MOST_DECIMALS + 1):
        if all(abs(row - row.round(decimals)).max() < _FLOAT32_ERROR for row in scores):
            rounding = len(scores) * 0.5 * 10.0**-decimals
            return min(max(rounding, least), SUM_TOLERANCE)
    return least


def _one_class_score(scores: Floats, reading: ScoreReading, owner: int, column: str, name: str) -> DecodedScores:
    both = np.empty((2, scores.shape[1]))
    params = {"column": column, "name": name}
    if reading.scale == "raw":
        both[owner] = scores[0]
        both[1 - owner] = -scores[0]
        return DecodedScores(scores=both, kind="raw", notes=(Note("lone-raw-score", params),))
    both[owner] = probabilities(scores, reading.scale)[0]

    def fill_other(block: slice) -> None:
        both[1 - owner, block] = complement(both[owner, block])

    for_blocks(fill_other, blocks(scores.shape[1]))
    notes = (*_conversion_notes(reading), Note("lone-score", params))
    ranks = None
    is_tiny = (both[owner] > 0) & (both[owner] < _NEARLY_SURE)  # 1 - p has lost its digits
    if is_tiny.any() or (reading.scale in ("logits", "log-probabilities") and _is_saturated(both[owner])):
        ranks = np.empty_like(both)
        ranks[owner] = _lone_log_odds(scores[0], reading, both[owner], both[1 - owner])
        ranks[1 - owner] = -ranks[owner]
    return DecodedScores(scores=both, ranks=ranks, kind="probability", notes=notes)


def _lone_log_odds(given: Floats, reading: ScoreReading, probability: Floats, other: Floats) -> Floats:
    if reading.scale == "logits":
        return given
    with np.errstate(divide="ignore"):
        if reading.scale == "log-probabilities":
            logarithm = np.minimum(given, 0)
            log_odds = logarithm - np.log(-np.expm1(logarithm))
        else:
            log_odds = np.log(probability) - np.log(other)
    clipped: Floats = log_odds.clip(-_BEYOND_ANY_LOGIT, _BEYOND_ANY_LOGIT)
    return clipped


def _confidence(scores: Floats, reading: ScoreReading, column: str, predicted: Ints, classes: int) -> DecodedScores:
    """With two classes, the predicted one's probability gives the other's."""
    confidence = probabilities(scores, reading.scale)[0]
    notes = (*_conversion_notes(reading), Note("confidence", {"column": column}))
    if classes != 2 or predicted.max() == classes:  # no valid answer gives neither class a probability
        return DecodedScores(confidence=confidence, notes=notes)
    is_predicted = predicted == np.arange(2)[:, None]
    both = np.where(is_predicted, confidence, complement(confidence))
    return DecodedScores(scores=both, kind="probability", notes=notes)
