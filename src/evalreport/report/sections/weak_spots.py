"""Where the model fails: the ranked table of weak spots, and what was searched."""

from collections.abc import Mapping

from evalreport.analysis import catalog
from evalreport.core.provenance import EXAMPLES
from evalreport.report.blocks import Block, DataSheet, Entry, Section
from evalreport.report.cells import Count, MetricCell, Number, Text
from evalreport.report.language import Language, metric_value
from evalreport.report.sheets import sheet_by_model
from evalreport.report.tables import Row, TableBlock, TableColumn, number_column
from evalreport.results.diagnosis import WeakSpot
from evalreport.results.result import Result

_AS_A_RATE = catalog.ACCURACY  # an error rate is set as this metric is


def section(say: Language, results: Mapping[str, Result]) -> Section | None:
    """A table for each model that has weak spots. A lone model has an empty name."""
    searches = [result.spot_search for result in results.values() if result.spot_search]
    blocks: list[Block] = [_table(say, result, name) for name, result in results.items() if result.weak_spots]
    is_asked_for = any(search.shows_values for search in searches)
    if not blocks and not is_asked_for:
        return None
    lead = [say("spots.nothing")]
    if blocks:
        lead = [say("spots.lead")]
    elif any(search.columns for search in searches):
        lead = [say("spots.none")]
    if not is_asked_for:
        lead.append(say("spots.values_hidden"))
    return Section("weak-spots", say("spots.title"), say.sentences(lead), blocks)


def sheets(say: Language, results: Mapping[str, Result]) -> list[DataSheet]:
    """One sheet, where there are weak spots."""
    tables = {name: _table(say, result) for name, result in results.items() if result.weak_spots}
    return sheet_by_model(say, say("spots.sheet"), tables, first_width=44)


def method_entries(say: Language, result: Result) -> list[Entry]:
    """For the Method section: how weak spots were looked for, where there were columns to search."""
    search = result.spot_search
    if search is None:
        return []
    parts = []
    if search.columns:
        parts.append(say("spots.method.searched", count=len(search.columns)))
    if search.sampled_rows:
        parts.append(say("spots.method.sampled", rows=search.sampled_rows))
    if search.giveaways:
        parts.append(say("spots.method.giveaways", count=len(search.giveaways), columns=search.giveaways[:EXAMPLES]))
    if search.columns and not result.weak_spots:
        parts.append(say("spots.method.none"))
    if not parts:
        return []
    return [Entry(say("spots.sheet"), say.sentences(parts))]


def _table(say: Language, result: Result, model: str = "") -> TableBlock:
    def head(key: str) -> str:
        return say(f"spots.column.{key}")

    columns = [
        TableColumn("where", head("where"), "text"),
        TableColumn("class", say("column.truth"), "text", 11),
        number_column(say, "cases", 7),
        TableColumn("error_rate", head("error_rate"), "estimates", 10),
        TableColumn("other_error_rate", head("other_error_rate"), "estimates", 10),
        TableColumn("share_of_mistakes", head("share_of_mistakes"), width=10),
        TableColumn("headline_without", head("headline_without"), width=16, only_in="pages"),
        TableColumn("headline", head("headline"), "text", only_in="data"),
        TableColumn("headline_without", head("headline_without"), "estimates", only_in="data"),
    ]
    rows = [_row(say, spot) for spot in result.weak_spots]
    return TableBlock(columns, rows, model, say("spots.note"))


def _row(say: Language, spot: WeakSpot) -> Row:
    of_class = say("spots.every_class")
    cases = Count(spot.cases)
    if spot.of_class is not None:
        of_class = say.class_name(spot.of_class)
        cases = Count(spot.cases, say("spots.of_rows", rows=spot.rows))
    if spot.kind == "added":
        of_class = say("spots.without", name=spot.of_class)
    now = metric_value(spot.headline, spot.headline_with)
    without = metric_value(spot.headline, spot.headline_without.value)
    metric_name = say(f"metric.{spot.headline}.name")
    return [
        _where(say, spot),
        of_class,
        cases,
        MetricCell(_AS_A_RATE, spot.error_rate),
        MetricCell(_AS_A_RATE, spot.other_error_rate),
        Number(spot.share_of_mistakes, "percent"),
        Text(say("spots.from_to", now=now, without=without), metric_name),
        metric_name,
        MetricCell(spot.headline, spot.headline_without),
    ]


def _where(say: Language, spot: WeakSpot) -> str:
    parts = [say("spots.hidden", column=column) for column in spot.columns]
    if spot.conditions is not None:
        parts = list(map(str, spot.conditions))
    return say("spots.and").join(parts)
