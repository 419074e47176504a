"""The tables of a report on several test sets: a row for each set, and for each model within it."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Section
from evalreport.report.cells import Cell, Count, MetricCell, Text
from evalreport.report.language import Language
from evalreport.report.sections import change, paper, study_words
from evalreport.report.shown import first_of
from evalreport.report.tables import Row, TableBlock, TableColumn, model_column, narrow_metric_column
from evalreport.results.result import Result
from evalreport.results.sets import SetResults


def label(say: Language, test_set: str, model: str) -> str:
    """`external`, or `imaging (external)`."""
    if not model:
        return test_set
    return say.with_detail(model, test_set)


def shared_keys(results: Iterable[Result]) -> list[str]:
    """The main metrics of whichever result has the most. A small set can lack some."""
    return max(map(study_words.main_keys, results), key=len)


def _entries(study: SetResults[Any]) -> Iterator[tuple[str, str, Result]]:
    for name in study.sets:
        for model, result in study.models(name).items():
            yield name, model, result


def _has_models(study: SetResults[Any]) -> bool:
    return any(model for _, model, _ in _entries(study))


def _label_columns(say: Language, study: SetResults[Any]) -> list[TableColumn]:
    if not _has_models(study):
        return [TableColumn("set", say("study.sets.set"), "text", 15)]
    return [
        TableColumn("set", say("study.sets.set"), "text", 16),
        model_column(say, width=16),
    ]


def _labels(say: Language, study: SetResults[Any], name: str, model: str) -> list[Cell]:
    of_set: Cell = name
    if study.roles[name] != "test":
        of_set = Text(name, say(f"study.sets.{study.roles[name]}"))
    if not model:
        return [of_set]
    return [of_set, model]


def _counts(say: Language, result: Result) -> dict[tuple[str, str], int]:
    """The counts of one set, by their columns' keys and heads."""
    counts = {("cases", study_words.units(say, result).capitalize()): result.input.rows}
    if result.before_aggregation:
        counts["rows", say("study.sets.rows")] = result.before_aggregation.rows
    if result.groups:
        header = next((column.name for column in result.input.columns if column.role == "group"), "")
        head = say(f"study.unit.{study_words.group_unit(header)}", count=2)
        counts["groups", head.capitalize()] = result.groups
    if result.positive is not None:
        counts["positives", say("study.sets.positives")] = result.per_class[result.positive].support
    return counts


def _counted_rows(say: Language, study: SetResults[Any]) -> tuple[list[TableColumn], list[tuple[Row, Result]]]:
    """The columns and cells that come before the metrics."""
    heads: dict[str, str] = {}
    for _, _, result in _entries(study):
        for key, head in _counts(say, result):
            heads.setdefault(key, head)
    rows: list[tuple[Row, Result]] = []
    for name, model, result in _entries(study):
        counts = {key: count for (key, _), count in _counts(say, result).items()}
        rows.append(([*_labels(say, study, name, model), *(Count(counts.get(key)) for key in heads)], result))
    columns = _label_columns(say, study) + [TableColumn(key, head, width=8) for key, head in heads.items()]
    return columns, rows


def overview_table(say: Language, study: SetResults[Any]) -> TableBlock:
    """The main table: each set's counts, and its metrics with their intervals."""
    columns, counted = _counted_rows(say, study)
    keys = shared_keys(result for _, result in counted)
    notes = [say("study.sets.table_note", level=100 * study.level)]
    if _has_models(study):
        # A set's counts are the same for every model, and a page has no room to repeat them.
        columns = [replace(column, only_in="data") if column.holds == "numbers" else column for column in columns]
        notes = [*(_counts_in_words(say, study, name) for name in study.sets), *notes]
    columns += [narrow_metric_column(say, key) for key in keys]
    rows = [[*cells, *(MetricCell(key, result.metrics.get(key)) for key in keys)] for cells, result in counted]
    return TableBlock(columns, rows, note=say.sentences(notes))


def _counts_in_words(say: Language, study: SetResults[Any], name: str) -> str:
    result = first_of(study.models(name))
    counts = [
        say("study.sets.count", count=count, of=head.lower()) for (_, head), count in _counts(say, result).items()
    ]
    return say("study.sets.counts", set=name, counts=counts)


def paper_table(say: Language, study: SetResults[Any]) -> TableBlock:
    """The same in a journal's form, with accuracy, F1 and the counts."""
    columns, counted = _counted_rows(say, study)
    return paper.results_table(say, columns, counted)


def changes_table(say: Language, study: SetResults[Any]) -> TableBlock:
    """Each later test set less the first."""
    first = study.models(study.test_sets[0])
    keys = [key for key in shared_keys(first.values()) if key in catalog.COMPARED]
    rows: list[Row] = []
    for name, by_model in study.changes.items():
        for model, changes in by_model.items():
            cells = [MetricCell(key, changes.get(key), is_difference=True) for key in keys]
            rows.append([*_labels(say, study, name, model), *cells])
    return TableBlock(_label_columns(say, study) + [narrow_metric_column(say, key) for key in keys], rows)


def changes_section(say: Language, study: SetResults[Any]) -> Section | None:
    """None where there is one test set."""
    if not study.changes:
        return None
    lead = say("study.sets.changes_lead", first=study.test_sets[0])
    first = study.models(study.test_sets[0])
    pairs = []
    for name, by_model in study.changes.items():
        for model in by_model:
            pairs.append((label(say, name, model), first[model], study.models(name)[model]))
    tables = [changes_table(say, study), change.table(say, pairs)]
    return Section("set-changes", say("study.sets.changes"), lead, list(filter(None, tables)))
