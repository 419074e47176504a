"""The ids of a long table, compressed. As plain text they would take more memory than its labels and scores."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import pyarrow as pa

from evalreport.core.parallel import map_blocks

_PIECE_ROWS = 20_000
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_SCHEMA = pa.schema([("text", pa.string())])


class PackedTexts:
    """Like an Arrow column of strings, it has a length and can be sliced. Only that slice is unpacked."""

    def __init__(self, pieces: Sequence[tuple[bytes, int]]) -> None:
        """Each piece comes with its number of rows."""
        self._pieces = pieces
        self._starts = list(accumulate((rows for _, rows in pieces), initial=0))

    @classmethod
    def of(cls, texts: pa.ChunkedArray) -> PackedTexts:
        """The same texts."""
        pieces = [texts[start : start + _PIECE_ROWS] for start in range(0, len(texts), _PIECE_ROWS)]
        return cls(list(zip(map_blocks(_packed, pieces), map(len, pieces), strict=True)))

    @classmethod
    def joined(cls, parts: Iterable[PackedTexts]) -> PackedTexts:
        """The rows of each in turn."""
        return cls([piece for part in parts for piece in part._pieces])

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, rows: slice) -> pa.ChunkedArray:
        start, stop, _ = rows.indices(len(self))
        first = bisect_right(self._starts, start) - 1
        last = bisect_left(self._starts, stop)
        texts = pa.chunked_array([_unpacked(piece) for piece, _ in self._pieces[first:last]], pa.string())
        return texts.slice(start - self._starts[first], stop - start)

    def __call__(self) -> pa.ChunkedArray:
        """All the texts, as any other loader of cells gives them."""
        return self[:]


def _packed(texts: pa.ChunkedArray) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, _SCHEMA, options=_COMPRESSED) as stream:
        stream.write_batch(pa.record_batch([pa.concat_arrays(texts.chunks)], schema=_SCHEMA))
    piece: bytes = sink.getvalue().to_pybytes()  # without the room that the sink had to spare
    return piece


def _unpacked(piece: bytes) -> pa.Array:
    return pa.ipc.open_stream(piece).read_next_batch().column(0)
