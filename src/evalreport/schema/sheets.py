"""Which of a workbook's sheets holds the predictions."""

from collections.abc import Sequence

from evalreport.core.errors import InputError, public
from evalreport.core.options import ReadingOptions
from evalreport.schema.roles import find_roles
from evalreport.schema.truth_columns import truth_candidates
from evalreport.sources.table import Table
from evalreport.words.headers import is_summary
from evalreport.words.labels import listed

_FEWEST_ROWS = 20  # a sheet with fewer, that cannot be read as it is, is a summary
_HEADERS_LOOKED_AT = 20
_MOST_METRIC_HEADERS = 2  # with more of `precision`, `recall` and their like, a sheet holds results


def the_sheet(sheets: Sequence[Table], options: ReadingOptions) -> Table:
    """The one that holds predictions; else the longest, of those that have the column that --truth names."""
    if len(sheets) == 1:
        return sheets[0]
    chosen = [sheet for sheet in sheets if _holds_predictions(sheet, options)]
    if any(not _same_cells(chosen[0], other) for other in chosen[1:]):
        names = listed(sheet.sheet or "" for sheet in chosen)
        raise InputError(public(f"{sheets[0].file} has predictions on several sheets: {names}.\nChoose with --sheet."))
    named = [sheet for sheet in sheets if options.truth and sheet.find(options.truth)]
    return max(chosen or named or sheets, key=lambda sheet: sheet.rows)


def _holds_predictions(sheet: Table, options: ReadingOptions) -> bool:
    """Per-class figures and a confusion matrix have a row for each class; predictions have many."""
    roles = {role for column in sheet.columns for role in column.header.roles}
    truths = truth_candidates(sheet.columns)
    is_by_class = bool(truths) and truths[0].distinct == sheet.rows and "id" not in roles
    is_matrix = sheet.columns[0].header.roles >= {"truth", "prediction"}
    metric_headers = [column for column in sheet.columns[:_HEADERS_LOOKED_AT] if is_summary(column.name)]
    if is_by_class or is_matrix or len(metric_headers) > _MOST_METRIC_HEADERS:
        return False
    try:
        find_roles(sheet, options)
    except InputError:
        # Such a sheet may need only a flag, and must not lose to a lesser one in silence.
        has_both_sides = roles & {"truth", "label", "id"} and roles & {"prediction", "score"}
        return sheet.rows >= _FEWEST_ROWS and bool(has_both_sides)
    return True


def _same_cells(first: Table, second: Table) -> bool:
    def content(sheet: Table) -> list[object]:
        return [(column.name, column.cells) for column in sheet.columns]

    return content(first) == content(second)
