"""The sizes past which an input is refused at once. docs/formats.md states them."""

from evalreport.core.errors import InputError, public

MOST_ROWS = 100_000_000
MOST_CLASSES = 25_000
MOST_SCORES = 1_000_000_000  # rows times score columns: 8 GB as float64
MOST_SLICES = 1_000  # in one column
MOST_WORKBOOK_BYTES = 4 * 2**30  # unzipped
MOST_INFLATION = 150  # a real table unpacks to 3 to 30 times its size
MOST_LINE_BYTES = 64 * 2**20  # the most classes take a hundredth of this
MOST_JSON_VALUES = 100_000_000  # in one document, which is parsed whole
MOST_PIPED_BYTES = 2 * 2**30  # standard input is held in memory

_COLUMNS_BESIDE_SCORES = 3  # an id, a truth and a prediction


class NoRows(InputError):
    """A file has no row of data, which is no fault in one part of several."""


def is_excess(rows: float, values: float) -> bool:
    """Whether a table is past the limits. Each number in a list counts as a value."""
    return rows > MOST_ROWS or values > MOST_SCORES + _COLUMNS_BESIDE_SCORES * rows


def refuse_excess(file: str | None, rows: int, values: int) -> None:
    """Raises an InputError for a table that is past the limits."""
    if is_excess(rows, values):
        raise InputError(
            public(
                f"{file or 'The input'} has at least {rows:,} rows and {max(rows, values):,} values. "
                f"The limit is {MOST_ROWS:,} rows and {MOST_SCORES:,} scores."
            )
        )
