"""The cells of a multi-label table become checked `LabelCases`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.cases import ScoreKind
from evalreport.core.errors import InputError, message, public
from evalreport.core.multilabel import LabelMatrix, label_matrix, matrix_of_cases
from evalreport.core.options.labels import UnknownLabels
from evalreport.core.parallel import map_columns
from evalreport.core.provenance import Note
from evalreport.core.scales import OVERSHOOT, in_unit_range, probabilities
from evalreport.schema.multilabel import tags
from evalreport.schema.multilabel.families import Family, flag_of
from evalreport.sources.column import Coded, Column
from evalreport.sources.limits import MOST_CLASSES
from evalreport.sources.table import Table
from evalreport.words import labels

_ABSENT, _PRESENT, _UNCERTAIN, _BLANK, _STRAY = range(5)
_KINDS = {"0": _ABSENT, "1": _PRESENT, "-1": _UNCERTAIN, "": _BLANK}


@dataclass(frozen=True)
class Marks:
    """The labels that some columns give each row."""

    present: LabelMatrix
    unknown: LabelMatrix
    gaps: dict[Column, Bools]  # each column's rows that lack a usable value
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class LabelScores:
    """A row of scores for each label."""

    scores: Floats
    kind: ScoreKind
    ranks: Floats | None = None
    notes: tuple[Note, ...] = ()


def true_flags(table: Table, family: Family, policy: UnknownLabels | None) -> Marks:
    """The truth in a column for each label. A blank or -1 is refused unless the policy says what it is."""
    policy = policy or UnknownLabels()
    treatments = {_BLANK: policy.blank, _UNCERTAIN: policy.uncertain}
    counts = dict.fromkeys(treatments, 0)
    present, unknown = [], []
    for column, kinds in zip(family.columns, map_columns(_kinds, family.columns, table.rows), strict=True):
        is_present, is_unknown = kinds == _PRESENT, np.zeros(table.rows, bool)
        if kinds.max(initial=0) == _STRAY:
            cell = table.place(column, int(kinds.argmax()))
            raise table.error(message("{cell} is neither 0 nor 1, as a label's truth must be.", cell=cell))
        for kind, treatment in treatments.items():
            is_of_kind = kinds == kind
            counts[kind] += int(np.count_nonzero(is_of_kind))
            if treatment is None and is_of_kind.any():
                raise _unknown(table, column, int(is_of_kind.argmax()), kind)
            if treatment == "positive":
                is_present |= is_of_kind
            elif treatment == "skip":
                is_unknown |= is_of_kind
        present.append(np.flatnonzero(is_present))
        unknown.append(np.flatnonzero(is_unknown))
    notes = []
    for kind, name in ((_BLANK, "blank"), (_UNCERTAIN, "uncertain")):
        if counts[kind]:
            notes.append(Note(f"{name}-labels-{treatments[kind]}", {"count": counts[kind]}))
    return Marks(matrix_of_cases(present, table.rows), matrix_of_cases(unknown, table.rows), {}, tuple(notes))


def predicted_flags(table: Table, family: Family) -> Marks:
    """The predictions in a column for each label."""
    present, gaps = [], {}
    for column, kinds in zip(family.columns, map_columns(_kinds, family.columns, table.rows), strict=True):
        present.append(np.flatnonzero(kinds == _PRESENT))
        if kinds.max(initial=0) > _PRESENT:
            gaps[column] = kinds > _PRESENT
    matrix = matrix_of_cases(present, table.rows)
    return Marks(matrix, _empty_like(matrix), gaps)


def _kinds(column: Column) -> Ints:
    coded = column.coded()
    kinds = []
    for key in map(flag_of, coded.texts):
        kinds.append(_KINDS.get(key, _BLANK if labels.may_be_missing(key) else _STRAY))
    return np.array(kinds, np.int8)[coded.codes]


def _empty_like(matrix: LabelMatrix) -> LabelMatrix:
    nothing = np.empty(0, np.intp)
    return label_matrix(nothing, nothing, matrix.shape)


def _unknown(table: Table, column: Column, row: int, kind: int) -> InputError:
    return table.error(
        message(
            "{cell} is {value}, so that label's truth is not known.\nSay what such cells are: --unknown-labels skip "
            "(left out for that label alone), negative or positive; or each apart: --unknown-labels "
            "blank=negative,-1=skip.",
            cell=table.place(column, row),
            value=public("blank" if kind == _BLANK else "-1"),
        )
    )


class _ParsedTags(NamedTuple):
    """The tags in a column's distinct cells. The two arrays have an entry for each tag of each such cell."""

    coded: Coded
    distinct: list[str]  # tags, as they are written
    codes: Ints  # places among those
    cells: Ints

    @classmethod
    def of(cls, column: Column, separator: str | None) -> _ParsedTags:
        coded = column.coded()
        code_of: defaultdict[str, int] = defaultdict(count().__next__)
        codes: list[int] = []
        sizes = []
        for text in coded.texts:
            in_cell = tags.tags_in(text, separator)
            codes.extend(map(code_of.__getitem__, in_cell))
            sizes.append(len(in_cell))
        return cls(coded, list(code_of), np.array(codes, np.intp), np.arange(len(sizes)).repeat(sizes))


