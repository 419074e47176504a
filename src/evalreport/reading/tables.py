"""The steps from a table to its cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec import structs

from evalreport.core.cases import Cases
from evalreport.core.errors import UsageError, public
from evalreport.core.findings import Finding
from evalreport.core.options import ReadingOptions
from evalreport.core.options.labels import MULTI_CLASS
from evalreport.core.schema import LabelCells, Schema
from evalreport.core.study import CasesByKey, Key
from evalreport.decoding.cases import decode
from evalreport.decoding.join import unpredicted, with_truth
from evalreport.decoding.leaks import leaking_rows, with_leaks
from evalreport.decoding.study import rows_by_part
from evalreport.decoding.values import read_values
from evalreport.reading.label_truth_file import with_true_labels
from evalreport.reading.multilabel import read_labels
from evalreport.schema.count_tables import refuse_counts
from evalreport.schema.label_cells import find_label_cells
from evalreport.schema.layout import Layout, Values
from evalreport.schema.meaning import find_schema
from evalreport.schema.multilabel.columns import find_label_columns
from evalreport.schema.other_tasks import refuse_other_tasks
from evalreport.schema.questions import naming_roles
from evalreport.schema.roles import find_roles
from evalreport.schema.truth_file import find_truth_join
from evalreport.sources.filters import filtered, rows_meeting
from evalreport.sources.table import Table


def read_table(table: Table, options: ReadingOptions, answers: Table | None = None) -> CasesByKey:
    """The cases in a table whose roles are to be found. `answers` is the table of --truth-file."""
    if options.truth_from_folder and (options.truth or answers):
        raise UsageError(public("--truth-from-folder cannot be used with --truth or --truth-file."))
    left_out: list[Finding] = []
    if answers:
        table, options, left_out = with_true_labels(table, answers, options) or _joined(table, answers, options)
    parts = _read_rows(filtered(table, options), [table, *filter(None, [answers])], options)
    for finding in left_out:
        parts = {key: _counting_out(cases, finding) for key, cases in parts.items()}
    return parts


def _read_rows(table: Table, whole_tables: Sequence[Table], options: ReadingOptions) -> CasesByKey:
    label_columns = find_label_columns(table, options)
    if label_columns is not None:
        return read_labels(label_columns, options, whole_tables)
    layout = find_roles(table, options)
    leaks = leaking_rows(layout, whole_tables, options.group)
    with naming_roles(layout):
        refuse_counts(layout)
        parts = read_layout(layout, options)
    return {key: with_leaks(cases, leaks) for key, cases in parts.items()}


def _joined(table: Table, answers: Table, options: ReadingOptions) -> tuple[Table, ReadingOptions, list[Finding]]:
    """The table with its truth, options that name it, and a finding on the answers that have no prediction.

    An answer that --where leaves out needs no prediction, and may have the id of one that it keeps.
    """
    own_criteria = [criterion for criterion in options.where if answers.find(criterion.column)]
    is_wanted = rows_meeting(answers, own_criteria, options.date_order)
    join = find_truth_join(table, answers, options)
    if not join.answer_ids.is_unique():
        answers, is_wanted = answers.subset(is_wanted), is_wanted[is_wanted]
        join = find_truth_join(table, answers, options)
    table, is_unpredicted = with_truth(table, answers, join)
    is_unpredicted &= is_wanted
    left_out = []
    if is_unpredicted.any():
        left_out.append(unpredicted(table, answers, is_unpredicted, options.skip_incomplete))
    return table, replace(options, truth=join.truth_name), left_out


def read_layout(layout: Layout, options: ReadingOptions, roundoff: float = 0.0) -> CasesByKey:
    """The cases in a table whose roles are known. `roundoff` is the precision of half-precision scores."""
    refuse_other_tasks(
        layout, bool(options.classes), takes_any_answer=bool(options.invalid), allows_lists=options.task == MULTI_CLASS
    )
    cells = find_label_cells(layout, options)
    options = options.as_read()
    return read_parts(layout, cells, options, lambda values: find_schema(values, cells, options, roundoff))


def read_parts(
    layout: Layout, cells: LabelCells, options: ReadingOptions, schema_of: Callable[[Values], Schema]
) -> CasesByKey:
    """Each set and run is decoded and checked apart, but by the Schema of the whole table."""
    parts = rows_by_part(layout)
    if parts or options.mistakes:
        layout = replace(layout, table=replace(layout.table, is_read_once=False))
    values = read_values(layout, cells, options.skip_incomplete)
    schema = schema_of(values)
    if not parts:
        return {Key(): decode(schema, values)}
    del values
    decoded = {}
    for key, rows in parts.items():
        decoded[key] = decode(schema, read_values(layout.subset(rows), cells, options.skip_incomplete))
    return decoded


def _counting_out(cases: Cases, finding: Finding) -> Cases:
    excluded = cases.input.excluded_rows + (finding.count or 0)
    source = structs.replace(cases.input, excluded_rows=excluded)
    return replace(cases, input=source, findings=(*cases.findings, finding))


def with_hash(parts: CasesByKey, digest: str) -> CasesByKey:
    """The cases with their input's hash, which is worked out while they are read."""
    return {key: replace(cases, input=structs.replace(cases.input, sha256=digest)) for key, cases in parts.items()}
