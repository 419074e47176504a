"""Whether each label's probabilities mean what they say."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.multilabel import LabelMatrix, cases_with, has_label
from evalreport.core.parallel import map_columns
from evalreport.metrics.calibration import BINS, Forecast, brier_of_event, expected_calibration_error
from evalreport.metrics.estimates import Estimate, undefined
from evalreport.metrics.sampling import Sampling
from evalreport.results.curves import ReliabilityBin


@dataclass(frozen=True)
class LabelFit:
    """One label's probabilities against its truth."""

    stated: float  # the mean probability
    observed: float  # the share of positives
    gap_variance: float  # of the difference between those two
    ece: Estimate
    brier: Estimate


@dataclass(frozen=True)
class _Working:
    fit: LabelFit
    known: Ints | slice
    bins: Ints
    happened: Bools
    stated_by_bin: Floats
    brier_slopes: Floats


class LabelCalibration:
    """One pass over the probabilities, which have a row for each label."""

    def __init__(self, truth: LabelMatrix, unknown: LabelMatrix, probabilities: Floats, sampling: Sampling) -> None:
        self._truth = truth
        self._unknown = unknown
        self._probabilities = probabilities
        self._sampling = sampling

        labels, rows = probabilities.shape
        self.fits: dict[int, LabelFit] = {}  # of the labels whose truth is known for any case
        self._brier_slopes = np.zeros(rows)
        self._stated_by_bin = np.zeros(BINS)
        self._counts = np.zeros((rows, BINS, 2), np.int32)  # of each case's labels in each bin: absent and present
        first_cells = np.arange(rows) * (2 * BINS)
        for label, working in enumerate(map_columns(self._of_label, range(labels), rows)):
            if working is None:
                continue
            self.fits[label] = working.fit
            self._brier_slopes[working.known] += working.brier_slopes
            self._stated_by_bin += working.stated_by_bin
            self._counts.ravel()[first_cells[working.known] + 2 * working.bins + working.happened] += 1

    def brier(self) -> Estimate:
        """The mean of the labels' Brier scores."""
        if not self.fits:
            return undefined("class-absent")
        value = float(np.mean([fit.brier.moments()[0] for fit in self.fits.values()]))
        return self._sampling.estimate(value, self._brier_slopes / len(self.fits), scale="graded")

    def ece(self) -> Estimate:
        """The mean of the labels' calibration errors. Pooling first would let one label's error cancel another's."""
        if not self.fits:
            return undefined("class-absent")
        return Estimate(float(np.mean([fit.ece.value or 0.0 for fit in self.fits.values()])))

    def reliability(self) -> tuple[ReliabilityBin, ...]:
        """Of all labels' probabilities together."""
        sampling = replace(self._sampling, paired=False)
        bins = []
        for index in range(BINS):
            present = self._counts[:, index, 1]
            in_bin = present + self._counts[:, index, 0]
            if not in_bin.any():
                continue
            stated = float(self._stated_by_bin[index] / sampling.weighted(in_bin.astype(np.float64)).sum())
            observed = sampling.metric(sampling.ratio(present, in_bin))
            bins.append(ReliabilityBin(index / BINS, (index + 1) / BINS, int(in_bin.sum()), stated, observed))
        return tuple(bins)

    def _of_label(self, label: int) -> _Working | None:
        known: Ints | slice = slice(None)
        sampling = replace(self._sampling, paired=False)
        if len(cases_with(self._unknown, label)):
            known = np.flatnonzero(~has_label(self._unknown, label))
            if not len(known):
                return None
            sampling = sampling.subset(known)
        forecast = Forecast(self._probabilities[label, known], has_label(self._truth, label)[known])
        gaps = forecast.probability - forecast.happened
        stated_by_bin = forecast.sums_by_bin(lambda block: forecast.probability[block], sampling)

        brier = brier_of_event(forecast, sampling)
        fit = LabelFit(
            stated=float(stated_by_bin.sum() / sampling.total),
            observed=sampling.total_of(forecast.happened) / sampling.total,
            gap_variance=sampling.mean(gaps, "free").moments()[1],
            ece=expected_calibration_error(forecast, sampling),
            brier=brier,
        )
        brier_slopes = (gaps**2 - brier.moments()[0]) / sampling.total
        return _Working(fit, known, forecast.bins, forecast.happened, stated_by_bin, brier_slopes)
