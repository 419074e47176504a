"""Cases that can have several labels at once. Each label is a two-class task on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array, hstack

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.cases import Cases, Metadata
from evalreport.core.task import Task

# SciPy's `csr_array` of booleans, with a row for each label and a column for each case. It is sparse, so tags among
# thousands of labels take no more room than they do in their file.
LabelMatrix = Any

_CODE_SEED = 0
_CODE_LIMIT = 2**48  # sums of so large numbers do not meet by chance, and those of all labels still fit in 64 bits


def label_matrix(labels: Ints, cases: Ints, shape: tuple[int, int]) -> LabelMatrix:
    """The matrix in which each of these cases has the label beside it."""
    return csr_array((np.ones(len(labels), bool), (labels, cases)), shape=shape)


def matrix_of_cases(by_label: Sequence[Ints], rows: int) -> LabelMatrix:
    """The matrix in which each label is had by the cases in those places, which must rise."""
    ends = np.cumsum([0, *map(len, by_label)])
    return csr_array((np.ones(ends[-1], bool), np.concatenate(by_label), ends), shape=(len(by_label), rows))


def cases_with(matrix: LabelMatrix, label: int) -> Ints:
    """The places of the cases that have the label."""
    places: Ints = matrix.indices[matrix.indptr[label] : matrix.indptr[label + 1]]
    return places


def has_label(matrix: LabelMatrix, label: int) -> Bools:
    """Whether each case has the label."""
    marks = np.zeros(matrix.shape[1], bool)
    marks[cases_with(matrix, label)] = True
    return marks


def cells_of(matrix: LabelMatrix) -> tuple[Ints, Ints]:
    """The label and the case of every mark, label by label."""
    return np.arange(matrix.shape[0]).repeat(count_by_label(matrix)), matrix.indices


def count_by_label(matrix: LabelMatrix) -> Ints:
    """How many cases have each label."""
    counts: Ints = np.diff(matrix.indptr).astype(np.int64)
    return counts


def count_by_case(matrix: LabelMatrix) -> Ints:
    """How many labels each case has."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


@dataclass(frozen=True, kw_only=True)
class LabelCases(Cases):
    """`classes` are the labels, and `scores` has a row for each, with no tie between the rows.

    `truth` is how many labels each case has. That serves the checks on the order of the cases, and as their stratum.
    """

    true_labels: LabelMatrix
    unknown_labels: LabelMatrix  # where the truth is not known, and the case is left out for that label alone
    predicted_labels: LabelMatrix | None = None  # None until a transform decides them, and for raw scores
    predicted: None = None
    label_thresholds: Floats | None = None  # where they made the predictions
    are_labels_listed: bool = True  # or else they are whichever tags occur

    @property
    def task(self) -> Task:
        return replace(super().task, has_predictions=self.predicted_labels is not None, is_multi_label=True)

    @property
    def focus(self) -> None:
        return None

    def truth_codes(self) -> Ints:
        """For each case a number, which is equal where the true labels are."""
        codes: Ints = np.random.default_rng(_CODE_SEED).integers(_CODE_LIMIT, size=len(self.classes)) @ self.true_labels
        return codes

    def with_truth(self, true_labels: LabelMatrix, unknown_labels: LabelMatrix) -> Self:
        """The same cases with another truth."""
        return replace(self, truth=count_by_case(true_labels), true_labels=true_labels, unknown_labels=unknown_labels)

    def subset(self, rows: Ints) -> Self:
        predicted = None
        if self.predicted_labels is not None:
            predicted = self.predicted_labels[:, rows]
        cases = replace(super().subset(rows), predicted_labels=predicted)
        return cases.with_truth(self.true_labels[:, rows], self.unknown_labels[:, rows])

    def as_two_classes(self, label: int) -> Cases:
        """One label's truth and scores, with the label as the positive class. It must have scores."""
        assert self.scores is not None
        scores = self.scores[label]
        opposite = -scores if self.score_kind == "raw" else 1 - scores
        return Cases(
            input=self.input,
            classes=("", self.classes[label]),
            positive=1,
            truth=has_label(self.true_labels, label).astype(np.int8),
            known=~has_label(self.unknown_labels, label) if len(cases_with(self.unknown_labels, label)) else None,
            weights=self.weights,
            groups=self.groups,
            predicted=None,
            scores=np.array([opposite, scores]),
            score_kind=self.score_kind,
            score_precision=self.score_precision,
            metadata=Metadata(row_numbers=self.metadata.row_numbers),
        )


def one_after_another(parts: Sequence[LabelCases]) -> LabelCases:
    """The same cases several times over, each time with another part's outputs, as independent rows."""
    first = parts[0]
    bare = replace(first, groups=None, metadata=Metadata(row_numbers=first.metadata.row_numbers))
    outputs: dict[str, Any] = dict.fromkeys(["scores", "ranks", "predicted_labels"])
    repeated = replace(bare, **outputs).subset(np.tile(np.arange(first.rows), len(parts)))
    for name in outputs:
        arrays = [getattr(part, name) for part in parts]
        if any(array is None for array in arrays):
            continue
        outputs[name] = hstack(arrays, format="csr") if name == "predicted_labels" else np.hstack(arrays)
    return replace(repeated, **outputs)
