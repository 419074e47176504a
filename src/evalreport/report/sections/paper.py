"""The tables that journals ask for, with each cell as `90.0 (79.9-95.3)`."""

from collections.abc import Sequence

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import DataSheet
from evalreport.report.cells import Cell, Count, MetricCell, Number, cell_text
from evalreport.report.language import UNDEFINED, Language, bound, is_percent, metric_value
from evalreport.report.sections import classes, differences, slices
from evalreport.report.shown import is_measured
from evalreport.report.tables import (
    Excerpt,
    LazyRows,
    Row,
    Rows,
    TableBlock,
    TableColumn,
    count_cells,
    count_columns,
    model_column,
    narrow_metric_column,
    stacked,
    text_column,
)
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result

_OF_A_CLASS = (*catalog.AT_A_THRESHOLD, catalog.ROC_AUC, catalog.F1)
_OF_MANY_CLASSES = (
    catalog.ACCURACY,
    catalog.BALANCED_ACCURACY,
    catalog.F1_MACRO,
    catalog.OVER_PRESENT_CLASSES[catalog.F1_MACRO],
    catalog.KAPPA_QUADRATIC,
    catalog.ROC_AUC_MACRO,
    catalog.INVALID,
)
_CASES = TableColumn("cases", "n")
_LABEL_WIDTH, _CELL_WIDTH, _MOST_COLUMNS = 24, 26, 12


def sheet(say: Language, tables: Sequence[TableBlock]) -> DataSheet:
    """The tables one under another."""
    return DataSheet(say("sheet.paper"), tables, [_LABEL_WIDTH] + [_CELL_WIDTH] * _MOST_COLUMNS)


def result_tables(say: Language, result: Result) -> list[TableBlock]:
    """Each class unless one is the positive, all cases, and the slices."""
    tables = []
    if result.positive is None:
        tables.append(_classes_table(say, result))
        label = say("paper.all_cases")
    else:
        label = say.class_name(result.positive)
    columns = [text_column(say, "class"), _CASES]
    tables.append(results_table(say, columns, [([label, Count(result.input.rows)], result)]))
    return tables + detail_tables(say, result)


def comparison_tables(say: Language, comparison: Comparison) -> list[TableBlock]:
    """Each model, the differences with their p values, and the slices."""
    corner = model_column(say)
    models: list[tuple[Row, Result]] = []
    for name, model in comparison.models.items():
        models.append(([name, Count(model.input.rows)], model))
    return [results_table(say, [corner, _CASES], models), *detail_tables(say, comparison)]


def detail_tables(say: Language, document: Result | Comparison, label: str = "") -> list[TableBlock]:
    """What follows the main table: any differences between models, and any slices. `label` opens each title."""
    if isinstance(document, Result):
        return _slice_tables(say, document, label)
    by_metric = differences.difference_tables(say, document)
    title = say("section.differences")
    if len(by_metric) == 1:
        title = say.labelled(title, by_metric[0].title)
    else:
        by_metric = stacked(text_column(say, "metric"), [(table.title, table) for table in by_metric])
    note = say("paper.points")
    tables = []
    for table in by_metric:
        tables.append(journal_table(say, replace(table, title=say.labelled(label, title), note=note), document.level))
    for name, model in document.models.items():
        tables += _slice_tables(say, model, say.labelled(label, name))
    return tables


