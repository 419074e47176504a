"""The array types that all layers share, and work on large arrays. A matrix of scores has a row for each class."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from evalreport.core.parallel import for_blocks, free_threads, map_blocks

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Totals = NDArray[Any]  # sums of weights or, in half the memory, counts

_BLOCK = 100_000  # rows whose working arrays stay in the processor's cache
_MOST_CODES_IN_A_BYTE = 10  # with no valid answer as one more prediction, a matrix of these has 110 cells
_MANY_SLOPES = 200_000
_DENSE = 4  # counting beats sorting while there are at most so many possible codes for each case
_FEWEST_BINNED = 8  # fewer codes are counted faster one by one


def blocks(rows: int, first: int = 0) -> list[slice]:
    """The rows from `first` on, in runs of about one length. Work goes faster run by run, in next to no memory."""
    length = rows - first
    count = math.ceil(length / _BLOCK)
    return [slice(first + length * index // count, first + length * (index + 1) // count) for index in range(count)]


def filled(of_block: Callable[[slice], ArrayLike], rows: int, kind: DTypeLike = np.float64) -> NDArray[Any]:
    """An array with a value for each row, worked out block by block."""
    values = np.empty(rows, kind)

    def fill(block: slice) -> None:
        values[block] = of_block(block)

    for_blocks(fill, blocks(rows))
    return values


def code_type(count: int) -> type[np.signedinteger]:
    """The type for codes of this many things. A byte also holds a pair of such codes, as of a cell in a matrix."""
    if count <= _MOST_CODES_IN_A_BYTE:
        return np.int8
    return np.int32


def slope_type(count: int) -> type[np.floating]:
    """The type for so many slopes. Seven digits are plenty for an interval, and no value is made from them."""
    if count < _MANY_SLOPES:
        return np.float64
    return np.float32


def gathered(table: NDArray[Any], places: Ints) -> NDArray[Any]:
    """`table[places]` for places that cannot be out of range. Unchecked, a long table gives them in 60% of the time."""
    values: NDArray[Any] = table.take(places, mode="wrap")
    return values


def looked_up(table: NDArray[Any], codes: Ints) -> NDArray[Any]:
    """`table[codes]`, which would first copy all the codes into NumPy's wide type."""
    return filled(lambda block: table.take(codes[block]), len(codes), table.dtype)


def totals_by(codes: Ints | Bools, length: int, weights: Floats | None = None) -> Totals:
    """`np.bincount` of codes under `length`, likewise."""
    if length >= _BLOCK // 8 or len(codes) <= _BLOCK:
        return np.bincount(codes, weights, length)

    def of_block(block: slice) -> Totals:
        if weights is not None:
            return np.bincount(codes[block], weights[block], length)
        if length <= _FEWEST_BINNED:
            return np.array([np.count_nonzero(codes[block] == code) for code in range(length)])
        return np.bincount(codes[block], minlength=length)

    return reduce(np.add, map_blocks(of_block, blocks(len(codes))))


def spans_of_ties(ordered: Floats, first: int = 0) -> list[slice]:
    """Like `blocks`, for sorted values, but equal ones are never parted."""
    return _spans(ordered, lambda value: value, first)


def _spans(ordered: NDArray[Any], lowest_alike: Callable[[Any], Any], first: int = 0) -> list[slice]:
    starts = [int(ordered.searchsorted(lowest_alike(ordered[block.start]))) for block in blocks(len(ordered), first)]
    return [slice(*ends) for ends in pairwise([*dict.fromkeys(starts), len(ordered)])]


def places_among(ordered: Floats, sought: Floats) -> Ints:
    """`ordered.searchsorted(sought)`, where neither has a NaN.

    The bits of positive numbers sort as the numbers do, and NumPy searches whole numbers three times as fast. A
    negative number's bits are under all of those, which does no harm so long as it is not among the sought ones too.
    """
    are_double = ordered.dtype == sought.dtype == np.float64
    if are_double and sought.min(initial=1) > 0:
        return ordered.view(np.int64).searchsorted(sought.view(np.int64))
    return ordered.searchsorted(sought)


def top_class(scores: Floats) -> Ints:
    """The first class with each case's highest score."""
    classes, rows = scores.shape

    def of_block(block: slice) -> Ints:
        # `argmax` along this axis would copy the scores.
        highest = scores[:, block].max(axis=0)
        top = np.zeros(len(highest), code_type(classes))
        is_later = np.ones(len(highest), bool)
        for column in scores[:-1, block]:
            is_later &= column < highest
            top += is_later
        return top

    return filled(of_block, rows, code_type(classes))


