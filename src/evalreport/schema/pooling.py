"""Rows that must not be pooled: training rows among others, and the same cases several times over."""

import shlex

import numpy as np

from evalreport.core.errors import InputError, message, private, public
from evalreport.core.findings import POOLED_ROWS, Finding
from evalreport.core.schema import STUDY_USES
from evalreport.schema.count_tables import pair_codes, pairs_in
from evalreport.schema.layout import Values
from evalreport.schema.splits import held_out_parts, training_rows
from evalreport.sources.column import Coded, Column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import split_named

_MODEL_HEADERS = (("model",), ("model", "name"), ("model", "id"), ("模型",))
_EPOCH_WORDS = frozenset({"epoch", "epochs", "轮次"})
_SEED_WORDS = frozenset({"seed", "run"})


def pooled_rows(values: Values) -> list[Finding]:
    """Refuses rows that must not be pooled. With --by they are allowed, and the pooled figures carry a warning."""
    layout, table = values.layout, values.table
    findings = []
    for column in layout.context_columns():
        if column.kind in ("fraction", "empty") or column in layout.columns(*STUDY_USES):
            continue
        is_sliced = column in layout.columns("slice")
        training = int(training_rows(column).sum())
        if training:
            fault = "mixes training rows with others"
            remedy = "Keep one with --where {kept}, or see each with --by {name}."
            if held_out_parts(column):  # a set called TRUE would not be known for the training set
                remedy = "Keep one with --where {kept}, or see each with --by {name} or --sets {name}."
        elif _repeats_cases(column, layout.column("id"), values.truth):
            fault = "has the same cases several times over"
            remedy = "Keep one with --where {kept}, or see each with --by {name}."
            if not _SEED_WORDS.isdisjoint(column.header.words):
                remedy = "Take the mean over them with --runs {name}, or keep one with --where {kept}."
        elif not is_sliced and column not in layout.columns("filter", "group") and len(held_out_parts(column)) > 1:
            remedy = "Report on each with --sets {name}, or keep one with --where {kept}."
            raise _refusal(table, column, "has several held-out sets", remedy)
        else:
            continue
        if training < table.rows and not is_sliced:
            raise _refusal(table, column, fault, remedy)
        findings.append(POOLED_ROWS.found(training or table.rows, column=column.name))
    return findings[:1]


def _refusal(table: Table, column: Column, fault: str, remedy: str) -> InputError:
    coded = column.coded()
    is_training = np.bincount(coded.codes, training_rows(column)) > 0
    held_out = [part for part, trained in zip(coded.texts, is_training, strict=True) if part and not trained]
    tests = [part for part in held_out if split_named(part) and "test" in part.casefold()]
    kept = shlex.quote(f"{column.name}={(tests or held_out or [''])[-1]}")
    return table.error(
        message(
            "the column {column} {fault} ({parts}), and pooling them would mislead.\n{remedy}",
            column=column.quoted,
            fault=public(fault),
            parts=labels.listed(coded.texts),
            remedy=private(remedy.format(kept=kept, name=shlex.quote(column.name)), remedy.format(kept="…", name="…")),
        )
    )


def is_run_column(column: Column) -> bool:
    """Whether its header says that it tells epochs, seeds or models apart."""
    return column.header.says("run") or column.header.words in _MODEL_HEADERS


def _repeats_cases(column: Column, ids: Column | None, truth: Coded) -> bool:
    if not is_run_column(column) or column.distinct < 2:
        return False
    rows = len(truth.codes)
    if ids is not None and ids.distinct < rows:
        return pairs_in(ids, column) > ids.distinct
    if ids is not None and ids.header.says("id"):
        return False
    # Without ids: a further epoch always runs over the same cases, and another model does if it has the same truth.
    if not _EPOCH_WORDS.isdisjoint(column.header.words):
        return column.distinct < rows
    pairs, counts = np.unique(pair_codes(truth.codes, column), return_counts=True)
    if len(pairs) < len(truth.texts) * column.distinct:
        return False
    by_class_and_run = counts.reshape(-1, column.distinct)
    return bool((by_class_and_run == by_class_and_run[:, :1]).all())
