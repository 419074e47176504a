"""A 64-bit hash of each text in a column. Stored results hold sums of these, so they must never change."""

import numpy as np
import pyarrow as pa

from evalreport.core.arrays import Hashes, Ints, chosen, filled, is_new, sort_in_place
from evalreport.sources.packed import PackedTexts

_WORD = 8  # bytes
_WORDS_AT_A_TIME = 4
_SORTED_AT_A_TIME = 2**25
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(_WORD + 1)], dtype=np.uint64)


def text_hashes(cells: pa.Array | pa.ChunkedArray | PackedTexts) -> Hashes:
    """Numbers are hashed as they are written, and a blank as the empty text."""
    return filled(lambda block: _block_hashes(cells[block]), len(cells), np.uint64)


def are_distinct(hashes: Hashes) -> bool:
    """Whether no two are equal. Very many are sorted a share at a time, parted by their last bits."""
    last_bits = np.uint64(2 ** (len(hashes) // _SORTED_AT_A_TIME).bit_length() - 1)
    if not last_bits:
        return _sort_finds_no_repeat(filled(hashes.__getitem__, len(hashes), np.uint64))
    shares = filled(lambda block: hashes[block] & last_bits, len(hashes), np.uint8)
    return all(_sort_finds_no_repeat(chosen(hashes, shares == share)) for share in range(last_bits + 1))


def _sort_finds_no_repeat(hashes: Hashes) -> bool:
    sort_in_place(hashes)
    return bool(is_new(hashes).all())


def _block_hashes(cells: pa.Array | pa.ChunkedArray) -> Hashes:
    """They are made from eight bytes of all the texts at a time."""
    texts = cells.cast(pa.large_string()).fill_null("")
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    _, offset_buffer, text_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    content = b"".join([memoryview(text_buffer or b"")[offsets[0] : offsets[-1]], bytes(_WORDS_AT_A_TIME * _WORD)])
    # One look-up fetches several words, since each is slow where they do not start at a multiple of eight.
    words_at = np.ndarray(offsets[-1] - offsets[0] + 1, f"V{_WORDS_AT_A_TIME * _WORD}", content, strides=1)

    starts = offsets[:-1] - offsets[0]
    lengths = np.diff(offsets)
    hashes = mixed(lengths.astype(np.uint64))
    for done in range(0, int(lengths.max()), _WORDS_AT_A_TIME * _WORD):
        rows = slice(None) if done == 0 else np.flatnonzero(lengths > done)
        words = words_at[starts[rows] + done].view("<u8").reshape(-1, _WORDS_AT_A_TIME)
        hashes[rows] = _with_words(hashes[rows], words, lengths[rows] - done)
    return hashes


def _with_words(hashes: Hashes, words: Hashes, lengths: Ints) -> Hashes:
    """Mixes in each text's row of words, as far as its length in bytes reaches."""
    shortest, longest = int(lengths.min()), int(lengths.max())
    for done, word in zip(range(0, longest, _WORD), words.T, strict=False):
        if shortest >= done + _WORD:
            hashes = mixed(hashes ^ word)
        else:
            own_bytes = word & _FIRST_BYTES.take(lengths - done, mode="clip")
            hashes = np.where(lengths > done, mixed(hashes ^ own_bytes), hashes)
    return hashes


def mixed(values: Hashes) -> Hashes:
    """SplitMix64's output function (Steele, Lea and Flood 2014), in which each bit changes about half the others."""
    bits: Hashes = values + np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits
