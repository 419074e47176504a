"""The verdict on a comparison, in words."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Banner
from evalreport.report.cells import MetricCell, Tone, inline_text
from evalreport.report.language import Language, is_percent, metric_value
from evalreport.report.sections import study_words
from evalreport.report.sections.differences import adjusted, clearly_better, compared_name, main_keys
from evalreport.report.sections.verdict import (
    caveat_of,
    is_at_default_threshold,
    no_verdict,
    reservation_in_brief,
    right_count,
)
from evalreport.results.comparison import Comparison, Verdict


class _Dissent(NamedTuple):
    """A clear difference that the deciding metric does not show, or that goes the other way."""

    key: str
    winner: str
    losers: list[str]


def banner(say: Language, comparison: Comparison) -> Banner:
    """Which model leads and whether clearly, what speaks against that, and who meets the requirements."""
    remarks = study_words.remarks(say, comparison.models)
    verdict = comparison.verdict
    for model in comparison.models.values():
        caveat = caveat_of(model)
        if caveat:
            return no_verdict(say, caveat, [_unmet(say, comparison), *remarks])
    if verdict is None:
        text = say.sentences([_unmet(say, comparison), *remarks])
        return Banner("caution", say("verdict.none"), say("compare.no_metric"), text)
    if comparison.reference is None:
        favourite = verdict.leader
        outcome = _among_all(say, comparison, verdict)
    else:
        favourite = _best_other_than(comparison, comparison.reference, verdict.metric)
        outcome = _against_reference(say, comparison, verdict, favourite, comparison.reference)
    outcome = replace(outcome, text=say.sentences([outcome.text, _choice(say, comparison, verdict), *remarks]))
    return _with_requirements(say, comparison, outcome, favourite)


def _among_all(say: Language, comparison: Comparison, verdict: Verdict) -> Banner:
    leader, key = verdict.leader, verdict.metric
    runner_up = _best_other_than(comparison, leader, key)
    evidence = _evidence(say, comparison, key, leader, runner_up)
    if verdict.level_with:
        level = [leader, *verdict.level_with]
        headline = say("compare.level", models=level, metric=key)
        if runner_up not in level:  # a noisier model can trail by more, and yet not clearly
            evidence = _evidence(say, comparison, key, leader, verdict.level_with[0])
        outcome = Banner("neutral", say("compare.no_winner"), headline, evidence)
        return _with_other_differences(say, comparison, verdict, outcome, level)
    direction = catalog.METRICS[key].better
    headline = say(f"compare.best.{direction}", leader=leader, metric=key, count=len(comparison.models) - 1)
    outcome = Banner("good", say("compare.winner"), headline, evidence)
    rivals = [name for name in comparison.models if name != leader]
    return _with_contradictions(say, comparison, verdict, outcome, leader, rivals)


def _against_reference(say: Language, comparison: Comparison, verdict: Verdict, best: str, reference: str) -> Banner:
    key = verdict.metric
    candidates = [name for name in comparison.models if name != reference]
    winners = {name: clearly_better(comparison, name, reference, key) for name in candidates}
    ahead = [name for name in candidates if winners[name] == name]
    behind = [name for name in candidates if winners[name] == reference]
    trailing = say("compare.trails", metric=key, models=behind, reference=reference) if behind else ""
    if ahead:
        model = best if best in ahead else ahead[0]
        headline = say("compare.beats", metric=key, models=ahead, reference=reference)
        text = say.sentences([_evidence(say, comparison, key, model, reference), trailing])
        outcome = Banner("good", say("compare.better"), headline, text)
        return _with_contradictions(say, comparison, verdict, outcome, model, [reference])
    if behind == candidates:
        outcome = Banner("bad", say("compare.worse"), trailing, _evidence(say, comparison, key, best, reference))
        return _with_contradictions(say, comparison, verdict, outcome, reference, candidates)
    level = [name for name in candidates if name not in behind]
    model = best if best in level else level[0]
    headline = say("compare.level", models=[*level, reference], metric=key)
    text = say.sentences([_evidence(say, comparison, key, model, reference), trailing])
    outcome = Banner("neutral", say("compare.no_winner"), headline, text)
    return _with_other_differences(say, comparison, verdict, outcome, [model, reference])


def _best_other_than(comparison: Comparison, excluded: str, key: str) -> str:
    values = {name: model.metrics[key].value or 0 for name, model in comparison.models.items() if name != excluded}
    best = max if catalog.METRICS[key].better == "higher" else min
    return best(values, key=values.__getitem__)


def _evidence(say: Language, comparison: Comparison, key: str, first: str, second: str) -> str:
    """The two models' values, their gap, and whether chance explains it."""
    a, b = comparison.models[first], comparison.models[second]
    if key == catalog.ACCURACY and not a.weighting:
        total = a.input.rows
        units = study_words.units(say, a, total)
        counts = {"first_right": right_count(a), "second_right": right_count(b)}
        values = say("compare.counts", first=first, second=second, total=total, units=units, **counts)
    else:
        first_value, second_value = metric_value(key, a.metrics[key].value), metric_value(key, b.metrics[key].value)
        values = say("compare.values", metric=key, first=first, second=second, a=first_value, b=second_value)
    difference = comparison.difference(first, second, key)
    if difference is None or difference.p_adjusted is None:
        return say.sentences([values, say("compare.untested")])
    gap = inline_text(say, MetricCell(key, adjusted(difference), is_difference=True))
    if is_percent(key):
        gap = say("compare.gap.points", gap=gap)
    if a.folds:
        gap = say("compare.gap.over_folds", gap=gap)
    judgement = "compare.beyond_chance" if comparison.is_clear(difference) else "compare.chance"
    return say.sentences([values, say(judgement, gap=gap)])


