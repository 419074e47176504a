"""A model's own outputs, whose `Schema` is stated in full, so that nothing about them is guessed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalreport.core.options import ReadingOptions
from evalreport.core.schema import Evidence, LabelCells, Labelling, Schema, ScoreReading
from evalreport.core.study import CasesByKey
from evalreport.decoding.leaks import leaking_rows, with_leaks
from evalreport.reading.multilabel import read_labels
from evalreport.reading.tables import read_parts
from evalreport.schema.classes import ClassList
from evalreport.schema.layout import RoleSheet, Values
from evalreport.schema.meaning import completed
from evalreport.schema.multilabel.families import Family
from evalreport.schema.multilabel.outputs import LabelColumns
from evalreport.schema.patients import assign_patients
from evalreport.sources.stores import FIRST_ROW
from evalreport.sources.table import Table
from evalreport.sources.typed import typed_columns
from evalreport.words.headers import header


def outputs_table(outputs: pa.Table, file: str) -> Table:
    """The table as it would be read from a file of that name."""
    columns = []
    for name, cells in zip(outputs.column_names, outputs.columns, strict=True):
        columns += typed_columns(name, cells)
    return Table(file, columns, np.arange(len(outputs)) + FIRST_ROW)


def read_outputs(table: Table, class_count: int, options: ReadingOptions, whole_tables: Sequence[Table]) -> CasesByKey:
    """The cases in a table in the reference layout.

    Its columns are the id, the truth, the prediction, each class's probability under the class's name, and then any
    that describe the cases. A label is its class's name or the number that the name starts with, or else null.
    `whole_tables` still have the rows that the model was not run on.
    """
    ids, truth, prediction = table.columns[:3]
    scores = table.columns[3 : 3 + class_count]
    classes = ClassList(column.name for column in scores)

    sheet = RoleSheet(table)
    sheet.assign("id", ids, Evidence.STATED)
    sheet.assign("truth", truth, Evidence.STATED)
    sheet.assign("prediction", prediction, Evidence.STATED)
    sheet.assign_by_class("score", scores, classes.names, Evidence.STATED)
    sheet.assign_context(options)
    assign_patients(sheet, options)

    cells = LabelCells(missing_predictions=frozenset({""}))

    def schema_of(values: Values) -> Schema:
        places = classes.by_name(text for column in values.label_columns for text in column.texts)
        assert places is not None, "Every label must be one of the classes."
        labelling = Labelling(
            classes=tuple(classes.names),
            truths=places,
            predictions=places,
            evidence=Evidence.STATED,
            score_order=tuple(range(class_count)),
        )
        reading = ScoreReading("probabilities", "each class", Evidence.STATED)
        return completed(values, cells, labelling, reading, options.as_read())

    layout = sheet.layout()
    leaks = leaking_rows(layout, whole_tables, options.group)
    parts = read_parts(layout, cells, options, schema_of)
    return {key: with_leaks(cases, leaks) for key, cases in parts.items()}


def read_label_outputs(
    table: Table, names: Sequence[str], options: ReadingOptions, whole_tables: Sequence[Table]
) -> CasesByKey:
    """The cases in a table of ids, each label's truth, each label's probability, and then any other columns."""
    columns = table.columns
    truth = Family(tuple(columns[1 : 1 + len(names)]), tuple(names), header("true"))
    scores = Family(tuple(columns[1 + len(names) : 1 + 2 * len(names)]), tuple(names), header("probability"))
    return read_labels(LabelColumns(table, truth, (scores,)), replace(options, id=columns[0].name), whole_tables)
