"""Two classes: a threshold that the reader can move."""

from collections.abc import Mapping

from evalreport.analysis import catalog
from evalreport.report.blocks import Section, Slider
from evalreport.report.language import UNDEFINED, Language, percent
from evalreport.results.result import Result
from evalreport.results.threshold_counts import ThresholdCounts
from evalreport.results.thresholds import USUAL_THRESHOLD

_COUNTS = ("found", "missed", "false_alarms", "cleared")


def section(say: Language, results: Mapping[str, Result]) -> Section | None:
    """A slider for each model that has scores. A lone model has an empty name."""
    sliders = []
    lead = []
    for model, result in results.items():
        counts = result.threshold_counts
        if counts is not None:
            sliders.append(_slider(say, model, result, counts))
            lead = [say("thresholds.lead", name=counts.of_class), say("slider.optimistic")]
            if result.weighting:
                lead.append(say("slider.unweighted"))
    if not sliders:
        return None
    return Section("slider", say("slider.title"), say.sentences(lead), sliders, is_interactive=True)


def _slider(say: Language, model: str, result: Result, counts: ThresholdCounts) -> Slider:
    positives = result.per_class[counts.of_class].support
    negatives = sum(of_class.support for of_class in result.per_class.values()) - positives
    has_rates = result.weighting is None  # those of real cases would contradict the weighted ones
    heads = [say(f"slider.{key}") for key in _COUNTS]
    if has_rates:
        heads += [say(f"metric.{key}.short") for key in catalog.AT_A_THRESHOLD]

    positions = []
    for threshold, hits, alarms in zip(counts.thresholds, counts.true_positives, counts.false_positives, strict=True):
        misses, cleared = positives - hits, negatives - alarms
        texts = [f"{threshold:.12g}", *(f"{count:,}" for count in (hits, misses, alarms, cleared))]
        if has_rates:
            texts += [_rate(hits, misses), _rate(cleared, alarms), _rate(hits, alarms), _rate(cleared, misses)]
        positions.append(texts)
    return Slider(say.labelled(model, say("column.threshold")), heads, positions, _start(counts))


def _rate(right: int, wrong: int) -> str:
    if not right + wrong:
        return UNDEFINED
    return percent(right / (right + wrong))


def _start(counts: ThresholdCounts) -> int:
    if counts.in_use is not None:
        return counts.thresholds.index(counts.in_use)
    if USUAL_THRESHOLD in counts.thresholds:
        return counts.thresholds.index(USUAL_THRESHOLD)
    return len(counts.thresholds) // 2
