"""One column of a table: a sample of it for the rules that guess, and all its cells for decoding."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.arrays import Bools, Floats, Hashes, Ints, code_type, looked_up, totals_by
from evalreport.core.errors import Message, private
from evalreport.core.parallel import for_blocks
from evalreport.core.scales import Precision
from evalreport.sources.hashes import are_distinct, text_hashes
from evalreport.sources.numbers import to_numbers
from evalreport.sources.packed import PackedTexts
from evalreport.words import labels
from evalreport.words.headers import header

Kind = Literal["empty", "whole", "fraction", "text"]
CellLoader = Callable[[], pa.ChunkedArray]

_BYTES_AT_A_TIME = 2**18  # of a column's text, which must be copied to be searched
SAMPLE_ROWS = 400  # a share among these is within 5 points of the whole column's


@dataclass(frozen=True)
class Coded:
    """A column's distinct texts, and each row's index among them. A blank cell is the empty text."""

    codes: Ints
    texts: list[str]

    def where(self, chosen: Iterable[bool]) -> Bools:
        """The rows whose text is chosen."""
        return self._where(np.fromiter(chosen, bool, len(self.texts)))

    def _where(self, is_chosen: Bools) -> Bools:
        if is_chosen.all() or not is_chosen.any():
            return np.full(len(self.codes), is_chosen.any())
        return looked_up(is_chosen, self.codes)

    def mapped(self, numbers: Iterable[int], kind: type[np.signedinteger] = np.int32) -> Ints:
        """Each row's number, given one for each text."""
        return looked_up(np.fromiter(numbers, kind, len(self.texts)), self.codes)

    def counts(self) -> Ints:
        """How many rows have each text."""
        return totals_by(self.codes, len(self.texts))

    def merged(self, texts: Iterable[str]) -> Coded:
        """The same rows under new texts, of which equal ones become one."""
        places: dict[str, int] = {}
        new_codes = [places.setdefault(text, len(places)) for text in texts]
        if len(places) == len(self.texts):
            return Coded(self.codes, list(places))
        return Coded(self.mapped(new_codes, code_type(len(places))), list(places))

    def spelled_alike(self, spellings: dict[str, str] | None = None) -> Coded:
        """Texts that differ in letter case become their first spelling. `spellings` keeps those for further columns."""
        if spellings is None:
            spellings = {}
        return self.merged(spellings.setdefault(labels.folded(text), labels.spelling(text)) for text in self.texts)

    def places_in(self, texts: Sequence[str]) -> Ints:
        """Each row's place among the same texts in another order."""
        places = {text: place for place, text in enumerate(texts)}
        return self.mapped(places[text] for text in self.texts)

    def subset(self, rows: Ints | Bools) -> Coded:
        """Some of the rows, with only the texts that they have."""
        codes = self.codes[rows]
        is_present = totals_by(codes, len(self.texts)) > 0
        new_codes = is_present.cumsum(dtype=code_type(len(self.texts))) - 1
        return Coded(looked_up(new_codes, codes), [self.texts[index] for index in np.flatnonzero(is_present)])


