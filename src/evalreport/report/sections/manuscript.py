"""The statistical methods of this very run, in words that can go into a manuscript."""

from collections.abc import Mapping
from typing import Any

from evalreport.analysis import catalog
from evalreport.report.blocks import Methods
from evalreport.report.language import Language
from evalreport.report.sections import interval_words, study_words
from evalreport.report.shown import first_of, is_measured
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument, results_in


def methods(say: Language, document: AnyDocument) -> Methods:
    """Who was evaluated, what was done to them, what was measured, and how the intervals and tests were had."""
    if isinstance(document, SetResults):
        sentences = _sets(say, document)
        results = document.models(document.test_sets[0])
        compared = document.sets[document.test_sets[0]]
    else:
        results = document.models if isinstance(document, Comparison) else {"": document}
        sentences = _cases(say, results_in(document)[0])
        compared = document
    first = first_of(results)
    sentences += [*study_words.methods(say, results), *_measures(say, results)]
    sentences += interval_words.interval_sentences(say, results_in(document))
    if isinstance(compared, Comparison):
        sentences += interval_words.test_sentences(say, compared)
    sentences.append(say("manuscript.software", version=first.version))
    if first.verified:
        sentences.append(say("method.verified"))
    text = say.sentences(sentences)
    return Methods(text, say.sources_cited_in(text))


def _cases(say: Language, result: Result) -> list[str]:
    units = study_words.units(say, result, result.input.rows)
    if result.is_multi_label:
        sentences = [say("labels.cases", rows=result.input.rows, units=units, count=len(result.classes))]
    elif result.positive is None:
        classes = sum(of_class.support > 0 for of_class in result.per_class.values())
        sentences = [say("manuscript.cases", rows=result.input.rows, units=units, classes=classes)]
    else:
        positives = result.per_class[result.positive].support
        form = "manuscript.cases_with_positive"
        sentences = [say(form, rows=result.input.rows, units=units, positives=positives, name=result.positive)]
    if result.input.excluded_rows:
        sentences.append(say("method.excluded", count=result.input.excluded_rows))
    return sentences


def _sets(say: Language, study: SetResults[Any]) -> list[str]:
    phrases = []
    excluded = 0
    for name in study.test_sets:
        result = first_of(study.models(name))
        excluded += result.input.excluded_rows
        counts = {"set": name, "rows": result.input.rows, "units": study_words.units(say, result, result.input.rows)}
        if result.positive is None:
            phrases.append(say("manuscript.set", **counts))
        else:
            positives = result.per_class[result.positive].support
            phrases.append(say("manuscript.set_with_positive", positives=positives, name=result.positive, **counts))
    *others, last = phrases
    listed = say("manuscript.and", others=others, last=last) if others else last
    sentences = [say("manuscript.sets", sets=listed)]
    if excluded:
        sentences.append(say("method.excluded", count=excluded))
    if study.changes:
        sentences.append(say("manuscript.changes"))
    return sentences


def _measures(say: Language, results: Mapping[str, Result]) -> list[str]:
    first = first_of(results)

    def any_has(key: str) -> bool:
        return any(is_measured(result, key) for result in results.values())

    sentences = []
    thresholds = {_threshold_in_use(result) for result in results.values()}
    is_tuned = first.threshold is not None and first.threshold.rule != "fixed"
    if len(thresholds) == 1 and not is_tuned:
        threshold = thresholds.pop()
        if threshold is not None:
            sentences.append(say("manuscript.threshold", threshold=threshold))
    if len(first.classes) > 2 and not first.is_multi_label:
        sentences.append(say("manuscript.one_against_rest"))
    if any_has(catalog.ROC_AUC_MACRO):
        sentences.append(say("manuscript.discrimination"))
    if any_has(catalog.CALIBRATION_SLOPE):
        sentences.append(say("manuscript.calibration_fit"))
    elif any_has(catalog.ECE):
        sentences.append(say("manuscript.calibration"))
    if first.thresholds and first.thresholds.decision:
        sentences.append(say("manuscript.decision_curve"))
    if first.population:
        sentences.append(say("manuscript.prevalence", prevalence=100 * first.population.prevalence))
    if first.slices:
        sentences.append(say("manuscript.slices", columns=list(first.slices)))
    return sentences


def _threshold_in_use(result: Result) -> float | None:
    if result.is_multi_label:
        return first_of(result.per_class).threshold
    if result.thresholds is None:
        return None
    return next((point.threshold for point in result.thresholds.points if point.rule == "file"), None)
