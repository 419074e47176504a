"""Tables with a column for each model."""

import math
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from evalreport.analysis import catalog
from evalreport.report.blocks import Section
from evalreport.report.cells import MetricCell
from evalreport.report.language import Language
from evalreport.report.sections.classes import any_class_has, shown_classes
from evalreport.report.sections.differences import shown_keys
from evalreport.report.sections.slices import cut_note, shown_slices, slice_keys
from evalreport.report.shown import first_of, is_measured
from evalreport.report.tables import Excerpt, LazyRows, Row, TableBlock, TableColumn
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result

_MODELS_ACROSS = 5  # more are split evenly over several tables


class _Listing(Struct, frozen=True):
    """The rows of a table, for any of the models."""

    title: str
    corner: TableColumn
    items: Sequence[str]
    label_of: Callable[[str], str]
    cell_of: Callable[[str, Result], MetricCell]
    on_paper: Sequence[str]
    note_on_paper: str = ""


def section(say: Language, comparison: Comparison) -> Section:
    """Each class, each slice and each metric."""
    first = first_of(comparison.models)
    listings = []
    if first.is_multi_label:
        listings += _labels(say, comparison)
    elif any(model.confusion for model in comparison.models.values()):
        listings.append(_classes(say, first))
    for column in first.slices:
        listings += [_slices(say, first, column, key) for key in _keys_by_slice(first, column)]
    listings.append(_metrics(say, comparison))
    blocks = []
    for listing in listings:
        blocks += [_table(listing, models) for models in _split_evenly(comparison.models)]
    return Section("metrics", say("section.side_by_side"), "", blocks)


def _classes(say: Language, first: Result) -> _Listing:
    def cell_of(name: str, model: Result) -> MetricCell:
        return MetricCell(catalog.RECALL, model.per_class[name].recall)

    names = [name for name in first.classes if first.per_class[name].support]
    shown = [name for name in shown_classes(first) if first.per_class[name].support] or names
    note = ""
    if len(shown) < len(names):
        note = say("compare.worst_classes", shown=len(shown), total=len(names))
    corner = _corner("class", say("column.class"))
    return _Listing(say("compare.by_class"), corner, names, say.class_name, cell_of, shown, note)


def _labels(say: Language, comparison: Comparison) -> list[_Listing]:
    first = first_of(comparison.models)
    shown = shown_classes(first)
    note = ""
    if len(shown) < len(first.classes):
        note = say("labels.weakest_only", shown=len(shown), total=len(first.classes))
    corner = _corner("class", say("labels.label"))

    def listing(key: str) -> _Listing:
        def cell_of(name: str, model: Result) -> MetricCell:
            return MetricCell(key, getattr(model.per_class[name], key))

        return _Listing(say("labels.by_label", metric=key), corner, first.classes, say.class_name, cell_of, shown, note)

    models = comparison.models.values()
    return [listing(key) for key in (catalog.F1, catalog.ROC_AUC) if any(any_class_has(model, key) for model in models)]


def _keys_by_slice(first: Result, column: str) -> list[str]:
    keys = slice_keys(first, column)
    if first.positive is not None and catalog.RECALL in keys:
        return [catalog.RECALL, catalog.SPECIFICITY]
    return keys[:1]


def _slices(say: Language, first: Result, column: str, key: str) -> _Listing:
    def cell_of(name: str, model: Result) -> MetricCell:
        part = model.slices[column].get(name)
        return MetricCell(key, part.metrics.get(key) if part else None)

    parts = first.slices[column]
    shown = shown_slices(parts)
    title = say("figure.slices.title", metric=key, column=column)
    note = cut_note(say, len(shown), len(parts))
    return _Listing(title, _corner("slice", column), list(parts), str, cell_of, shown, note)


def _metrics(say: Language, comparison: Comparison) -> _Listing:
    def label_of(key: str) -> str:
        return say(f"metric.{key}.name")

    def cell_of(key: str, model: Result) -> MetricCell:
        return MetricCell(key, model.metrics.get(key))

    keys = []
    for key in shown_keys(comparison):
        if any(is_measured(model, key) for model in comparison.models.values()):
            keys.append(key)
    return _Listing(say("compare.by_metric"), _corner("metric", say("column.metric")), keys, label_of, cell_of, keys)


def _corner(key: str, head: str) -> TableColumn:
    return TableColumn(key, head, "text", width=24)


def _split_evenly(models: Mapping[str, Result]) -> list[dict[str, Result]]:
    named = list(models.items())
    table_count = math.ceil(len(named) / _MODELS_ACROSS)
    across = math.ceil(len(named) / table_count)
    return [dict(named[start : start + across]) for start in range(0, len(named), across)]


def _table(listing: _Listing, models: Mapping[str, Result]) -> TableBlock:
    def row_of(item: str) -> Row:
        return [listing.label_of(item), *(listing.cell_of(item, model) for model in models.values())]

    columns = [listing.corner, *(TableColumn(name, name, "estimates") for name in models)]
    excerpt = Excerpt(LazyRows(listing.on_paper, row_of), listing.note_on_paper)
    return TableBlock(columns, LazyRows(listing.items, row_of), listing.title, excerpt=excerpt)
