"""Which rows of a table the model is run on: those that --where keeps, and those of --tune-on's set."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Bools
from evalreport.core.options import ReadingOptions
from evalreport.core.options.criteria import Criterion
from evalreport.reading.studies import tuning_rows_alone, without_tuning_rows
from evalreport.schema.study_columns import split_column
from evalreport.sources.filters import filtered, rows_meeting
from evalreport.sources.table import Table


@dataclass(frozen=True)
class Selection:
    """What each of the chosen rows is for."""

    whole_table: Table  # with the training rows, whose groups must not be among those evaluated
    criteria: tuple[Criterion, ...]  # that chose the evaluated rows
    is_evaluated: Bools
    is_tuning: Bools


def selected(table: Table, options: ReadingOptions) -> tuple[Table, Selection]:
    """The chosen rows, with a note on those that are not evaluated."""
    split = None
    if isinstance(options.tune_on, str):
        split = split_column(table, options.tune_on, options)
    is_tuning = np.zeros(table.rows, bool)
    if split is not None:
        is_tuning = rows_meeting(table, tuning_rows_alone(table, split, options).where, options.date_order)

    options = without_tuning_rows(table, split, options)
    is_evaluated = rows_meeting(table, options.where, options.date_order)
    is_chosen = is_evaluated | is_tuning
    chosen = replace(table.subset(is_chosen), notes=filtered(table, options).notes)
    return chosen, Selection(table, options.where, is_evaluated[is_chosen], is_tuning[is_chosen])
