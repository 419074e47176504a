"""The verdict on one model, in words."""

import math
from collections.abc import Sequence

from evalreport.analysis import catalog
from evalreport.core.findings import Finding
from evalreport.core.provenance import Note
from evalreport.report.blocks import Banner
from evalreport.report.cells import Tone
from evalreport.report.language import Language, metric_value
from evalreport.report.sections import label_summary, study_words
from evalreport.report.sections.gates import limit_text, measure_text
from evalreport.report.sections.study_words import threshold_text, units
from evalreport.report.shown import has_scores, other_class, shown_names, sought_class
from evalreport.results.metric import NO_VALID_ANSWER, Metric
from evalreport.results.result import Result
from evalreport.results.thresholds import USUAL_THRESHOLD

_MOST_PLACES = 12


def banner(say: Language, result: Result) -> Banner:
    """The status against the requirements, and what the model does in counts. Only "Good enough" has the tone good."""
    headline, *details = _sentences(say, result)
    remarks = [_threshold(say, result), *study_words.remarks(say, {"": result})]
    caveat = caveat_of(result)
    if caveat:
        return no_verdict(say, caveat, [say("verdict.on_these_rows", counts=headline), *remarks])
    tone, status = _status(say, result)
    reservations = [reservation_text(say, note) for note in result.reservations]
    return Banner(tone, status, headline, say.sentences([*details, *remarks, *reservations]))


def caveat_of(result: Result) -> Finding | None:
    """The serious finding that takes the verdict's place, if there is one."""
    for finding in result.findings:
        if finding.code == result.caveat:
            return finding
    return None


def no_verdict(say: Language, caveat: Finding, sentences: Sequence[str] = ()) -> Banner:
    """The banner for a serious finding, with more sentences after its evidence."""
    text = say.sentences([say.finding(caveat, "evidence"), *sentences])
    return Banner("caution", say("verdict.none"), say.finding(caveat, "title"), text)


def subject(say: Language, result: Result) -> str:
    """What the cases to be found are called: `cancer` rather than `TRUE`."""
    name = sought_class(result) or ""
    if say.class_name(name) != name:
        return say.class_name(name)
    return shown_names(result).get(name, name)


def right_count(result: Result) -> int:
    """How many cases are predicted rightly."""
    return sum(row.get(truth, 0) for truth, row in result.confusion.items())


def is_at_default_threshold(result: Result) -> bool:
    """Whether the predictions of two classes, or of labels, were made here from scores, at a cut that nobody chose."""
    if result.is_multi_label:
        return result.threshold is None and any(note.code == "label-threshold" for note in result.input.notes)
    if result.thresholds is None or result.threshold is not None or not result.confusion:
        return False
    is_by_top_score = any(note.code == "top-score" for note in result.input.notes)
    return is_by_top_score or result.thresholds.points[0].threshold == USUAL_THRESHOLD


def reservation_in_brief(say: Language, result: Result) -> str:
    """The clause after "Requirements met, but". Before there were reservations, a narrow pass was the only one."""
    code = result.reservations[0].code if result.reservations else "narrow"
    return say(f"reservation.{code}.brief")


def reservation_text(say: Language, note: Note) -> str:
    """What lies behind a reservation. It is empty where a finding or the table of requirements tells it."""
    params = dict(note.params)
    if note.code == "slice-beyond-limit":
        key = params["metric"]
        params["measure"] = measure_text(say, key, params["name"])
        params["value"] = metric_value(key, params["value"])
        params["limit"] = limit_text(key, params["limit"])
    return say(f"reservation.{note.code}.text", **params)


def _status(say: Language, result: Result) -> tuple[Tone, str]:
    gates = result.gates
    failed = sum(not gate.passed for gate in gates)
    if failed:
        return "bad", say("verdict.failed", failed=failed, total=len(gates))
    if result.reservations or not all(gate.clear for gate in gates):
        return "caution", say("verdict.met_but", reservation=reservation_in_brief(say, result))
    if any(gate.kind == "require" for gate in gates):
        return "good", say("verdict.passed", total=len(gates))
    if any(gate.baseline is not None for gate in gates):
        return "neutral", say("verdict.no_drop")
    return "neutral", say("verdict.result")


