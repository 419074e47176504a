"""Page 1 of a report on several test sets."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Advice, Banner, Block, Entry, FirstPage
from evalreport.report.language import Language, metric_value
from evalreport.report.sections import findings, gates, set_tables, study_words, verdict
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.sets import SetResults

_MOST_SETS_IN_HEADLINE = 3
_MOST_GATES = 8  # beyond this, page 1 lists only those that are not clearly met


def first_page(say: Language, study: SetResults[Any], banners: Mapping[str, Banner]) -> FirstPage:
    """`banners` are the test sets' own verdicts, which the one on page 1 never goes beyond."""
    blocks: list[Block] = [set_tables.overview_table(say, study)]
    judged = gates.gates_of(labelled_results(say, study, study.test_sets))
    if len(judged) > _MOST_GATES:
        judged = [(name, gate) for name, gate in judged if not (gate.passed and gate.clear)]
    if judged:
        blocks.append(gates.gates_table(say, judged))
    blocks.append(findings.first_findings(say, advice(say, study)))
    presentation = study.presentation
    facts = {
        say("summary.fact.model"): presentation.model_name,
        say("study.sets.fact"): say("format.list", items=list(study.sets)),
        say("summary.fact.date"): study.created.partition("T")[0],
        say("summary.fact.author"): presentation.author,
    }
    return FirstPage(
        title=presentation.title or _title(say, study),
        facts=[Entry(term, text) for term, text in facts.items() if text],
        note=presentation.note or "",
        verdict=_banner(say, study, banners),
        blocks=blocks,
    )


def labelled_results(say: Language, study: SetResults[Any], names: Sequence[str]) -> dict[str, Result]:
    """Every result in these sets, under the names of its set and its model."""
    results = {}
    for name in names:
        for model, result in study.models(name).items():
            results[set_tables.label(say, name, model)] = result
    return results


def advice(say: Language, study: SetResults[Any]) -> list[Advice]:
    """The findings of the test sets."""
    return findings.merged_advice(say, labelled_results(say, study, study.test_sets), "study.sets.every")


def _title(say: Language, study: SetResults[Any]) -> str:
    count = len(study.sets)
    models = study.models(study.test_sets[0])
    if len(models) > 1:
        return say("study.sets.compared", models=len(models), count=count)
    if study.presentation.model_name:
        return say("study.sets.titled", model=study.presentation.model_name, count=count)
    return say("study.sets.title", count=count)


def _banner(say: Language, study: SetResults[Any], banners: Mapping[str, Banner]) -> Banner:
    if isinstance(study.sets[study.test_sets[0]], Comparison):
        outcome = _comparison_outcome(say, study, banners)
    else:
        headline, *sentences = _model_sentences(say, study)
        outcome = Banner("neutral", say("verdict.result"), headline, say.sentences(sentences))
        if all(banner.tone == "good" for banner in banners.values()):
            outcome = replace(outcome, tone="good", status=say("study.sets.passed"))
    results = labelled_results(say, study, study.test_sets)
    outcome = replace(outcome, text=say.sentences([outcome.text, *study_words.remarks(say, results)]))
    return _by_the_worst_set(say, study, outcome)


def _by_the_worst_set(say: Language, study: SetResults[Any], outcome: Banner) -> Banner:
    """A failed requirement, a serious finding or a reservation in any test set takes the status."""
    failed = [name for name in study.test_sets if not study.sets[name].passed]
    if failed:
        return replace(outcome, tone="bad", status=say("study.sets.failed", sets=failed))
    results = labelled_results(say, study, study.test_sets)
    unjudged = [name for name, result in results.items() if result.caveat]
    if unjudged:
        return replace(outcome, tone="caution", status=say("study.sets.no_verdict", sets=unjudged))
    for name, result in results.items():
        if result.reservations:
            reservation = verdict.reservation_in_brief(say, result)
            return replace(outcome, tone="caution", status=say("study.sets.unsure", set=name, reservation=reservation))
    return outcome


def _model_sentences(say: Language, study: SetResults[Result]) -> list[str]:
    results = {name: study.sets[name] for name in study.test_sets}
    if len(results) <= _MOST_SETS_IN_HEADLINE:
        clauses = [_counts(say, name, result) for name, result in results.items()]
        sentences = [say("study.sets.headline", clauses=say("study.sets.separator").join(clauses))]
    else:
        sentences = [_range(say, results)]
    if study.changes:
        sentences += _falls(say, study)
    return sentences


def _counts(say: Language, name: str, result: Result) -> str:
    if not result.has_predictions:
        key = catalog.main_area(len(result.classes), result.is_multi_label)
        return say("study.sets.area", area=metric_value(key, result.metrics[key].value), set=name)
    if result.labels is not None:
        labels = result.labels
        return say("labels.set_counts", found=labels.found, true=labels.true, added=labels.added, set=name)
    if result.positive is not None and result.per_class[result.positive].support:
        sought = result.per_class[result.positive]
        units = study_words.units(say, result, sought.support)
        subject = verdict.subject(say, result)
        others = result.input.rows - sought.support
        counts = {"found": sought.tp, "total": sought.support, "alarms": sought.fp, "others": others}
        return say("study.sets.found", subject=subject, units=units, set=name, **counts)
    right = verdict.right_count(result)
    total = result.input.rows
    return say("study.sets.right", right=right, total=total, units=study_words.units(say, result, total), set=name)


def _range(say: Language, results: Mapping[str, Result]) -> str:
    key = set_tables.shared_keys(results.values())[0]
    values = {name: result.metrics[key].value for name, result in results.items() if key in result.metrics}
    ordered = sorted((value, name) for name, value in values.items() if value is not None)
    (lowest, worst), (highest, best) = ordered[0], ordered[-1]
    shown = {"lowest": metric_value(key, lowest), "highest": metric_value(key, highest)}
    return say("study.sets.range", metric=key, worst=worst, best=best, **shown)


def _falls(say: Language, study: SetResults[Result]) -> list[str]:
    """Clear falls in what does not move with the class mix, allowing for the number of sets and metrics."""
    first = study.test_sets[0]
    sentences = []
    for name, by_model in study.changes.items():
        fallen = []
        for key, change in by_model[""].items():
            is_clear = change.p_adjusted is not None and change.p_adjusted < 1 - study.level
            if is_clear and (change.value or 0) < 0:
                fallen.append(key)
        if fallen:
            sentences.append(say("study.sets.lower", keys=fallen, set=name, first=first))
    if not sentences:
        return [say("study.sets.no_change", first=first)]
    if len(sentences) > _MOST_SETS_IN_HEADLINE:
        return [say("study.sets.many_lower", count=len(sentences), first=first)]
    return sentences


def _comparison_outcome(say: Language, study: SetResults[Comparison], banners: Mapping[str, Banner]) -> Banner:
    """Each set's own verdict, and a winner only where every set has the same one without a doubt."""
    verdicts = [study.sets[name].verdict for name in banners]
    leaders = {outcome.leader for outcome in verdicts if outcome is not None}
    sentences = []
    for name, banner in banners.items():
        sentences.append(say("study.sets.own_verdict", set=name, status=banner.status, headline=banner.headline))
    text = say.sentences(sentences)
    tones = {banner.tone for banner in banners.values()}
    if tones == {"good"} and len(leaders) == 1:
        return Banner("good", say("study.sets.all_clear"), say("study.sets.leads_all", leader=leaders.pop()), text)
    if tones == {"neutral"}:
        return Banner("neutral", say("study.sets.none_clear"), say("study.sets.leads_none"), text)
    return Banner("caution", say("study.sets.some_clear"), say("study.sets.leads_some"), text)
