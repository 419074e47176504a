"""Matching the rows of two tables by id, for --truth-file and for `compare`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.arrays import Bools, Ints
from evalreport.core.errors import InputError, message, public
from evalreport.core.findings import UNPREDICTED_ROWS, Finding
from evalreport.schema.truth_file import TruthJoin
from evalreport.sources.column import Column
from evalreport.sources.table import Table

UNMATCHED = -1

# Ever shorter forms of an id: its last folder and name, its name, and that without an extension.
_SHORTER_FORMS = (r"^.*/([^/]*/[^/]*)$", r"^.*/([^/]*)$", r"^(.+)\.(?:[A-Za-z]\w{1,3}|0)$")


def match_ids(left: Column, right: Column, right_name: str) -> Ints:
    """For each row on the left, its row on the right, or `UNMATCHED`. Ids are shortened while they stay distinct."""
    ours = pc.replace_substring(left.arrow(), "\\", "/")
    theirs = pc.replace_substring(right.arrow(), "\\", "/")
    if ours.equals(theirs):
        return np.arange(len(ours))
    if left.counts_rows or right.counts_rows:
        template = (
            "{holder}: the ids start again in each file, so rows cannot be matched by them. Name others with --id."
        )
        raise InputError(message(template, holder=right_name))
    _refuse_repeats(right, right_name)

    def stay_distinct() -> bool:
        return len(theirs.unique()) == len(theirs) and len(ours.unique()) >= left.distinct

    places = _places(ours, theirs)
    if (places != UNMATCHED).all():
        return places
    ours, theirs = pc.utf8_trim_whitespace(ours), pc.utf8_trim_whitespace(theirs)
    if not stay_distinct():
        return places
    places = _places(ours, theirs)
    for form in _SHORTER_FORMS:
        # Where some ids already match, the others are different files that happen to share a name.
        if (places != UNMATCHED).any():
            break
        ours = pc.replace_substring_regex(ours, form, r"\1")
        theirs = pc.replace_substring_regex(theirs, form, r"\1")
        if not stay_distinct():
            break
        places = _places(ours, theirs)
    return places


def _refuse_repeats(ids: Column, holder: str) -> None:
    is_repeated = np.bincount(ids.codes)[ids.codes] > 1
    if is_repeated.any():
        raise InputError(
            message(
                "{holder}: the id {repeated!r} is on more than one row, so rows cannot be matched by it.\n"
                "Name a column of distinct ids with --id.",
                holder=holder,
                repeated=ids.text_at(int(is_repeated.argmax())),
            )
        )


def _places(ids: pa.ChunkedArray, among: pa.ChunkedArray) -> Ints:
    places: Ints = pc.index_in(ids, among.combine_chunks(), skip_nulls=True).fill_null(UNMATCHED).to_numpy()
    return places


def with_truth(table: Table, answers: Table, join: TruthJoin) -> tuple[Table, Bools]:
    """The table with the truth file's columns, and which of that file's labelled rows found no match."""
    places = match_ids(join.ids, join.answer_ids, answers.title)
    is_matched = places != UNMATCHED
    if not is_matched.any():
        raise table.error(
            message(
                "no id, such as {ours!r}, is in {file}, which has {theirs!r}.\nName the column to join by with --id.",
                ours=join.ids.text_at(0),
                file=public(answers.file),
                theirs=join.answer_ids.text_at(0),
            )
        )
    rows = pa.array(places, mask=~is_matched)
    columns = list(table.columns)
    for name, column in ({join.truth_name: join.truth} | join.carried).items():
        columns.append(Column(name, column.cells.take(rows), uncalculated=column.uncalculated))
    is_unpredicted = ~join.truth.blank()
    is_unpredicted[places[is_matched]] = False
    joined = replace(table, columns=columns).noting("truth-file", file=answers.file, column=join.ids.name)
    return joined, is_unpredicted


def unpredicted(table: Table, answers: Table, is_unpredicted: Bools, skip_incomplete: bool) -> Finding:
    """The finding on answers that have no prediction, which are refused unless they may be skipped."""
    if not skip_incomplete:
        first = answers.row_name(int(is_unpredicted.argmax()))
        raise answers.error(
            public(
                f"{is_unpredicted.sum():,} of its rows, from {first}, have no prediction in {table.file}.\n"
                "Add them, or leave them out with --skip-incomplete, which may flatter the model."
            )
        )
    return UNPREDICTED_ROWS.found_in(answers, is_unpredicted, file=answers.file)
