"""Metrics for each value of a `--by` column, and each class's recall within it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Block, Figure, Figures, Section
from evalreport.report.cells import Cell, Count, MetricCell, Text
from evalreport.report.charts import BLUE, RED, Pen
from evalreport.report.forest import forest
from evalreport.report.language import Language
from evalreport.report.sections.gates import measure_text
from evalreport.report.sections.tiles import is_of_population, population_note
from evalreport.report.shown import is_shown, other_class, sought_class
from evalreport.report.tables import (
    Excerpt,
    LazyRows,
    Row,
    TableBlock,
    TableColumn,
    interval_column,
    metric_column,
    number_column,
    stacked,
    text_column,
)
from evalreport.results.curves import MANY_CLASSES
from evalreport.results.metric import Metric
from evalreport.results.result import Result
from evalreport.results.slices import Slice, SliceClass

_SLICES_ON_PAPER = 20
_CLASS_ROWS_IN_FIGURE = 40  # these fill a page
_CLASS_ROWS_IN_TABLE = 15
_METRICS_ON_PAPER = 5
_METRICS_BESIDE_RATES = 3


class _ClassInSlice(NamedTuple):
    name: str
    slice_name: str
    stored: SliceClass

    @property
    def recall(self) -> Metric:
        return self.stored.metrics[catalog.RECALL]


def section(say: Language, result: Result) -> Section | None:
    """For each column, forest plots and tables of the slices and of the classes within them."""
    if not result.slices:
        return None
    blocks: list[Block] = []
    for number, column in enumerate(result.slices, 1):
        blocks.append(Figures(_figures(say, result, column, f"slices-{number}")))
        has_classes = bool(_classes_in_slices(result, column))
        if has_classes and result.positive is not None:
            blocks.append(_detection_table(say, result, column, result.positive))
            continue
        blocks.append(_slice_table(say, result, column, head=column))
        if has_classes:
            blocks.append(_class_table(say, result, column, head=column))
    return Section("slices", say("section.slices"), say("slices.lead"), blocks)


def stacked_tables(say: Language, result: Result) -> list[TableBlock]:
    """The slices of all columns, one under another."""
    tables = [(column, _slice_table(say, result, column, head=say("column.slice"))) for column in result.slices]
    return stacked(text_column(say, "column"), tables)


def stacked_class_tables(say: Language, result: Result) -> list[TableBlock]:
    """The same for the classes within the slices."""
    columns = [column for column in result.slices if _classes_in_slices(result, column)]
    tables = [(column, _class_table(say, result, column, head=say("column.slice"))) for column in columns]
    return stacked(text_column(say, "column"), tables)


def slice_keys(result: Result, column: str) -> list[str]:
    """The metrics that the slices of a column have, and that tables list."""
    any_slice = next(iter(result.slices[column].values()))
    return [key for key in any_slice.metrics if is_shown(result, key)]


def shown_slices(parts: Mapping[str, Slice]) -> list[str]:
    """The slices that paper has room for: all of them, or those that are most surely weaker than the others."""
    if len(parts) <= _SLICES_ON_PAPER:
        return list(parts)

    def weakest_first(name: str) -> tuple[bool, bool, float]:
        part = parts[name]
        measure = part.gap or next(iter(part.metrics.values()), None)
        at_best = None if measure is None else measure.high
        return not part.weak, at_best is None, at_best or 0

    return sorted(parts, key=weakest_first)[:_SLICES_ON_PAPER]


def _classes_in_slices(result: Result, column: str) -> list[_ClassInSlice]:
    """Those that have cases, class by class. Of two classes, the one to be found comes first."""
    if not result.has_predictions:
        return []
    order = list(result.classes)
    sought = sought_class(result)
    if sought is not None:
        order = [sought, other_class(result, sought)]
    by_class: dict[str, list[_ClassInSlice]] = {name: [] for name in order}
    for slice_name, part in result.slices[column].items():
        for name, stored in part.per_class.items():
            if stored.support:
                by_class[name].append(_ClassInSlice(name, slice_name, stored))
    return [entry for entries in by_class.values() for entry in entries]


def _weakest(entries: Sequence[_ClassInSlice], most: int) -> list[_ClassInSlice]:
    """Those that are most surely weaker than the others, in the order given."""

    def weakest_first(index: int) -> tuple[bool, float]:
        stored = entries[index].stored
        at_best = stored.gap.high if stored.gap and stored.gap.high is not None else 1
        return not stored.weak, at_best

    chosen = sorted(range(len(entries)), key=weakest_first)[:most]
    return [entries[index] for index in sorted(chosen)]


def _figures(say: Language, result: Result, column: str, stem: str) -> list[Figure]:
    entries = _classes_in_slices(result, column)
    if not entries or len(result.classes) > MANY_CLASSES or result.is_multi_label:
        return _overall_figures(say, result, column, stem)
    if len(result.classes) > 2:
        return [_figure_of_all_classes(say, entries, column, stem)]
    names = list(dict.fromkeys(entry.name for entry in entries))
    figures = []
    for name, figure_name in zip(names, (stem, f"{stem}-other"), strict=False):
        of_class = [entry for entry in entries if entry.name == name]
        figures.append(_figure_of_one_class(say, result, of_class, column, figure_name))
    return figures


def _pen(is_weak: bool) -> Pen:
    return Pen(RED if is_weak else BLUE)


def cut_note(say: Language, shown: int, total: int) -> str:
    """Says so where paper shows only the weakest rows."""
    if shown == total:
        return ""
    return say("slices.worst_only", shown=shown, total=total)


def _caption(say: Language, form: str, shown: int, total: int) -> str:
    return say.sentences([say(form), cut_note(say, shown, total)])


def _overall_figures(say: Language, result: Result, column: str, name: str) -> list[Figure]:
    """For scores without predictions, for many classes, and for results that an earlier release saved."""
    parts = result.slices[column]
    keys = slice_keys(result, column)
    if not keys:
        return []
    key = keys[0]
    shown = shown_slices(parts)
    rows = [(value, parts[value].metrics[key], _pen(parts[value].weak)) for value in shown]
    title = say("figure.slices.title", metric=key, column=column)
    caption = _caption(say, "figure.slices.caption", len(shown), len(parts))
    return [Figure(name, title, caption, forest(say, key, rows, result.metrics[key].value))]


def _figure_of_one_class(
    say: Language, result: Result, entries: Sequence[_ClassInSlice], column: str, figure_name: str
) -> Figure:
    name = entries[0].name
    key = catalog.RECALL
    if result.positive is None:
        measure = measure_text(say, key, name)
    else:
        key = catalog.RECALL if name == result.positive else catalog.SPECIFICITY
        measure = measure_text(say, key)
    shown = _weakest(entries, _SLICES_ON_PAPER)
    rows = [(entry.slice_name, entry.recall, _pen(entry.stored.weak)) for entry in shown]
    chart = forest(say, key, rows, result.per_class[name].recall.value)
    caption = _caption(say, "figure.slices.caption", len(shown), len(entries))
    return Figure(figure_name, say("slices.by", measure=measure, column=column), caption, chart)


def _figure_of_all_classes(say: Language, entries: Sequence[_ClassInSlice], column: str, figure_name: str) -> Figure:
    shown = _weakest(entries, _CLASS_ROWS_IN_FIGURE)
    rows = []
    for entry in shown:
        label = say.labelled(say.class_name(entry.name), entry.slice_name)
        rows.append((label, entry.recall, _pen(entry.stored.weak)))
    caption = _caption(say, "slices.classes_caption", len(shown), len(entries))
    return Figure(figure_name, say("slices.classes_by", column=column), caption, forest(say, catalog.RECALL, rows))


def _slice_label(say: Language, name: str, is_weak: bool) -> Cell:
    if is_weak:
        return Text(name, say("slices.weak"), "bad")
    return name


def _slice_table(say: Language, result: Result, column: str, head: str) -> TableBlock:
    parts = result.slices[column]
    keys = slice_keys(result, column)
    has_gaps = any(part.gap for part in parts.values())

    def row_of(name: str) -> Row:
        part = parts[name]
        cells = [_slice_label(say, name, part.weak), Count(part.rows)]
        cells += [MetricCell(key, part.metrics[key]) for key in keys]
        if has_gaps:
            cells.append(MetricCell(catalog.ACCURACY, part.gap, is_difference=True))
        return cells

    columns = [TableColumn("slice", head, "text", width=20), number_column(say, "cases", width=9)]
    columns += [metric_column(say, key) for key in keys[:_METRICS_ON_PAPER]]
    columns += [replace(metric_column(say, key), only_in="data") for key in keys[_METRICS_ON_PAPER:]]
    note = ""
    if has_gaps:
        columns.append(TableColumn("gap", say("slices.gap"), "estimates"))
        note = say("slices.gap_note")
    return _table_of_slices(say, parts, columns, row_of, note)


def _detection_table(say: Language, result: Result, column: str, positive: str) -> TableBlock:
    """With a positive class, a slice's two rates and their gaps fit on one row."""
    parts = result.slices[column]
    rates = {catalog.RECALL: positive, catalog.SPECIFICITY: other_class(result, positive)}
    further_keys = [key for key in slice_keys(result, column) if key not in rates][:_METRICS_BESIDE_RATES]

    def row_of(name: str) -> Row:
        part = parts[name]
        positives = say("slices.positives", count=part.per_class[positive].support)
        cells = [_slice_label(say, name, part.weak), Count(part.rows, positives)]
        for key, of_class in rates.items():
            cells.append(MetricCell(key, part.metrics[key]))
            cells.append(MetricCell(key, part.per_class[of_class].gap, is_difference=True))
        return cells + [MetricCell(key, _as_on_page_1(result, part, key)) for key in further_keys]

    columns = [TableColumn("slice", column, "text", width=14), number_column(say, "cases")]
    for key in rates:
        columns.append(metric_column(say, key, short=True))
        columns.append(TableColumn(f"{key}_gap", say("slices.short_gap"), "estimates"))
    columns += [metric_column(say, key) for key in further_keys]
    notes = [say("slices.rates_gap_note")]
    if any(is_of_population(result, key) for key in further_keys):
        notes.append(population_note(say, result))
    return _table_of_slices(say, parts, columns, row_of, say.sentences(notes))


