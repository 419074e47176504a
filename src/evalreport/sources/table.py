"""A table as it was found: named columns of text or numbers, which know their place in the file."""

import fnmatch
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.cases import Categories, NumberedRows
from evalreport.core.errors import InputError, Message, message, nearest, private, public
from evalreport.core.parallel import for_blocks
from evalreport.core.provenance import Note, title_of
from evalreport.sources.column import Column, column_letters
from evalreport.words import labels
from evalreport.words.headers import squeezed

_COLUMNS_LISTED = 12
# Arrow keeps freed memory until it is asked to give it back. What is given back is slow to get again.
_CELLS_BETWEEN_RELEASES = 16_000_000


@dataclass(frozen=True)
class Table(NumberedRows):
    """Columns of one height."""

    file: str | None  # None for arrays and data frames
    columns: list[Column]
    row_numbers: Ints
    sheet: str | None = None
    notes: tuple[Note, ...] = ()
    files: Categories | None = None  # each row's file, where several were pooled; a row keeps its number there
    is_read_once: bool = False  # its maker holds no other use for it, so cells can be freed as they are handed over

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    @property
    def title(self) -> Message:
        return public(title_of(self.file, self.sheet))

    def noting(self, code: str, **params: object) -> Table:
        """The same table, with more said of how it was read."""
        return replace(self, notes=(*self.notes, Note(code, params)))

    def subset(self, rows: Bools) -> Table:
        """The chosen rows."""
        if rows.all():
            return self
        columns = [column.subset(rows) for column in self.columns]
        files = self.files.subset(np.flatnonzero(rows)) if self.files else None
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows], files=files)

    def numbers_of(self, columns: Sequence[Column], spared: Collection[Column] = ()) -> tuple[Floats, list[int]]:
        """A row of numbers for each column, with NaN for a cell that holds none. And the rows that are not all finite.

        A table that is read once frees each column as it goes, so that a large one is never held twice. It keeps those
        that are `spared`, and those with a cell that a message may have to quote.
        """
        numbers = np.empty((len(columns), self.rows))
        is_finite = np.empty(len(columns), bool)

        def copy(index: int) -> None:
            columns[index].copy_numbers(into=numbers[index])
            is_finite[index] = np.isfinite(numbers[index]).all()
            if is_finite[index] and self.is_read_once and columns[index] not in spared:
                columns[index].release()

        at_a_time = math.ceil(_CELLS_BETWEEN_RELEASES / max(self.rows, 1))
        for first in range(0, len(columns), at_a_time):
            indices = range(len(columns))[first : first + at_a_time]
            for_blocks(copy, indices)
            if len(indices) == at_a_time:
                pa.default_memory_pool().release_unused()
        return numbers, np.flatnonzero(~is_finite).tolist()

    def row(self, index: int) -> list[str]:
        """One row's cells."""
        return [column.text_at(index).strip() for column in self.columns]

    def place(self, column: Column, row: int) -> Message:
        """Where a cell is, for a message."""
        if column.position is None:
            return message("{row} (column {name})", row=self.row_name(row), name=column.quoted)
        cell = f"cell {column_letters(column.position)}{self.row_numbers[row]}{self._of_file(row)}"
        return private(f"{cell} (column {column.name!r})", cell)

    def listed_columns(self) -> str:
        """The first few names, for a message."""
        return labels.listed((column.name for column in self.columns), _COLUMNS_LISTED)

    def error(self, cause: str) -> InputError:
        """An error that names the file."""
        if not isinstance(cause, Message):
            cause = private(cause, "it cannot be read as it stands.")
        return InputError(message("{title}: {cause}", title=self.title, cause=cause))

    def find(self, name: str) -> list[Column]:
        """The columns of this name or, failing that, those that differ from it in case and punctuation alone."""
        if name.strip() in self._by_name:
            return self._by_name[name.strip()]
        return self._by_squeezed_name.get(squeezed(name) or name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        return _grouped(self.columns, [column.name for column in self.columns])

    @cached_property
    def _by_squeezed_name(self) -> dict[str, list[Column]]:
        return _grouped(self.columns, [squeezed(column.name) for column in self.columns])

    def column(self, name: str, flag: str) -> Column:
        """The one column that a flag names."""
        namesakes = self.find(name)
        if not namesakes:
            raise self.error(
                message(
                    "{flag} names no column: {name!r}.{hint}\nThe columns are {columns}.",
                    flag=public(flag),
                    name=public(name),
                    hint=nearest(name, self._by_name),
                    columns=self.listed_columns(),
                )
            )
        first, *others = namesakes
        if any(not other.cells.equals(first.cells) for other in others):
            raise self.error(
                message(
                    "{count} different columns are called {name!r}. Rename all but the one for {flag}.",
                    count=len(namesakes),
                    name=public(name),
                    flag=public(flag),
                )
            )
        return first

    def matching(self, patterns: str, flag: str) -> list[Column]:
        """Columns by a comma-separated list of names and globs. A column of lists or mappings gives all its parts."""
        if patterns.strip() in self._by_name:
            return [self.column(patterns, flag)]
        columns: list[Column] = []
        for pattern in patterns.split(","):
            columns += self._globbed(pattern.strip()) or [self.column(pattern, flag)]
        return list(dict.fromkeys(columns))

    def _globbed(self, pattern: str) -> list[Column]:
        if pattern in self._by_name:
            return []
        if set(pattern).isdisjoint("*?["):
            return [column for column in self.columns if column.parent == pattern]
        return [column for column in self.columns if fnmatch.fnmatchcase(column.name, pattern)]


def _grouped(columns: list[Column], keys: list[str]) -> dict[str, list[Column]]:
    groups: dict[str, list[Column]] = {}
    for key, column in zip(keys, columns, strict=True):
        groups.setdefault(key, []).append(column)
    return groups
