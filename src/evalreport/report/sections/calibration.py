"""Whether the probabilities can be trusted."""

from collections.abc import Sequence

from evalreport.analysis import catalog
from evalreport.report.blocks import Figure, Figures, Section
from evalreport.report.charts import BLUE, DIAGONAL, RED, Pen, Plot, Series, SeriesBounds, percent_axis
from evalreport.report.forest import drawn_estimate
from evalreport.report.language import Language, short_count
from evalreport.results.curves import Calibration, Curve, ReliabilityBin
from evalreport.results.result import Result

_SHARE_KEPT_IN_CAPTION = 0.8
_WIDEST_COUNT = 100_000  # a larger one does not fit above its bin
_BAR_SHARE = 0.44  # of a bin's width, for each of its two bars
_LEAST_ERROR_SHOWN = 0.01  # so that a flawless model's axis still has a height


def section(say: Language, result: Result) -> Section | None:
    """Reliability, the scores by outcome, and what passing unsure cases on would gain."""
    calibration = result.calibration
    if calibration is None:
        return None
    figures = [
        _figure(say, "reliability", _reliability(say, calibration)),
        _figure(say, "scores", _scores(say, calibration)),
        _figure(say, "referral", _referral(say, calibration), _referral_example(say, calibration)),
    ]
    lead = say.sentences([_error(say, result, calibration), _fit(say, result)])
    return Section("calibration", say("section.calibration"), lead, [Figures(figures)])


def reliability_curve(bins: Sequence[ReliabilityBin], fewest_rows: int = 1) -> Curve:
    """Stated against observed, in the bins that have enough rows."""
    bins = [score_bin for score_bin in bins if score_bin.rows >= fewest_rows]
    stated = tuple(score_bin.mean_score for score_bin in bins)
    observed = tuple(score_bin.observed.value or 0 for score_bin in bins)
    return Curve(stated, observed)


def observed_bounds(bins: Sequence[ReliabilityBin]) -> SeriesBounds:
    """The intervals of that curve's points."""
    estimates = [drawn_estimate(score_bin.observed) for score_bin in bins]
    return [low for _, low, _ in estimates], [high for _, _, high in estimates]


def reliability_plot(
    say: Language, calibration: Calibration, series: Sequence[Series], counts: Sequence[tuple[float, str]] = ()
) -> Plot:
    """The axes and the diagonal of a reliability figure, around any series."""
    observed = "axis.right" if calibration.of_class is None else "axis.observed"
    x_axis = percent_axis(_score_label(say, calibration))
    return Plot(x_axis, percent_axis(say(observed)), [DIAGONAL, *series], counts=counts)


def _figure(say: Language, name: str, plot: Plot, remark: str = "") -> Figure:
    caption = say.sentences([say(f"figure.{name}.caption"), remark])
    return Figure(name, say(f"figure.{name}.title"), caption, plot)


def _score_label(say: Language, calibration: Calibration) -> str:
    if calibration.of_class is None:
        return say("axis.confidence")
    return say("axis.probability", name=calibration.of_class)


def _error(say: Language, result: Result, calibration: Calibration) -> str:
    of_earlier_release = result.metrics.get(catalog.ECE_TOP_CLASS)
    if of_earlier_release is not None:
        return say("calibration.lead", ece=of_earlier_release.value)
    error = result.metrics[catalog.ECE].value
    if calibration.of_class is None:
        return say("calibration.lead", ece=error)
    return say("calibration.risk_lead", ece=error, name=calibration.of_class)


def _fit(say: Language, result: Result) -> str:
    slope = result.metrics.get(catalog.CALIBRATION_SLOPE)
    intercept = result.metrics.get(catalog.CALIBRATION_INTERCEPT)
    if slope is None or intercept is None or slope.value is None or intercept.value is None:
        return ""
    return say(
        "calibration.fit",
        slope=slope.value,
        slopes=say.interval(catalog.CALIBRATION_SLOPE, slope),
        intercept=intercept.value,
        intercepts=say.interval(catalog.CALIBRATION_INTERCEPT, intercept),
    )


def _reliability(say: Language, calibration: Calibration) -> Plot:
    counts = []
    for score_bin in calibration.bins:
        middle = (score_bin.low + score_bin.high) / 2
        counts.append((middle, _count_above_bin(score_bin.rows)))
    curve = reliability_curve(calibration.bins)
    line = Series("", curve, Pen(BLUE, width=0.6))
    points = Series("", curve, Pen(BLUE), style="points", bounds=observed_bounds(calibration.bins))
    return reliability_plot(say, calibration, [line, points], counts)


def _count_above_bin(count: int) -> str:
    if count < _WIDEST_COUNT:
        return f"{count:,}"
    return short_count(count)


def _scores(say: Language, calibration: Calibration) -> Plot:
    if calibration.of_class is None:
        hits_name, misses_name = say("calibration.right"), say("calibration.wrong")
    else:
        hits_name, misses_name = say.class_name(calibration.of_class), say("calibration.others")
    hits = _histogram(hits_name, calibration.edges, calibration.hits, BLUE, place=0)
    misses = _histogram(misses_name, calibration.edges, calibration.misses, RED, place=1)
    highest = max(*hits.curve.y, *misses.curve.y)
    x_axis = percent_axis(_score_label(say, calibration))
    y_axis = percent_axis(say("axis.share_of_outcome"), 0, highest)
    return Plot(x_axis, y_axis, [hits, misses], height=41)


def _histogram(name: str, edges: Sequence[float], counts: Sequence[int], colour: str, place: int) -> Series:
    """`place` says whether its bars are the first or the second in each bin."""
    bin_width = edges[1] - edges[0]
    bar_width = bin_width * _BAR_SHARE
    offset = (bin_width - 2 * bar_width) / 2 + place * bar_width
    total = sum(counts)
    left_edges = tuple(edge + offset for edge in edges[:-1])
    shares = tuple(count / max(total, 1) for count in counts)
    return Series(name, Curve(left_edges, shares), Pen(colour), f"{total:,}", "bars", bar_width=bar_width)


def _referral(say: Language, calibration: Calibration) -> Plot:
    curve = calibration.error_by_share_kept
    is_line = len(curve.x) > 1
    series = Series("", curve, Pen(BLUE, width=1.3), style="line" if is_line else "points")
    y_axis = percent_axis(say("axis.error"), 0, max(*curve.y, _LEAST_ERROR_SHOWN))
    return Plot(percent_axis(say("axis.kept")), y_axis, [series], height=36)


def _referral_example(say: Language, calibration: Calibration) -> str:
    curve = calibration.error_by_share_kept
    points = zip(curve.x, curve.y, strict=True)
    share_kept, error = min(points, key=lambda point: abs(point[0] - _SHARE_KEPT_IN_CAPTION))
    if share_kept >= 1:
        return ""
    return say("calibration.referral", referred=1 - share_kept, error=error, before=curve.y[-1])
