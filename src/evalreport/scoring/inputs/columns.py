"""Which of the data's columns go along into the table of predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.errors import InputError, message, public
from evalreport.core.options import Options
from evalreport.core.schema import Evidence
from evalreport.schema.context import NamedColumn, named_columns
from evalreport.schema.layout import RoleSheet, Values
from evalreport.schema.pooling import pooled_rows
from evalreport.schema.study_columns import refuse_unstated_weights, unstated_folds
from evalreport.scoring.inputs.data import ModelData
from evalreport.sources.column import Column, text_column
from evalreport.sources.table import Table


def wanted_by_the_report(options: Options, *tables: Table) -> list[NamedColumn]:
    """The columns that flags such as --by and --group name. --where is spent before the model runs."""
    return [named for named in named_columns(options, *tables) if named.use != "filter"]


def wanted_columns(table: Table, options: Options) -> set[Column]:
    """Those columns in a table. A misspelt one is an error now, and not after the whole run."""
    return {table.column(named.name, named.flag) for named in wanted_by_the_report(options, table)}


def carried_columns(table: Table, unused: Sequence[Column], options: Options) -> list[Column]:
    """An earlier model's predictions, or a second label, would later be read in place of ours. So those stay behind."""
    carried = wanted_columns(table, options)
    carried.update(column for column in unused if column.header.roles <= {"id"})
    return [column for column in table.columns if column in carried]


def with_study_columns(data: ModelData, options: Options) -> Options:
    """A column called `fold` or `sample_weight` counts here as it will in a later report on the table."""
    roster = data.roster()
    table = Table(data.name, list(roster.carried), np.arange(len(roster.ids)))
    wanted = wanted_columns(table, options)
    free = [column for column in roster.carried if column not in wanted]
    if options.weight is None:
        refuse_unstated_weights(table, free)
    folds = unstated_folds(free)
    if options.folds is None and folds is not None:
        return replace(options, folds=folds.name)
    return options


def refuse_unreportable(data: ModelData, options: Options) -> None:
    """Raises now what the report would raise after the whole run, of pooled rows or of a set that is not there."""
    roster = data.roster()
    selection = roster.selection
    has_tuning_rows = selection is not None and selection.is_tuning.any()
    if isinstance(options.tune_on, str) and not has_tuning_rows:
        template = "--tune-on {name}: there is no such file, and {data} has no such set."
        raise InputError(message(template, name=public(options.tune_on), data=public(data.name)))
    if selection is None:
        return

    ids = Column("IMAGE", text_column(roster.ids))
    table = Table(data.name, [ids, *roster.carried], np.arange(len(roster.ids))).subset(selection.is_evaluated)
    sheet = RoleSheet(table)
    sheet.assign("id", table.columns[0], Evidence.STATED)
    sheet.assign_context(replace(options, where=roster.carried_criteria()))
    truth = roster.truth.subset(selection.is_evaluated).coded()
    pooled_rows(Values(sheet.layout(), truth, predicted=None, scores=None, excluded_rows=0, findings=()))
