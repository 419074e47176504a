"""What a comparison of models on the same cases found."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from evalreport.results.curves import Counts
from evalreport.results.document import FORMAT, Document
from evalreport.results.metric import Difference
from evalreport.results.presentation import Presentation
from evalreport.results.result import Result

# Why a metric decides: it is the usual one, one class has most of the cases, nobody chose a threshold, or --primary.
Choice = Literal["usual", "lopsided", "no-threshold", "primary"]


class Changes(Struct, frozen=True):
    """From model A to model B: how many rows B mends (A wrong, B right) and breaks, and the first few of each."""

    mended: int
    broken: int
    mended_rows: Counts
    broken_rows: Counts
    # The files of those rows, where several were read as one table.
    mended_files: tuple[str, ...] | None = None
    broken_files: tuple[str, ...] | None = None


class Verdict(Struct, frozen=True):
    """Which model is best, and whether clearly."""

    metric: str
    leader: str  # the model with the best value
    level_with: tuple[str, ...]  # models that are not clearly worse; where there are any, there is no clear winner
    choice: Choice = "usual"


class Comparison(Document, frozen=True, kw_only=True):
    """Each model's whole result, and the differences between them."""

    format: int = FORMAT
    version: str
    created: str
    level: float
    models: dict[str, Result]
    differences: dict[str, dict[str, dict[str, Difference]]]  # A, then B, then the metric; A was given first
    changes: dict[str, dict[str, Changes]]
    verdict: Verdict | None  # None where the models share no metric
    reference: str | None = None  # the model to beat
    presentation: Presentation = Presentation()

    @property
    def passed(self) -> bool:
        """Whether every model meets every requirement."""
        return all(model.passed for model in self.models.values())

    def difference(self, first: str, second: str, key: str) -> Difference | None:
        """The first model's value less the second's, in either order. None for a metric that was not compared."""
        if second in self.differences.get(first, {}):
            return self.differences[first][second].get(key)
        stored = self.differences[second][first].get(key)
        if stored is None:
            return None
        return _negated(stored)

    def changes_between(self, old: str, new: str) -> Changes | None:
        """What going from one model to the other mends and breaks, in either order."""
        if new in self.changes.get(old, {}):
            return self.changes[old][new]
        back = self.changes.get(new, {}).get(old)
        if back is None:
            return None
        return Changes(
            back.broken, back.mended, back.broken_rows, back.mended_rows, back.broken_files, back.mended_files
        )

    def is_clear(self, difference: Difference | None) -> bool:
        """Whether a difference is beyond chance, allowing for the number of pairs of models."""
        if difference is None or difference.p_adjusted is None:
            return False
        return difference.p_adjusted < 1 - self.level

    def clearly_better(self, first: str, second: str, key: str, is_higher_better: bool) -> str | None:
        """The one of two models that is better on a metric beyond chance, if either is."""
        difference = self.difference(first, second, key)
        if difference is None or difference.value is None or not self.is_clear(difference):
            return None
        is_first_higher = difference.value > 0
        return first if is_first_higher == is_higher_better else second


def _negated(difference: Difference) -> Difference:
    def minus(number: float | None) -> float | None:
        return None if number is None else 0.0 - number

    return replace(
        difference,
        value=minus(difference.value),
        low=minus(difference.high),
        high=minus(difference.low),
        low_adjusted=minus(difference.high_adjusted),
        high_adjusted=minus(difference.low_adjusted),
    )
