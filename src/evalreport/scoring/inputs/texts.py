"""A table's texts, for a Hugging Face text classifier.

Texts are sorted by their length in tokens, so that little work goes into padding. Each text gets the answer that it
would get alone: unless a model is known to ignore padding, its batches hold one length only.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from evalreport.core.errors import InputError, UsageError
from evalreport.core.options import ScoringOptions
from evalreport.core.provenance import Note
from evalreport.scoring.inputs.data import Batch, ModelData, Roster, row_ranges
from evalreport.scoring.models.model import Model
from evalreport.scoring.network import Network
from evalreport.sources.column import Column
from evalreport.sources.table import Table

# On a CPU, more would push each layer's activations out of the cache.
_TOKENS_AT_A_TIME = {"cpu": 1024, "mps": 8192, "cuda": 32768}
# Fetching the weights for one more batch takes a CPU as long as working on this many tokens.
_MOST_PADDING = 32
_TEXTS_COUNTED_AT_A_TIME = 1000  # their tokens are Python lists, which are large
_NO_LIMIT = 10**9  # a tokenizer without a limit gives a vast number

_log = logging.getLogger("evalreport")


class TextData(ModelData):
    """A text, or a pair of them, for each case."""

    kind = "texts"
    options = ("text", "max_length")
    can_be_text = True

    def __init__(self, name: str, roster: Roster, table: Table, columns: Sequence[Column]) -> None:
        super().__init__(name, roster)
        self._table = table
        self._columns = columns
        self._texts = [column.strings() for column in columns]

    def batches(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        model = network.model
        _require_tokenizer(model)
        limit = _token_limit(model, options.max_length)
        rows, faults = self._rows_with_text()
        yield Batch([], None, faults)

        lengths = dict(zip(rows, self._lengths(model.tokenizer, rows), strict=True))
        self._note_truncation(list(lengths.values()), limit)

        kept_lengths = {row: min(length, limit) for row, length in lengths.items()}
        for chosen in _batches_by_length(kept_lengths, network, options):
            longest = kept_lengths[chosen[0]]
            padding = {}
            if kept_lengths[chosen[-1]] < longest:
                padding = {"padding": True, "padding_side": "right", "return_attention_mask": True}
            tokens = model.tokenizer(*self._of_rows(chosen), truncation=True, max_length=longest, **padding)
            yield Batch(chosen, {name: torch.tensor(values) for name, values in tokens.items()})

    def _rows_with_text(self) -> tuple[list[int], list[str]]:
        """The rows that have their texts, and what is wrong with each of the others."""
        rows, faults = [], []
        for row, texts in enumerate(zip(*self._texts, strict=True)):
            blank = [column for column, text in zip(self._columns, texts, strict=True) if not text.strip()]
            if blank:
                faults.append(f"{self._table.place(blank[0], row)} is blank")
            else:
                rows.append(row)
        return rows, faults

    def _of_rows(self, rows: Sequence[int]) -> list[list[str]]:
        return [[texts[row] for row in rows] for texts in self._texts]

    def _lengths(self, tokenizer: Any, rows: list[int]) -> Iterator[int]:
        for places in row_ranges(len(rows), _TEXTS_COUNTED_AT_A_TIME):
            texts = self._of_rows(rows[places.start : places.stop])
            tokens = tokenizer(*texts, truncation=False, return_attention_mask=False, verbose=False)
            yield from map(len, tokens["input_ids"])

    def _note_truncation(self, lengths: list[int], limit: int) -> None:
        self.notes.append(Note("texts", {"columns": [column.name for column in self._columns]}))
        truncated = sum(length > limit for length in lengths)
        if not truncated:
            self.notes.append(Note("texts-whole"))
            return
        self.notes.append(Note("texts-truncated", {"count": truncated, "total": len(lengths), "limit": limit}))
        _log.warning("%s of %s texts are cut to %s tokens.", f"{truncated:,}", f"{len(lengths):,}", f"{limit:,}")


def _require_tokenizer(model: Model) -> None:
    if model.tokenizer is not None:
        return
    if model.takes_text:
        raise InputError(f"{model.name} has no tokenizer. Save it beside the model: tokenizer.save_pretrained(folder).")
    raise InputError(
        f"--text needs a Hugging Face text classifier, as hf:NAME or a save_pretrained folder, and {model.name} is "
        "not one.\nAny other model takes its tokens from a data set or a DataLoader."
    )


def _token_limit(model: Model, told: int | None) -> int:
    limit = min(model.tokenizer.model_max_length, _positions(model.module), _NO_LIMIT)
    if told is None:
        return int(limit)
    if told > _positions(model.module):
        raise UsageError(f"--max-length {told} is more than {model.name} takes, which is {_positions(model.module)}.")
    if told <= model.tokenizer.num_special_tokens_to_add(pair=True):
        raise UsageError(f"--max-length {told} leaves no room for the text.")
    return told


def _positions(module: Any) -> int:
    """How many tokens the model has a position for."""
    positions = getattr(module.config, "max_position_embeddings", None)
    if positions is None or positions < 0:
        return _NO_LIMIT
    embeddings = getattr(module.base_model, "embeddings", None)
    padding_place = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    if padding_place is not None:  # RoBERTa and its kin count from the position after it
        return int(positions - padding_place - 1)
    return int(positions)


def _batches_by_length(lengths: dict[int, int], network: Network, options: ScoringOptions) -> Iterator[list[int]]:
    """The rows of each batch, its longest first. Long texts come early, so that a lack of memory shows at once."""
    rows = sorted(lengths, key=lambda row: lengths[row], reverse=True)
    if rows:
        yield [rows.pop()]  # the first batch is also run as a trial, so it is the shortest text

    most_padding = 0
    if network.model.is_plain_encoder and network.model.tokenizer.pad_token is not None:
        most_padding = _MOST_PADDING
    start = 0
    while start < len(rows):
        longest = lengths[rows[start]]
        batch, padding = [], 0
        for row in rows[start : start + _batch_size(network, options, longest)]:
            padding += longest - lengths[row]
            if padding > most_padding:
                break
            batch.append(row)
        yield batch
        start += len(batch)


def _batch_size(network: Network, options: ScoringOptions, length: int) -> int:
    config: Any = network.model.module.config
    if getattr(config, "pad_token_id", None) is None:  # GPT-2 and its kin then refuse a batch
        return 1
    return options.batch_size or max(_TOKENS_AT_A_TIME[network.device.type] // length, 1)
