"""The report that compares models."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from evalreport.catalog import METRICS
from evalreport.language import UNDEFINED, Language, metric_value
from evalreport.report.charts import Series, pen
from evalreport.report.sections import method
from evalreport.report.sections.calibration import reliability_curve, reliability_plot
from evalreport.report.sections.classes import shown_classes
from evalreport.report.sections.details import forest, shown_slices
from evalreport.report.sections.ranking import has_scores, precision_recall_plot, roc_plot
from evalreport.report.sections.summary import (
    advice,
    facts,
    first_findings,
    gates_table,
    headline_keys,
    later_findings,
    no_verdict,
)
from evalreport.report.sections.thresholds import decision_figure
from evalreport.report.view import (
    Advice,
    Block,
    Cell,
    Entry,
    Facts,
    Figure,
    Figures,
    Section,
    Summary,
    Table,
    Verdict,
    metric_cell,
)
from evalreport.results import SEVERITIES, Comparison, CurveSet, Difference, Finding, Metric, Result

_MOST_PAIRS = 15  # beyond six models, only the pairs with the leader are printed
_MODELS_ACROSS = 5


def _first(comparison: Comparison) -> Result:
    return next(iter(comparison.models.values()))


def summary(say: Language, comparison: Comparison) -> Summary:
    models, first = comparison.models, _first(comparison)
    blocks: list[Block | None] = [
        models_table(say, comparison),
        _models_figure(say, comparison),
        gates_table(say, [(name, gate) for name, model in models.items() for gate in model.gates]),
        first_findings(say, all_findings(say, comparison)),
    ]
    file = first.input.file if len({model.input.sha256 for model in models.values()}) == 1 else None
    return Summary(
        comparison.presentation.title or say("compare.title", count=len(models)),
        list(facts(say, comparison, first, "", file)),
        comparison.presentation.note or "",
        _verdict(say, comparison),
        list(filter(None, blocks)),
    )


def all_findings(say: Language, comparison: Comparison) -> list[Advice]:
    """Each finding once, for all the models that have it. Where their figures differ, it gives the first one's."""
    alike: dict[tuple[str, str], dict[str, Finding]] = {}
    for name, model in comparison.models.items():
        for finding in model.findings:
            alike.setdefault((finding.severity, say.finding(finding, "title")), {})[name] = finding
    items = []
    for by_model in alike.values():
        name, finding = next(iter(by_model.items()))
        item = advice(say, finding)
        if any(other != finding for other in by_model.values()):
            item = replace(item, evidence=say.labelled(name, item.evidence))
        models = (
            say("compare.every_model")
            if len(by_model) == len(comparison.models)
            else say("format.list", items=list(by_model))
        )
        items.append(replace(item, title=say.labelled(models, item.title)))
    return sorted(items, key=lambda item: SEVERITIES.index(item.severity))


def _verdict(say: Language, comparison: Comparison) -> Verdict:
    models, verdict = comparison.models, comparison.verdict
    if caveats := [finding for model in models.values() for finding in model.findings if finding.code == model.caveat]:
        return no_verdict(say, caveats[0], [])
    if verdict is None:
        return Verdict("caution", say("verdict.none"), say("compare.no_metric"), "")
    leader, key = verdict.leader, verdict.metric
    second = max((name for name in models if name != leader), key=lambda name: models[name].metrics[key].value or 0)
    if key == "accuracy":
        rows = models[leader].input.rows
        right = {name: rows - models[name].mistakes.total for name in (leader, second)}
        evidence = say(
            "compare.counts", leader=leader, second=second, best=right[leader], next=right[second], total=rows
        )
    else:
        best, following = (metric_value(key, models[name].metrics[key].value) for name in (leader, second))
        evidence = say("compare.values", metric=key, leader=leader, second=second, best=best, next=following)
    sentences = [
        evidence,
        say("compare.chance" if verdict.level_with else "compare.beyond_chance"),
        *_other_way(say, comparison, leader, key),
    ]
    if verdict.level_with:
        headline = say("compare.level", models=[leader, *verdict.level_with], metric=key)
        return Verdict("neutral", say("compare.no_winner"), headline, say.sentences(sentences))
    return Verdict(
        "good",
        say("compare.winner"),
        say("compare.best", leader=leader, metric=key, count=len(models) - 1),
        say.sentences(sentences),
    )


def _other_way(say: Language, comparison: Comparison, leader: str, deciding: str) -> Iterator[str]:
    """A headline metric on which another model clearly beats the leader."""
    for key in (key for key in headline_keys(_first(comparison)) if key != deciding):
        ahead = [
            b if a == leader else a
            for a, b, by_key in pairs(comparison)
            if leader in (a, b)
            and key in by_key
            and is_clear(comparison, by_key[key])
            and ((by_key[key].value or 0) < 0) == (a == leader)
        ]
        if ahead:
            yield say("compare.other_way", metric=key, leader=leader, models=ahead)


