"""What the numbers in the score columns are, and their conversion to probabilities."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evalreport.errors import InputError
from evalreport.options import ReadingOptions
from evalreport.predictions import Floats, Ints, top_class
from evalreport.reading.classes import Classes
from evalreport.reading.labels import listed
from evalreport.reading.score_columns import Block, class_named, loose
from evalreport.reading.table import Column, Table
from evalreport.results import EXAMPLES, Finding, Note

_OVERSHOOT = 1e-6  # float32 arithmetic leaves probabilities a hair outside [0, 1]
_FOLLOWS = 0.95


@dataclass
class Scored:
    scores: Floats | None = None
    kind: Literal["probability", "unnormalised", "raw"] | None = None
    confidence: Floats | None = None
    positive: int | None = None
    notes: list[Note] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def _in_unit_range(scores: Floats) -> bool:
    return bool(scores.min() >= -_OVERSHOOT and scores.max() <= 1 + _OVERSHOOT)


def _out_of_range(table: Table, columns: tuple[Column, ...], scores: Floats, advice: str) -> InputError:
    outside = (scores < -_OVERSHOOT) | (scores > 1 + _OVERSHOOT)
    row = int(outside.any(axis=0).argmax())
    place = int(outside[:, row].argmax())
    return table.error(
        f"{table.place(columns[place], row)} holds {scores[place, row]:g}, which is not a probability.\n{advice}"
    )


def read_block(table: Table, block: Block, scores: Floats, told: str | None, roundoff: float = 0.0) -> Scored:
    """Converts `scores` in place. `roundoff` is the precision of a type narrower than its decimals suggest."""
    if told == "confidence":
        raise table.error(f"--score-type confidence takes one column, not {len(block.columns)}. Name it with --scores.")
    is_fractions = _in_unit_range(scores)
    conversion = None
    if told == "logit" or (told is None and block.wording.says("logit") and not (is_fractions and _sums_to(scores, 1))):
        conversion = "logits"
    elif told != "raw" and not is_fractions:
        if scores.min() >= 0 and (_sums_to(scores, 100) or (scores.max() <= 100 and _says_percent(block.columns[0]))):
            conversion = "percentages"
        elif scores.max() <= _OVERSHOOT and _sums_to(np.exp(scores[:, :1000]), 1):
            conversion = "log-probabilities"
        elif table.file is not None or told:
            advice = (
                "Mend the cell, or say what the scores are: --score-type logit (softmax is applied) or raw "
                "(ranking only)."
            )
            raise _out_of_range(table, block.columns, scores, advice)
        else:
            told = "raw"
    if told == "raw":
        return Scored(np.nan_to_num(scores, copy=False), "raw", notes=[Note("raw-scores")])
    if conversion == "percentages":
        scores /= 100
    elif conversion:
        if conversion == "logits":
            scores -= scores.max(axis=0)
        np.exp(scores, out=scores)
        if conversion == "logits":
            scores /= scores.sum(axis=0)
    scores.clip(0, 1, out=scores)
    scored = Scored(scores, "probability", notes=[Note(conversion)] if conversion else [])
    totals = scores.sum(axis=0)
    if abs(totals - 1).max() > 0.001:
        # The rounding of a logarithm does not show in the decimals of its exponential.
        allowed = 0.05 if conversion == "log-probabilities" else max(_rounding_allowance(scores), roundoff)
        if len(off := np.flatnonzero(abs(totals - 1) > allowed + 1e-12)):
            scored.kind = "unnormalised"
            params = {"lowest": float(totals.min()), "highest": float(totals.max())}
            scored.findings.append(
                Finding(
                    "scores-not-normalised",
                    "warning",
                    len(off),
                    tuple(table.row_numbers[off[:EXAMPLES]].tolist()),
                    params,
                )
            )
    return scored


def _sums_to(scores: Floats, whole: float) -> bool:
    return bool(np.median(abs(scores.sum(axis=0) / whole - 1)) <= 0.05 and scores.max() <= whole * (1 + _OVERSHOOT))


def _says_percent(column: Column) -> bool:
    return "%" in column.name or not {"percent", "pct", "百分比"}.isdisjoint(column.header.words)


def _rounding_allowance(scores: Floats) -> float:
    """Half a unit of the last decimal for each class, from 0.001 to 0.05."""
    for decimals in range(1, 8):
        if all(abs(column - column.round(decimals)).max() < 1e-7 * 0.5 for column in scores):
            return min(max(len(scores) * 0.5 * 10.0**-decimals, 0.001), 0.05)
    return 0.001


def read_lone(
    table: Table,
    column: Column,
    values: Floats,
    classes: Classes,
    predicted: Ints | None,
    positive: int | None,
    options: ReadingOptions,
) -> Scored:
    """One score for each row: a class's, or the confidence in the prediction. The truth is never consulted."""
    told, words = options.score_type, column.header
    values, is_probability, notes = _lone_values(table, column, values, told)
    named = class_named(
        column,
        {loose(name) for name in classes.names} | {loose(alias) for alias in "01" if classes.find(alias) is not None},
    )
    owner = None if named is None or told == "confidence" else classes.find(named)
    # A confidence is at least 1/K, give or take its rounding.
    could_be_confidence = is_probability and values.min() >= 1 / len(classes) - 0.005 * (len(classes) > 2)
    says_confidence = words.says("confidence", "highest") or {"prediction", "score"} <= words.meanings
    is_incidental = not (words.is_plain or named or told or options.scores or predicted is None)

    def refuse(cause: str) -> Scored:
        if is_incidental:
            return Scored(positive=positive)
        raise table.error(
            f"it is not clear what the column {column.name!r} measures: {cause}.\n"
            "Use --score-type confidence if it is the "
            "probability of the predicted class, or else --score-type probability with --positive CLASS."
        )

    if told == "confidence":
        is_confidence = True
    elif len(classes) != 2:
        if owner is None and is_probability and not could_be_confidence and not told:
            return refuse(f"it falls under 1/{len(classes)}, which the top score of {len(classes)} classes cannot")
        if owner is not None or told or not is_probability or is_incidental:
            if predicted is None or told or options.scores:
                raise table.error(
                    f"one score, {column.name!r}, cannot rank {len(classes)} classes ({listed(classes.names)}).\n"
                    "Give a column for each with --scores, or both of two with --classes."
                )
            return Scored(positive=positive)
        is_confidence = True
    else:
        rises_with = _class_followed(values, predicted)
        is_constant = predicted is None or predicted.min() == predicted.max()
        is_confidence = (
            could_be_confidence
            and owner is None
            and not told
            and (says_confidence or not (is_constant or rises_with is not None))
        )
        if is_incidental and rises_with is None:
            return Scored(positive=positive)
        if owner is None and not is_confidence:
            if rises_with is None and not is_constant and not told:
                return refuse("it does not follow the predictions, and it is not always 0.5 or more")
            if is_constant and predicted is not None and could_be_confidence and not told and predicted[0] != positive:
                return refuse("every prediction is the same, and it is always 0.5 or more")
            owner = positive if rises_with is None else rises_with
            if owner is None:
                raise table.error(
                    f"{column.name!r} is the score of one class, but of which? Choose from {listed(classes.names)} "
                    "with --positive."
                )

    if is_confidence:
        if predicted is None:
            raise table.error(
                f"{column.name!r} reads as the confidence in a prediction, but no column holds predictions.\n"
                "Name one with --prediction, or use --score-type probability with --positive CLASS."
            )
        notes.append(Note("confidence", {"column": column.name}))
        if len(classes) != 2:
            return Scored(confidence=values, notes=notes)
        both = np.array([np.where(predicted == index, values, _complement(values)) for index in (0, 1)])
        return Scored(both, "probability", values, positive, notes)
    assert owner is not None
    both = np.array([values, _complement(values) if is_probability else -values][:: -1 if owner else 1])
    notes.append(
        Note(
            "lone-score" if is_probability else "lone-raw-score", {"column": column.name, "name": classes.names[owner]}
        )
    )
    return Scored(
        both, "probability" if is_probability else "raw", None, owner if positive is None and named else positive, notes
    )


