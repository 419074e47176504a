"""When the model fails: each period's metrics, cases and class mix."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Literal

from msgspec import Struct

from evalreport.core.findings import DECLINE
from evalreport.report.blocks import Block, DataSheet, Entry, Figure, Figures, Section
from evalreport.report.cells import Count, MetricCell, Number
from evalreport.report.charts import GREY, GUIDE, RED, Axis, Pen, Plot, Series, axis, pen, percent_axis
from evalreport.report.forest import drawn_estimate, metric_axis
from evalreport.report.language import Language
from evalreport.report.sheets import sheet_by_model
from evalreport.report.shown import first_of
from evalreport.report.tables import Excerpt, Row, TableBlock, TableColumn, metric_column, number_column
from evalreport.results.curves import Curve
from evalreport.results.diagnosis import Period, TimeAxis
from evalreport.results.result import Result

_HEIGHT = 30
_PERIODS_ON_PAPER = 12  # the latest
_MOST_POINTS = 40  # of all models together. More are drawn as lines with bands
_MOST_TICKS = 4  # a date is wide
_CLASSES_IN_THE_MIX = 7  # as many as there are colours
_BAR_WIDTH = 0.85
_SPREAD_OF_MODELS = 0.5  # of a period, over which the models' points are set apart
_LINE_WIDTH = 0.6
_WIDEST_BRIDGE = 0.05  # of the axis. A line crosses a weekend without cases, but no longer gap
_FALL_PEN = Pen(RED, GUIDE.dash, 0.8)
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}

_Point = tuple[float, float, float, float]  # its place, value, low end and high end


class _Calendar(Struct, frozen=True):
    """Periods are numbered along the axis, so that one without cases leaves a gap."""

    places: dict[str, int]  # by first day
    x: Axis


def section(say: Language, results: Mapping[str, Result]) -> Section | None:
    """The figures, and a table for each model. A lone model has an empty name."""
    dated = {name: result for name, result in results.items() if result.timeline}
    if not dated:
        return None
    first = first_of(dated)
    assert first.time_axis is not None
    calendar = _calendar(say, first.time_axis, sorted({day for result in dated.values() for day in result.timeline}))
    keys = dict.fromkeys(key for result in dated.values() for key in _keys(result))
    figures = [_metric_figure(say, dated, key, calendar) for key in keys]
    figures += [_cases_figure(say, first, calendar)]
    if first.is_multi_label:
        figures.append(_label_mix_figure(say, first, calendar))
    else:
        figures.append(_mix_figure(say, first, calendar))
    blocks: list[Block] = [Figures(figures), *(_table(say, result, name) for name, result in dated.items())]
    lead = [say("time.lead", column=first.time_axis.column, period=say(f"time.each.{first.time_axis.every}"))]
    if first.time_axis.undated_rows:
        lead.append(say("time.undated", count=first.time_axis.undated_rows))
    return Section("timeline", say("time.title"), say.sentences(lead), blocks)


def sheets(say: Language, results: Mapping[str, Result]) -> list[DataSheet]:
    """One sheet, where there is a timeline."""
    tables = {name: _table(say, result) for name, result in results.items() if result.timeline}
    return sheet_by_model(say, say("time.sheet"), tables, first_width=16)


def method_entries(say: Language, result: Result) -> list[Entry]:
    """For the Method section: how a decline was looked for."""
    if not result.timeline:
        return []
    return [Entry(say("time.sheet"), say("time.method"))]


def _keys(result: Result) -> list[str]:
    return list(first_of(result.timeline).metrics)


def _calendar(say: Language, time_axis: TimeAxis, first_days: Sequence[str]) -> _Calendar:
    every = time_axis.every
    numbers = [_period_number(date.fromisoformat(day), every) for day in first_days]
    places = {day: number - numbers[0] for day, number in zip(first_days, numbers, strict=True)}
    count = numbers[-1] - numbers[0] + 1
    # Each tick is at the middle of its stretch of the axis, so that no label runs off an end.
    stretches = min(count, _MOST_TICKS)
    ticked = [(2 * stretch + 1) * count // (2 * stretches) for stretch in range(stretches)]
    ticks = [(float(place), _period_name(numbers[0] + place, every)) for place in ticked]
    return _Calendar(places, Axis(say(f"time.axis.{every}"), -0.5, count - 0.5, ticks))


def _period_number(first_day: date, every: str) -> int:
    if every in _DAYS:
        return (first_day.toordinal() - 1) // _DAYS[every]  # day 1 is a Monday
    return (12 * first_day.year + first_day.month - 1) // _MONTHS[every]


def _period_name(number: int, every: str) -> str:
    if every in _DAYS:
        return date.fromordinal(number * _DAYS[every] + 1).isoformat()
    year, month = divmod(number * _MONTHS[every], 12)
    if every == "year":
        return str(year)
    return f"{year}-{month + 1:02d}"


def _metric_figure(say: Language, results: Mapping[str, Result], key: str, calendar: _Calendar) -> Figure:
    is_crowded = len(calendar.places) * len(results) > _MOST_POINTS
    series: list[Series] = []
    heights: list[float] = []
    for index, (name, result) in enumerate(results.items()):
        shift = _SPREAD_OF_MODELS * ((index + 0.5) / len(results) - 0.5)
        label = name
        for stretch in _stretches(list(_points(result, key, calendar, shift)), calendar):
            x, y, low, high = zip(*stretch, strict=True)
            heights += [*low, *high]
            curve, model_pen = Curve(x, y), pen(index)
            if is_crowded and len(stretch) > 1:
                series.append(Series("", curve, model_pen, style="band", bounds=(low, high)))
                series.append(Series(label, curve, model_pen))
            else:
                series.append(Series("", curve, Pen(model_pen.colour, model_pen.dash, _LINE_WIDTH)))
                series.append(Series(label, curve, model_pen, style="points", bounds=(low, high)))
            label = ""
    y_axis = metric_axis(say, key, heights or [0, 1])
    caption = ""
    for place in _falls(results, calendar):
        series.insert(0, Series("", Curve((place, place), (y_axis.low, y_axis.high)), _FALL_PEN))
        caption = say("time.figure.fall")
    plot = Plot(calendar.x, y_axis, series, _HEIGHT)
    return Figure(f"time-{key}", say("time.figure.metric", metric=key), caption, plot)


def _falls(results: Mapping[str, Result], calendar: _Calendar) -> Iterator[float]:
    """Where each begins. A batch's `decline` is over versions, and has no variant."""
    for result in results.values():
        for finding in result.findings:
            if finding.code == DECLINE.code and "variant" in finding.params:
                yield calendar.places[finding.params["date"]] - 0.5


