"""The curves of several test sets, overlaid."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Figure, Figures, Section
from evalreport.report.cells import MetricCell, inline_text
from evalreport.report.charts import Plot
from evalreport.report.language import Language
from evalreport.report.sections.comparison_curves import overlaid_figures
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.sets import SetResults


def section(say: Language, study: SetResults[Any]) -> Section | None:
    """For one model, every set in one figure. For several, a figure for each set."""
    if isinstance(study.sets[study.test_sets[0]], Comparison):
        figures = _by_set(say, study)
    else:
        figures = _of_one_model(say, study)
    if not figures:
        return None
    return Section("set-curves", say("study.sets.curves"), "", [Figures(figures)])


def _of_one_model(say: Language, study: SetResults[Result]) -> list[Figure]:
    results = {}
    for name, result in study.sets.items():
        role = study.roles[name]
        if role != "test":
            name = say("format.with_detail", text=name, detail=say(f"study.sets.role.{role}"))
        results[name] = result
    figures = []
    for figure in overlaid_figures(say, results):
        if figure.name == "roc":
            figure = _with_intervals(say, replace(figure, caption=say("study.sets.roc_caption")), results)
        elif figure.name == "precision-recall":
            figure = replace(figure, caption=say("study.sets.precision_caption"))
        figures.append(figure)
    return figures


def _by_set(say: Language, study: SetResults[Comparison]) -> list[Figure]:
    figures = []
    for kind in ("roc", "reliability"):
        for place, name in enumerate(study.sets, 1):
            models = study.models(name)
            for figure in overlaid_figures(say, models):
                if figure.name != kind:
                    continue
                if kind == "roc":
                    figure = _with_intervals(say, figure, models)
                title = say("study.sets.own_pages", set=name, title=figure.title)
                figures.append(replace(figure, name=f"{kind}-{place}", title=title))
    return figures


def _with_intervals(say: Language, figure: Figure, results: Mapping[str, Result]) -> Figure:
    """A journal wants each area's interval in the legend."""
    assert isinstance(figure.chart, Plot)
    series = []
    for line in figure.chart.series:
        result = results.get(line.label)
        if result is not None:
            key = catalog.main_area(len(result.classes), result.is_multi_label)
            if result.metrics[key].value is not None:
                line = replace(line, value=inline_text(say, MetricCell(key, result.metrics[key])))
        series.append(line)
    return replace(figure, chart=replace(figure.chart, series=series))