def _as_on_page_1(result: Result, part: Slice, key: str) -> Metric:
    if part.population and is_of_population(result, key):
        in_population: Metric = getattr(part.population, key)
        return in_population
    return part.metrics[key]


def _table_of_slices(
    say: Language, parts: Mapping[str, Slice], columns: Sequence[TableColumn], row_of: Callable[[str], Row], note: str
) -> TableBlock:
    shown = shown_slices(parts)
    excerpt = Excerpt(LazyRows(shown, row_of), cut_note(say, len(shown), len(parts)))
    return TableBlock(columns, LazyRows(list(parts), row_of), note=note, excerpt=excerpt)


def _class_table(say: Language, result: Result, column: str, head: str) -> TableBlock:
    def row_of(entry: _ClassInSlice) -> Row:
        return [
            say.class_name(entry.name),
            _slice_label(say, entry.slice_name, entry.stored.weak),
            Count(entry.stored.support),
            MetricCell(catalog.RECALL, entry.recall),
            MetricCell(catalog.RECALL, entry.stored.gap, is_difference=True),
        ]

    entries = _classes_in_slices(result, column)
    shown = _weakest(entries, _CLASS_ROWS_IN_TABLE)
    note = cut_note(say, len(shown), len(entries))
    found_interval = interval_column(say, result.level, width=13)
    gap_interval = interval_column(say, result.level, width=16)
    columns = [
        text_column(say, "class"),
        TableColumn("slice", head, "text"),
        number_column(say, "cases", width=9),
        TableColumn(catalog.RECALL, say("slices.found"), "estimates", 10, catalog.RECALL, found_interval),
        TableColumn("gap", say("slices.class_gap"), "estimates", width=14, interval=gap_interval),
    ]
    title = say("slices.classes_by", column=column)
    return TableBlock(columns, LazyRows(entries, row_of), title, excerpt=Excerpt(LazyRows(shown, row_of), note))
