"""Folds and runs: a row and a curve for each, and their mean."""

from collections.abc import Mapping
from typing import Literal

from evalreport.analysis import catalog
from evalreport.report.blocks import Block, Figure, Figures, Section
from evalreport.report.cells import Cell, Count, MetricCell, Number
from evalreport.report.charts import GREY, INK, Pen, Series, pen
from evalreport.report.language import Language, metric_value
from evalreport.report.sections.ranking import roc_plot
from evalreport.report.sections.study_words import main_keys, mean_and_spread
from evalreport.report.shown import first_of
from evalreport.report.tables import (
    Excerpt,
    Row,
    TableBlock,
    TableColumn,
    narrow_metric_column,
    number_column,
)
from evalreport.results.result import Result
from evalreport.results.study import Parts

PartKind = Literal["folds", "runs"]

_MOST_NAMED_CURVES = 10  # beyond this, the parts' curves are grey and have no legend
_MOST_ROWS_ON_PAPER = 25
_MEAN_PEN = Pen(INK, width=1.8)
_PART_WIDTH = 0.6


def section(say: Language, results: Mapping[str, Result], kind: PartKind) -> Section | None:
    """The folds or the runs of each model. A lone model has an empty name."""
    blocks: list[Block] = [*tables(say, results, kind)]
    if not blocks:
        return None
    figures = []
    for index, (name, result) in enumerate(results.items()):
        figure = _roc(say, name, result, kind, index)
        if figure:
            figures.append(figure)
    if figures:
        blocks.append(Figures(figures))
    lead = [say(f"study.{kind}.lead")]
    runs = first_of(results).runs
    if kind == "runs" and runs and len(results) == 1:
        lead.append(say("study.runs.typical", run=runs.typical))
    return Section(kind, say(f"study.{kind}.title"), say.sentences(lead), blocks)


def tables(say: Language, results: Mapping[str, Result], kind: PartKind) -> list[TableBlock]:
    """A table for each model that has such parts."""
    return [_table(say, name, result, kind) for name, result in results.items() if _parts(result, kind)]


def _parts(result: Result, kind: PartKind) -> Parts | None:
    parts: Parts | None = getattr(result, kind)
    return parts


def _table(say: Language, model: str, result: Result, kind: PartKind) -> TableBlock:
    parts = _parts(result, kind)
    assert parts is not None
    keys = main_keys(result)
    has_thresholds = any(part.threshold is not None for part in parts.parts.values())
    columns = [TableColumn(kind, say(f"study.{kind}.part"), "text", 15), number_column(say, "cases", 9)]
    if has_thresholds:
        columns.append(number_column(say, "threshold", 11))
    columns += [narrow_metric_column(say, key) for key in keys]

    def row(label: str, cases: int | None, threshold: float | None, cells: list[Cell]) -> Row:
        if has_thresholds:
            return [label, Count(cases), Number(threshold, "threshold"), *cells]
        return [label, Count(cases), *cells]

    rows = []
    for name, part in parts.parts.items():
        rows.append(row(name, part.rows, part.threshold, [MetricCell(key, part.metrics[key]) for key in keys]))
    means: list[Cell] = [mean_and_spread(say, key, parts.mean[key]) for key in keys]
    overall: list[Cell] = [MetricCell(key, result.metrics[key]) for key in keys]
    summary_rows = [
        row(say("study.mean_row"), None, None, means),
        row(say(f"study.{kind}.overall"), result.input.rows, None, overall),
    ]
    excerpt = None
    if len(rows) > _MOST_ROWS_ON_PAPER:
        note = say("study.first_parts", shown=_MOST_ROWS_ON_PAPER, total=len(rows))
        excerpt = Excerpt([*rows[:_MOST_ROWS_ON_PAPER], *summary_rows], note)
    incomplete = [key for key in keys if parts.mean[key].parts < len(parts.parts)]
    note = ""
    if incomplete:
        note = say("study.where_defined", keys=incomplete)
    return TableBlock(columns, [*rows, *summary_rows], model, note, excerpt)


def _roc(say: Language, model: str, result: Result, kind: PartKind, place: int) -> Figure | None:
    parts = _parts(result, kind)
    if parts is None or parts.roc is None:
        return None
    key = catalog.main_area(len(result.classes), result.is_multi_label)
    series = []
    for index, (name, part) in enumerate(parts.parts.items()):
        if part.roc is None:
            continue
        if len(parts.parts) > _MOST_NAMED_CURVES:
            series.append(Series("", part.roc, Pen(GREY, width=_PART_WIDTH)))
        else:
            label = say(f"study.{kind}.named", name=name)
            part_pen = Pen(pen(index).colour, pen(index).dash, _PART_WIDTH)
            series.append(Series(label, part.roc, part_pen, metric_value(key, part.metrics[key].value)))
    series.append(Series(say("study.mean_row"), parts.roc, _MEAN_PEN, mean_and_spread(say, key, parts.mean[key])))
    name = f"roc-{kind}"
    if model:
        name += f"-{place + 1}"
    title = say.labelled(model, say(f"study.{kind}.figure"))
    return Figure(name, title, say("study.mean_curve"), roc_plot(say, series))
