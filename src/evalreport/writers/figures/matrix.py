"""Counts in a grid, each shaded by its share of its row."""

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from evalreport.report.charts import EMPTY_CELL, INK, MUTED, Matrix, cell_colours
from evalreport.report.language import percent, short_count
from evalreport.writers.figures.labels import POINT, SMALL_TEXT_SIZE, TEXT_SIZE, fitted_apart, text_width
from evalreport.writers.figures.layout import MatrixFrame, matrix_frame
from evalreport.writers.figures.style import framed_axes, in_axes

_GAP = 0.3  # between cells, in millimetres
_SMALLEST_COUNT = 4.5  # in points; under it, a cell has only its shade


def draw_matrix(matrix: Matrix, width: float) -> Axes:
    """The matrix on the axes of a new figure. A cell's centre is at (column, row), with row 0 at the top."""
    frame = matrix_frame(matrix, width)
    axes = framed_axes(frame)
    axes.set_frame_on(False)
    _label_axes(axes, matrix, frame)
    cell_width = (frame.right - frame.left) / len(matrix.columns)
    cell_height = (frame.bottom - frame.top) / len(matrix.rows)
    _shade_cells(axes, matrix, cell_width, cell_height)
    _write_counts(axes, matrix, cell_width, cell_height)
    return axes


def _label_axes(axes: Axes, matrix: Matrix, frame: MatrixFrame) -> None:
    axes.tick_params(labelcolor=INK, labelsize=frame.text_size, pad=1.5 / POINT)
    turned = {}
    if frame.column_label_angle:
        turned = {"rotation": frame.column_label_angle, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    columns = fitted_apart(matrix.columns, frame.column_label_room, frame.text_size)
    rows = fitted_apart(matrix.rows, frame.row_label_room, frame.text_size)
    axes.set_xticks(range(len(columns)), columns, minor=False, **turned)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xlim(-0.5, len(columns) - 0.5)
    axes.set_ylim(len(rows) - 0.5, -0.5)

    axes.set_xlabel(matrix.column_title, color=MUTED, verticalalignment="center")
    axes.xaxis.set_label_coords(*in_axes(frame, (frame.left + frame.right) / 2, frame.height - 2.2))
    axes.set_ylabel(matrix.row_title, color=MUTED, verticalalignment="center")
    beside_labels = frame.left - frame.row_label_room - 4.7
    axes.yaxis.set_label_coords(*in_axes(frame, beside_labels, (frame.top + frame.bottom) / 2))


def _shade_cells(axes: Axes, matrix: Matrix, cell_width: float, cell_height: float) -> None:
    across = (1 - _GAP / cell_width) / 2
    down = (1 - _GAP / cell_height) / 2
    filled, shades, empty = [], [], []
    for row, column, count, share in matrix.cells():
        left, right, top, bottom = column - across, column + across, row - down, row + down
        outline = [(left, top), (right, top), (right, bottom), (left, bottom)]
        if count:
            filled.append(outline)
            shades.append(cell_colours(share).background)
        else:
            empty.append(Path([*outline, outline[0]], closed=True))
    axes.add_collection(PolyCollection(filled, facecolors=shades, linewidths=0, clip_on=False), autolim=False)
    if empty:
        # Most cells of a large matrix are empty, and as one shape they cost a page next to nothing.
        axes.add_artist(PathPatch(Path.make_compound_path(*empty), facecolor=EMPTY_CELL, linewidth=0, clip_on=False))


def _write_counts(axes: Axes, matrix: Matrix, cell_width: float, cell_height: float) -> None:
    def size_that_fits(text: str) -> float:
        return min(TEXT_SIZE + 0.5, (cell_width - 0.5) / text_width(text, 1), cell_height / POINT - 2)

    common_size = size_that_fits(f"{max(map(max, matrix.counts)):,}")
    has_shares = cell_height > 6.2 and cell_width > text_width("100.0%", SMALL_TEXT_SIZE) + 0.8
    rise = 1.3 / cell_height if has_shares else 0.0
    for row, column, count, share in matrix.cells():
        if not count:
            continue
        colour = cell_colours(share).text
        for text in (f"{count:,}", str(count), short_count(count)):
            # Large counts on the diagonal must not cost the mistakes their numbers.
            size = max(common_size, min(size_that_fits(text), SMALL_TEXT_SIZE))
            if size >= _SMALLEST_COUNT:
                axes.text(column, row - rise, text, size=size, color=colour, ha="center", va="center")
                break
        if has_shares:
            under = row + 1.6 / cell_height
            axes.text(column, under, percent(share), size=SMALL_TEXT_SIZE, color=colour, ha="center", va="center")