def _sentences(say: Language, result: Result) -> list[str]:
    """The headline, and then what follows it."""
    if result.is_multi_label:
        return label_summary.sentences(say, result)
    if result.metrics[catalog.ACCURACY].value is None:
        return _ranking_sentences(say, result)
    sought = sought_class(result)
    if sought is not None and result.per_class[sought].support:
        sentences = _detection_sentences(say, result, sought)
    else:
        sentences = _accuracy_sentences(say, result)
    return [*sentences, _invalid_answers(say, result), _against_guessing(say, result)]


def _ranking_sentences(say: Language, result: Result) -> list[str]:
    sentences = []
    area = result.metrics.get(catalog.ROC_AUC)
    if area and area.value is not None:
        sentences.append(say("verdict.ranks", subject=subject(say, result), area=area.value, units=units(say, result)))
    sentences.append(say("verdict.no_threshold"))
    return sentences


def _detection_sentences(say: Language, result: Result, name: str) -> list[str]:
    sought = result.per_class[name]
    others = result.per_class[other_class(result, name)].support
    sentences = [
        say(
            "verdict.finds",
            subject=subject(say, result),
            found=sought.tp,
            total=sought.support,
            missed=sought.fn,
            units=units(say, result, sought.support),
        )
    ]
    if others:
        form = "verdict.mistakes_others" if result.positive is None else "verdict.false_alarms"
        sentences.append(say(form, alarms=sought.fp, others=others, units=units(say, result, others), name=name))
    sentences.append(_true_rate(say, "verdict.true_recall", result, sought.recall))
    return sentences


def _accuracy_sentences(say: Language, result: Result) -> list[str]:
    total, right = result.input.rows, right_count(result)
    sentences = [
        say("verdict.right", right=right, total=total, wrong=total - right, units=units(say, result, total)),
        _true_rate(say, "verdict.true_accuracy", result, result.metrics[catalog.ACCURACY]),
    ]
    if result.weakest_class is not None:
        weakest = result.per_class[result.weakest_class]
        sentences.append(say("verdict.weakest", name=result.weakest_class, found=weakest.tp, total=weakest.support))
    return sentences


def _true_rate(say: Language, form: str, result: Result, rate: Metric) -> str:
    if rate.low is None:
        return ""
    return say(form, low=rate.low, high=rate.high, units=units(say, result))


def _invalid_answers(say: Language, result: Result) -> str:
    count = sum(row.get(NO_VALID_ANSWER, 0) for row in result.confusion.values())
    if not count:
        return ""
    return say("verdict.invalid", count=count)


def _against_guessing(say: Language, result: Result) -> str:
    accuracy = result.metrics[catalog.ACCURACY]
    guess = result.majority.metrics[catalog.ACCURACY]
    if accuracy.value is None or guess >= 1:
        return ""
    if accuracy.value < guess:
        relation = "below"
    elif accuracy.value == guess:
        relation = "equal"
    elif accuracy.low is not None and accuracy.low <= guess:
        relation = "near"
    else:
        return ""
    return say(f"verdict.guess.{relation}", accuracy=accuracy.value, name=result.majority.of_class, share=guess)


def _threshold(say: Language, result: Result) -> str:
    """Where the predictions of two classes come from. One chosen by a rule is among a study's remarks."""
    if result.is_multi_label:
        return label_summary.threshold(say, result)
    thresholds = result.thresholds
    if thresholds is None or not has_scores(result) or not result.confusion:
        return ""
    if result.threshold and result.threshold.rule != "fixed":
        return ""
    value = thresholds.points[0].threshold
    if value is not None:
        is_default = is_at_default_threshold(result)
        form = "verdict.threshold.default" if is_default else "verdict.threshold.given"
        return say(form, value=threshold_text(say, value), name=thresholds.of_class)
    if not is_at_default_threshold(result):
        if thresholds.implied is None:
            return say("verdict.threshold.own")
        implied = threshold_text(say, _roundest_between(*thresholds.implied))
        return say("verdict.threshold.implied", value=implied)
    has_probabilities = result.calibration is not None
    return say("verdict.threshold.likelier" if has_probabilities else "verdict.threshold.higher")


def _roundest_between(above: float, at_most: float) -> float:
    """Of the thresholds that give the same predictions, the one that a person is likeliest to have chosen."""
    if above < USUAL_THRESHOLD <= at_most:
        return USUAL_THRESHOLD
    for places in range(_MOST_PLACES):
        rounded: float = math.floor(at_most * 10**places) / 10**places
        if above < rounded <= at_most:
            return rounded
    return at_most
