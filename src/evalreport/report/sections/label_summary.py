"""What page 1 says of a model's labels."""

from evalreport.analysis import catalog
from evalreport.report.blocks import Bar, Bars
from evalreport.report.forest import drawn_estimate
from evalreport.report.language import Language, metric_value
from evalreport.report.sections.study_words import threshold_text, units
from evalreport.results.result import Result

_MOST_BARS = 5
_MOST_NAMED = 3


def sentences(say: Language, result: Result) -> list[str]:
    """The headline, and then what follows it."""
    labels = result.labels
    assert labels is not None
    if not result.has_predictions:
        area = metric_value(catalog.ROC_AUC_MACRO, result.metrics[catalog.ROC_AUC_MACRO].value)
        return [say("labels.verdict.ranks", count=len(result.classes), area=area), say("verdict.no_threshold")]
    rows = result.input.rows
    lines = [counts(say, result)]
    recall = result.metrics[catalog.RECALL_MICRO]
    if recall.low is not None:
        lines.append(say("labels.verdict.true_recall", low=recall.low, high=recall.high, units=units(say, result)))
    lines.append(say("labels.verdict.exact", exact=labels.exact_cases, rows=rows, units=units(say, result, rows)))
    named = _weakest(result)[: min(_MOST_NAMED, len(result.classes) // 2)]
    if named:
        lines.append(say("labels.verdict.weakest", names=named, count=len(named)))
    if labels.unknown:
        lines.append(say("labels.verdict.unknown", count=labels.unknown))
    return lines


def counts(say: Language, result: Result) -> str:
    """The labels that are found, missed and wrongly added."""
    labels = result.labels
    assert labels is not None
    return say("labels.verdict.counts", found=labels.found, true=labels.true, missed=labels.missed, added=labels.added)


def _weakest(result: Result) -> list[str]:
    """A label without a mistake is not weak, however it ranks."""
    assert result.labels is not None
    return [name for name in result.labels.weakest if result.per_class[name].f1.value != 1]


def threshold(say: Language, result: Result) -> str:
    """Where the predictions come from. A rule's thresholds are among a study's remarks."""
    untuned = next((note for note in result.input.notes if note.code == "untuned-labels"), None)
    if untuned is not None:
        return say("note.untuned-labels", **untuned.params)
    note = next((note for note in result.input.notes if note.code == "label-threshold"), None)
    if note is None:
        return ""
    form = "labels.verdict.default_threshold" if result.threshold is None else "labels.verdict.given_threshold"
    return say(form, value=threshold_text(say, note.params["threshold"]))


def bars(say: Language, result: Result) -> Bars | None:
    """The weakest labels, or all of a few."""
    assert result.labels is not None
    names = result.labels.weakest[:_MOST_BARS]
    if not names:
        return None
    key = catalog.F1 if result.has_predictions else catalog.ROC_AUC
    title = say("labels.bars.all", metric=key)
    if len(names) < len(result.classes):
        title = say("labels.bars.weakest", metric=key, shown=len(names), total=len(result.classes))
    return Bars(title, [_bar(say, result, name, key) for name in names])


def _bar(say: Language, result: Result, name: str, key: str) -> Bar:
    of_label = result.per_class[name]
    metric = getattr(of_label, key)
    detail = say("slices.positives", count=of_label.support)
    if result.has_predictions and not result.weighting:
        detail = say("labels.bars.counts", found=of_label.tp, total=of_label.support, added=of_label.fp)
    shown = metric_value(key, metric.value)
    is_marked = name == result.weakest_class and metric.value != 1
    return Bar(say.class_name(name), *drawn_estimate(metric), shown, detail, is_marked)
