"""Whether scores are probabilities, percentages, logarithms, logits or raw."""

from collections.abc import Sequence

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.core.errors import InputError, message, public
from evalreport.core.scales import OVERSHOOT, Scale, in_unit_range
from evalreport.schema.layout import Layout
from evalreport.sources.column import Column
from evalreport.sources.nested import SUM_TOLERANCE
from evalreport.words.headers import header

_CASES_EXPONENTIATED = 1000  # enough for a median
_MOST_STRAY_SCORES = 0.05  # so few outside 0 to 1 are damaged cells, and more are a raw scale
_SHARE_OF_SMALL_PERCENTAGES = 0.8  # if more than this many are 1 or less, the larger ones are damaged cells


def scale_of_class_scores(layout: Layout, scores: Floats, stated: str | None) -> Scale:
    """The scale of a column for each class. `stated` is --score-type."""
    columns = layout.columns("score")
    if stated == "confidence":
        raise layout.table.error(
            public(f"--score-type confidence takes one column, not {len(columns)}. Name it with --scores.")
        )
    if stated == "raw":
        return "raw"
    if stated == "logit":
        return "logits"
    is_fractions = in_unit_range(scores)
    is_headed_logit = stated is None and header(layout.roles.score_wording).says("logit")
    if is_headed_logit and not (is_fractions and _sums_to(scores, 1)):
        return "logits"
    if is_fractions:
        return "probabilities"
    lowest, highest = scores.min(), scores.max()
    if lowest >= 0 and (_sums_to(scores, 100) or (highest <= 100 and _says_percent(columns[0]))):
        return "percentages"
    if highest <= OVERSHOOT and _sums_to(np.exp(scores[:, :_CASES_EXPONENTIATED]), 1):
        return "log-probabilities"
    if layout.table.file is None and stated is None:
        return "raw"  # an array has no cell that could have been mistyped
    advice = "Mend the cell, or say what the scores are: --score-type logit (softmax is applied) or raw (ranking only)."
    raise _out_of_range(layout, columns, scores, advice)


def scale_of_lone_score(layout: Layout, scores: Floats, stated: str | None) -> Scale:
    """The scale of the one score column. `stated` is --score-type."""
    columns = layout.columns("score")
    words = header(layout.roles.score_wording)
    is_headed_logit = words.says("logit") or {"log", "odds"} <= set(words.words)
    if stated == "raw":
        return "raw"
    if stated == "logit" or (stated is None and is_headed_logit):
        return "logits"
    if in_unit_range(scores):
        return "probabilities"
    says_percent = _says_percent(columns[0])
    if stated or says_percent or words.says("probability", "confidence"):
        fits_percent = scores.min() >= 0 and scores.max() <= 100
        if fits_percent and (says_percent or np.quantile(scores, _SHARE_OF_SMALL_PERCENTAGES) > 1):
            return "percentages"
        if scores.max() <= 0:
            return "log-probabilities"
    elif ((scores < 0) | (scores > 1)).mean() > _MOST_STRAY_SCORES:
        return "raw"
    raise _out_of_range(layout, columns, scores, "Mend the cell, or use --score-type logit or raw.")


def _sums_to(scores: Floats, whole: float) -> bool:
    usual_miss = np.median(abs(scores.sum(axis=0) / whole - 1))
    return bool(usual_miss <= SUM_TOLERANCE and scores.max() <= whole * (1 + OVERSHOOT))


def _says_percent(column: Column) -> bool:
    return "%" in column.name or column.header.says("percent")


def _out_of_range(layout: Layout, columns: Sequence[Column], scores: Floats, advice: str) -> InputError:
    is_outside = (scores < -OVERSHOOT) | (scores > 1 + OVERSHOOT)
    row = int(is_outside.any(axis=0).argmax())
    place = int(is_outside[:, row].argmax())
    return layout.table.error(
        message(
            "{cell} holds {score:g}, which is not a probability.\n{advice}",
            cell=layout.table.place(columns[place], row),
            score=scores[place, row],
            advice=public(advice),
        )
    )
