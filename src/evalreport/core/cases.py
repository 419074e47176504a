"""Checked cases: what decoding makes, transforms change and analysis evaluates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self, overload

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from evalreport.core.arrays import Bools, Floats, Hashes, Ints, renumbered
from evalreport.core.errors import Message, public
from evalreport.core.features import CaseDates, OwnColumns
from evalreport.core.findings import Finding
from evalreport.core.provenance import Input, Note
from evalreport.core.scales import Precision
from evalreport.core.task import Task

ScoreKind = Literal["probability", "unnormalised", "raw"]


class Texts(Protocol):
    """One string for each case, left in the reader's compact form until some are asked for."""

    def subset(self, rows: Ints) -> Self: ...

    def strings(self) -> list[str]: ...

    def arrow(self) -> Any: ...

    def hashes(self) -> Hashes: ...

    def release(self) -> None: ...


@dataclass(frozen=True)
class Categories:
    """One name for each case, as an index into `names`. Every name occurs."""

    codes: Ints
    names: tuple[str, ...]

    def subset(self, rows: Ints) -> Categories:
        codes = self.codes[rows]
        present = np.flatnonzero(np.bincount(codes))
        return Categories(renumbered(codes), tuple(self.names[index] for index in present))

    def rows_by_name(self) -> dict[str, Ints]:
        """The places of each name's cases, in their order."""
        by_code = self.codes.argsort(kind="stable")
        ends = np.bincount(self.codes).cumsum()
        return dict(zip(self.names, np.split(by_code, ends[:-1]), strict=True))


class NumberedRows:
    """Rows that a reader can look up: by their numbers and, where several files were pooled, by their files."""

    row_numbers: Ints
    files: Categories | None

    def located(self, places: Ints) -> tuple[tuple[int, ...], tuple[str, ...] | None]:
        """The numbers of the rows in these places, and their files."""
        numbers = tuple(self.row_numbers[places].tolist())
        if self.files is None:
            return numbers, None
        return numbers, tuple(self.files.names[code] for code in self.files.codes[places].tolist())

    def row_name(self, place: int) -> Message:
        """Where a row is, for a message: `row 7`, or `row 7 of part-1.csv`."""
        return public(f"row {self.row_numbers[place]}{self._of_file(place)}")

    def _of_file(self, place: int) -> str:
        if self.files is None:
            return ""
        return f" of {self.files.names[self.files.codes[place]]}"


@dataclass(frozen=True, kw_only=True)
class Metadata(NumberedRows):
    """What is known of each case beside its truth and the model's output. No metric depends on it."""

    row_numbers: Ints  # as a spreadsheet shows them; from 0 for arrays
    files: Categories | None = None  # each case's file, where one table was made of several
    ids: Texts | None = None
    group_ids: Texts | None = None  # by which the groups of two tables can be matched
    folds: Categories | None = None
    slices: Mapping[str, Categories] = field(default_factory=dict)  # by column
    dates: CaseDates | None = None
    own_columns: OwnColumns | None = None

    def subset(self, rows: Ints) -> Metadata:
        return Metadata(
            row_numbers=self.row_numbers[rows],
            files=_part(self.files, rows),
            ids=_part(self.ids, rows),
            group_ids=_part(self.group_ids, rows),
            folds=_part(self.folds, rows),
            slices={name: column.subset(rows) for name, column in self.slices.items()},
            dates=_part(self.dates, rows),
            own_columns=_part(self.own_columns, rows),
        )


@dataclass(frozen=True, kw_only=True)
class Cases:
    """One model's outputs beside the truth. Every array has an entry for each case, and holds no NaN or infinity.

    `scores` has a contiguous row for each class, so its shape is (classes, cases). With two classes a lone probability
    or confidence fills both rows (p and 1 - p), and so does a lone raw score (s and -s).
    """

    input: Input
    classes: tuple[str, ...]
    positive: int | None = None
    ordinal: bool = False
    grades: Ints | None = None  # each class's place on an ordinal scale that has gaps; else they are evenly spaced

    truth: Ints  # indices into `classes`
    known: Bools | None = None  # the mask of the cases whose truth is known, which alone are evaluated; None for all
    weights: Floats | None = None  # positive sampling weights; None where all cases count alike
    groups: Ints | None = None  # codes from 0, each of which occurs

    # None until a transform decides them, and for a lone raw score with no threshold.
    predicted: Ints | None
    counts_invalid: bool = False  # with --invalid, under which a prediction of len(classes) is no valid answer
    scores: Floats | None = None
    score_kind: ScoreKind | None = None
    score_precision: Precision = "float64"  # the type that the input had them in
    ranks: Floats | None = None  # in the order of `scores`, where rounding to 0 or 1 has made ties among those
    confidence: Floats | None = None  # the predicted class's probability, where `scores` cannot be had from it
    threshold: float | None = None  # where one made the predictions

    metadata: Metadata
    findings: tuple[Finding, ...] = ()  # from the data checks

    @property
    def rows(self) -> int:
        return len(self.truth)

    @property
    def task(self) -> Task:
        has_probabilities = self.scores is not None and self.score_kind == "probability"
        return Task(
            classes=len(self.classes),
            has_positive=self.positive is not None,
            is_ordinal=self.ordinal,
            has_predictions=self.predicted is not None,
            has_scores=self.scores is not None,
            has_probabilities=has_probabilities,
            has_confidence=has_probabilities or (self.confidence is not None and self.predicted is not None),
            is_unnormalised=self.score_kind == "unnormalised",
        )

    @property
    def focus(self) -> int | None:
        """With two classes, the one whose score is judged: the positive class, else the second."""
        if len(self.classes) != 2:
            return None
        if self.positive is None:
            return 1
        return self.positive

    def subset(self, rows: Ints) -> Self:
        """The cases in the given places, in that order."""
        groups = _taken(self.groups, rows)
        if groups is not None:
            groups = renumbered(groups)
        return replace(
            self,
            input=structs.replace(self.input, rows=len(rows)),
            truth=self.truth[rows],
            known=_taken(self.known, rows),
            weights=_taken(self.weights, rows),
            groups=groups,
            predicted=_taken(self.predicted, rows),
            scores=_taken(self.scores, rows),
            ranks=_taken(self.ranks, rows),
            confidence=_taken(self.confidence, rows),
            metadata=self.metadata.subset(rows),
        )

    def known_only(self) -> Self:
        """Without the cases that the mask hides."""
        if self.known is None:
            return self
        return replace(self.subset(np.flatnonzero(self.known)), known=None)

    def noting(self, *notes: Note) -> Self:
        """The same cases, with more said of how they came about."""
        return replace(self, input=structs.replace(self.input, notes=(*self.input.notes, *notes)))


def _part[Subsettable: (Texts, Categories, CaseDates, OwnColumns)](
    column: Subsettable | None, rows: Ints
) -> Subsettable | None:
    if column is None:
        return None
    return column.subset(rows)


@overload
def _taken[Array: NDArray[Any]](values: Array, rows: Ints) -> Array: ...
@overload
def _taken(values: None, rows: Ints) -> None: ...
def _taken(values: NDArray[Any] | None, rows: Ints) -> NDArray[Any] | None:
    if values is None:
        return None
    taken: NDArray[Any] = values.take(rows, axis=-1)
    return taken
