"""How two models differ on the same cases."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Section
from evalreport.report.cells import Cell, Count, MetricCell, Number, Text
from evalreport.report.language import Language
from evalreport.report.sections.gates import measure_text
from evalreport.report.shown import first_of, is_shown
from evalreport.report.tables import Row, TableBlock, TableColumn, interval_column, number_column, text_column
from evalreport.results.comparison import Comparison
from evalreport.results.metric import Difference

_PAIRS_ON_PAPER = 15  # beyond six models, only the pairs with the leader are printed
_ROWS_LISTED_FOR_ONE_PAIR = 8
_ROWS_LISTED_FOR_MANY_PAIRS = 4


class ShownPair(NamedTuple):
    """Two models, and each metric of the first less that of the second."""

    first: str
    second: str
    differences: dict[str, Difference]

    @property
    def label(self) -> str:
        """`a − b`."""
        return f"{self.first} − {self.second}"


def pairs(comparison: Comparison) -> list[ShownPair]:
    """Every pair of models, once."""
    listed = []
    for first, others in comparison.differences.items():
        for second, differences in others.items():
            listed.append(ShownPair(first, second, differences))
    return listed


def clearly_better(comparison: Comparison, first: str, second: str, key: str) -> str | None:
    """The one of two models that is better on this metric beyond chance, if either is."""
    return comparison.clearly_better(first, second, key, catalog.METRICS[key].better == "higher")


def compared_name(say: Language, comparison: Comparison, key: str) -> str:
    """A compared metric's name. Where neither of two classes is positive, each one's sensitivity goes by its class."""
    first = first_of(comparison.models)
    if key in first.metrics or key not in (catalog.RECALL, catalog.SPECIFICITY):
        return say(f"metric.{key}.name")
    name = first.classes[1] if key == catalog.RECALL else first.classes[0]
    return measure_text(say, catalog.RECALL, name)


def shown_keys(comparison: Comparison) -> list[str]:
    """The compared metrics that pages list."""
    deciding = comparison.verdict.metric if comparison.verdict else None
    keys = []
    for key in pairs(comparison)[0].differences:
        if key == deciding or any(is_shown(model, key) for model in comparison.models.values()):
            keys.append(key)
    return keys


def adjusted(difference: Difference) -> Difference:
    """The difference with the interval that goes with its adjusted p, as pages show it."""
    if difference.low_adjusted is None:
        return difference
    return replace(difference, low=difference.low_adjusted, high=difference.high_adjusted)


def section(say: Language, comparison: Comparison) -> Section:
    """The differences with their intervals and tests."""
    lead = [say("compare.differences")]
    if len(comparison.models) > 2:
        lead.append(say("compare.adjusted", count=len(pairs(comparison))))
    first = first_of(comparison.models)
    if first.folds:
        lead.append(say("compare.over_folds"))
    if first.population:
        lead.append(say("compare.of_sample"))
    return Section("differences", say("section.differences"), say.sentences(lead), difference_tables(say, comparison))


def difference_tables(say: Language, comparison: Comparison) -> list[TableBlock]:
    """One pair has a table of its metrics. More have a table of pairs for each main metric."""
    shown = _shown_pairs(comparison)
    if len(shown) == 1:
        return [_table_of_metrics(say, comparison, shown[0])]
    tables = [_table_of_pairs(say, comparison, shown, key) for key in main_keys(comparison)]
    return [table for table in tables if table.rows]


def main_keys(comparison: Comparison) -> list[str]:
    """The metric that decides, and the others on which a clear difference changes the picture."""
    first = first_of(comparison.models)
    keys = [
        catalog.ACCURACY,
        catalog.main_area(len(first.classes), first.is_multi_label),
        catalog.RECALL,
        catalog.SPECIFICITY,
    ]
    if first.is_multi_label:
        keys = [
            catalog.F1_MICRO,
            catalog.F1_MACRO,
            catalog.ROC_AUC_MACRO,
            catalog.RECALL_MICRO,
            catalog.PRECISION_MICRO,
        ]
    if comparison.verdict:
        keys.insert(0, comparison.verdict.metric)
    compared = pairs(comparison)[0].differences
    return [key for key in dict.fromkeys(keys) if key in compared]


def all_differences(say: Language, comparison: Comparison) -> TableBlock:
    """Every metric of every pair."""
    rows = []
    for pair in pairs(comparison):
        for key, difference in pair.differences.items():
            labels = [pair.first, pair.second, compared_name(say, comparison, key)]
            tests = [Number(difference.p, "p"), Number(difference.p_adjusted, "p")]
            row: list[Cell] = [*labels, MetricCell(key, difference, is_difference=True), *tests]
            if len(comparison.models) > 2:
                row.append(MetricCell(key, adjusted(difference), is_difference=True))
            rows.append(row)
    columns = [
        TableColumn("model", "A", "text"),
        TableColumn("against", "B", "text"),
        text_column(say, "metric"),
        TableColumn("difference", "A − B", "estimates"),
        TableColumn("p", "p"),
        TableColumn("p_adjusted", say("column.p")),
    ]
    if len(comparison.models) > 2:
        columns.append(TableColumn("adjusted", say("compare.adjusted_head"), "estimates"))
    return TableBlock(columns, rows)


def changes_section(say: Language, comparison: Comparison) -> Section | None:
    """The rows that changing from one model to the other mends and breaks."""
    shown = _shown_pairs(comparison)
    most = _ROWS_LISTED_FOR_ONE_PAIR if len(shown) == 1 else _ROWS_LISTED_FOR_MANY_PAIRS
    rows: list[Row] = []
    for pair in shown:
        old, new = pair.first, pair.second
        if new == comparison.reference:
            old, new = new, old
        changes = comparison.changes_between(old, new)
        if changes:
            mended = _count_with_rows(say, changes.mended, changes.mended_rows[:most], changes.mended_files)
            broken = _count_with_rows(say, changes.broken, changes.broken_rows[:most], changes.broken_files)
            rows.append([old, new, mended, broken])
    if not rows:
        return None
    columns = [
        text_column(say, "from", width=20),
        text_column(say, "to", width=20),
        number_column(say, "mended"),
        number_column(say, "broken"),
    ]
    lead = say("compare.changes", first=next(iter(comparison.models)))
    if first_of(comparison.models).is_multi_label:
        lead = say.sentences([say("labels.right_cases"), lead])
    return Section("changes", say("section.changes"), lead, [TableBlock(columns, rows)])


def _count_with_rows(say: Language, count: int, first_rows: Sequence[int], files: Sequence[str] | None) -> Count:
    if not first_rows:
        return Count(count)
    rows, named = say.rows(first_rows, files and files[: len(first_rows)])
    listed = say("compare.rows", rows=rows)
    if count > named:
        listed += " …"
    return Count(count, listed)


def _shown_pairs(comparison: Comparison) -> list[ShownPair]:
    """With a reference, each other model against it."""
    reference = comparison.reference
    every_pair = pairs(comparison)
    if reference is not None:
        return [_pair(comparison, name, reference) for name in comparison.models if name != reference]
    if len(every_pair) <= _PAIRS_ON_PAPER or comparison.verdict is None:
        return every_pair
    leader = comparison.verdict.leader
    return [pair for pair in every_pair if leader in (pair.first, pair.second)]


def _pair(comparison: Comparison, first: str, second: str) -> ShownPair:
    differences = {}
    for key in pairs(comparison)[0].differences:
        difference = comparison.difference(first, second, key)
        if difference is not None:
            differences[key] = difference
    return ShownPair(first, second, differences)


def _table_of_metrics(say: Language, comparison: Comparison, pair: ShownPair) -> TableBlock:
    rows = []
    for key in shown_keys(comparison):
        if pair.differences[key].value is not None:
            rows.append([compared_name(say, comparison, key), *_tested(say, comparison, pair, key)])
    columns = [text_column(say, "metric", width=32), *_tested_columns(say, comparison)]
    return TableBlock(columns, rows, title=pair.label)


def _table_of_pairs(say: Language, comparison: Comparison, shown: Sequence[ShownPair], key: str) -> TableBlock:
    rows = []
    for pair in shown:
        if pair.differences[key].value is not None:
            rows.append([pair.label, *_tested(say, comparison, pair, key)])
    columns = [text_column(say, "pair", width=36), *_tested_columns(say, comparison)]
    return TableBlock(columns, rows, title=compared_name(say, comparison, key))


def _tested_columns(say: Language, comparison: Comparison) -> list[TableColumn]:
    intervals = interval_column(say, comparison.level, width=19)
    return [
        TableColumn("difference", say("column.difference"), "estimates", width=11, interval=intervals),
        TableColumn("p_adjusted", say("column.p"), width=12),
        text_column(say, "better"),
    ]


def _tested(say: Language, comparison: Comparison, pair: ShownPair, key: str) -> list[Cell]:
    difference = adjusted(pair.differences[key])
    better = clearly_better(comparison, pair.first, pair.second, key)
    outcome = say("compare.unclear") if better is None else Text(better, tone="good")
    return [MetricCell(key, difference, is_difference=True), Number(difference.p_adjusted, "p"), outcome]
