"""The steps from a multi-label table to its cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from evalreport.core.arrays import Bools
from evalreport.core.cases import Metadata
from evalreport.core.errors import UsageError, public
from evalreport.core.findings import INCOMPLETE_ROWS, UNLABELLED_ROWS, Finding
from evalreport.core.multilabel import LabelCases, count_by_case
from evalreport.core.options import ReadingOptions, flag
from evalreport.core.provenance import EXAMPLES, Input, Note
from evalreport.core.schema import Evidence, Use
from evalreport.core.study import CasesByKey, Key
from evalreport.decoding import checks, multilabel
from evalreport.decoding.cases import column_roles, groups_in
from evalreport.decoding.descriptions import described
from evalreport.decoding.leaks import leaking_rows, with_leaks
from evalreport.decoding.multilabel import LabelScores, Marks, TagReader
from evalreport.decoding.study import rows_by_part, with_study_columns
from evalreport.schema.classes import ClassList
from evalreport.schema.descriptions import find_context
from evalreport.schema.id_column import find_id
from evalreport.schema.layout import Layout, RoleSheet, Values
from evalreport.schema.multilabel.families import Family
from evalreport.schema.multilabel.outputs import LabelColumns, one_model, refuse_lacking
from evalreport.schema.multilabel.tags import NO_FINDING
from evalreport.schema.patients import assign_patients
from evalreport.schema.pooling import pooled_rows
from evalreport.schema.study_columns import refuse_unstated_weights, unstated_folds
from evalreport.sources.column import Coded, Column
from evalreport.sources.limits import MOST_SCORES
from evalreport.sources.paths import folders
from evalreport.sources.table import Table

# Options that take each case to have one class, and what to do in their place.
_FOR_ONE_CLASS = {
    "positive": "every label is a positive class",
    "ordinal": "labels have no order",
    "merge": "the probabilities of labels do not add up",
    "invalid": "an empty prediction is a valid one, and --classes leaves other tags out",
}


@dataclass(frozen=True)
class _Cells:
    """What the label columns hold, in every row of the table."""

    names: Sequence[str]
    truth: Marks
    predicted: Marks | None
    scores: LabelScores | None
    gaps: dict[Column, Bools]


def read_labels(columns: LabelColumns, options: ReadingOptions, whole_tables: Sequence[Table] = ()) -> CasesByKey:
    """The cases of each set and run. `whole_tables` still have the rows that --where left out."""
    _refuse_meaningless(options)
    table = columns.table
    prediction, scores = one_model(columns)
    cells = _cells(columns, prediction, scores, options)
    layout = _layout(table, {"truth": columns.truth, "prediction": prediction, "score": scores}, options)
    is_unlabelled, is_incomplete = _unusable_rows(layout, cells, options.skip_incomplete)
    is_usable = ~(is_unlabelled | is_incomplete)

    whole = _bare_cases(columns, layout, cells, is_listed=bool(scores or columns.truth.names or options.classes))
    if scores is not None:
        whole = replace(whole, score_precision=scores.columns[0].precision)
    leaks = leaking_rows(layout, whole_tables, options.group)
    parts: CasesByKey = {}
    for key, is_in_part in (rows_by_part(layout) or {Key(): np.ones(table.rows, bool)}).items():
        kept = is_in_part & is_usable
        if not kept.any():
            raise table.error(public("no rows are left with both a truth and a prediction."))
        cases = whole if kept.all() else whole.subset(np.flatnonzero(kept))
        left_out = (
            *checks.about_rows(UNLABELLED_ROWS, is_unlabelled & is_in_part, table),
            *checks.about_rows(INCOMPLETE_ROWS, is_incomplete & is_in_part, table),
        )
        parts[key] = with_leaks(_described(cases, layout.subset(kept), left_out, options), leaks)
    return parts


def _refuse_meaningless(options: ReadingOptions) -> None:
    chosen = options.chosen()
    for name, reason in _FOR_ONE_CLASS.items():
        if name in chosen:
            raise UsageError(public(f"{flag(name)} has no meaning for a multi-label table: {reason}."))
    if options.score_type == "confidence":
        raise UsageError(public("--score-type confidence has no meaning for a multi-label table."))


def _cells(columns: LabelColumns, prediction: Family | None, scores: Family | None, options: ReadingOptions) -> _Cells:
    table = columns.table
    sides = list(filter(None, [columns.truth, prediction]))
    tag_columns = [column for side in sides if side.names is None for column in side.columns]
    reader = TagReader(table, tag_columns, columns.separator)
    by_label = next((side for side in (*sides, scores) if side is not None and side.names is not None), None)
    if by_label is None:
        names = options.classes or reader.occurring(tag_columns)
    else:
        names = by_label.names or ()
        if not options.classes:
            occurring = [tag for tag in reader.occurring(tag_columns) if tag.casefold() not in NO_FINDING]
            refuse_lacking(table, by_label, occurring)
    if len(names) < 2:
        raise table.error(public("a multi-label table needs two labels or more. One label is two classes."))

    if columns.truth.names is None:
        truth = reader.marks(columns.truth, names)
    else:
        truth = multilabel.true_flags(table, columns.truth, options.unknown_labels)
    predicted, label_scores, gaps = None, None, {}
    if prediction is not None:
        is_tags = prediction.names is None
        predicted = reader.marks(prediction, names) if is_tags else multilabel.predicted_flags(table, prediction)
        gaps = dict(predicted.gaps)
    if scores is not None:
        if table.rows * len(names) > MOST_SCORES:
            raise table.error(public(f"it has {table.rows * len(names):,} scores, and the limit is {MOST_SCORES:,}."))
        numbers, score_gaps = multilabel.numbers_in(table, scores)
        label_scores = multilabel.scaled(table, scores, numbers, options.score_type)
        gaps |= score_gaps
    return _Cells(names, truth, predicted, label_scores, gaps)


def _layout(table: Table, families: dict[Use, Family | None], options: ReadingOptions) -> Layout:
    sheet = RoleSheet(table)
    for use, family in families.items():
        if family is not None and family.names is not None:
            sheet.assign_by_class(use, family.columns, family.names, Evidence.CLASS_NAMES)
        elif family is not None:
            for column in family.columns:
                sheet.assign(use, column, Evidence.HEADER)
    of_labels = set(sheet.layout().columns(*families))
    sheet.assign_context(options)
    taken = of_labels.union(sheet.layout().columns("set", "fold", "run", "weight", "time"))
    free = [column for column in table.columns if column not in taken]
    if options.weight is None:
        refuse_unstated_weights(table, free)
    if options.folds is None:
        sheet.assign("fold", unstated_folds(free), Evidence.HEADER)
    sheet.assign("id", find_id(table, options, taken), Evidence.HEADER)
    assign_patients(sheet, options)
    return sheet.layout()


def _unusable_rows(layout: Layout, cells: _Cells, skip_incomplete: bool) -> tuple[Bools, Bools]:
    """The rows of which no truth is known, and those that lack an output or a group."""
    is_unlabelled = count_by_case(cells.truth.unknown) == len(cells.names)
    for is_blank in cells.truth.gaps.values():
        is_unlabelled |= is_blank
    gaps = cells.gaps | {column: column.blank() for column in layout.columns("group")}
    is_incomplete = np.zeros(layout.table.rows, bool)
    for rows in gaps.values():
        is_incomplete |= rows & ~is_unlabelled
    if is_incomplete.any() and not skip_incomplete:
        raise multilabel.incomplete(layout.table, gaps, is_incomplete)
    return is_unlabelled, is_incomplete


def _bare_cases(columns: LabelColumns, layout: Layout, cells: _Cells, is_listed: bool) -> LabelCases:
    table = columns.table
    notes = list(table.notes)
    for side in (cells.truth, cells.predicted, cells.scores):
        if side is not None:
            notes += side.notes
    if columns.is_by_position:
        notes.append(Note("by-position", {"classes": list(cells.names[:EXAMPLES])}))
    labels_at = {assignment.place: assignment.class_name for assignment in layout.roles.assignments[::-1]}
    roles = column_roles(layout, labels_at)
    cases = LabelCases(
        input=Input(file=table.file, sha256="", rows=table.rows, sheet=table.sheet, columns=roles, notes=tuple(notes)),
        classes=tuple(cells.names),
        truth=count_by_case(cells.truth.present),
        true_labels=cells.truth.present,
        unknown_labels=cells.truth.unknown,
        predicted_labels=None if cells.predicted is None else cells.predicted.present,
        are_labels_listed=is_listed,
        metadata=Metadata(row_numbers=table.row_numbers),
    )
    if cells.scores is None:
        return cases
    return replace(cases, scores=cells.scores.scores, score_kind=cells.scores.kind, ranks=cells.scores.ranks)


def _described(cases: LabelCases, layout: Layout, left_out: Sequence[Finding], options: ReadingOptions) -> LabelCases:
    """The cases with what the other columns say of them, after the checks on those. `layout` has just their rows."""
    table = layout.table
    counts = Coded(cases.truth, list(map(str, range(cases.truth.max() + 1)))).subset(np.arange(cases.rows))
    findings = [*left_out, *pooled_rows(Values(layout, counts, None, None, 0, ()))]
    ids, group = layout.column("id"), layout.column("group")
    if ids is not None and ids is not group:
        findings += checks.repeated_ids(ids, cases.truth_codes(), table)
    if ids is not None:
        findings += checks.training_paths(folders(ids), ClassList(cases.classes), table)
    metadata = Metadata(row_numbers=table.row_numbers, files=table.files, ids=ids)
    groups, on_groups = groups_in(layout)
    cases = replace(
        cases,
        input=structs.replace(cases.input, excluded_rows=sum(finding.count or 0 for finding in left_out)),
        groups=groups,
        metadata=described(metadata, find_context(layout, cases.classes, options), table),
        findings=tuple(findings),
    )
    return with_study_columns(cases.noting(*on_groups), layout)