def pairs(comparison: Comparison) -> list[tuple[str, str, dict[str, Difference]]]:
    return [(a, b, by_key) for a, others in comparison.differences.items() for b, by_key in others.items()]


def is_clear(comparison: Comparison, difference: Difference) -> bool:
    return difference.p_adjusted is not None and difference.p_adjusted < 1 - comparison.level


def _shown_pairs(comparison: Comparison) -> list[tuple[str, str, dict[str, Difference]]]:
    found = pairs(comparison)
    return [
        pair
        for pair in found
        if len(found) <= _MOST_PAIRS or not comparison.verdict or comparison.verdict.leader in pair[:2]
    ]


def models_table(say: Language, comparison: Comparison) -> Table:
    keys = list(
        dict.fromkeys(["accuracy", *(key for model in comparison.models.values() for key in headline_keys(model))])
    )[:5]
    rows: list[list[Cell | str]] = [
        [name, *(metric_cell(say, key, model.metrics.get(key)) for key in keys)]
        for name, model in comparison.models.items()
    ]
    return Table(
        [say("summary.fact.model"), *(say(f"metric.{key}.name") for key in keys)],
        rows,
        (24,),
        note=say("classes.lead", level=100 * comparison.level),
    )


def _models_figure(say: Language, comparison: Comparison) -> Figures | None:
    if comparison.verdict is None:
        return None
    key = comparison.verdict.metric
    rows = [(name, model.metrics[key], pen(index)) for index, (name, model) in enumerate(comparison.models.items())]
    title, caption = say("figure.models.title", metric=key), say("figure.models.caption")
    return Figures([Figure("models", title, caption, forest(say, key, rows))])


def _difference_cells(
    say: Language, comparison: Comparison, key: str, a: str, b: str, difference: Difference
) -> list[Cell | str]:
    if difference.value is None:
        return [Cell(UNDEFINED), "", "", say(f"reason.{difference.reason}")]
    form = "{:+.1f}" if METRICS[key].style == "percent" else "{:+.4f}"
    value, low, high = (
        form.format((number or 0) * (100 if METRICS[key].style == "percent" else 1))
        for number in (difference.value, difference.low, difference.high)
    )
    better = a if (difference.value > 0) == (METRICS[key].better == "higher") else b
    return [
        Cell(value, order=difference.value),
        say("format.signed_interval", low=low, high=high),
        Cell(say.format_field(difference.p_adjusted, "p"), order=difference.p_adjusted),
        Cell(better, tone="good") if is_clear(comparison, difference) else say("compare.unclear"),
    ]


def differences(say: Language, comparison: Comparison) -> Section:
    shown, blocks = _shown_pairs(comparison), list[Block]()
    head = [
        say("column.difference"),
        say("column.interval", level=100 * comparison.level),
        say("column.p"),
        say("column.better"),
    ]
    verdict = comparison.verdict
    if len(shown) == 1:
        a, b, by_key = shown[0]
        rows = [
            [say(f"metric.{key}.name"), *_difference_cells(say, comparison, key, a, b, found)]
            for key, found in by_key.items()
            if found.value is not None
        ]
        blocks.append(Table([say("column.metric"), *head], rows, (30, 12, 20, 13), (0, 4), f"{a} − {b}"))
    else:
        area = "roc_auc" if "roc_auc" in shown[0][2] else "roc_auc_macro"
        for key in dict.fromkeys((verdict.metric if verdict else "accuracy", area)):
            rows = [
                [f"{a} − {b}", *_difference_cells(say, comparison, key, a, b, by_key[key])]
                for a, b, by_key in shown
                if by_key[key].value is not None
            ]
            blocks += (
                [Table([say("column.pair"), *head], rows, (38, 10, 19, 12), (0, 4), say(f"metric.{key}.name"))]
                if rows
                else []
            )
    return Section("differences", say("section.differences"), say("compare.differences"), blocks)


def changes(say: Language, comparison: Comparison) -> Section | None:
    shown = _shown_pairs(comparison)

    def counted(count: int, rows: Sequence[int]) -> Cell:
        listed = say("compare.rows", rows=rows[: 8 if len(shown) == 1 else 4]) + " …" * (
            count > (8 if len(shown) == 1 else 4)
        )
        return Cell(f"{count:,}", listed if rows else "", count)

    rows: list[list[Cell | str]] = [
        [a, b, counted(found.mended, found.mended_rows), counted(found.broken, found.broken_rows)]
        for a, b, _ in shown
        if (found := comparison.changes.get(a, {}).get(b))
    ]
    table = Table([say(f"column.{key}") for key in ("from", "to", "mended", "broken")], rows, (20, 20), (0, 1))
    return (
        Section("changes", say("section.changes"), say("compare.changes", first=next(iter(comparison.models))), [table])
        if rows
        else None
    )


