"""Lists, arrays, Series and tensors as NumPy arrays and columns."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.core.errors import InputError
from evalreport.sources.column import Column, cell_text
from evalreport.sources.limits import MOST_ROWS
from evalreport.sources.typed import to_arrow, typed_columns


def as_array(values: Any, name: str) -> NDArray[Any]:
    """An array with an entry or a row for each case. `name` is the argument's, for messages."""
    try:
        array = np.asarray(_without_tensors(values))
    except ValueError as error:
        raise InputError(
            f"The rows of {name} differ in length. If they are batches, concatenate them first."
        ) from error
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        array = np.array(values, object)  # or a NaN among strings would become the text "nan"
    elif array.dtype == object and array.ndim == 1 and len(array) and isinstance(array[0], list | np.ndarray):
        return as_array(array.tolist(), name)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} must have one entry or one row for each case, but its shape is {array.shape}.")
    if array.shape[1:] == (1,):
        return array[:, 0]
    return array


def _without_tensors(values: Any) -> Any:
    """A tensor is known by its methods, so that torch is never imported."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()  # NumPy has no bfloat16
        return tensor.numpy()
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return list(map(_without_tensors, values))
    return values


def as_column(name: str, values: NDArray[Any]) -> Column:
    """The column of an array with one entry for each case."""
    if values.ndim > 1:
        raise InputError(f"{name} must have one entry for each case, but its shape is {values.shape}.")
    return typed_columns(name, to_arrow(values))[0]


def common_length(lengths: Mapping[str, int]) -> int:
    """The one length that all these arguments must have."""
    rows, *others = set(lengths.values())
    if others:
        listing = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The inputs differ in length: {listing}.")
    if rows > MOST_ROWS:
        raise InputError(f"There are {rows:,} rows, and the limit is {MOST_ROWS:,}.")
    return rows


def frame_names(values: Any) -> list[str]:
    """A data frame's headers, unless they merely count its columns."""
    names = list(getattr(values, "columns", ()))
    if names == list(range(len(names))):
        return []
    return [cell_text(name).strip() for name in names]


def refuse_misaligned(inputs: Iterable[Any]) -> None:
    """Raises an InputError for pandas objects whose indexes put their rows in different orders."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return
    indexes = [values.index for values in inputs if isinstance(values, pandas.Series | pandas.DataFrame)]
    # A fresh 0, 1, 2, ... says nothing about order: it is what a model's output gets when it is wrapped.
    indexes = [index for index in indexes if not np.array_equal(index, np.arange(len(index)))]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes[1:]):
        raise InputError(
            "The Series have different indexes, so their rows may not match. Align them, or pass .to_numpy()."
        )
