"""What each kind of figure shows, apart from how it is drawn."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, field

from evalreport.results.curves import Curve

INK = "#1c2430"
MUTED = "#5b6573"
GREY = "#8892a0"
BLUE = "#0072b2"
RED = "#d55e00"
EMPTY_CELL = "#f6f7f9"

# Okabe and Ito's colours, which the colour-blind can tell apart. Their yellow is too faint for a line on white.
_COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", RED, "#56b4e9", "#6b4c9a")
_DASHES = ((), (4, 1.5), (1.2, 1.2))
_LIGHTEST_CELL = (244, 249, 253)
_DARKEST_CELL = (8, 74, 140)
_DARK_FROM_SHARE = 0.45  # above it, white is easier to read on a cell than ink
_MOST_STEPS = 6  # between the ticks of an axis
_TOLERANCE = 1e-9  # of a value that is meant to lie on a tick

SeriesBounds = tuple[Sequence[float], Sequence[float]]  # the low ends, and the high ones


class Pen(Struct, frozen=True):
    """How a line is drawn. The width is in points, and the dashes and gaps are in widths."""

    colour: str
    dash: tuple[float, ...] = ()
    width: float = 1.1


GUIDE = Pen(GREY, (2, 2), 0.6)


def pen(index: int) -> Pen:
    """The pen of a class or a model. Once the colours are used up, they return with dashes."""
    round_number, colour = divmod(index, len(_COLOURS))
    return Pen(_COLOURS[colour], _DASHES[round_number % len(_DASHES)])


class Axis(Struct, frozen=True):
    """A range, with each tick's value and label."""

    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @property
    def tick_values(self) -> list[float]:
        """Where the ticks are."""
        return [value for value, _ in self.ticks]

    @property
    def tick_labels(self) -> list[str]:
        """What the ticks say."""
        return [label for _, label in self.ticks]

    def holds(self, values: Sequence[float]) -> bool:
        """Whether every value is within the range."""
        return not values or (min(values) >= self.low - _TOLERANCE and max(values) <= self.high + _TOLERANCE)


def axis(label: str, low: float, high: float, percent: bool = False, whole: bool = False) -> Axis:
    """An axis widened to round numbers. `percent` labels shares as percentages, and `whole` allows no fractions."""
    step = _round_step(high - low or abs(high) or 1)
    if whole:
        step = max(step, 1)
    first = math.floor(low / step + _TOLERANCE)
    last = max(math.ceil(high / step - _TOLERANCE), first + 1)
    scale = 100 if percent else 1
    ticks = [(index * step, f"{index * step * scale:.6g}") for index in range(first, last + 1)]
    return Axis(label, first * step, last * step, ticks)


def _round_step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / 5))
    for size in (1, 2, 5):
        if span / (power * size) <= _MOST_STEPS + 0.001:
            return power * size
    return power * 10


def percent_axis(label: str, low: float = 0, high: float = 1) -> Axis:
    """An axis of shares, labelled as percentages."""
    return axis(label, low, high, percent=True)


class Series(Struct, frozen=True):
    """One thing on a plot. Later ones are drawn over earlier ones."""

    label: str  # one without is left out of the legend
    curve: Curve
    pen: Pen
    value: str = ""  # set after the label
    style: Literal["line", "points", "bars", "band"] = "line"
    bounds: SeriesBounds | None = None  # of a band, or the vertical intervals of points
    bar_width: float = 0.0  # a bar starts at its x
    x_bounds: SeriesBounds | None = None  # the horizontal intervals of points


DIAGONAL = Series("", Curve((0, 1), (0, 1)), GUIDE)


class Plot(Struct, frozen=True):
    """Series on two axes, with a legend."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    height: float = 46  # of the plotting area, in millimetres
    value_title: str = ""
    counts: Sequence[tuple[float, str]] = ()  # set along the top edge


class ForestRow(Struct, frozen=True):
    """One estimate, drawn and in words."""

    label: str
    estimate: tuple[float, float, float] | None  # value, low, high
    text: str
    pen: Pen


class Forest(Struct, frozen=True):
    """Estimates one under another, with a dashed line at the reference."""

    x: Axis
    rows: Sequence[ForestRow]
    reference: float | None = None


class MatrixCell(NamedTuple):
    """A count, with its place and its share of its row."""

    row: int
    column: int
    cases: int
    share: float


class Matrix(Struct, frozen=True):
    """Counts by row and column."""

    row_title: str
    column_title: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Sequence[Sequence[int]]
    links: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by row and column: a key of `CellLists`

    def cells(self) -> Iterator[MatrixCell]:
        """Row by row."""
        for row, counts in enumerate(self.counts):
            total = sum(counts) or 1
            for column, count in enumerate(counts):
                yield MatrixCell(row, column, count, count / total)


class CellColours(NamedTuple):
    """Of a matrix's cell."""

    background: str
    text: str


def cell_colours(share: float) -> CellColours:
    """From white to dark blue."""
    depth = share**0.6  # the root keeps a class's rare mistakes visible
    background = "#"
    for light, dark in zip(_LIGHTEST_CELL, _DARKEST_CELL, strict=True):
        background += f"{round(light + (dark - light) * depth):02x}"
    return CellColours(background, "white" if share > _DARK_FROM_SHARE else INK)


Chart = Plot | Forest | Matrix


def labelled_values(chart: Chart) -> list[tuple[str, str]]:
    """The numbers that a chart prints, each with its label. Those of a matrix come largest first."""
    if isinstance(chart, Forest):
        return [(row.label, row.text) for row in chart.rows]
    if isinstance(chart, Plot):
        return [
            (series.label, f"{chart.value_title} {series.value}".strip()) for series in chart.series if series.value
        ]
    cells = sorted((cell for cell in chart.cells() if cell.cases), key=lambda cell: -cell.cases)
    return [(f"{chart.rows[cell.row]} → {chart.columns[cell.column]}", f"{cell.cases:,}") for cell in cells]
