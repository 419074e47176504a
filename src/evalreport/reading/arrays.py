"""The arguments of `evaluate` and `evaluate_confusion`. They state their roles, so no rule on headers runs."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from evalreport.core.errors import InputError, UsageError
from evalreport.core.options import ReadingOptions, Setting
from evalreport.core.provenance import Note
from evalreport.core.scales import HALF_PRECISION
from evalreport.core.schema import Evidence, Use
from evalreport.core.study import CasesByKey, Key
from evalreport.reading.label_arrays import is_multi_label, read_label_arrays
from evalreport.reading.tables import read_layout, with_hash
from evalreport.schema.context import named_columns
from evalreport.schema.layout import Layout, RoleSheet
from evalreport.schema.score_columns import stated_scores
from evalreport.schema.wording import ClassColumns
from evalreport.sources.arrays import as_array, as_column, common_length, frame_names, refuse_misaligned
from evalreport.sources.column import Column, cell_text
from evalreport.sources.limits import MOST_ROWS
from evalreport.sources.table import Table
from evalreport.sources.typed import table_hash
from evalreport.words import labels
from evalreport.words.headers import header

Arguments = dict[Use, Column | ClassColumns]

_BFLOAT16_PRECISION = 2**-7  # what a sum of such probabilities can miss 1 by


def read_arrays(
    truth: Any, prediction: Any, scores: Any, extra: Mapping[str, Any], options: ReadingOptions
) -> CasesByKey:
    """The cases in lists, arrays, Series or tensors. `extra` holds the ids, slices and groups that options name."""
    if prediction is None and scores is None:
        raise InputError("Give prediction, scores or both.")
    given = {"truth": truth, "prediction": prediction, "scores": scores}
    refuse_misaligned([*given.values(), *extra.values()])
    if is_multi_label(truth, scores if prediction is None else prediction, options):
        return read_label_arrays(truth, prediction, scores, extra, options)
    arrays = {name: as_array(values, name) for name, values in given.items() if values is not None}
    context = [as_column(name, as_array(values, name)) for name, values in extra.items()]
    lengths = {name: len(array) for name, array in arrays.items()}
    rows = common_length(lengths | {column.name: len(column.cells) for column in context})
    if scores is None and _holds_scores(arrays["prediction"], arrays["truth"]):
        scores = prediction
        arrays["scores"] = arrays.pop("prediction")

    arguments: Arguments = {"truth": _truth(arrays["truth"], frame_names(truth), options.classes)}
    if "prediction" in arrays:
        arguments["prediction"] = as_column("prediction", arrays["prediction"])
    if "scores" in arrays:
        arguments["score"] = _scores(arrays["scores"], frame_names(scores), arguments, options.classes)
    layout = _stated_layout(arguments, context, rows, options)
    with ThreadPoolExecutor(1) as pool:
        # The hash has columns of its own, since reading frees those that it has copied.
        copies = [Column(column.name, column.cells) for column in layout.table.columns]
        digest = pool.submit(table_hash, replace(layout.table, columns=copies))
        del copies
        return with_hash(read_layout(layout, options, _roundoff(scores)), digest.result())


def _holds_scores(prediction: NDArray[Any], truth: NDArray[Any]) -> bool:
    """`evaluate(y, model(x))` gives scores in the place of labels."""
    return prediction.ndim == 2 or (_has_fractions(prediction) and not _has_fractions(truth))


def _has_fractions(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "f" and bool((values[np.isfinite(values)] % 1).any())


def _roundoff(scores: Any) -> float:
    """NumPy has no bfloat16, so only the argument itself shows that type."""
    if "bfloat16" in str(getattr(scores, "dtype", "")):
        return _BFLOAT16_PRECISION
    if "float16" in str(getattr(scores, "dtype", "")):
        return HALF_PRECISION
    return 0.0


def _truth(truth: NDArray[Any], headers: Sequence[str], classes: Sequence[str]) -> Column | ClassColumns:
    if truth.ndim == 1:
        return as_column("truth", truth)
    return _by_class("truth", truth, headers or classes)


def _by_class(argument: str, matrix: NDArray[Any], names: Sequence[str]) -> ClassColumns:
    """The matrix's columns under these names or, if there is not one for each, under their numbers."""
    columns = tuple(as_column(f"{argument}[:, {place}]", cells) for place, cells in enumerate(matrix.T))
    if len(names) != len(columns):
        names = [str(place) for place in range(len(columns))]
    return ClassColumns(columns, tuple(names), header(""))


