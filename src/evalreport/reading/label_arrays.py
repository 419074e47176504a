"""The arguments of `evaluate`, where they are indicator matrices or a set of labels for each case."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.core.errors import InputError
from evalreport.core.options import ReadingOptions
from evalreport.core.options.labels import MULTI_CLASS, MULTI_LABEL
from evalreport.core.study import CasesByKey
from evalreport.reading.multilabel import read_labels
from evalreport.reading.tables import with_hash
from evalreport.schema.multilabel import tags
from evalreport.schema.multilabel.families import Family
from evalreport.schema.multilabel.flags import are_separate_shares
from evalreport.schema.multilabel.outputs import LabelColumns, complete_outputs
from evalreport.sources.arrays import as_array, as_column, common_length, frame_names
from evalreport.sources.column import Column, cell_text, text_column
from evalreport.sources.table import Table
from evalreport.sources.typed import table_hash
from evalreport.words import labels
from evalreport.words.headers import header


def is_multi_label(truth: Any, output: Any, options: ReadingOptions) -> bool:
    """Whether the cases have any number of labels. `output` is the predictions, or else the scores."""
    if options.task is not None:
        return options.task != MULTI_CLASS
    if _is_sparse(truth):
        return True
    rows = _collections(truth)
    if rows is not None and not _is_matrix(rows):
        return isinstance(rows[0], set | frozenset) or not _may_be_batches(rows, _collections(output))
    if rows is None and len(getattr(truth, "shape", ())) != 2:
        return False
    flags = as_array(truth, "truth")
    if flags.ndim != 2:
        return False
    counts = (flags == 1).sum(axis=1)
    if counts.max() > 1 or counts.min() == 1:
        return bool(counts.max() > 1)
    outputs = as_array(output, "scores")
    return outputs.shape == flags.shape and outputs.dtype.kind in "biuf" and are_separate_shares(outputs.T)


def _may_be_batches(rows: Sequence[Any], outputs: Sequence[Any] | None) -> bool:
    """Batches repeat labels, or are all of one size but for the last, as their outputs are."""
    if any(len(set(row)) < len(row) for row in rows):
        return True
    sizes = list(map(len, rows))
    is_even = len(set(sizes[:-1])) <= 1 and 0 < sizes[-1] <= sizes[0]
    is_ragged = len(set(sizes)) > 1
    return is_even and is_ragged and outputs is not None and list(map(len, outputs)) == sizes


def read_label_arrays(
    truth: Any, prediction: Any, scores: Any, extra: Mapping[str, Any], options: ReadingOptions
) -> CasesByKey:
    """The cases, with the ids, slices and groups that `extra` holds."""
    given = {"truth": truth, "prediction": prediction, "scores": scores}
    given = {name: values for name, values in given.items() if values is not None}
    names = _names(given, options.classes)
    families = {argument: _family(argument, values, names) for argument, values in given.items()}
    columns = [column for family in families.values() for column in family.columns]
    columns += [as_column(name, as_array(values, name)) for name, values in extra.items()]
    rows = common_length({column.name.partition("[")[0]: len(column.cells) for column in columns})
    table = Table(None, columns, np.arange(rows))
    own_truth = families.pop("truth")
    if own_truth.names is not None:
        (own_truth,) = complete_outputs(table, [own_truth], names)
    outputs = []
    for family in families.values():
        outputs += [family] if family.names is None else complete_outputs(table, [family], names)
    if _is_sparse(truth):
        options = replace(options, classes=tuple(names))
    separator = _separator([own_truth, *outputs])
    read = read_labels(LabelColumns(table, own_truth, tuple(outputs), separator), replace(options, task=MULTI_LABEL))
    return with_hash(read, table_hash(table))


def _is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")


def _collections(values: Any) -> list[Any] | None:
    """The rows, where each is a set, a list or an array of its own."""
    is_one_dimensional = isinstance(values, list | tuple) or getattr(values, "ndim", None) == 1
    if not is_one_dimensional or not len(values):
        return None
    first = next(iter(values))
    if not isinstance(first, set | frozenset | list | tuple | np.ndarray):
        return None
    return list(values)


def _is_matrix(rows: Sequence[Any]) -> bool:
    if isinstance(rows[0], set | frozenset) or len(set(map(len, rows))) > 1:
        return False
    cells = np.asarray(rows)
    is_numeric = cells.dtype.kind in "biuf"
    return is_numeric and (cells.dtype.kind == "f" or bool(np.isin(cells, (0, 1, -1)).all()))


def _names(given: Mapping[str, Any], classes: Sequence[str]) -> Sequence[str]:
    """Of a matrix's columns: as told, else a data frame's headers, else the sorted true tags, else numbers."""
    named = classes or next(filter(None, map(frame_names, given.values())), ())
    if named:
        return named
    rows = _collections(given["truth"])
    if rows is not None and not _is_matrix(rows):
        return sorted({cell_text(tag) for row in rows for tag in row}, key=_as_scikit_learn_sorts)
    truth = given["truth"]
    shape = truth.shape if _is_sparse(truth) else as_array(truth, "truth").shape
    return list(map(str, range(shape[1]))) if len(shape) == 2 else ()


def _as_scikit_learn_sorts(tag: str) -> tuple[int, str]:
    return labels.whole_number(tag) or 0, tag


def _family(argument: str, values: Any, names: Sequence[str]) -> Family:
    if _is_sparse(values) and argument != "scores":
        _check_width(argument, values.shape[1], names)
        marks = values.tocsr() != 0
        tagged = np.split(np.array(names, object)[marks.indices], marks.indptr[1:-1])
        return _tags(argument, tagged)
    if _is_sparse(values):
        values = values.toarray()
    rows = _collections(values)
    if rows is not None and not _is_matrix(rows):
        return _tags(argument, rows)
    matrix = as_array(values, argument)
    if matrix.ndim == 1:
        return Family((as_column(argument, matrix),), None, header(argument))
    headers = frame_names(values)
    if not set(map(labels.loose, names)) & set(map(labels.loose, headers)):
        _check_width(argument, matrix.shape[1], names)
        headers = list(names)
    columns = tuple(as_column(f"{argument}[:, {place}]", cells) for place, cells in enumerate(matrix.T))
    return Family(columns, tuple(headers), header(argument))


def _check_width(argument: str, width: int, names: Sequence[str]) -> None:
    if width != len(names):
        advice = "Name its columns with `classes`."
        raise InputError(f"{argument} has {width:,} columns, but there are {len(names):,} labels. {advice}")


def _tags(argument: str, rows: Sequence[Any]) -> Family:
    cells = (json.dumps(sorted(map(cell_text, row)), ensure_ascii=False) for row in rows)
    return Family((Column(argument, text_column(cells)),), None, header(argument))


def _separator(families: Sequence[Family]) -> str | None:
    columns = [column for family in families if family.names is None for column in family.columns]
    return tags.separator_of([text for column in columns for text in column.coded().texts]) or tags.SPACE
