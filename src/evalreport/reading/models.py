"""The several models of one table, which stand side by side or one under another."""

from dataclasses import replace

from evalreport.core.errors import public
from evalreport.core.options import ReadingOptions
from evalreport.core.options.criteria import Criterion
from evalreport.schema.models import columns_by_model, model_name_column
from evalreport.schema.multilabel.columns import find_label_columns
from evalreport.schema.multilabel.outputs import LabelColumns, stated_columns
from evalreport.schema.prediction_columns import prediction_candidates
from evalreport.sources.column import Column
from evalreport.sources.filters import rows_meeting
from evalreport.sources.table import Table

# By each model's name, the table and the options that read it alone.
Models = dict[str, tuple[Table, ReadingOptions]]


def models_in(table: Table, options: ReadingOptions, holds_several: bool) -> Models:
    """A lone model has an empty name."""
    if not holds_several:
        return {"": (table, options)}
    names = model_name_column(table, options)
    if names and not options.scores:
        models = _one_under_another(table, names, options)
    else:
        models = _side_by_side(table, options)
    if len(models) < 2:
        advice = "Give several files, or --scores once for each model."
        raise table.error(public(f"it holds one model, and a comparison needs two.\n{advice}"))
    return models


def _one_under_another(table: Table, names: Column, options: ReadingOptions) -> Models:
    """A --where on the column of names chooses the models."""
    choosing = [criterion for criterion in options.where if names in table.find(criterion.column)]
    conditions = [criterion for criterion in options.where if criterion not in choosing]
    chosen = [criterion.value for criterion in choosing]
    if not chosen or any(criterion.sign != "=" for criterion in choosing):
        chosen = names.coded().subset(rows_meeting(table, choosing)).texts
    models = {}
    for name in chosen:
        models[name] = table, replace(options, where=(*conditions, Criterion(names.name, "=", name)))
    return models


def _side_by_side(table: Table, options: ReadingOptions) -> Models:
    """Each model is read from its own columns and those that belong to none."""
    label_columns = find_label_columns(table, options)
    if label_columns is not None:
        return _of_labels(label_columns, options)
    by_model = columns_by_model(table, options)
    claimed = set(prediction_candidates(table.columns, set()))
    for own in by_model.values():
        claimed.update(own.columns)
    shared = [column for column in table.columns if column not in claimed]
    models = {}
    for name, own in by_model.items():
        stated = replace(options, prediction=None, scores=tuple(column.name for column in own.scores))
        if own.prediction:
            stated = replace(stated, prediction=own.prediction.name)
        models[name] = replace(table, columns=[*shared, *own.columns]), stated
    return models


def _of_labels(columns: LabelColumns, options: ReadingOptions) -> Models:
    claimed = {column for family in columns.outputs for column in family.columns}
    models = {}
    for name, families in columns.by_model().items():
        others = claimed.difference(*(family.columns for family in families))
        table = replace(columns.table, columns=[column for column in columns.table.columns if column not in others])
        own = {column for family in families for column in family.columns}
        scores = tuple(entry for entry in options.scores if own & set(stated_columns(columns.table, entry, "--scores")))
        models[name or families[0].wording.text] = table, replace(options, scores=scores)
    return models
