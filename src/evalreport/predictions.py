"""Checked predictions: what reading hands to analysis."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from evalreport.results import Finding, Input

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]


class Texts(Protocol):
    """One string for each row, left in the reader's compact form until some are asked for."""

    def subset(self, rows: Ints) -> Self: ...

    def strings(self) -> list[str]: ...


@dataclass(frozen=True)
class Categories:
    """One name for each row, as an index into `names`. Every name occurs."""

    codes: Ints
    names: tuple[str, ...]

    def subset(self, rows: Ints) -> "Categories":
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Categories(codes, tuple(self.names[index] for index in present))


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Every array has one entry for each evaluated row, and holds no NaN or infinity.

    `scores` has a contiguous row for each class, so its shape is (classes, rows). With two classes a lone probability
    or confidence fills both rows (p and 1 - p), and so does a lone raw score (s and -s).
    """

    input: Input
    classes: tuple[str, ...]
    truth: Ints  # indices into `classes`
    predicted: Ints | None  # None only for a lone raw score with no threshold
    row_numbers: Ints  # as a spreadsheet shows them; from 0 for arrays
    scores: Floats | None = None
    score_kind: Literal["probability", "unnormalised", "raw"] | None = None
    confidence: Floats | None = None  # the predicted class's probability, where `scores` cannot be had from it
    positive: int | None = None
    threshold: float | None = None  # where one made the predictions
    ordinal: bool = False
    grades: Ints | None = None  # each class's place on an ordinal scale that has gaps; else they are evenly spaced
    ids: Texts | None = None
    slices: dict[str, Categories] = field(default_factory=dict)
    groups: Ints | None = None  # codes from 0, each of which occurs
    findings: tuple[Finding, ...] = ()  # from the data checks

    @property
    def rows(self) -> int:
        return len(self.truth)

    @property
    def focus(self) -> int | None:
        """With two classes, the one whose score is judged: the positive class, else the second."""
        if len(self.classes) != 2:
            return None
        return 1 if self.positive is None else self.positive

    def subset(self, rows: Ints) -> "Predictions":
        """The given rows, in that order."""
        return replace(
            self,
            truth=self.truth[rows],
            predicted=None if self.predicted is None else self.predicted[rows],
            row_numbers=self.row_numbers[rows],
            scores=None if self.scores is None else self.scores.take(rows, axis=1),
            confidence=None if self.confidence is None else self.confidence[rows],
            ids=None if self.ids is None else self.ids.subset(rows),
            slices={name: column.subset(rows) for name, column in self.slices.items()},
            groups=None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1],
        )


def top_class(scores: Floats) -> Ints:
    """The first class with each row's highest score. `argmax` along this axis would copy the whole matrix."""
    highest = scores.max(axis=0)
    top = np.zeros(scores.shape[1], np.intp)
    for index in reversed(range(len(scores))):
        np.putmask(top, scores[index] == highest, index)
    return top


def score_of(scores: Floats, labels: Ints) -> Floats:
    """Each row's score for the class that `labels` gives it."""
    return scores[labels, np.arange(len(labels))]
