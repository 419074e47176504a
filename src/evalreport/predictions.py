"""Checked predictions: what reading hands to analysis."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from evalreport.results import Finding, Input

if TYPE_CHECKING:
    import pyarrow as pa

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Categories:
    """One name for each row, as an index into `names`. Every name occurs."""

    codes: Ints
    names: tuple[str, ...]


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
    ids: "pa.Array | pa.ChunkedArray | None" = None  # strings, as in the file
    slices: dict[str, Categories] = field(default_factory=dict)
    groups: Ints | None = None  # codes from 0, each of which occurs
    findings: tuple[Finding, ...] = ()  # from the data checks

    @property
    def rows(self) -> int:
        return len(self.truth)