def _complement(values: Floats) -> Floats:
    """1 - p. Short decimals stay short, so that 1 - 0.9 ties with 0.1 and reaches a threshold of 0.1."""
    complement = 1 - values
    return np.where(values == values.round(10), complement.round(10), complement)


def _lone_values(table: Table, column: Column, values: Floats, told: str | None) -> tuple[Floats, bool, list[Note]]:
    """The values as probabilities if they are any, and whether they are."""
    words = column.header
    if told == "raw":
        return values, False, []
    if told == "logit" or (told is None and (words.says("logit") or {"log", "odds"} <= set(words.words))):
        return np.exp(-np.logaddexp(0, -values)), True, [Note("log-odds")]
    if _in_unit_range(values):
        return values.clip(0, 1), True, []
    if told or words.says("probability", "confidence") or _says_percent(column):
        if values.min() >= 0 and values.max() <= 100 and (np.quantile(values, 0.8) > 1 or _says_percent(column)):
            return values / 100, True, [Note("percentages")]
        if values.max() <= 0:
            return np.exp(values), True, [Note("log-probabilities")]
    elif ((values < 0) | (values > 1)).mean() > 0.05:
        return values, False, []
    raise _out_of_range(table, (column,), values[None], "Mend the cell, or use --score-type logit or raw.")


def _class_followed(values: Floats, predicted: Ints | None) -> int | None:
    """The class whose predictions come with the higher scores, if the two all but part."""
    if predicted is None or predicted.min() == predicted.max():
        return None
    first, second = np.sort(values[predicted == 0]), np.sort(values[predicted == 1])
    area = (first.searchsorted(second).mean() + first.searchsorted(second, "right").mean()) / 2 / len(first)
    return 1 if area > _FOLLOWS else 0 if area < 1 - _FOLLOWS else None


def decide(
    table: Table, scored: Scored, is_lone: bool, threshold: float | None, classes: Classes
) -> tuple[Ints | None, float | None]:
    """Predictions from the scores, and the threshold that made them."""
    if threshold is None and not is_lone:
        assert scored.scores is not None
        scored.notes.append(Note("top-score"))
        return top_class(scored.scores), None
    if threshold is None and scored.kind == "raw":
        return None, None
    if scored.scores is None or len(classes) != 2:
        raise table.error("--threshold needs two classes and their scores.")
    if scored.positive is None:
        raise table.error(
            f"--threshold needs to know the positive class. Choose from {listed(classes.names)} with --positive."
        )
    threshold = 0.5 if threshold is None else threshold
    if scored.kind != "raw" and not 0 <= threshold <= 1:
        raise table.error(
            f"--threshold {threshold:g} is not between 0 and 1, and the scores are read as probabilities."
        )
    scored.notes.append(Note("threshold", {"threshold": threshold, "name": classes.names[scored.positive]}))
    return np.where(scored.scores[scored.positive] >= threshold, scored.positive, 1 - scored.positive), threshold
