"""Curves thinned to what a figure can show."""

from collections.abc import Iterable, Sequence

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.metrics.sweep import Points
from evalreport.results.curves import MANY_CLASSES, Band, Curve, CurveSet, Numbers

_STEPS = 240  # along a curve: under half a millimetre each in print
_WORST_SHOWN = 4
_SPREAD = (0.1, 0.9)  # the quantiles of the classes that stand for them all
# Dense near 0, where a good model's ROC does all its rising.
_GRID = np.unique(np.concatenate([np.linspace(0, 1, 101), np.geomspace(1e-4, 0.1, 50)]))


def rounded(values: Floats) -> Numbers:
    """Coordinates as they are stored."""
    return tuple(values.round(5).tolist())


def thinned(points: Points) -> Curve:
    """Keeps both ends of every long stretch, so corners stay sharp."""
    x, y = points
    step_lengths = abs(np.diff(x)) + abs(np.diff(y))
    travelled = np.append(0, step_lengths.cumsum())
    marks = travelled.searchsorted(np.linspace(0, travelled[-1], _STEPS)).clip(1, len(x) - 1)
    ends_long_stretch = travelled[marks] - travelled[marks - 1] > travelled[-1] / _STEPS
    kept = np.unique(np.concatenate([[0, len(x) - 1], marks, marks[ends_long_stretch] - 1]))
    return Curve(rounded(x[kept]), rounded(y[kept]))


def curve_set(
    classes: Iterable[tuple[str, Points]], worst_first: Sequence[str], micro: Curve, from_origin: bool
) -> CurveSet:
    """The classes' curves, each let go before the next, with their averages. An ROC curve starts `from_origin`."""
    has_many = len(worst_first) > MANY_CLASSES
    shown = {}
    on_grid = []
    for name, points in classes:
        on_grid.append(np.interp(_GRID, *points))
        if not has_many or name in worst_first[:_WORST_SHOWN]:
            shown[name] = thinned(points)
    macro = _GRID, np.mean(on_grid, axis=0)
    if from_origin:
        macro = np.insert(macro[0], 0, 0), np.insert(macro[1], 0, 0)
    spread = None
    if has_many:
        shown = {name: shown[name] for name in worst_first[:_WORST_SHOWN]}
        low, high = np.quantile(on_grid, _SPREAD, axis=0)
        spread = Band(rounded(_GRID), rounded(low), rounded(high))
    return CurveSet(shown, micro, thinned(macro), spread)


def through_one_point(false_positive_rate: float, recall: float) -> Points:
    """The ROC curve of predictions that come without scores."""
    return np.array([0, false_positive_rate, 1]), np.array([0, recall, 1])
