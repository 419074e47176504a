"""Sentences on what a study did to its cases, for page 1 and for the method."""

import re
from collections.abc import Mapping
from typing import Literal

from evalreport.analysis import catalog
from evalreport.report.cells import Number, inline_text
from evalreport.report.language import Language, metric_value
from evalreport.report.shown import first_of, is_measured
from evalreport.results.metric import Metric
from evalreport.results.result import Result
from evalreport.results.study import ChosenThreshold, MeanAndSpread, Parts

# The words in a header that say what its groups are. Any other groups are called just that.
_UNITS = {
    "patient": r"patient|^pid$|患者|病人",
    "subject": r"subject|受试者",
    "participant": r"participant|参与者",
    "person": r"person|individual",
    "slide": r"slide|wsi|切片",
    "eye": r"(?<![a-z])eye",
    "exam": r"exam(?!ple)|accession|检查",
    "study": r"study",
    "lesion": r"lesion|nodule|病灶",
    "video": r"video|clip|视频",
    "recording": r"recording",
    "document": r"document|(?<![a-z])doc(?![a-z])",
    "customer": r"customer|client|客户",
    "user": r"user|用户",
}


def unit_of(result: Result) -> str:
    """The key of what the result counts: `case` or, with --aggregate, such as `patient`."""
    if result.before_aggregation is None:
        return "case"
    return group_unit(result.before_aggregation.column)


def group_unit(header: str) -> str:
    """The key of what the groups in a column with this header are."""
    for unit, pattern in _UNITS.items():
        if re.search(pattern, header.casefold()):
            return unit
    return "group"


def units(say: Language, result: Result, count: int = 2) -> str:
    """What that many of the result's cases are called: `cases`, `patient`."""
    return say(f"study.unit.{unit_of(result)}", count=count)


def main_keys(result: Result) -> list[str]:
    """The metrics of a study's tables."""
    area = catalog.main_area(len(result.classes), result.is_multi_label)
    keys = [catalog.ACCURACY, catalog.BALANCED_ACCURACY, catalog.KAPPA_QUADRATIC, catalog.F1_MACRO, area]
    if result.is_multi_label:
        keys = list(catalog.MAIN_OF_LABELS)
    elif result.positive is not None:
        keys = [area, *catalog.AT_A_THRESHOLD]
    return [key for key in keys if is_measured(result, key)]


def mean_and_spread(say: Language, key: str, summary: MeanAndSpread) -> str:
    """`92.2% ± 1.1`"""
    mean = metric_value(key, summary.value)
    if summary.sd is None:
        return mean
    return say("study.mean_and_spread", mean=mean, spread=metric_value(key, summary.sd, sign=""))


def threshold_text(say: Language, threshold: float) -> str:
    """A threshold as tables print it."""
    return inline_text(say, Number(threshold, "threshold"))


def remarks(say: Language, results: Mapping[str, Result]) -> list[str]:
    """What page 1 must say for its numbers to be understood. The results are those of one run of the product."""
    first = first_of(results)
    sentences = [_aggregation(say, first), _weights(say, first)]
    sentences += [_over_parts(say, results, "folds"), _over_parts(say, results, "runs")]
    sentences.append(_recalibration(say, first))
    sentences.append(_threshold_source(say, results))
    if len(results) == 1 and first.threshold:
        sentences.append(_threshold_outcome(say, first, first.threshold))
    return [sentence for sentence in sentences if sentence]


def methods(say: Language, results: Mapping[str, Result]) -> list[str]:
    """The same for a reviewer, with the methods' sources."""
    first = first_of(results)
    is_compared = len(results) > 1
    sentences = [_aggregation(say, first)]
    if first.weighting:
        sentences.append(say("study.method.weights", column=first.weighting.column))
    if first.runs:
        sentences.append(say("study.method.runs"))
    if first.folds:
        sentences.append(say("study.method.folds"))
    if is_compared and first.folds:
        sentences.append(say("study.method.fold_test"))
    elif is_compared and first.runs:
        sentences.append(say("study.method.run_test"))
    fitted = first.recalibration
    if fitted and fitted.temperature is not None:
        sentences.append(say("study.method.temperature", tuned_on=fitted.tuned_on))
    elif fitted and fitted.of_raw_score:
        sentences.append(say("study.method.raw_line", tuned_on=fitted.tuned_on))
    elif fitted:
        sentences.append(say("study.method.line", tuned_on=fitted.tuned_on))
    sentences.append(_threshold_source(say, results))
    return [sentence for sentence in sentences if sentence]


