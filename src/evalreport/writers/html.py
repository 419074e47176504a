"""The report as one page that fetches nothing."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from evalreport.core.resources import TEMPLATES
from evalreport.report.blocks import CellLists, Figure, Report
from evalreport.report.charts import Matrix, cell_colours
from evalreport.report.language import percent
from evalreport.results.presentation import Presentation
from evalreport.writers import fonts
from evalreport.writers.figures.labels import fitted_apart
from evalreport.writers.figures.layout import COLUMN, PAGE, report_width
from evalreport.writers.rendering import Rendering
lazy from evalreport.writers.figures.export import page_svg

_FONT_RULES = "/* fonts */"
_ESCAPED_OR_GENERATED = "'\"&<>0123456789/\u00a0…▲▼"  # shown, but not in the source as themselves


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # With its characters as themselves, so that the fonts are cut to hold them.
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["percent"] = percent
    environment.filters["fitted_apart"] = fitted_apart
    environment.filters["cell_data"] = _cell_data
    environment.filters["style_text"] = _style_text
    environment.tests["wide"] = lambda figure: report_width(figure.chart) == PAGE
    environment.tests["matrix"] = lambda chart: isinstance(chart, Matrix)
    environment.globals["asset"] = _asset
    environment.globals["cell_colours"] = cell_colours
    environment.globals["presentation"] = Presentation()
    return environment


def compile_templates() -> None:
    """Does ahead of time what the first report would do."""
    for name in ("base", "blocks", "report"):
        _environment().get_template(f"{name}.html.j2")


@cache
def _asset(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def _style_text(css: str) -> Markup:
    """The same CSS, which cannot end the element that holds it."""
    return Markup(css.replace("</", r"<\/"))


def _cell_data(lists: CellLists) -> dict[str, Any]:
    """For each cell: its number of mistakes, and the columns of those that are listed."""
    cells = {}
    for key, cell in lists.by_key().items():
        confidence = [percent(value) for value in cell.held.confidence or ()]
        rows: Sequence[int | str] = cell.held.rows
        if cell.held.files:
            rows = [f"{row} ({file})" for row, file in zip(rows, cell.held.files, strict=True)]
        cells[key] = [cell.cases, rows, cell.held.ids or (), confidence]
    return {"names": lists.names, "cells": cells}


def page(template: str, unseen_text: str = "", **values: Any) -> str:
    """A template filled in, with the fonts that it needs. `unseen_text` is what it may gain afterwards."""
    html = _environment().get_template(template).render(**values)
    rules = fonts.font_face_rules(html + unseen_text + _ESCAPED_OR_GENERATED)
    before, _, after = html.partition("<style>\n" + _FONT_RULES)
    return f"{before}<style>\n{rules}{after}"


def report_page(report: Report, medium: str, picture: Callable[[Figure], Markup], unseen_text: str = "") -> str:
    """The report for `screen` or `print`. `picture` gives the element that stands for a figure."""
    return page(
        "report.html.j2",
        unseen_text,
        report=report,
        sections=report.sections if medium == "screen" else report.sections_on_paper(),
        say=report.say,
        presentation=report.presentation,
        medium=medium,
        picture=picture,
        numbers={figure.name: number for number, figure in enumerate(report.figures(), 1)},
    )


def write(rendering: Rendering) -> bytes:
    """The page for a browser."""
    report = rendering.report

    def element(figure: Figure, width: float, css_class: str) -> Markup:
        opening = Markup('<svg class="{}" role="img" aria-label="{}" ').format(css_class, figure.in_words(report.say))
        return opening + Markup(page_svg(figure.chart, width, figure.name).removeprefix("<svg "))

    def picture(figure: Figure) -> Markup:
        if report_width(figure.chart) == COLUMN:
            return element(figure, COLUMN, "picture")
        # Shrunk to a phone, a wide figure could not be read, so it is drawn a second time.
        return element(figure, PAGE, "picture for-desk") + element(figure, COLUMN, "picture for-phone")

    return report_page(report, "screen", picture).encode()
