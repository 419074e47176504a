"""Whether a table is multi-label, and which of its columns are the truth, the predictions and the scores."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalreport.core.errors import InputError, message
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.core.options.labels import MULTI_CLASS, MULTI_LABEL
from evalreport.schema.multilabel import tags
from evalreport.schema.multilabel.families import Family, families_of, holds_flags
from evalreport.schema.multilabel.flags import columns_by_label, has_several_labels
from evalreport.schema.multilabel.outputs import (
    TAG_WORDS,
    LabelColumns,
    complete_outputs,
    holds_probabilities,
    outputs_among,
    stated_columns,
)
from evalreport.sources.column import Column, text_column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, header

_BLANK_LINE = re.compile(rb'^(?:[,;\t"]*\r?\n|[,;\t"]+\Z)', re.MULTILINE)
_VECTOR_SEPARATORS = (",", ";", "|", tags.SPACE)


def find_label_columns(table: Table, options: ReadingOptions) -> LabelColumns | None:
    """None for a table with one class for each case, which one-hot truth is."""
    if options.task == MULTI_CLASS or options.truth_from_folder:
        return None
    table = _with_vectors_parted(table, options)
    columns = _of_tags(table, options) or columns_by_label(table, options)
    if columns is None and options.task == MULTI_LABEL:
        raise table.error(
            message(
                "--task multi-label needs a column of true tags, or a column of 0 and 1 for each label with outputs "
                "that are named alike, such as true_cat and prob_cat.\nName them with --truth, --prediction and "
                "--scores, which take globs. The columns are {columns}.",
                columns=table.listed_columns(),
            )
        )
    return columns


def truth_among(answers: Table, options: ReadingOptions) -> dict[str, Column]:
    """In a table without outputs, a column of tags or one for each label, under headers that say they are the truth.

    It is empty where each case has one class.
    """
    if options.task == MULTI_CLASS or not answers.rows:
        return {}
    stated = stated_columns(answers, options.truth, "--truth")
    is_told = options.task == MULTI_LABEL
    for column in _truth_candidates(answers, options)[:1]:
        if tags.holds_tags(column) or (is_told and not holds_flags(column)):
            return {"true tags": column}
    flags = stated or list(filter(holds_flags, answers.columns))
    if len(flags) < 2 or not (is_told or has_several_labels(flags)):
        return {}
    headed = [family for family in families_of(flags) if family.wording.is_plain and not family.says_output]
    if headed:
        family = max(headed, key=lambda family: (len(family.columns), len(family.wording.words)))
        return {f"true_{name}": column for name, column in zip(family.names or (), family.columns, strict=True)}
    if not (stated or is_told) and _truth_candidates(answers, options):
        return {}
    return {f"true_{column.name}": column for column in flags}


def with_empty_rows_kept(table: Table, options: ReadingOptions, source: Source | None = None) -> Table:
    """Among nothing but tags, a row of blank cells is a case with no true and no predicted label, and is marked so.

    An empty line of a text file has no cells, and is no case.
    """
    is_tags_alone = all(
        column.header.roles or not TAG_WORDS.isdisjoint(column.header.words) for column in table.columns
    )
    if not is_tags_alone or len(table.columns) < 2 or options.task == MULTI_CLASS:
        return table
    if any(column.header.says("id") or not column.cells.null_count or not column.is_text for column in table.columns):
        return table
    truths = _truth_candidates(table, options)
    if not truths or not (options.task == MULTI_LABEL or tags.holds_tags(truths[0])):
        return table
    if any(map(tags.is_bracketed, truths[0].coded().texts)):
        return table
    is_blank = np.logical_and.reduce([column.blank() for column in table.columns])
    blank_rows = int(is_blank.sum())
    lines = _BLANK_LINE.findall(source.read()) if source is not None and blank_rows else []
    if len(lines) == blank_rows:
        is_case = np.ones(table.rows, bool)
        is_case[is_blank] = [bool(line.strip(b"\r\n")) for line in lines]
        table, blank_rows = table.subset(is_case), int(is_case[is_blank].sum())
    if not blank_rows:
        return table
    columns = [Column(column.name, column.cells.fill_null(tags.NO_TAGS), column.position) for column in table.columns]
    return replace(table, columns=columns).noting("empty-tag-rows", count=blank_rows)


def _truth_candidates(table: Table, options: ReadingOptions) -> list[Column]:
    """Single columns, with the plainest header first."""
    if options.truth:
        return table.find(options.truth)
    candidates = []
    for column in table.columns:
        words = column.header
        says_labels = words.says("truth", "label") or not TAG_WORDS.isdisjoint(words.words)
        if says_labels and not words.says("prediction", *SCORE_WORDS):
            candidates.append(column)
    return sorted(candidates, key=_claim_to_truth, reverse=True)


def _claim_to_truth(column: Column) -> tuple[bool, bool, bool]:
    """`true_tags` outranks `label`, which outranks `tags`, and all of them `gold_explanation`."""
    words = column.header
    has_other_words = bool(header(words.without(set(TAG_WORDS))).rest)
    return not has_other_words, words.says("truth"), words.is_plain


def _with_vectors_parted(table: Table, options: ReadingOptions) -> Table:
    """Cells such as `1 0 1` or `[True, False]` are no tags, and become a column for each place."""
    headed = [column for column in table.columns if column.header.says("prediction")]
    parts = {}
    for column in [*_truth_candidates(table, options), *headed, *table.find(options.prediction or "")]:
        if column.kind == "text" and (vectors := _flag_vectors(column)):
            parts[column] = vectors
    if not parts:
        return table
    return replace(table, columns=[part for column in table.columns for part in parts.get(column, [column])])


def _flag_vectors(column: Column) -> list[Column]:
    first = next(filter(None, column.sample.strings()), "")
    separator = next((mark for mark in _VECTOR_SEPARATORS if mark in first), None)
    first_flags = [labels.key(flag) for flag in tags.tags_in(first, separator)]
    if len(first_flags) < 2 or not set(first_flags) <= {"0", "1", "-1"}:
        return []
    coded = column.coded()
    width = len(first_flags)
    vectors = [tags.tags_in(text, separator) if text else [""] * width for text in coded.texts]
    if any(len(vector) != width for vector in vectors):
        return []
    codes = pa.array(coded.codes)
    places = enumerate(zip(*vectors, strict=True))
    return [Column(f"{column.name}_{at}", text_column(flags).take(codes), column.position) for at, flags in places]


def _of_tags(table: Table, options: ReadingOptions) -> LabelColumns | None:
    candidates = _truth_candidates(table, options)
    if not candidates or (candidates[0].kind == "fraction" and not tags.may_hold_tags(candidates[0])):
        return None
    truth = candidates[0]
    is_told = options.task == MULTI_LABEL
    # With --classes, a name may hold any mark.
    is_listed = bool(options.classes) and truth.sample_labels <= set(map(labels.folded, options.classes))
    is_sure = not is_listed and tags.holds_tags(truth)
    is_spaced = not is_sure and not is_listed and tags.may_hold_spaced_tags(truth)
    if not (is_sure or is_spaced or (is_told and not holds_flags(truth))):
        return None

    predictions = _tag_predictions(table, truth, options)
    texts = [text for family in predictions for column in family.columns for text in column.coded().texts]
    texts += truth.coded().texts
    separator = tags.separator_of(texts)
    if separator is None and not is_listed and not any(map(tags.is_bracketed, texts)):
        separator = tags.SPACE
    taken = {truth, *(column for family in predictions for column in family.columns)}
    free = [column for column in table.columns if column not in taken]
    families = families_of(free)
    names = list(options.classes)
    if families and not names:
        names = sorted({tag for text in truth.coded().texts for tag in tags.tags_in(text, separator)})
    by_label = _outputs_by_tag(table, families, names, options)
    if not predictions and not by_label:
        return None
    if is_spaced and not is_told:
        raise _spaced_tags(table, truth)
    if not is_told and tags.holds_batches(truth):
        raise _batches(table, truth)
    return LabelColumns(table, Family((truth,), None, truth.header), (*predictions, *by_label), separator)


def _spaced_tags(table: Table, truth: Column) -> InputError:
    return table.error(
        message(
            "the cells of the column {column} could be several tags parted by spaces, or the names of classes.\n"
            "Say which: --task multi-label or --task multi-class.",
            column=truth.quoted,
        )
    )


def _batches(table: Table, truth: Column) -> InputError:
    return table.error(
        message(
            "the lists in the column {column} repeat their labels, so each row seems to be a whole batch of cases.\n"
            "Write a row for each case, as pandas' explode() does. If they are tags, add --task multi-label.",
            column=truth.quoted,
        )
    )


def _tag_predictions(table: Table, truth: Column, options: ReadingOptions) -> list[Family]:
    """Each column of predicted tags. Lists that are all of one length have been parted into numbered columns."""
    columns = stated_columns(table, options.prediction, "--prediction")
    if not columns:
        headed = [column for column in table.columns if column.header.says("prediction") and column is not truth]
        unscored = [column for column in headed if not column.header.says(*SCORE_WORDS)]
        columns = [column for column in unscored if column.kind != "fraction" or tags.may_hold_tags(column)]
    if len(columns) > 1 and all(map(holds_flags, columns)):
        return []  # a column for each label
    for family in families_of(columns):
        if family.is_numbered and len(family.columns) == len(columns) and columns[0].position == columns[1].position:
            return [replace(family, names=None)]
    with_tags = [column for column in columns if column.header.is_plain or _words(column) & _words(truth)]
    return [Family((column,), None, column.header) for column in with_tags or columns]


def _words(column: Column) -> set[str]:
    return set(re.findall(r"\w+", " ".join(column.sample_labels)))


def _outputs_by_tag(table: Table, families: list[Family], names: list[str], options: ReadingOptions) -> list[Family]:
    """Columns that are named for the tags. Those that are headed as outputs may have labels that no case has."""
    outputs = outputs_among(table, families, names, options)
    if not outputs:
        return []
    best = outputs[0]
    if not options.classes and best.wording.words:
        names = list(best.names or ())
    elif not options.classes:
        known = set(map(labels.loose, names))
        own = zip(best.names or (), best.columns, strict=True)
        names = [name for name, column in own if labels.loose(name) in known or holds_probabilities([column])]
    return complete_outputs(table, outputs, names)
