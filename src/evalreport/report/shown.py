"""What the documents leave out of a result, pool in it, or call by another name. The JSON keeps it as it is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.language import Language
from evalreport.results.answers import FEWEST_POOLED
from evalreport.results.metric import NO_VALID_ANSWER
from evalreport.results.result import Result
from evalreport.results.storage import AnyDocument, results_in, with_results

# The prediction that stands for all one-off answers. No class has this name, since labels are trimmed.
OTHER_ANSWERS = " "


_MEANING_YES = ("1", "true", "yes", "y")
_MEANING_NO = ("0", "-1", "false", "no", "n", "否")
_LEADING_VERB = re.compile(r"^(?:(?:has|is|was|had) |是否)(?=.)", re.IGNORECASE)  # of `has cancer`


def first_of[Item](named: Mapping[str, Item]) -> Item:
    """The first model, set or slice, which stands for what they all share."""
    return next(iter(named.values()))


def is_measured(result: Result, key: str) -> bool:
    """Whether the result has a value of that metric."""
    return key in result.metrics and result.metrics[key].value is not None


def has_scores(result: Result) -> bool:
    """False where the input has predicted labels alone."""
    if result.is_multi_label:
        return result.metrics[catalog.ROC_AUC_MACRO].reason != "no-scores"
    return catalog.HARD_LABEL_AUC_MACRO not in result.metrics


def sought_class(result: Result) -> str | None:
    """Of two classes, the one that the report is about: the positive one, else the rarer, else the second."""
    if not result.is_two_class:
        return None
    if result.positive is not None:
        return result.positive
    first, second = result.classes
    first_cases, second_cases = result.per_class[first].support, result.per_class[second].support
    if 0 < first_cases < second_cases or not second_cases:
        return first
    return second


def other_class(result: Result, name: str) -> str:
    """Of two classes, the one that is not this one."""
    first, second = result.classes
    return second if name == first else first


def is_shown(result: Result, key: str) -> bool:
    """With two classes, an average over them says less than the classes' own figures, and often flatters."""
    is_two_class = result.thresholds is not None
    if not is_two_class or key in catalog.OVER_PRESENT_CLASSES.values():
        return True
    is_required = any(gate.metric == key for gate in result.gates)
    return is_required or not catalog.METRICS[key].is_average


def shown_metrics(result: Result) -> list[str]:
    """The keys of the metrics that tables list."""
    return [key for key in result.metrics if is_shown(result, key)]


def shown_names(result: Result) -> dict[str, str]:
    """What pages call the classes: by `--rename`, or else `cancer` or `positive` rather than `TRUE` or `1`."""
    say = Language(result.presentation.lang)
    names = {NO_VALID_ANSWER: say("shown.no_valid_answer"), OTHER_ANSWERS: say("shown.other_answers")}
    if result.is_multi_label:
        names[NO_VALID_ANSWER] = say("labels.absent")
    positive = result.positive
    subject = _LEADING_VERB.sub("", result.input.subject or "")
    if positive is not None and (subject or positive.casefold() in _MEANING_YES):
        names[positive] = subject or say("shown.positive")
        negative = other_class(result, positive)
        if negative.casefold() in _MEANING_NO:
            names[negative] = say("shown.without", subject=subject) if subject else say("shown.negative")
    return names | result.presentation.rename


def as_shown[SomeDocument: AnyDocument](document: SomeDocument) -> SomeDocument:
    """The document with its one-off answers, which are never true and occur once, pooled as `OTHER_ANSWERS`."""
    one_offs = _one_off_answers(results_in(document))
    if len(one_offs) < FEWEST_POOLED:
        return document
    return with_results(document, lambda result: _pooled(result, one_offs))


def _one_off_answers(results: Iterable[Result]) -> set[str]:
    once, real = set(), set()
    for result in results:
        for name, of_class in result.per_class.items():
            if result.is_multi_label or of_class.support or has_scores(result) or (of_class.fp or 0) > 1:
                real.add(name)
            elif of_class.fp == 1:
                once.add(name)
    return once - real


def _pooled(result: Result, one_offs: Collection[str]) -> Result:
    def pooled_name(name: str) -> str:
        return OTHER_ANSWERS if name in one_offs else name

    confusion = {}
    for truth, row in result.confusion.items():
        counts: Counter[str] = Counter()
        for predicted, count in row.items():
            counts[pooled_name(predicted)] += count
        confusion[truth] = dict(counts)
    classes = tuple(name for name in result.classes if name not in one_offs)
    return replace(
        result,
        classes=classes,
        per_class={name: result.per_class[name] for name in classes},
        confusion=confusion,
        mistakes=replace(result.mistakes, predicted=tuple(map(pooled_name, result.mistakes.predicted))),
    )
