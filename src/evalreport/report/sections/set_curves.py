"""The curves of several test sets, overlaid."""

from typing import Any

from msgspec.structs import replace

from evalreport.report.blocks import Figure, Figures, Section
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
            name = say.with_detail(name, say(f"study.sets.role.{role}"))
        results[name] = result
    figures = []
    for figure in overlaid_figures(say, results):
        if figure.name == "roc":
            figure = replace(figure, caption=say("study.sets.roc_caption"))
        elif figure.name == "precision-recall":
            figure = replace(figure, caption=say("study.sets.precision_caption"))
        figures.append(figure)
    return figures


def _by_set(say: Language, study: SetResults[Comparison]) -> list[Figure]:
    overlaid = {name: overlaid_figures(say, study.models(name)) for name in study.sets}
    figures = []
    for kind in ("roc", "reliability"):
        for place, name in enumerate(study.sets, 1):
            for figure in overlaid[name]:
                if figure.name == kind:
                    title = say("study.sets.own_pages", set=name, title=figure.title)
                    figures.append(replace(figure, name=f"{kind}-{place}", title=title))
    return figures