class Column:
    """Named cells of text or numbers, null where blank.

    `kind` and all that is called `sample` come from a few rows. The rest is of every row.
    """

    def __init__(
        self,
        name: str,
        cells: pa.ChunkedArray | CellLoader,
        position: int | None = None,
        uncalculated: str | None = None,
        *,
        bulky_rows: int | None = None,
        precision: Precision = "float64",
        counts_rows: bool = False,
        parent: str | None = None,
        key: str | None = None,
        original: CellLoader | None = None,
    ) -> None:
        """`cells` may be a function, which is called when they are first needed."""
        self.name = name
        self.header = header(name)
        self.position = position  # from 0 at column A, where the file has such a grid
        self.uncalculated = uncalculated  # a cell with a formula but no value
        # The height of a column of images, documents or embeddings. Its sample is blank, so no rule decodes it.
        self.bulky_rows = bulky_rows
        self.precision = precision  # the type that the input had its fractions in
        self.counts_rows = counts_rows  # ids that start again in each file of a pooled table
        self.parent = parent  # the column of lists or mappings that it was taken out of
        self.key = key  # its place in those lists, or its key in those mappings
        self.original = original  # the cells in their own type, where that is neither text nor a number
        self._cells = cells
        self._encoded: tuple[Ints, pa.Array] | None = None
        self._hashes: Hashes | None = None

    @property
    def cells(self) -> pa.ChunkedArray:
        """Strings, floats or whole numbers."""
        cells = self._cells
        if not isinstance(cells, pa.ChunkedArray):
            cells = self._cells = cells()
        return cells

    @property
    def packed(self) -> PackedTexts | None:
        """Its cells, for as long as they are packed."""
        if isinstance(self._cells, PackedTexts):
            return self._cells
        return None

    @property
    def sliceable(self) -> pa.ChunkedArray | PackedTexts:
        """Its cells, for work that goes block by block and so need not unpack them all."""
        return self.packed or self.cells

    def pack_if_ids(self) -> None:
        """Compresses texts that seem to be all different."""
        if self.is_bulky or self.packed or not self.is_text:
            return
        if self.sample.distinct == SAMPLE_ROWS:
            self._cells = PackedTexts.of(self.cells)

    @property
    def quoted(self) -> Message:
        """Its name for a message. In a file without a header that is a cell, so its letters are stored instead."""
        if self.position is None:
            return private(repr(self.name))
        return private(repr(self.name), column_letters(self.position))

    @property
    def is_bulky(self) -> bool:
        return self.bulky_rows is not None

    @property
    def is_text(self) -> bool:
        return bool(self.packed or pa.types.is_string(self.cells.type))

    @property
    def is_integer(self) -> bool:
        return bool(pa.types.is_integer(self.cells.type))

    @cached_property
    def sample(self) -> Column:
        """The same few rows of every column of a table, spread over its height so that sorting cannot skew them."""
        if self.bulky_rows is not None:
            return Column(self.name, text_column([""] * min(self.bulky_rows, SAMPLE_ROWS)))
        if len(self.sliceable) <= SAMPLE_ROWS:
            return Column(self.name, self.cells)
        rows = np.linspace(0, len(self.sliceable) - 1, SAMPLE_ROWS).astype(np.int64)
        if self.packed:
            return Column(self.name, pa.chunked_array([[self.packed[row : row + 1][0] for row in rows]], pa.string()))
        return Column(self.name, _taken_by_chunk(self.cells, rows))

    @cached_property
    def sample_numbers(self) -> Floats:
        return self.sample.numbers()

    @cached_property
    def sample_labels(self) -> frozenset[str]:
        """The sample's labels, without regard to case."""
        return frozenset(map(labels.folded, self.sample.coded().texts)) - {""}

    @cached_property
    def kind(self) -> Kind:
        """What most of its cells are."""
        is_number = ~np.isnan(self.sample_numbers)
        numbers = self.sample_numbers[is_number]
        if self.sample.is_text and not is_number.all():
            others = self.sample.subset(~is_number).strings()
            if sum(map(_is_word, others)) > len(numbers):
                return "text"
        if not len(numbers):
            return "empty"
        if (numbers == numbers.round()).all():
            return "whole"
        return "fraction"

    def numbers(self) -> Floats:
        """NaN where a cell is blank or is not a number."""
        return to_numbers(self.cells)

    def copy_numbers(self, into: Floats) -> None:
        """Fills an array with `numbers`, without another copy of them where the cells are numbers already."""
        if self.is_text:
            into[:] = self.numbers()
            return
        chunks = self.cells.chunks
        starts = list(accumulate(map(len, chunks), initial=0))

        def copy(number: int) -> None:
            into[starts[number] : starts[number + 1]] = chunks[number].to_numpy(zero_copy_only=False)

        for_blocks(copy, range(len(chunks)))

    def _dictionary(self) -> tuple[Ints, pa.Array]:
        if self._encoded is None:
            encoded = self.cells.dictionary_encode(null_encoding="encode")
            distinct = encoded.chunks[-1].dictionary
            by_chunk = [chunk.indices.to_numpy() for chunk in encoded.chunks]
            self._encoded = np.concatenate(by_chunk, dtype=code_type(len(distinct))), distinct
        return self._encoded

    @property
    def codes(self) -> Ints:
        """Equal for equal cells, from 0 in order of first appearance."""
        return self._dictionary()[0]

    @property
    def distinct(self) -> int:
        """How many different cells it has."""
        return len(self._dictionary()[1])

    def hashes(self) -> Hashes:
        """Equal for equal cells, in any table."""
        if self._hashes is None:
            self._hashes = text_hashes(self.sliceable)
        return self._hashes

    def is_unique(self) -> bool:
        """Whether no cell comes twice."""
        # Sorting proves it in a fraction of the time and memory of a hash table.
        if are_distinct(self.hashes()):
            return True
        return self.distinct == len(self.cells)

    def coded(self) -> Coded:
        """The cells as they stand."""
        codes, cells = self._dictionary()
        return Coded(codes, [cell_text(cell) for cell in cells.to_pylist()])

    def labels(self) -> Coded:
        """The cells as a report spells them, so that `1.0` and `tensor(1)` are `1`."""
        coded = self.coded()
        return coded.merged(map(labels.spelling, coded.texts))

    def strings(self) -> list[str]:
        return [cell_text(cell) for cell in self.cells.to_pylist()]

    def arrow(self) -> pa.ChunkedArray:
        """The cells as Arrow strings."""
        return self.cells.cast(pa.string())

    def text_at(self, row: int) -> str:
        return cell_text(self.cells[row].as_py())

    def contains(self, fragment: bytes) -> bool:
        """A quick look through the raw text of every cell."""
        if not self.is_text:
            return False
        for text in filter(None, (chunk.buffers()[2] for chunk in self.cells.chunks)):
            for start in range(0, len(text), _BYTES_AT_A_TIME):
                if fragment in text[start : start + _BYTES_AT_A_TIME + len(fragment)].to_pybytes():
                    return True
        return False

    def blank(self) -> Bools:
        """The rows that have no value."""
        blank: Bools = pc.is_null(self.cells, nan_is_null=True).to_numpy(zero_copy_only=False)
        return blank

    def stored(self) -> pa.ChunkedArray:
        """The cells in the type that the input had them in, such as dates or bytes."""
        if self.original is None:
            return self.cells
        return self.original()

    def subset(self, rows: Ints | Bools) -> Column:
        """Some of the rows, which are copied only when they are needed."""

        def chosen(cells: pa.ChunkedArray) -> pa.ChunkedArray:
            if rows.dtype == bool:
                return cells.filter(rows)
            return cells.take(rows)

        column = self._holding(lambda: chosen(self.cells))
        if self.original is not None:
            column.original = lambda: chosen(self.stored())
        if self.bulky_rows is not None:
            column.bulky_rows = len(np.arange(self.bulky_rows)[rows])
        return column

    def read_as(self, wording: str) -> Column:
        """The same column, for rules to treat as if this were its header."""
        column = self._holding(self._cells)
        column.header = header(wording)
        return column

    def _holding(self, cells: pa.ChunkedArray | CellLoader) -> Column:
        return Column(
            self.name,
            cells,
            self.position,
            self.uncalculated,
            bulky_rows=self.bulky_rows,
            precision=self.precision,
            counts_rows=self.counts_rows,
            parent=self.parent,
            key=self.key,
            original=self.original,
        )

    def release(self) -> None:
        """Frees the cells for good. See `Table.numbers_of`."""
        self._cells = _released
        self._encoded = self._hashes = None


