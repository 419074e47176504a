"""Page 1 of a comparison."""

from evalreport.analysis import catalog
from evalreport.report.blocks import Block, Figure, Figures, FirstPage
from evalreport.report.cells import Cell, MetricCell, Text
from evalreport.report.charts import pen
from evalreport.report.forest import forest
from evalreport.report.language import Language
from evalreport.report.sections.comparison_verdict import banner
from evalreport.report.sections.findings import first_findings, merged_advice
from evalreport.report.sections.gates import gates_of, gates_table
from evalreport.report.sections.summary import facts
from evalreport.report.sections.tiles import headline_keys, headline_metric, population_note
from evalreport.report.shown import first_of
from evalreport.report.tables import Row, TableBlock, metric_column, model_column
from evalreport.results.comparison import Comparison

_METRICS_ACROSS = 5


def first_page(say: Language, comparison: Comparison) -> FirstPage:
    """Which model is better, and by how much."""
    models = comparison.models
    first = first_of(models)
    blocks: list[Block] = [_models_table(say, comparison)]
    if comparison.verdict:
        blocks.append(_models_figure(say, comparison, comparison.verdict.metric))
    gates = gates_of(models)
    if gates:
        blocks.append(gates_table(say, gates))
    blocks.append(first_findings(say, merged_advice(say, models)))
    is_one_file = all(model.input.sha256 == first.input.sha256 for model in models.values())
    return FirstPage(
        title=comparison.presentation.title or say("compare.title", count=len(models)),
        facts=facts(say, comparison, first, model="", file=first.input.file if is_one_file else None),
        note=comparison.presentation.note or "",
        verdict=banner(say, comparison),
        blocks=blocks,
    )


def _models_table(say: Language, comparison: Comparison) -> TableBlock:
    wanted = [comparison.verdict.metric if comparison.verdict else catalog.ACCURACY]
    for model in comparison.models.values():
        wanted += headline_keys(model)
    if any(model.confusion for model in comparison.models.values()):
        wanted.append(catalog.ACCURACY)
    if catalog.F1_MACRO_PRESENT in wanted:
        wanted = [catalog.F1_MACRO_PRESENT if key == catalog.F1_MACRO else key for key in wanted]
    keys = list(dict.fromkeys(wanted))[:_METRICS_ACROSS]
    rows: list[Row] = []
    for name, model in comparison.models.items():
        label: Cell = Text(name, say("compare.reference")) if name == comparison.reference else name
        cells = [MetricCell(key, headline_metric(model, key)) for key in keys]
        rows.append([label, *cells])
    columns = [model_column(say, width=24)]
    columns += [metric_column(say, key) for key in keys]
    first = first_of(comparison.models)
    notes = [say("classes.lead", level=100 * comparison.level), population_note(say, first)]
    return TableBlock(columns, rows, note=say.sentences(notes))


def _models_figure(say: Language, comparison: Comparison, key: str) -> Figures:
    rows = [(name, model.metrics[key], pen(index)) for index, (name, model) in enumerate(comparison.models.items())]
    to_beat = None
    if comparison.reference is not None:
        to_beat = comparison.models[comparison.reference].metrics[key].value
    title = say("figure.models.title", metric=key)
    return Figures([Figure("models", title, say("figure.models.caption"), forest(say, key, rows, to_beat))])
