"""The folders in a column of paths, whichever system wrote them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.arrays import blocks, code_type
from evalreport.core.parallel import map_blocks
from evalreport.sources.column import Coded, Column

_ALL_BUT_SLASHES = bytes(code for code in range(256) if code not in b"/\\")


def folders(paths: Column) -> Coded:
    """Each row's folder, with forward slashes. It is empty for a bare name."""
    cells = paths.sliceable
    codes = np.zeros(len(cells), np.int8)
    may_have_folders = paths.packed or paths.contains(b"/") or paths.contains(b"\\")
    if not may_have_folders:
        return Coded(codes, [""])
    places: dict[str, int] = {}
    runs = blocks(len(cells))
    for block, encoded in zip(runs, map_blocks(lambda block: _folders_of(cells[block]), runs), strict=True):
        names = (name[:-1].replace("\\", "/") for name in encoded.dictionary.to_pylist())
        new_codes = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
        codes = codes.astype(code_type(len(places)), copy=False)
        codes[block] = new_codes.take(encoded.indices.to_numpy())
    return Coded(codes, list(places))


def _folders_of(paths: pa.ChunkedArray) -> pa.DictionaryArray:
    """Each with the slash that ends it. No byte of a longer character is a slash, so bytes can be trimmed."""
    return pc.ascii_rtrim(paths, _ALL_BUT_SLASHES).fill_null("").dictionary_encode().combine_chunks()


def folder_names(paths: Column) -> set[str]:
    """The name of every folder on the way to any file."""
    names: set[str] = set()
    for folder in folders(paths).texts:
        names.update(folder.split("/"))
    return names - {""}
