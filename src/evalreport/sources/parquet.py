"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
from pyarrow.parquet import FileMetaData, ParquetFile

from evalreport.core.files import Source
from evalreport.core.parallel import map_blocks
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.stores import (
    ColumnStore,
    StoredColumn,
    is_fixed,
    leaf_types,
    pandas_ranges,
    refusing_damage,
    stored_table,
)
from evalreport.sources.table import Table

_ROWS_AT_A_TIME = 250_000
_PAGE_BYTES = 2**20  # read at a time for the first rows, in place of a whole column


def read_parquet(source: Source, asked: Asked) -> Table:
    """The file's columns, of which the bulky ones are left in the file."""
    store = _ParquetStore(source)
    with refusing_damage(source.name, "Parquet"):
        return stored_table(source.name, store, asked, pandas_ranges(store.schema, store.rows))


class _ParquetStore(ColumnStore):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._metadata: FileMetaData | None = None
        with self._opened() as parquet:
            self._metadata = parquet.metadata
            self.schema = parquet.schema_arrow
            self.rows = parquet.metadata.num_rows
            self._runs = list(_runs_of_groups(parquet.metadata))
            self.columns = list(self._measured(parquet.metadata))

    @contextmanager
    def _opened(self, buffer_size: int = 0) -> Iterator[ParquetFile]:
        with self._source.open() as stream, refusing_damage(self._source.name, "Parquet"):
            yield ParquetFile(stream, metadata=self._metadata, buffer_size=buffer_size, pre_buffer=False)

    def _measured(self, metadata: FileMetaData) -> Iterator[StoredColumn]:
        """Parquet stores each leaf of a nested type as a column of its own."""
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        first_leaf = 0
        for field in self.schema:
            leaves = range(first_leaf, first_leaf + len(leaf_types(field.type)))
            first_leaf = leaves.stop
            if is_fixed(field.type):
                yield StoredColumn(field.name, self.rows, is_fixed=True)
                continue
            chunks = [group.column(leaf) for group in groups for leaf in leaves]
            values = sum(chunk.num_values for chunk in chunks)
            is_scalar = values <= self.rows
            content = sum(chunk.total_uncompressed_size for chunk in chunks if chunk.physical_type == "BYTE_ARRAY")
            yield StoredColumn(field.name, values, is_fixed=False, content_bytes=content if is_scalar else 0)

    def first_cells(self, place: int) -> pa.ChunkedArray:
        with self._opened(_PAGE_BYTES) as parquet:
            batches = parquet.iter_batches(FIRST_ROWS, columns=[self.columns[place].name], use_threads=False)
            return self._picked(pa.Table.from_batches([next(batches)]), place)

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        names = list(dict.fromkeys(self.columns[place].name for place in places))

        def read_run(run: list[int]) -> pa.Table:
            with self._opened() as parquet:
                return parquet.read_row_groups(run, names)

        table = pa.concat_tables(map_blocks(read_run, self._runs))
        return [self._picked(table, place) for place in places]

    def _picked(self, table: pa.Table, place: int) -> pa.ChunkedArray:
        """A name brings every column that has it."""
        name = self.columns[place].name
        repeat = self.schema.get_all_field_indices(name).index(place)
        return table.column(table.schema.get_all_field_indices(name)[repeat])


def _runs_of_groups(metadata: FileMetaData) -> Iterator[list[int]]:
    """The row groups, a few at a time. A column that is read whole is copied each time that it outgrows its buffer."""
    run: list[int] = []
    rows = 0
    for group in range(metadata.num_row_groups):
        if rows >= _ROWS_AT_A_TIME:
            yield run
            run, rows = [], 0
        run.append(group)
        rows += metadata.row_group(group).num_rows
    yield run