def _points(result: Result, key: str, calendar: _Calendar, shift: float) -> Iterator[_Point]:
    """One for each period in which the metric is defined."""
    for first_day, period in result.timeline.items():
        metric = period.metrics.get(key)
        if metric is None or metric.value is None:
            continue
        place = calendar.places[first_day] + shift
        yield place, *drawn_estimate(metric)


def _stretches(points: Sequence[_Point], calendar: _Calendar) -> list[list[_Point]]:
    longest_step = 1.5 + _WIDEST_BRIDGE * (calendar.x.high - calendar.x.low)
    stretches: list[list[_Point]] = []
    for point in points:
        if not stretches or point[0] - stretches[-1][-1][0] > longest_step:
            stretches.append([])
        stretches[-1].append(point)
    return stretches


def _bars(label: str, result: Result, heights: Sequence[float], colour: str, calendar: _Calendar) -> Series:
    lefts = tuple(calendar.places[first_day] - _BAR_WIDTH / 2 for first_day in result.timeline)
    return Series(label, Curve(lefts, tuple(heights)), Pen(colour), style="bars", bar_width=_BAR_WIDTH)


def _cases_figure(say: Language, result: Result, calendar: _Calendar) -> Figure:
    rows = [period.rows for period in result.timeline.values()]
    y_axis = axis(say("column.cases"), 0, max(rows), whole=True)
    plot = Plot(calendar.x, y_axis, [_bars("", result, rows, GREY, calendar)], _HEIGHT)
    return Figure("time-cases", say("time.figure.cases"), "", plot)


