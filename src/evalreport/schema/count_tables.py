"""Tables whose rows are counts of cases, and not cases."""

import numpy as np

from evalreport.core.arrays import Ints
from evalreport.core.errors import message, public
from evalreport.schema.layout import Layout
from evalreport.schema.wording import sample_matrix
from evalreport.sources.column import Column

_ADVICE = "Give one row for each case, or pass the counts to evalreport.evaluate_confusion() in Python."


def refuse_counts(layout: Layout) -> None:
    """Raises an InputError for a confusion matrix, whether it is laid out as a grid or as pairs with their counts."""
    truth, prediction = layout.column("truth"), layout.column("prediction")
    if truth is None:
        return
    if layout.class_names("score"):
        if _is_grid(layout, truth):
            raise layout.table.error(public(f"this is a table of counts, a confusion matrix.\n{_ADVICE}"))
    elif prediction and (counts := _count_column(layout, truth, prediction)):
        raise layout.table.error(
            message(
                "this is a table of counts: each pair of labels has its number in {column}.\n{advice} If each row is "
                "one case after all, remove that column.",
                column=counts.quoted,
                advice=public(_ADVICE),
            )
        )


def _is_grid(layout: Layout, truth: Column) -> bool:
    """A row for each class, with whole numbers that are no percentages."""
    columns = layout.columns("score")
    if not layout.table.file or truth.distinct != layout.table.rows:
        return False
    if any(column.kind != "whole" for column in columns):
        return False
    numbers = sample_matrix(columns)
    return bool(np.nanmax(numbers) > 1 and (np.nansum(numbers, axis=0) != 100).any())


def _count_column(layout: Layout, truth: Column, prediction: Column) -> Column | None:
    """Counts have each pair of labels once, or once for each site."""
    table = layout.table
    whole = [column for column in layout.unused_columns() if column.kind == "whole"]
    possible = [column for column in whole if np.nanmax(column.sample_numbers) > 1]
    named = [column for column in possible if column.header.says("count")]
    if layout.column("id"):
        named = [column for column in named if len(column.header.words) == 1]
    every_pair = truth.distinct * prediction.distinct
    if named and every_pair > 1 and _has_every_pair_in_each_part(layout, truth, prediction, named[0]):
        return named[0]
    if not named and table.rows != every_pair:
        return None
    if possible and table.rows <= every_pair and pairs_in(truth, prediction) == table.rows:
        return (named or possible)[0]
    return None


def _has_every_pair_in_each_part(layout: Layout, truth: Column, prediction: Column, counts: Column) -> bool:
    parts, left_over = divmod(layout.table.rows, truth.distinct * prediction.distinct)
    if left_over or parts < 2:
        return False
    pairs = pair_codes(truth.codes, prediction)
    for column in layout.context_columns():
        if column is not counts and not column.is_bulky and column.kind != "fraction" and column.distinct == parts:
            return len(np.unique(pair_codes(pairs, column))) == layout.table.rows
    return False


def pairs_in(first: Column, second: Column) -> int:
    """How many different pairs of cells two columns have."""
    return len(np.unique(pair_codes(first.codes, second)))


def pair_codes(codes: Ints, column: Column) -> Ints:
    """Equal for rows that have the same code and the same cell."""
    pairs: Ints = codes.astype(np.int64) * column.distinct + column.codes
    return pairs
