"""Requirements and their outcomes, in words."""

from collections.abc import Mapping, Sequence

from evalreport.analysis import catalog
from evalreport.report.cells import Cell, Count, MetricCell, Number, Text, inline_text
from evalreport.report.language import Language, is_percent, metric_value
from evalreport.report.sections.drops import drop_text, unsure_drop
from evalreport.report.tables import Row, TableBlock, TableColumn
from evalreport.results.gates import COUNTS, Gate, Terms
from evalreport.results.metric import Metric
from evalreport.results.result import Result

NamedGate = tuple[str, Gate]  # with the name of its model or set, which is empty where there is only one

_SIGN_NAMES = {">=": "at_least", ">": "above", "<=": "at_most", "<": "below"}


def gates_of(results: Mapping[str, Result]) -> list[NamedGate]:
    """The gates of several results, each with its result's name."""
    named = []
    for name, result in results.items():
        named += [(name, gate) for gate in result.gates]
    return named


def gate_failure(say: Language, gate: Gate) -> str:
    """One line for a gate that did not pass."""
    return say("gate.failure", rule=gate.require, found=gate_text(say, gate))


def gates_table(say: Language, gates: Sequence[NamedGate]) -> TableBlock:
    """Each rule, what was found, and the outcome. Pages have words, and data the rule as typed and a number."""
    rows: list[Row] = []
    for name, gate in gates:
        in_words = Text(say.labelled(name, _requirement_text(say, gate)), gate.require)
        as_typed = say.labelled(name, gate.require)
        rows.append([in_words, as_typed, gate_text(say, gate), _value_cell(gate), _outcome(say, gate)])
    requirement, found = say("gate.head.requirement"), say("gate.head.found")
    columns = [
        TableColumn("requirement", requirement, "text", width=44, only_in="pages"),
        TableColumn("requirement", requirement, "text", only_in="data"),
        TableColumn("found", found, "text", width=30, only_in="pages"),
        TableColumn("found", found, only_in="data"),
        TableColumn("outcome", say("gate.head.outcome"), "text"),
    ]
    return TableBlock(columns, rows)


def gate_text(say: Language, gate: Gate) -> str:
    """What was found, and in which class or slice."""
    text = _value_text(say, gate)
    if gate.reference is not None:
        text = _against_reference(say, gate, text)
    elif gate.kind == "max-drop":
        text = drop_text(say, gate, text)
    places = []
    if gate.of_class is not None and (gate.terms is None or gate.terms.every_class):
        places.append(say.class_name(gate.of_class))
    if gate.of_slice is not None:
        places.append(gate.of_slice)
    if not places:
        return text
    return say("gate.worst", value=text, places=places)


def measure_text(say: Language, key: str, of_class: str | None = None) -> str:
    """The name of a metric or a count, of all cases or of one class."""
    name = say("gate.cases") if key in COUNTS else say(f"metric.{key}.name")
    if of_class is None:
        return name
    return say("gate.of_class", measure=name, name=of_class)


def limit_text(key: str, limit: float) -> str:
    """A limit with the digits that it was given with."""
    if key in COUNTS:
        return f"{limit:,.0f}"
    if is_percent(key):
        return f"{100 * limit:.6g}%"
    return f"{limit:.6g}"


def _requirement_text(say: Language, gate: Gate) -> str:
    terms = gate.terms
    if terms is None:
        return gate.require
    if terms.every_class:
        measure = say("gate.of_every_class", measure=measure_text(say, gate.metric))
    else:
        measure = measure_text(say, gate.metric, gate.of_class)
    if terms.bound != "value":
        measure = say(f"gate.bound.{terms.bound}", measure=measure)
    if gate.kind == "max-drop":
        return _drop_requirement(say, gate, terms, measure)
    text = say(f"gate.{_SIGN_NAMES[terms.sign]}", measure=measure, limit=limit_text(gate.metric, terms.number))
    if gate.prevalence is not None:
        text = say("gate.at_prevalence", rule=text, prevalence=100 * gate.prevalence)
    if terms.column is not None:
        text = say("gate.in_column", rule=text, column=terms.column)
    return text


def _drop_requirement(say: Language, gate: Gate, terms: Terms, measure: str) -> str:
    margin = limit_text(gate.metric, terms.number)
    if is_percent(gate.metric):
        margin = say("gate.points", points=round(100 * terms.number, 6))
    if gate.reference is None:
        return say("gate.drop", measure=measure, margin=margin)
    return say("gate.drop_from_reference", measure=measure, margin=margin, reference=gate.reference)


def _value_text(say: Language, gate: Gate) -> str:
    if gate.value is None:
        return _undefined_text(say, gate)
    if gate.metric in COUNTS:
        return f"{gate.value:,.0f}"
    terms = gate.terms
    if terms is None or gate.kind == "max-drop":
        return metric_value(gate.metric, gate.value)
    text = metric_value(gate.metric, gate.value)
    looks_like_the_limit = gate.value != terms.number and text == metric_value(gate.metric, terms.number)
    if looks_like_the_limit:
        text = limit_text(gate.metric, gate.value)
    if terms.bound != "value" or gate.low is None:
        return text
    interval = say.interval(gate.metric, Metric(gate.value, gate.low, gate.high))
    return say.with_detail(text, interval)


def _undefined_text(say: Language, gate: Gate) -> str:
    """Where only each class or label has the metric, this names what to require instead."""
    key = gate.metric
    is_of_all_cases = gate.of_class is None and gate.reason == "not-applicable"
    if is_of_all_cases and key == catalog.ACCURACY:
        return say("gate.no_accuracy")
    # Scores take the one-point AUC away from each class too.
    if is_of_all_cases and key in catalog.PER_CLASS and key != catalog.HARD_LABEL_AUC:
        averages = [catalog.averaged(key, "macro"), catalog.averaged(key, "micro")]
        measured = [average for average in averages if average in catalog.METRICS]
        return say("gate.not_overall", instead=[*measured, f"{key}[*]"])
    return say("gate.undefined", reason=say(f"reason.{gate.reason}"))


def _against_reference(say: Language, gate: Gate, value: str) -> str:
    if gate.difference is None:
        if gate.value is None:
            return value
        return say("drop.with_reason", value=value, reason=say(f"reason.{gate.reason}"))
    difference = inline_text(say, MetricCell(gate.metric, gate.difference, is_difference=True))
    baseline = metric_value(gate.metric, gate.baseline)
    return say("gate.against_reference", value=value, baseline=baseline, difference=difference)


def _value_cell(gate: Gate) -> Cell:
    if gate.metric in COUNTS:
        return Count(None if gate.value is None else int(gate.value))
    return Number(gate.value, "percent" if is_percent(gate.metric) else "decimal")


def _outcome(say: Language, gate: Gate) -> Text:
    if gate.passed and gate.clear:
        return Text(say("gate.met"), tone="good")
    if gate.passed:
        return Text(_unsure_pass(say, gate), tone="caution")
    if gate.clear:
        return Text(say("gate.not_met"), tone="bad")
    if gate.reference is not None:
        return Text(say("gate.not_shown"), tone="bad")
    return Text(say("gate.not_met_narrowly"), tone="bad")


def _unsure_pass(say: Language, gate: Gate) -> str:
    if gate.kind == "max-drop":
        return unsure_drop(say, gate)
    if gate.terms and gate.terms.bound != "value":
        return say("gate.met_at_best")
    if gate.low is None:
        return say("gate.met_without_interval")
    return say("gate.met_narrowly")