def _released() -> pa.ChunkedArray:
    raise AssertionError("This column's cells were handed over, and are no longer held.")


def _is_word(cell: str) -> bool:
    label = labels.key(cell)
    return bool(label) and not labels.may_be_missing(label) and not labels.is_error(label)


def _taken_by_chunk(cells: pa.ChunkedArray, sorted_rows: Ints) -> pa.ChunkedArray:
    """Arrow's own `take` joins the chunks first, which would copy the whole column."""
    parts = []
    start = 0
    for chunk in cells.chunks:
        first, last = sorted_rows.searchsorted([start, start + len(chunk)])
        if last > first:
            parts.append(chunk.take(sorted_rows[first:last] - start))
        start += len(chunk)
    return pa.chunked_array([pa.concat_arrays(parts)])


def cell_text(cell: object) -> str:
    """A cell as a spreadsheet would show it in full."""
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell)
    if math.isnan(cell):
        return ""
    if cell.is_integer():
        return str(int(cell))
    return repr(cell)


def text_column(texts: Iterable[str]) -> pa.ChunkedArray:
    """Cells from texts, of which the empty ones are blank."""
    return pa.chunked_array([[text or None for text in texts]], pa.string())


def joined_cells(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    """Chunks of numbers or text as one column, in the narrowest type that holds them all."""
    kinds = {chunk.type for chunk in chunks if chunk.null_count < len(chunk)} or {pa.string()}
    if len(kinds) == 1:
        kind = kinds.pop()
    elif all(map(pa.types.is_integer, kinds)):
        kind = pa.int64()
    elif pa.string() not in kinds:
        kind = pa.float64()
    else:
        return pa.chunked_array(list(map(_as_text, chunks)), pa.string())
    try:
        return pa.chunked_array([chunk.cast(kind) for chunk in chunks], kind)
    except pa.ArrowInvalid:  # a long id, which that type would round
        return pa.chunked_array(list(map(_as_text, chunks)), pa.string())


def _as_text(chunk: pa.Array) -> pa.Array:
    if chunk.type == pa.string():
        return chunk
    return pa.array([cell_text(cell) or None for cell in chunk.to_pylist()], pa.string())


def column_letters(position: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    before, last = divmod(position, 26)
    letter = chr(ord("A") + last)
    if before:
        return column_letters(before - 1) + letter
    return letter
