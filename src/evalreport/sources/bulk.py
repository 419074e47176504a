"""Which columns are left undecoded: images, documents and embeddings, unless a header or a flag gives them a role."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.options import ReadingOptions
from evalreport.sources import nested
from evalreport.sources.limits import MOST_CLASSES
from evalreport.words.headers import SCORE_WORDS, header, squeezed

FIRST_ROWS = 16  # by which a column is judged before it is read
BULKY_CELL = 500  # bytes; no label, id or path is this long on average


@dataclass(frozen=True)
class Asked:
    """The columns that flags name."""

    names: tuple[str, ...] = ()  # of a truth, a prediction or ids, which also show where the header is
    patterns: tuple[str, ...] = ()  # of any others, as names or globs

    @classmethod
    def by(cls, options: ReadingOptions, others: str | None = None) -> Asked:
        """From the flags on reading, and `others`. Each may be a list with commas."""
        names = tuple(filter(None, (options.truth, options.prediction, options.id)))
        patterns = []
        for listing in filter(None, (*names, *options.scores, *options.by, options.group, others)):
            patterns += [listing, *(pattern.strip() for pattern in listing.split(","))]
        return cls(names, tuple(patterns))

    def covers(self, name: str) -> bool:
        """Whether a flag names this column, or a part of it such as `logits_0`."""
        for pattern in self.patterns:
            if fnmatchcase(name, pattern) or fnmatchcase(f"{name}_0", pattern) or squeezed(pattern) == squeezed(name):
                return True
            if pattern.startswith((f"{name}_", f"{name}.")):
                return True
        return False

    def needs(self, name: str) -> bool:
        """Whether a flag or its header may give the column a role. An id's does not count, since `image` says that."""
        return self.covers(name) or bool(header(name).roles - {"id"})


def is_bulky(name: str, first_cells: pa.ChunkedArray, asked: Asked) -> bool:
    """Whether to leave a typed column where it is, judging by its first few cells."""
    if asked.covers(name) or not len(first_cells):
        return False
    cells = nested.unwrapped(first_cells)
    kind = cells.type
    if nested.is_spark_vector(kind):
        cells = pc.struct_field(cells, "values")
    elif pa.types.is_struct(kind):
        return not asked.needs(name) and _is_bulky_struct(cells, asked)
    if nested.is_list(cells.type):
        return _is_bulky_list(name, cells, asked)
    return not asked.needs(name) and not pa.types.is_map(kind) and cells.nbytes > BULKY_CELL * len(cells)


def _is_bulky_struct(cells: pa.ChunkedArray, asked: Asked) -> bool:
    """An image with its path is. A long text with its label, or a thousand classes' scores, is not."""
    fields = [field.name for field in cells.type]
    if any(map(asked.needs, fields)):
        return False
    return any(is_bulky(field, part, asked) for field, part in zip(fields, cells.flatten(), strict=True))


def _is_bulky_list(name: str, cells: pa.ChunkedArray, asked: Asked) -> bool:
    items = pc.list_flatten(cells)
    if asked.needs(name):
        is_mask_or_image = len(items) > MOST_CLASSES * len(cells) or items.nbytes > 16 * MOST_CLASSES * len(cells)
        return is_mask_or_image and not header(name).says(*SCORE_WORDS)
    if len(items) <= len(cells):
        return bool(items.nbytes > BULKY_CELL * len(cells))
    if nested.is_numeric(items.type):
        return not nested.are_probabilities(cells.to_pylist())
    return nested.pair_fields(items.type) is None


def is_long_text(name: str, first_cells: Sequence[str], asked: Asked) -> bool:
    """Whether to leave a column of a text file where it is. One that may hold lists of scores is read."""
    is_long = sum(map(len, first_cells)) > BULKY_CELL * len(first_cells)
    if not is_long or asked.needs(name):
        return False
    return not nested.may_hold_scores(name, first_cells)