class TagReader:
    """Columns of tags, each distinct cell of which is parsed once. Tags that differ in letter case alone are one."""

    def __init__(self, table: Table, columns: Sequence[Column], separator: str | None) -> None:
        self._table = table
        self._tags = {column: _ParsedTags.of(column, separator) for column in columns}

    def occurring(self, columns: Sequence[Column]) -> list[str]:
        """Every tag of these columns, in their natural order."""
        spellings: dict[str, str] = {}
        for column in columns:
            for tag in self._tags[column].distinct:
                spellings.setdefault(labels.folded(tag), labels.spelling(tag))
        if len(spellings) > MOST_CLASSES:
            cause = f"it has {len(spellings):,} different tags, and the limit is {MOST_CLASSES:,}."
            raise self._table.error(public(f"{cause}\nList the labels to evaluate with --classes."))
        return sorted(spellings.values(), key=labels.natural_order)

    def marks(self, family: Family, names: Sequence[str]) -> Marks:
        """Tags that are none of `names` are counted in a note. Among cells in brackets, a blank one is no list."""
        matrices, gaps, left_out = [], {}, 0
        for column in family.columns:
            coded, distinct, codes, cell_of_tag = self._tags[column]
            label_of_tag = _places(distinct, names)[codes]
            is_listed = label_of_tag >= 0
            left_out += int(coded.counts()[cell_of_tag[~is_listed]].sum())
            shape = len(names), len(coded.texts)
            by_cell = label_matrix(label_of_tag[is_listed], cell_of_tag[is_listed], shape)
            matrices.append(by_cell[:, coded.codes])
            if all(tags.is_bracketed(text) for text in coded.texts if text) and any(coded.texts):
                gaps[column] = coded.where(not text for text in coded.texts)
        present = sum(matrices[1:], start=matrices[0])
        notes = (Note("unlisted-tags", {"count": left_out}),) if left_out else ()
        return Marks(present, _empty_like(present), gaps, notes)


def _places(written: Sequence[str], names: Sequence[str]) -> Ints:
    """Each tag's label, or -1."""
    by_folded = {labels.folded(name): place for place, name in enumerate(names)}
    by_loose = {labels.loose(name): place for place, name in enumerate(names)}
    return np.array(
        [by_folded.get(labels.folded(tag), by_loose.get(labels.loose(tag), -1)) for tag in written], np.intp
    )


def numbers_in(table: Table, family: Family) -> tuple[Floats, dict[Column, Bools]]:
    """The numbers in a column for each label, and each column's rows that have none."""
    numbers, with_gaps = table.numbers_of(family.columns, spared=set(family.columns))
    gaps = {}
    for index in with_gaps:
        is_gap = ~np.isfinite(numbers[index])
        gaps[family.columns[index]] = is_gap
        numbers[index, is_gap] = 0
    return numbers, gaps


def scaled(table: Table, family: Family, numbers: Floats, stated: str | None) -> LabelScores:
    """The numbers as probabilities, unless they are raw. Logits pass through the sigmoid, label by label."""
    if stated == "raw":
        return LabelScores(numbers, "raw")
    if stated == "logit" or (stated is None and family.wording.says("logit")):
        scores = probabilities(numbers.reshape(1, -1), "logits").reshape(numbers.shape)
        return LabelScores(scores, "probability", ranks=numbers, notes=(Note("label-logits"),))
    if in_unit_range(numbers):
        return LabelScores(probabilities(numbers, "probabilities"), "probability")
    says_percent = "%" in family.columns[0].name or not {"percent", "pct"}.isdisjoint(family.wording.words)
    if says_percent and in_unit_range(numbers / 100):
        return LabelScores(probabilities(numbers, "percentages"), "probability", notes=(Note("label-percentages"),))
    is_outside = (numbers < -OVERSHOOT) | (numbers > 1 + OVERSHOOT)
    row = int(is_outside.any(axis=0).argmax())
    label = int(is_outside[:, row].argmax())
    raise table.error(
        message(
            "{cell} holds {score:g}, which is not a probability.\nMend the cell, or say what the scores are: "
            "--score-type logit (the sigmoid is applied) or raw (ranking only).",
            cell=table.place(family.columns[label], row),
            score=numbers[label, row],
        )
    )


def incomplete(table: Table, gaps: dict[Column, Bools], is_incomplete: Bools) -> InputError:
    """The error for rows that lack an output."""
    row = int(is_incomplete.argmax())
    column = next(column for column, rows in gaps.items() if rows[row])
    return table.error(
        message(
            "{cell} holds no usable value. In all, {count:,} of the rows are incomplete.\n"
            "Fill it in, or leave such rows out with --skip-incomplete, which may flatter the model.",
            cell=table.place(column, row),
            count=int(is_incomplete.sum()),
        )
    )
