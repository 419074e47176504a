"""What an average over labels must allow for where a few cases hold many of its mistakes."""

from dataclasses import replace

from evalreport.core.arrays import Floats
from evalreport.metrics.estimates import Estimate, carrying_cases


def allowing_for_clusters(estimate: Estimate, influence: Floats) -> Estimate:
    """A variance that a few cases make up is itself unsure, so Student's t gets Satterthwaite's degrees of freedom."""
    unevenness = 1 / carrying_cases(influence) - 1 / len(influence)
    if unevenness * estimate.size <= 2:
        return estimate
    return replace(estimate, grain=estimate.step, size=min(estimate.size, 1 + 2 / unevenness))