def _with_contradictions(
    say: Language, comparison: Comparison, verdict: Verdict, outcome: Banner, winner: str, rivals: Sequence[str]
) -> Banner:
    """Adds the main metrics on which a rival clearly beats the winner."""
    dissents = []
    for key in _other_keys(comparison, verdict):
        for rival in rivals:
            if clearly_better(comparison, winner, rival, key) == rival:
                dissents.append(_Dissent(key, rival, [winner]))
                break
    outcome = _with_dissents(say, comparison, outcome, dissents)
    # Sensitivity and specificity are traded for each other, so one of them alone is no contradiction.
    traded = (catalog.RECALL, catalog.SPECIFICITY, catalog.RECALL_MICRO, catalog.PRECISION_MICRO)
    if all(dissent.key in traded for dissent in dissents):
        return outcome
    return replace(outcome, tone="caution", status=say("compare.mixed"))


def _with_other_differences(
    say: Language, comparison: Comparison, verdict: Verdict, outcome: Banner, level: Sequence[str]
) -> Banner:
    """Adds the main metrics that do tell apart the models which the deciding one does not."""
    dissents = []
    for key in _other_keys(comparison, verdict):
        beaten: dict[str, list[str]] = {}
        for first, second in itertools.combinations(level, 2):
            winner = clearly_better(comparison, first, second, key)
            if winner is not None:
                beaten.setdefault(winner, []).append(second if winner == first else first)
        if beaten:
            winner = max(beaten, key=lambda name: len(beaten[name]))
            dissents.append(_Dissent(key, winner, beaten[winner]))
    if not dissents:
        return outcome
    names = [compared_name(say, comparison, dissent.key) for dissent in dissents]
    outcome = replace(outcome, tone="caution", status=say("compare.only", names=names))
    return _with_dissents(say, comparison, outcome, dissents)


def _other_keys(comparison: Comparison, verdict: Verdict) -> list[str]:
    return [key for key in main_keys(comparison) if key != verdict.metric]


def _with_dissents(say: Language, comparison: Comparison, outcome: Banner, dissents: Sequence[_Dissent]) -> Banner:
    sentences = [outcome.text]
    for dissent in dissents:
        form = "compare.dissent" if len(sentences) == 1 else "compare.further_dissent"
        name = compared_name(say, comparison, dissent.key)
        sentences.append(say(form, measure=name, winner=dissent.winner, losers=dissent.losers))
    return replace(outcome, text=say.sentences(sentences))


def _with_requirements(say: Language, comparison: Comparison, outcome: Banner, favourite: str) -> Banner:
    """`favourite` is the model that a reader would take from the verdict."""
    bound = [name for name, model in comparison.models.items() if model.gates]
    if not bound:
        return outcome
    model = comparison.models[favourite]
    if not comparison.passed:
        tone: Tone = "bad" if not model.passed or outcome.tone == "bad" else "caution"
        is_anothers_fault = favourite in bound and model.passed
        status = say(
            "compare.status_other_unmet" if is_anothers_fault else "compare.status_unmet", status=outcome.status
        )
        return Banner(tone, status, outcome.headline, say.sentences([outcome.text, _unmet(say, comparison)]))
    sentences = [outcome.text, say("compare.met", models=bound, count=len(bound))]
    if any(gate.reference is not None for gate in model.gates):
        sentences.append(say("compare.non_inferior", reference=comparison.reference))
    if model.reservations:
        sentences.append(say("compare.met_but", model=favourite, reservation=reservation_in_brief(say, model)))
        if outcome.tone == "good":
            outcome = replace(outcome, tone="caution")
    return replace(outcome, text=say.sentences(sentences))


def _unmet(say: Language, comparison: Comparison) -> str:
    failing = [name for name, model in comparison.models.items() if not model.passed]
    if not failing:
        return ""
    return say("compare.unmet", models=failing)


def _choice(say: Language, comparison: Comparison, verdict: Verdict) -> str:
    """Why this metric decides, and whose predictions come from a threshold that nobody chose."""
    if verdict.choice == "no-threshold":
        has_predictions = all(model.has_predictions for model in comparison.models.values())
        return say("compare.choice.default_cut" if has_predictions else "compare.choice.no_cut", metric=verdict.metric)
    sentences = []
    if verdict.choice != "usual":
        sentences.append(say(f"compare.choice.{verdict.choice}", metric=verdict.metric))
    models = comparison.models.values()
    chosen = [model.threshold for model in models if model.threshold and model.threshold.rule == "fixed"]
    given = {threshold.value for threshold in chosen if threshold.value is not None}
    if given:
        sentences.append(say("compare.threshold", value=study_words.threshold_text(say, min(given))))
    at_default = [name for name, model in comparison.models.items() if is_at_default_threshold(model)]
    if at_default:
        sentences.append(say("compare.at_default", models=at_default))
    return say.sentences(sentences)