def _aggregation(say: Language, result: Result) -> str:
    before = result.before_aggregation
    if before is None:
        return ""
    return say(f"study.aggregated.{before.method}", unit=units(say, result, 1))


def _weights(say: Language, result: Result) -> str:
    if result.weighting is None:
        return ""
    return say("study.weighted", column=result.weighting.column, units=units(say, result))


def _over_parts(say: Language, results: Mapping[str, Result], kind: Literal["folds", "runs"]) -> str:
    first = first_of(results)
    parts: Parts | None = getattr(first, kind)
    if parts is None:
        return ""
    sentence = say(f"study.{kind}.remark", count=len(parts.parts))
    keys = main_keys(first)
    if len(results) > 1 or not keys:
        return sentence
    spread = mean_and_spread(say, keys[0], parts.mean[keys[0]])
    return say.sentences([sentence, say(f"study.{kind}.spread", metric=keys[0], spread=spread)])


def _recalibration(say: Language, result: Result) -> str:
    if result.recalibration is None:
        return ""
    return say("study.recalibrated", tuned_on=result.recalibration.tuned_on)


def rule_text(say: Language, rule: str) -> str:
    """What a rule asks for, in words."""
    name, _, argument = rule.partition("=")
    miss, _, alarm = argument.partition(":")
    if name in ("sensitivity", "specificity", "precision") and not argument.endswith("%"):
        argument = f"{100 * float(argument):.6g}%"
    return say(f"study.rule.{name}", argument=argument, miss=miss, alarm=alarm)


def _threshold_source(say: Language, results: Mapping[str, Result]) -> str:
    chosen = [result.threshold for result in results.values() if result.threshold]
    if not chosen or chosen[0].rule == "fixed":
        return ""
    first = first_of(results)
    is_one_value = len({threshold.value for threshold in chosen}) == 1 and first.runs is None
    subject = say("study.threshold.each")
    if chosen[0].value is None:
        subject = say("labels.each_threshold")
    elif is_one_value:
        subject = say("study.threshold.one", value=threshold_text(say, chosen[0].value))
    aim = rule_text(say, chosen[0].rule)
    if chosen[0].optimistic:
        return say("study.threshold.optimistic", subject=subject, aim=aim)
    if chosen[0].tuned_on is None:
        return say("study.threshold.untuned", subject=subject, aim=aim)
    rows = chosen[0].tuned_rows or 0
    tuned_on = chosen[0].tuned_on
    return say(
        "study.threshold.tuned", subject=subject, aim=aim, tuned_on=tuned_on, rows=rows, units=units(say, first, rows)
    )


def _threshold_outcome(say: Language, result: Result, chosen: ChosenThreshold) -> str:
    cost, review = chosen.expected_cost, chosen.review
    if cost is not None:
        return say("study.expected_cost", cost=amount_text(say, cost), unit=units(say, result, 1))
    if review is not None:
        precision = result.metrics[catalog.PRECISION].value
        lift = amount_text(say, review.lift)
        return say("study.review.outcome", flagged=review.flagged, precision=precision, lift=lift)
    return ""


def amount_text(say: Language, amount: Metric) -> str:
    """A cost or a lift with its interval, to three digits."""
    text = f"{amount.value or 0:.3g}"
    if amount.low is None or amount.high is None:
        return text
    interval = say("format.interval", low=f"{amount.low:.3g}", high=f"{amount.high:.3g}")
    return say.with_detail(text, interval)