def _main_classes(result: Result) -> list[str]:
    """All of a few classes, or those that are commonest in the average period."""
    if len(result.classes) <= _CLASSES_IN_THE_MIX:
        return list(result.classes)
    totals: Counter[str] = Counter()
    for period in result.timeline.values():
        totals.update(period.class_shares)
    return [name for name, _ in totals.most_common(_CLASSES_IN_THE_MIX - 1)]


def _mix_figure(say: Language, result: Result, calendar: _Calendar) -> Figure:
    """Each class's bar reaches the top of its part, and is drawn behind those of the classes under it."""
    periods = result.timeline.values()
    names = _main_classes(result)
    colours = {name: pen(index).colour for index, name in enumerate(names)}
    # The rarest is at the bottom, where a small change is easiest to see.
    names.sort(key=lambda name: result.per_class[name].support)
    tops = [0.0] * len(periods)
    series = []
    for name in names:
        tops = [min(top + period.class_shares.get(name, 0), 1) for top, period in zip(tops, periods, strict=True)]
        series.append(_bars(say.class_name(name), result, tops, colours[name], calendar))
    if len(names) < len(result.classes):
        series.append(_bars(say("time.other_classes"), result, [1] * len(periods), GREY, calendar))
    plot = Plot(calendar.x, percent_axis(say("time.axis.share")), series[::-1], _HEIGHT)
    return Figure("time-class-mix", say("time.figure.mix"), say("time.figure.mix_caption"), plot)


def _label_mix_figure(say: Language, result: Result, calendar: _Calendar) -> Figure:
    """Lines, since the labels' shares do not add up to a whole."""
    places = tuple(float(calendar.places[first_day]) for first_day in result.timeline)
    series = []
    for index, name in enumerate(_main_classes(result)):
        shares = tuple(period.class_shares.get(name, 0.0) for period in result.timeline.values())
        style: Literal["line", "points"] = "line" if len(places) > 1 else "points"
        series.append(Series(say.class_name(name), Curve(places, shares), pen(index), style=style))
    highest = max((max(of_label.curve.y) for of_label in series), default=0) or 1
    plot = Plot(calendar.x, percent_axis(say("time.axis.share"), 0, highest), series, _HEIGHT)
    return Figure("time-class-mix", say("time.figure.label_mix"), "", plot)


def _table(say: Language, result: Result, model: str = "") -> TableBlock:
    assert result.time_axis is not None
    keys, names = _keys(result), _main_classes(result)
    columns = [
        TableColumn("period", say(f"time.axis.{result.time_axis.every}"), "text", 16),
        number_column(say, "cases", 10),
        *(metric_column(say, key) for key in keys),
        *(TableColumn(f"share:{name}", say("time.share_of", name=name), only_in="data") for name in names),
    ]

    def row(first_day: str, period: Period) -> Row:
        estimates = [MetricCell(key, period.metrics[key]) for key in keys]
        shares = [Number(period.class_shares.get(name, 0.0), "percent") for name in names]
        return [first_day, Count(period.rows), *estimates, *shares]

    rows = [row(first_day, period) for first_day, period in result.timeline.items()]
    excerpt = None
    if len(rows) > _PERIODS_ON_PAPER:
        excerpt = Excerpt(rows[-_PERIODS_ON_PAPER:], say("time.latest", shown=_PERIODS_ON_PAPER, total=len(rows)))
    return TableBlock(columns, rows, model, excerpt=excerpt)