def _scores(
    scores: NDArray[Any], headers: Sequence[str], arguments: Arguments, classes: Sequence[str]
) -> Column | ClassColumns:
    if scores.ndim == 1:
        return as_column("score", scores)
    occurring = _sorted_labels(arguments, scores.shape[1])
    if headers:
        columns = [as_column(name, cells) for name, cells in zip(headers, scores.T, strict=True)]
        return stated_scores(columns, set(map(labels.loose, [*occurring, *classes])))
    # Unnamed columns are in sorted order, as scikit-learn's predict_proba gives them.
    return _by_class("scores", scores, classes or occurring)


def _sorted_labels(arguments: Arguments, width: int) -> list[str]:
    truth = arguments["truth"]
    if isinstance(truth, ClassColumns):
        if len(truth.names) != width:
            raise InputError(f"truth is one-hot over {len(truth.names):,} classes, but scores has {width:,} columns.")
        return list(truth.names)
    most_spellings = 2 * width + 1  # with more, the labels cannot be the columns' classes
    occurring: set[str] = set()
    for column in arguments.values():
        if isinstance(column, Column) and column.distinct <= most_spellings:
            occurring.update(map(labels.spelling, column.coded().texts))
    names = sorted(occurring - {""})
    if all(map(labels.is_number, names)):
        names.sort(key=labels.natural_order)
    return names


def _stated_layout(arguments: Arguments, context: Sequence[Column], rows: int, options: ReadingOptions) -> Layout:
    columns: list[Column] = []
    for argument in arguments.values():
        if isinstance(argument, Column):
            columns.append(argument)
        else:
            columns += argument.columns
    sheet = RoleSheet(Table(None, [*columns, *context], np.arange(rows), is_read_once=True))
    for use, argument in arguments.items():
        if isinstance(argument, Column):
            sheet.assign(use, argument, Evidence.STATED)
        else:
            sheet.assign_by_class(use, argument.columns, argument.names, Evidence.STATED)
    scores = arguments.get("score")
    if isinstance(scores, ClassColumns):
        sheet.score_wording = scores.wording.text
    elif scores:
        sheet.score_wording = scores.name
    if options.id:
        sheet.assign("id", sheet.table.column(options.id, "--id"), Evidence.STATED)
    sheet.assign_context(options)
    return sheet.layout()


def read_confusion(matrix: Any, classes: Sequence[str], options: ReadingOptions) -> CasesByKey:
    """The cases that a confusion matrix counts."""
    options.refuse_meaningless(Setting.ARRAYS)
    if named := named_columns(options):
        raise UsageError(f"{named[0].flag} needs a row for each case, and a confusion matrix has only counts.")
    headers = frame_names(matrix)
    if headers:
        matrix = _rows_in_order(matrix, headers)
    counts = _checked_counts(as_array(matrix, "matrix"))
    names = tuple(classes or headers or map(str, range(len(counts))))
    if len(names) != len(counts):
        raise InputError(f"The confusion matrix has {len(counts):,} rows, but there are {len(names):,} classes.")
    true_places, predicted_places = np.nonzero(counts)
    repeats = counts[true_places, predicted_places].astype(np.int64)
    truth = np.array(names, object)[true_places.repeat(repeats)]
    predicted = np.array(names, object)[predicted_places.repeat(repeats)]
    cases = read_arrays(truth, predicted, None, {}, replace(options, classes=names))[Key()]
    return {Key(): replace(cases, input=structs.replace(cases.input, columns=(), notes=(Note("counts"),)))}


def _rows_in_order(frame: Any, headers: list[str]) -> Any:
    """The data frame with its rows in the order of its columns."""
    row_names = [cell_text(name).strip() for name in frame.index]
    if sorted(row_names) == sorted(headers):
        return frame.iloc[[row_names.index(name) for name in headers]]
    if list(frame.index) != list(range(len(headers))):
        raise InputError("The rows and columns of the confusion matrix name different classes.")
    return frame


def _checked_counts(counts: NDArray[Any]) -> NDArray[Any]:
    if counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
        raise InputError(f"A confusion matrix is square, but this one's shape is {counts.shape}.")
    is_numeric = counts.dtype.kind in "iuf" and np.isfinite(counts).all()
    if not is_numeric or (counts < 0).any() or (counts % 1).any():
        raise InputError("A confusion matrix holds counts: whole numbers from 0 up, not shares.")
    if not 0 < counts.sum(dtype=np.float64) <= MOST_ROWS:
        raise InputError(f"A confusion matrix must count from 1 to {MOST_ROWS:,} cases.")
    return counts