def results_table(
    say: Language, first_columns: Sequence[TableColumn], results: Sequence[tuple[Row, Result]]
) -> TableBlock:
    """After its first cells, the positive class's rates and counts, or else the metrics of all classes."""
    _, first = results[0]
    has_positive = first.positive is not None
    if has_positive:
        keys = [*_OF_A_CLASS, catalog.ACCURACY]
    elif first.is_multi_label:
        keys = [*catalog.MAIN_OF_LABELS, catalog.ROC_AUC_MICRO, catalog.HAMMING_LOSS]
    elif first.is_two_class:
        keys = [catalog.ACCURACY, catalog.BALANCED_ACCURACY, catalog.ROC_AUC]
    else:
        keys = list(_OF_MANY_CLASSES)
    keys = [key for key in keys if any(is_measured(result, key) for _, result in results)]
    rows: list[Row] = []
    for first_cells, result in results:
        row: list[Cell] = list(first_cells)
        row += [MetricCell(key, result.metrics.get(key)) for key in keys]
        if has_positive:
            positive = result.per_class.get(result.positive or "")
            row += count_cells(positive) if positive else [Count(None) for _ in count_columns()]
        rows.append(row)
    columns = [*first_columns, *(_metric_column(say, key) for key in keys)]
    notes = []
    if has_positive:
        columns += count_columns()
        notes = [say("metrics.positive", name=first.positive), say("paper.abbreviations")]
    if first.weighting:
        notes.append(say("paper.weighted"))
    return journal_table(say, TableBlock(columns, rows, say("paper.performance"), say.sentences(notes)), first.level)


def journal_table(say: Language, table: TableBlock, level: float) -> TableBlock:
    """Any table, with each estimate and its interval as one text."""

    def journal_rows(rows: Rows) -> Rows:
        return LazyRows(list(rows), journal_row)

    def journal_row(row: Row) -> Row:
        return [_journal_cell(say, column, cell) for column, cell in zip(table.columns, row, strict=True)]

    excerpt = table.excerpt and Excerpt(journal_rows(table.excerpt.rows), table.excerpt.note)
    columns = [_journal_column(say, column, level) for column in table.columns]
    return replace(table, columns=columns, rows=journal_rows(table.rows), excerpt=excerpt)


def _journal_column(say: Language, column: TableColumn, level: float) -> TableColumn:
    if column.holds != "estimates":
        return replace(column, width=None)
    is_in_percent = column.metric is not None and is_percent(column.metric)
    head = say("paper.percent_head" if is_in_percent else "paper.head", head=column.head, level=100 * level)
    return TableColumn(column.key, head, only_in=column.only_in)


def _journal_cell(say: Language, column: TableColumn, cell: Cell) -> Cell:
    if isinstance(cell, Number) and cell.style == "p":
        return cell_text(say, cell).text
    if not isinstance(cell, MetricCell):
        return cell
    metric = cell.metric
    if metric is None or metric.value is None:
        return UNDEFINED
    if cell.is_difference:
        printed = cell_text(say, cell)
        value, interval = printed.text, printed.small
    else:
        value = metric_value(cell.key, metric.value, sign="" if column.metric else "%")
        interval = say.interval(cell.key, metric)
        if metric.low is not None and metric.low >= 0:
            interval = f"{bound(cell.key, metric.low)}-{bound(cell.key, metric.high)}"
    return f"{value} ({interval})" if interval else value


def _classes_table(say: Language, result: Result) -> TableBlock:
    keys = [key for key in _OF_A_CLASS if classes.any_class_has(result, key)]

    def row_of(name: str) -> Row:
        of_class = result.per_class[name]
        metrics = {key: getattr(of_class, key) for key in keys}
        if result.is_two_class and catalog.ROC_AUC in keys:
            metrics[catalog.ROC_AUC] = result.metrics[catalog.ROC_AUC]  # two classes have one AUC between them
        estimates = [MetricCell(key, metric) for key, metric in metrics.items()]
        return [say.class_name(name), Count(of_class.support), *estimates, *count_cells(of_class)]

    columns = [text_column(say, "class"), _CASES, *(_metric_column(say, key) for key in keys), *count_columns()]
    rows = LazyRows(result.classes, row_of)
    excerpt = classes.class_excerpt(say, result, row_of)
    table = TableBlock(columns, rows, say("paper.by_class"), say("paper.abbreviations"), excerpt)
    return journal_table(say, table, result.level)


def _slice_tables(say: Language, result: Result, label: str) -> list[TableBlock]:
    title = say.labelled(label, say("paper.by_slice"))
    tables = [replace(table, title=title) for table in slices.stacked_tables(say, result)]
    return [journal_table(say, table, result.level) for table in tables]


def _metric_column(say: Language, key: str) -> TableColumn:
    column = narrow_metric_column(say, key)
    if key == catalog.PRECISION:
        return replace(column, head="PPV")
    return column
