"""How large a figure is, and where its axes lie. Lengths are in millimetres from the top left corner.

matplotlib's layout engines draw a figure twice to learn this, and cannot shorten a label or choose a height.
"""

import math

from msgspec import Struct

from evalreport.report.charts import Chart, Forest, Matrix, Plot
from evalreport.writers.figures.labels import ELLIPSIS, SMALL_TEXT_SIZE, TEXT_SIZE, widest

COLUMN = 85.0  # a journal's column, and half of a report's page
PAGE = 176.0
NARROWEST = 50.0  # under this, the labels leave no room for the axes

LEGEND_LINE = 3.7  # from one entry to the next
LEGEND_KEY = 6.3  # the sample of a line, and the gap after it
LEGEND_GAP = 4.0  # between columns
VALUE_GAP = 1.2  # the least between an entry and its value

_UNDER_AXES = 9.0  # for the ticks' labels and the axis's own
_MOST_IN_ONE_COLUMN = 5  # of a legend
_MOST_CLASSES_IN_A_COLUMN = 6  # a larger matrix takes the page's width
_NARROWEST_FOREST = 40.0  # with less for the intervals, the words go above them


class Frame(Struct, frozen=True):
    """A figure's size, and the edges of its axes."""

    width: float
    height: float
    left: float
    top: float
    right: float
    bottom: float


class PlotFrame(Frame, frozen=True):
    """With a legend under the axes, where it hides no data."""

    legend_left: float
    legend_top: float
    legend_columns: int
    entry_width: float


class ForestFrame(Frame, frozen=True):
    """With each row's label and value beside its interval or, if stacked, above it."""

    is_stacked: bool
    label_room: float


class MatrixFrame(Frame, frozen=True):
    """With the columns' labels turned where they would touch."""

    text_size: float
    row_label_room: float
    column_label_room: float
    column_label_angle: float


def report_width(chart: Chart) -> float:
    """The width that a chart has on a report's page."""
    if isinstance(chart, Plot):
        return COLUMN
    if isinstance(chart, Matrix) and len(chart.columns) <= _MOST_CLASSES_IN_A_COLUMN:
        return COLUMN
    return PAGE


def frame_of(chart: Chart, width: float) -> Frame:
    """The frame of any chart at that width."""
    if isinstance(chart, Plot):
        return plot_frame(chart, width)
    if isinstance(chart, Forest):
        return forest_frame(chart, width)
    return matrix_frame(chart, width)


def characters_in(chart: Chart) -> str:
    """Every character that the chart's figure may show, for which a page must bring fonts."""
    texts = [ELLIPSIS, "0123456789.,%()<>kM"]
    if isinstance(chart, Matrix):
        return "".join([*texts, chart.row_title, chart.column_title, *chart.rows, *chart.columns])
    texts += [chart.x.label, *chart.x.tick_labels]
    if isinstance(chart, Forest):
        texts += [row.label + row.text for row in chart.rows]
    else:
        texts += [chart.y.label, *chart.y.tick_labels, chart.value_title]
        texts += [series.label + series.value for series in chart.series]
        texts += [label for _, label in chart.counts]
    return "".join(texts)


def plot_frame(plot: Plot, width: float) -> PlotFrame:
    """A long legend has two columns, unless that would shorten an entry."""
    left = 6 + widest(["100", *plot.y.tick_labels])
    right = width - 3.5
    top = 4.5 if plot.counts else 2.0
    bottom = top + plot.height

    entries = [series for series in plot.series if series.label]
    needed = LEGEND_KEY + widest([series.label for series in entries])
    needed += VALUE_GAP + widest([series.value for series in entries])
    margin = 2.0
    half_width = (right - margin - LEGEND_GAP) / 2
    if len(entries) > _MOST_IN_ONE_COLUMN and needed <= half_width:
        columns, legend_left, entry_width = 2, margin, half_width
    elif needed <= right - left:
        columns, legend_left, entry_width = 1, left, right - left
    else:
        columns, legend_left, entry_width = 1, margin, right - margin

    legend_top = bottom + _UNDER_AXES + 0.6
    if plot.value_title:
        legend_top += LEGEND_LINE
    height = legend_top + LEGEND_LINE * math.ceil(len(entries) / columns) + 0.4
    return PlotFrame(width, height, left, top, right, bottom, legend_left, legend_top, columns, entry_width)


def forest_frame(forest: Forest, width: float) -> ForestFrame:
    """The labels take at most three tenths of the width."""
    value_room = widest([row.text for row in forest.rows])
    label_room = min(widest([row.label for row in forest.rows]), 0.3 * width)
    left = label_room + 4
    right = width - value_room - 4
    row_height = 4.8
    is_stacked = right - left < _NARROWEST_FOREST
    if is_stacked:
        left, right, row_height = 3.5, width - 3.5, 7.4
        label_room = right - left - value_room - 2
    top = 1.0
    bottom = top + row_height * len(forest.rows)
    return ForestFrame(width, bottom + _UNDER_AXES, left, top, right, bottom, is_stacked, label_room)


def matrix_frame(matrix: Matrix, width: float) -> MatrixFrame:
    """The cells share the width that the labels leave, up to a size at which a few classes look right."""
    columns = len(matrix.columns)
    text_size = TEXT_SIZE if width / columns > 5.5 else SMALL_TEXT_SIZE
    row_label_room = min(widest(matrix.rows, text_size), 0.24 * width)
    left = row_label_room + 6.5
    cell_width = min((width - left - 0.5) / columns, 28.0)
    tallest_cell = 16.0 if len(matrix.rows) < 4 else 8.5
    cell_height = min(max(cell_width * 0.62, 3.0), tallest_cell)
    left += (width - left - cell_width * columns) / 2

    label_room = widest(matrix.columns, text_size)
    if label_room <= cell_width - 0.6:
        angle, under = 0, 4.5
    else:
        angle = 45 if cell_width > 4 else 90
        to_left_edge = (left + cell_width / 2 - 2) / math.cos(math.radians(45))
        label_room = min(label_room, to_left_edge, 30.0)
        under = 3.5 + label_room * math.sin(math.radians(angle))

    top = 0.5
    bottom = top + cell_height * len(matrix.rows)
    right = left + cell_width * columns
    height = bottom + under + 4.5
    return MatrixFrame(width, height, left, top, right, bottom, text_size, row_label_room, label_room, angle)