def curves(say: Language, comparison: Comparison) -> Section | None:
    models = comparison.models
    pens = {name: pen(index) for index, name in enumerate(models)}
    focus = first.thresholds.of_class if (first := _first(comparison)).thresholds else None

    def overlaid(area: str, of: Callable[[Result], CurveSet | None]) -> list[Series]:
        series = []
        for name, model in models.items():
            key = area if has_scores(model) else "hard_label_auc"
            if (found := of(model)) and (curve := found.macro if focus is None else found.classes.get(focus)):
                metric = model.metrics[f"{key}_macro"] if focus is None else getattr(model.per_class[focus], key)
                label = name if has_scores(model) else say("compare.one_point", model=name)
                series.append(Series(label, curve, pens[name], metric_value(key, metric.value)))
        return series

    figures = []
    caption = say("compare.macro_curves") if focus is None else say("compare.class_curves", name=focus)
    if series := overlaid("roc_auc", lambda model: model.roc):
        figures.append(Figure("roc", say("figure.roc.title"), caption, roc_plot(say, series)))
    if series := overlaid("average_precision", lambda model: model.precision_recall):
        figures.append(
            Figure(
                "precision-recall", say("figure.precision_recall.title"), caption, precision_recall_plot(say, series)
            )
        )
    if calibrated := {name: model.calibration for name, model in models.items() if model.calibration}:
        series = [
            Series(name, reliability_curve(found, fewest_rows=10), pens[name]) for name, found in calibrated.items()
        ]
        plot = reliability_plot(say, next(iter(calibrated.values())), series)
        figures.append(Figure("reliability", say("figure.reliability.title"), say("compare.reliability"), plot))
    if decisions := [
        (name, model.thresholds.decision, pens[name])
        for name, model in models.items()
        if model.thresholds and model.thresholds.decision
    ]:
        figures.append(decision_figure(say, decisions))
    return Section("curves", say("section.curves"), "", [Figures(figures)]) if figures else None


def _by_model(
    say: Language,
    comparison: Comparison,
    title: str,
    corner: str,
    rows: Sequence[tuple[str, str, Callable[[Result], Metric | None]]],
) -> Iterator[Table]:
    """Each row is a label, a metric's key, and how to find that metric in a model's result."""
    names = list(comparison.models)
    across = math.ceil(len(names) / math.ceil(len(names) / _MODELS_ACROSS))
    for start in range(0, len(names), across):
        some = names[start : start + across]
        cells: list[list[Cell | str]] = [
            [label, *(metric_cell(say, key, find(comparison.models[name])) for name in some)]
            for label, key, find in rows
        ]
        yield Table([corner, *some], cells, (24,), title=title)


def side_by_side(say: Language, comparison: Comparison) -> Section:
    first, models = _first(comparison), comparison.models.values()

    def recall(name: str) -> Callable[[Result], Metric | None]:
        return lambda model: model.per_class[name].recall

    def overall(key: str) -> Callable[[Result], Metric | None]:
        return lambda model: model.metrics.get(key)

    def sliced(column: str, name: str, key: str) -> Callable[[Result], Metric | None]:
        return lambda model: part.metrics.get(key) if (part := model.slices[column].get(name)) else None

    names = shown_classes(first)
    title = (
        say("compare.by_class") if len(names) == len(first.classes) else say("compare.by_worst_class", shown=len(names))
    )
    blocks = list(
        _by_model(
            say,
            comparison,
            title,
            say("column.class"),
            [(say.class_name(name), "recall", recall(name)) for name in names],
        )
    )
    for column, parts in first.slices.items():
        key = next(iter(next(iter(parts.values())).metrics))
        rows = [(name, key, sliced(column, name, key)) for name in shown_slices(parts)]
        blocks += _by_model(say, comparison, say("figure.slices.title", metric=key, column=column), column, rows)
    keys = [key for key in pairs(comparison)[0][2] if any(model.metrics[key].value is not None for model in models)]
    blocks += _by_model(
        say,
        comparison,
        say("compare.by_metric"),
        say("column.metric"),
        [(say(f"metric.{key}.name"), key, overall(key)) for key in keys],
    )
    return Section("metrics", say("section.side_by_side"), "", blocks)


def further_findings(say: Language, comparison: Comparison) -> Section | None:
    return later_findings(say, all_findings(say, comparison))


def how(say: Language, comparison: Comparison) -> Section:
    read = {name: list(method.provenance(say, model)) for name, model in comparison.models.items()}
    shared = [entry for entry in next(iter(read.values())) if all(entry in entries for entries in read.values())]
    tests = Entry(
        say("method.tests"), say("method.paired_tests" if _first(comparison).groups is None else "method.grouped_tests")
    )
    blocks = [Facts([*shared, tests, *method.statistics(say, comparison, _first(comparison))])]
    blocks += [Facts([entry for entry in entries if entry not in shared], name) for name, entries in read.items()]
    return Section("method", say("section.method"), "", blocks)


SECTIONS = (differences, changes, curves, side_by_side, further_findings, how)
