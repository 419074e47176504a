"""The wrongly predicted cases."""

from msgspec import Struct

from evalreport.results.curves import Counts, Numbers

MISTAKES_IN_JSON = 200
MISTAKES_IN_A_CELL = 100
CONFUSIONS_OF_A_CLASS = 5  # the cells of its row that a page names, where the matrix is too large to show


class CellMistakes(Struct, frozen=True, omit_defaults=True):
    """The first mistakes of one cell of the confusion matrix, with the columns of `Mistakes`."""

    rows: Counts
    confidence: Numbers | None = None
    ids: tuple[str, ...] | None = None
    files: tuple[str, ...] | None = None


class Mistakes(Struct, frozen=True):
    """Columns of the wrongly predicted rows, the most confident first. JSON keeps the first `MISTAKES_IN_JSON`."""

    total: int = 0
    rows: Counts = ()
    truth: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    confidence: Numbers | None = None  # the predicted class's score
    ids: tuple[str, ...] | None = None  # only with --show-ids
    images: tuple[str | None, ...] | None = None  # data URIs for the first few; None marks a missing or broken one
    cells: dict[str, dict[str, CellMistakes]] = {}  # by truth, then prediction; none in format 1
    files: tuple[str, ...] | None = None  # which each row's number counts in, where several were read as one table