def score_of(scores: Floats, labels: Ints) -> Floats:
    """Each case's score for the class that `labels` gives it."""
    return filled(lambda block: score_in_block(scores, labels, block), len(labels), scores.dtype)


def score_in_block(scores: Floats, labels: Ints, block: slice) -> Floats:
    """`score_of`, for one block of the cases."""
    places = labels[block] * np.intp(scores.shape[1])
    places += np.arange(block.start, block.stop)
    own: Floats = scores.ravel().take(places)
    return own


def sort_in_place(values: NDArray[Any]) -> None:
    """A long array is parted at its median, so that two threads can sort it."""
    middle = len(values) // 2
    if middle < _BLOCK or free_threads() == 1:
        values.sort()
        return
    values.partition(middle)
    for_blocks(lambda half: half.sort(), [values[:middle], values[middle:]])


def sorting(scores: Floats) -> tuple[Ints, Floats]:
    """The order that sorts some scores, and the scores in that order. Ties keep their order.

    NumPy sorts values three times as fast as it finds their order. So each score's place is written over its last
    bits and carried along, and then the few scores that differ in those bits alone are put right.
    """
    place_bits = 2 ** len(scores).bit_length() - 1
    keys = np.empty(len(scores), np.int64)
    have_lost_bits = list(map_blocks(partial(_write_keys, scores, keys, place_bits), blocks(len(scores))))
    sort_in_place(keys)
    spans = _spans(keys, lambda key: key & ~place_bits)
    order = np.empty(len(keys), np.int32)
    ordered = keys.view(np.float64)  # the scores take the place of the keys

    def unpack_whole(span: slice) -> None:
        """Scores that once were float32 have no digits in those bits, so the keys still hold them."""
        order[span] = keys[span] & place_bits
        keys[span] &= ~place_bits

    def unpack_and_mend(span: slice) -> None:
        places = keys[span] & place_bits
        order[span] = places
        ordered[span] = gathered(scores, places)
        if (ordered[span][1:] < ordered[span][:-1]).any():
            mended = ordered[span].argsort(kind="stable")  # which is quick where nearly all are in order
            order[span] = order[span].take(mended)
            ordered[span] = ordered[span].take(mended)

    for_blocks(unpack_and_mend if any(have_lost_bits) else unpack_whole, spans)
    return order, ordered


def _write_keys(scores: Floats, all_keys: Ints, place_bits: int, block: slice) -> bool:
    """Gives whether a key has lost any of its score's bits, or has them turned round."""
    keys = all_keys[block]
    np.add(scores[block], np.float64(0), out=keys.view(np.float64))  # adding 0 turns -0 into 0
    bits_in_use = int(np.bitwise_or.reduce(keys))
    has_negatives = bits_in_use < 0
    if has_negatives:
        # As integers, negative numbers would sort the wrong way round.
        keys ^= (keys >> 63) & np.iinfo(np.int64).max
    has_lost_bits = has_negatives or bool(bits_in_use & place_bits)
    if has_lost_bits:
        keys &= ~place_bits
    keys |= np.arange(block.start, block.stop)
    return has_lost_bits


def chosen(values: NDArray[Any], is_chosen: Bools) -> NDArray[Any]:
    """`values[is_chosen]`, which is slow, or `compress`, which holds the place of each."""
    runs = blocks(len(values))
    starts = list(accumulate((int(np.count_nonzero(is_chosen[block])) for block in runs), initial=0))
    kept = np.empty(starts[-1], values.dtype)

    def keep(number: int) -> None:
        block = runs[number]
        kept[starts[number] : starts[number + 1]] = values[block].compress(is_chosen[block])

    for_blocks(keep, range(len(runs)))
    return kept


def is_new(ordered: NDArray[Any]) -> Bools:
    """Whether each of some sorted values differs from the one before it."""
    differs = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=differs[1:])
    return differs


def without_repeats(ordered: Floats) -> Floats:
    """`np.unique`, for values that are sorted already."""
    return chosen(ordered, is_new(ordered))


def are_sparse(possible_codes: int, cases: int) -> bool:
    """Whether it is quicker to sort the cases' codes than to count every possible one."""
    return possible_codes > _DENSE * cases


def renumbered(codes: Ints) -> Ints:
    """The same partition of the cases, numbered from 0 without gaps."""
    if are_sparse(int(codes.max(initial=0)), len(codes)):  # as for one slice of many groups
        return np.unique(codes, return_inverse=True)[1]
    is_used = np.bincount(codes) > 0
    new_codes: Ints = is_used.cumsum() - 1
    return new_codes[codes]
