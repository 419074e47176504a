"""From the table of predictions to the cases of the report, as a later report on that table would read them."""

import dataclasses
from collections.abc import Sequence

import pyarrow as pa

from evalreport.core.cases import Cases
from evalreport.core.files import Source
from evalreport.core.options import Options, ReadingOptions
from evalreport.core.study import CasesByKey, TuningData
from evalreport.decoding.assembly import set_called
from evalreport.decoding.descriptions import TableColumns
from evalreport.reading.stated import outputs_table, read_label_outputs, read_outputs
from evalreport.reading.studies import TuningByKey, for_tuning
from evalreport.reading.tables import with_hash
from evalreport.scoring import layout
from evalreport.scoring.inference import Scoring
from evalreport.sources.column import Column
from evalreport.sources.stores import FIRST_ROW
from evalreport.sources.table import Table


def report_options(scored: Scoring, options: Options) -> Options:
    """Options that described the data and the model are spent. The classes get their plain names, before --rename."""
    shown_names = {}
    if not scored.label_truths:
        shown_names = layout.shown_names(scored.order.names, options.merge)
    return dataclasses.replace(
        options,
        truth=None,
        id=None,
        classes=(),
        score_type=None,
        where=scored.roster.carried_criteria(),
        sheet=None,
        rename=(*shown_names.items(), *options.rename),
    )


def read_predictions(
    predictions: pa.Table, file: Source, scored: Scoring, options: Options
) -> tuple[CasesByKey, TuningByKey]:
    """The cases to evaluate, and those to tune on unless they are one of the report's sets."""
    if not scored.label_truths:
        predictions = layout.in_report_order(predictions, scored.order.names)
    table = outputs_table(predictions, file.name)
    sha256 = file.sha256()
    selection = scored.roster.selection
    if selection is None:
        return _read(table, sha256, scored, options), {}

    evaluated = _read(table.subset(selection.is_evaluated), sha256, scored, options)
    tuning_set = str(options.tune_on)
    if not selection.is_tuning.any() or set_called(tuning_set, evaluated):
        return evaluated, {}
    tuning = _read(table.subset(selection.is_tuning), sha256, scored, for_tuning(table, options))
    return evaluated, {key: TuningData(tuning_set, cases) for key, cases in tuning.items()}


def _read(table: Table, sha256: str, scored: Scoring, options: ReadingOptions) -> CasesByKey:
    roster, names = scored.roster, scored.order.names
    whole_tables = []
    if roster.selection is not None:
        whole_tables.append(roster.selection.whole_table)
    if scored.label_truths:
        parts = read_label_outputs(table, names, options, whole_tables)
    else:
        parts = read_outputs(table, len(names), options, whole_tables)
    for key, cases in parts.items():
        if options.mistakes is not None:
            cases = _with_inputs(cases, roster.inputs)
        parts[key] = cases.noting(*roster.notes)
    return with_hash(parts, sha256)


def _with_inputs(cases: Cases, inputs: Sequence[Column]) -> Cases:
    """A mistake is reviewed by its text or features, which the table of predictions does not hold."""
    own_columns = cases.metadata.own_columns
    assert isinstance(own_columns, TableColumns)
    rows = cases.metadata.row_numbers - FIRST_ROW
    present = {column.name for column in own_columns.all_columns}
    missing = [column.subset(rows) for column in inputs if column.name not in present]
    own_columns = dataclasses.replace(own_columns, all_columns=[*own_columns.all_columns, *missing])
    return dataclasses.replace(cases, metadata=dataclasses.replace(cases.metadata, own_columns=own_columns))
