"""Page 1: what someone who is no statistician decides from."""

import re
from pathlib import PurePath

from evalreport.report.blocks import Bar, Bars, Block, Entry, Figures, FirstPage
from evalreport.report.forest import drawn_estimate
from evalreport.report.language import Language, percent
from evalreport.report.sections import label_summary, verdict
from evalreport.report.sections.findings import first_findings, result_advice
from evalreport.report.sections.gates import gates_of, gates_table
from evalreport.report.sections.study_words import units
from evalreport.report.sections.thresholds import population_figure
from evalreport.report.sections.tiles import tiles
from evalreport.results.result import Result
from evalreport.results.storage import AnyDocument

_MOST_BARS = 6

# A file's stem that says only what the file holds names no model.
_GENERIC_STEM = re.compile(
    r"(?:pred(?:iction)?s?|results?|outputs?|scores?|labels?|prob(?:abilitie)?s|data|table|test|val(?:idation)?"
    r"|eval(?:uation)?|submission|stdin|预测|结果|测试集?|[\W_])+",
    re.IGNORECASE,
)


def first_page(say: Language, result: Result) -> FirstPage:
    """The verdict, four numbers, the requirements, one picture and the first findings."""
    blocks: list[Block] = [tiles(say, result)]
    if result.gates:
        blocks.append(gates_table(say, gates_of({"": result})))
    picture = _picture(say, result)
    if picture:
        blocks.append(picture)
    blocks.append(first_findings(say, result_advice(say, result)))
    name = model_name(result)
    title = say("summary.title", model=name) if name else say("summary.untitled")
    return FirstPage(
        title=result.presentation.title or title,
        facts=facts(say, result, result, name, result.input.file),
        note=result.presentation.note or "",
        verdict=verdict.banner(say, result),
        blocks=blocks,
    )


def model_name(result: Result) -> str:
    """The name that was given, else that of the model that was scored, else the file's stem if it tells anything."""
    if result.presentation.model_name:
        return result.presentation.model_name
    if result.model:
        return result.model.name
    file = (result.input.file or "").removesuffix(".gz")
    stem = PurePath(file).stem
    if _GENERIC_STEM.fullmatch(stem):
        return ""
    return stem


def facts(say: Language, document: AnyDocument, result: Result, model: str, file: str | None) -> list[Entry]:
    """The line under the title. `result` gives the cases."""
    values = {
        "model": model,
        "file": file,
        "cases": _cases(say, result),
        "classes": f"{len(result.classes):,}",
        "date": document.created.partition("T")[0],
        "author": document.presentation.author,
    }
    return [Entry(say(f"summary.fact.{key}"), value) for key, value in values.items() if value]


def _cases(say: Language, result: Result) -> str:
    count = result.input.rows
    cases = f"{count:,}"
    if result.before_aggregation:
        rows = result.before_aggregation.rows
        cases = say("summary.from_rows", count=count, units=units(say, result, count), rows=rows)
    elif result.groups:
        cases = say("summary.in_groups", cases=cases, groups=result.groups)
    if result.input.excluded_rows:
        cases = say("summary.left_out", cases=cases, count=result.input.excluded_rows)
    return cases


def _picture(say: Language, result: Result) -> Block | None:
    """The decision curve in the population takes the place of two bars, which repeat the first two tiles."""
    if result.is_multi_label:
        return label_summary.bars(say, result)
    figure = population_figure(say, result)
    if figure:
        return Figures([figure])
    return _class_bars(say, result)


def _class_bars(say: Language, result: Result) -> Bars | None:
    names = [name for name, of_class in result.per_class.items() if of_class.recall.value is not None]
    if len(names) < 2:
        return None
    if len(names) <= _MOST_BARS:
        return Bars(say("summary.bars"), [_bar(say, result, name) for name in names])

    def weakest_and_surest_first(name: str) -> tuple[float, float]:
        recall = result.per_class[name].recall
        return recall.value or 0, (recall.high or 1) - (recall.low or 0)

    weakest = sorted(names, key=weakest_and_surest_first)[: _MOST_BARS - 1]
    title = say("summary.worst_bars", shown=len(weakest), total=len(names))
    return Bars(title, [_bar(say, result, name) for name in weakest])


def _bar(say: Language, result: Result, name: str) -> Bar:
    of_class = result.per_class[name]
    value, low, high = drawn_estimate(of_class.recall)
    detail = say("summary.found_of", found=of_class.tp, total=of_class.support)
    if result.weighting:
        detail = say("summary.weighted_of", total=of_class.support, units=units(say, result, of_class.support))
    return Bar(
        label=say.class_name(name),
        value=value,
        low=low,
        high=high,
        shown=percent(value),
        detail=detail,
        marked=name == result.weakest_class,
    )
