"""How the intervals and tests of a run were had, with every allowance, in sentences fit for a manuscript."""

from collections.abc import Sequence

from evalreport.analysis import catalog
from evalreport.report.language import Language
from evalreport.report.shown import first_of
from evalreport.results.comparison import Comparison
from evalreport.results.metric import ENOUGH_FOR_DELONG, RESAMPLES, SEED
from evalreport.results.result import Result

# The sentences that are needed only where some result has one of these metrics.
_PARTICULAR = {
    "areas": (catalog.ROC_AUC_MACRO,),
    "precision": (catalog.AVERAGE_PRECISION_MACRO,),
    "brier": (catalog.BRIER, catalog.BRIER_MACRO),
    "ratios": (catalog.LR_POSITIVE, catalog.LR_NEGATIVE),
    "log_loss": (catalog.LOG_LOSS,),
    "fit": (catalog.CALIBRATION_SLOPE, catalog.CALIBRATION_INTERCEPT),
}


def interval_sentences(say: Language, results: Sequence[Result]) -> list[str]:
    """Only for the methods that these results used."""
    first = results[0]
    sentences = [say("intervals.level", level=100 * first.level)]
    if first.is_multi_label:
        sentences.insert(0, say("labels.method"))
    if _is_format_1(first):
        return [*sentences, say("intervals.format_1"), _independence(say, first, "intervals.format_1_grouped")]
    if _is_textbook(first):
        form = "intervals.textbook" if _is_simple(first) else "intervals.bootstrap"
        sentences.append(say(form, resamples=RESAMPLES, seed=SEED))
        return [*sentences, _independence(say, first, "intervals.resampled_groups")]

    sentences += [say("intervals.proportions"), say("intervals.bounded"), say("intervals.averages")]
    for name, keys in _PARTICULAR.items():
        if any(_has_interval(result, key) for result in results for key in keys):
            sentences.append(say(f"intervals.{name}"))
    if first.is_multi_label:
        sentences.append(say("intervals.labels"))
    if first.weighting is not None:
        sentences.append(say("intervals.weighted"))
    return [*sentences, _independence(say, first, "intervals.grouped")]


def test_sentences(say: Language, comparison: Comparison) -> list[str]:
    """How the models were compared on their cases."""
    first = first_of(comparison.models)
    if _is_format_1(first):
        return [say("tests.format_1" if first.groups is None else "tests.format_1_grouped")]
    if first.groups is not None:
        sentences = [say("tests.by_group")]
    elif first.weighting is not None:
        sentences = [say("tests.weighted")]
    elif _is_textbook(first):
        sentences = [say("tests.textbook")]
    else:
        sentences = [say("tests.simple", enough=ENOUGH_FOR_DELONG)]
    sentences.append(say("tests.textbook_intervals" if _is_textbook(first) else "tests.intervals"))
    sentences.append(say("tests.agreement"))
    if len(comparison.models) > 2:
        sentences.append(say("tests.several"))
    return sentences


def _independence(say: Language, result: Result, if_grouped: str) -> str:
    if result.groups is None:
        return say("intervals.independent")
    return say(if_grouped, groups=result.groups)


def _has_interval(result: Result, key: str) -> bool:
    return key in result.metrics and result.metrics[key].low is not None


def _is_simple(result: Result) -> bool:
    return result.groups is None and result.weighting is None


def _is_textbook(result: Result) -> bool:
    return any((metric.method or "").startswith("bootstrap") for metric in result.metrics.values())


def _is_format_1(result: Result) -> bool:
    """Only such a result has no basis. It keeps the intervals that it was saved with."""
    return result.basis is None
