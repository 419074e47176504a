"""The look that every figure shares, whatever style a notebook or a matplotlibrc has set."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager

from evalreport.report.charts import GREY, INK, MUTED, Axis, Pen
from evalreport.writers import fonts
from evalreport.writers.figures.labels import POINT, TEXT_SIZE, fitted
from evalreport.writers.figures.layout import Frame

INCH = 25.4

_SETTINGS_LOCK = threading.RLock()  # matplotlib's settings are the whole process's
_NOT_OF_STYLE = ("backend", "interactive", "toolbar", "timezone", "webagg.", "date.", "docstring.")
_STYLE = {
    "font.size": TEXT_SIZE,
    "text.color": INK,
    "text.parse_math": False,  # a class may be called `$5-$9`
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.facecolor": "none",
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # otherwise, every label is measured to place a title that is not there
    "grid.color": "#e3e7ec",
    "grid.linewidth": 0.5,
    "lines.solid_capstyle": "butt",
    "path.snap": False,  # moving a line to the nearest pixel would move it off its value
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}


@contextmanager
def settings(own: dict[Any, Any]) -> Iterator[None]:
    """These settings of matplotlib for a while. A character that no font has is drawn as a box, without a warning."""
    with _SETTINGS_LOCK, mpl.rc_context(own), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def report_style(text: str) -> Iterator[None]:
    """The report's style, with the fonts for that text."""
    with settings(_changed_defaults() | _STYLE | {"font.family": families_for(text)}):
        yield


def families_for(text: str) -> list[str]:
    """The names under which matplotlib finds the report's fonts for that text."""
    typefaces = fonts.typefaces(text)
    for typeface in typefaces:
        _make_known(typeface)
    return [typeface.name for typeface in typefaces]


def _changed_defaults() -> dict[Any, Any]:
    """The default of each setting that the user has changed."""
    changed = {}
    for key, default in dict.items(mpl.rcParamsDefault):
        if not key.startswith(_NOT_OF_STYLE) and mpl.rcParams[key] != default:
            changed[key] = default
    return changed


@cache
def _make_known(typeface: fonts.Typeface) -> None:
    """This lasts, since a figure that is handed out looks for its fonts whenever it is drawn."""
    entry = FontEntry(str(typeface.path), typeface.index, typeface.name, weight=typeface.weight, size="scalable")
    fontManager.ttflist.append(entry)


class ReportFigure(Figure):
    """An ordinary figure, which shows in a notebook without pyplot and keeps its text as text in a vector file."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """As `matplotlib.figure.Figure.savefig`."""
        text = "".join(label.get_text() for label in self.findobj(mpl.text.Text))
        # Journals prefer TrueType (42), which the CJK font is not.
        font_type = 3 if fonts.CJK in fonts.typefaces(text) else 42
        with settings({"svg.fonttype": "none", "pdf.fonttype": font_type}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=150)
        return image.getvalue()


def framed_axes(frame: Frame) -> Axes:
    """The axes of a new figure."""
    figure = ReportFigure((frame.width / INCH, frame.height / INCH))
    left = frame.left / frame.width
    bottom = 1 - frame.bottom / frame.height
    width = (frame.right - frame.left) / frame.width
    height = (frame.bottom - frame.top) / frame.height
    return figure.add_axes((left, bottom, width, height))


def in_axes(frame: Frame, x: float, y: float) -> tuple[float, float]:
    """A point of the frame, as shares of the axes' width and height."""
    return (x - frame.left) / (frame.right - frame.left), (frame.bottom - y) / (frame.bottom - frame.top)


def set_x_axis(axes: Axes, axis: Axis, frame: Frame) -> None:
    """The range, ticks, grid and label of the horizontal axis."""
    axes.xaxis.set_tick_params(pad=1.5 / POINT, gridOn=True, grid_clip_on=False)
    axes.set_xticks(axis.tick_values, axis.tick_labels)
    axes.set_xlim(axis.low, axis.high)
    centre = (frame.left + frame.right) / 2
    axes.set_xlabel(fitted(axis.label, 2 * min(centre, frame.width - centre)), verticalalignment="center")
    axes.xaxis.set_label_coords(*in_axes(frame, centre, frame.bottom + 6.6))


def line_style(pen: Pen) -> dict[str, Any]:
    """The keywords for a line in that pen."""
    dashes = (0, pen.dash) if pen.dash else "solid"
    return {"color": pen.colour, "linewidth": pen.width, "linestyle": dashes}


def dot_style(pen: Pen) -> dict[str, Any]:
    """The keywords for points in that pen, with no line between them."""
    outline = {"markeredgecolor": "white", "markeredgewidth": 0.5}
    return {"color": pen.colour, "linestyle": "none", "marker": "o", "markersize": 1.5 / POINT, **outline}
