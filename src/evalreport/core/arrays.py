"""The array types that all layers share, and work on large arrays. A matrix of scores has a row for each class."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Totals = NDArray[Any]  # sums of weights or, in half the memory, counts

_BLOCK = 50_000  # rows whose working arrays stay in the processor's cache


def blocks(rows: int) -> list[slice]:
    """The rows in runs of about one length. Work that is done run by run is faster, and takes next to no memory."""
    count = math.ceil(rows / _BLOCK)
    return [slice(rows * index // count, rows * (index + 1) // count) for index in range(count)]


def top_class(scores: Floats) -> Ints:
    """The first class with each case's highest score."""
    top = np.empty(scores.shape[1], np.int32)
    for block in blocks(len(top)):
        # `argmax` along this axis would copy the scores.
        highest = scores[:, block].max(axis=0)
        top[block] = (scores[:, block] == highest).argmax(axis=0)
    return top


def score_of(scores: Floats, labels: Ints) -> Floats:
    """Each case's score for the class that `labels` gives it."""
    chosen = np.empty(len(labels), scores.dtype)
    flat = scores.ravel()
    for block in blocks(len(labels)):
        chosen[block] = flat.take(labels[block] * np.intp(scores.shape[1]) + np.arange(block.start, block.stop))
    return chosen


def sorting(scores: Floats) -> tuple[Ints, Floats]:
    """The order that sorts some scores, and the scores in that order. Ties keep their order.

    NumPy sorts values three times as fast as it finds their order. So each score's place is written over its last
    bits and carried along, and then the few scores that differ in those bits alone are put right.
    """
    place_bits = 2 ** len(scores).bit_length() - 1
    keys = (scores + np.float64(0)).view(np.int64)  # adding 0 turns -0 into 0
    for block in blocks(len(keys)):
        # As integers, negative numbers would sort the wrong way round.
        keys[block] ^= (keys[block] >> 63) & np.iinfo(np.int64).max
        keys[block] &= ~place_bits
        keys[block] |= np.arange(block.start, block.stop)
    keys.sort()
    keys &= place_bits
    ordered = scores.take(keys)
    places = keys.astype(np.int32)
    del keys
    if (ordered[1:] < ordered[:-1]).any():
        places = places.take(ordered.argsort(kind="stable"))  # which is quick where nearly all are in order
        ordered.sort(kind="stable")
    return places, ordered


def without_repeats(ordered: Floats) -> Floats:
    """`np.unique`, for values that are sorted already."""
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))


def renumbered(codes: Ints) -> Ints:
    """The same partition of the cases, numbered from 0 without gaps."""
    is_used = np.bincount(codes) > 0
    new_codes: Ints = is_used.cumsum() - 1
    return new_codes[codes]
