"""The cells that the roles point to, as labels and numbers. Every row is checked."""

import numpy as np

from evalreport.core.arrays import Bools, Floats
from evalreport.core.errors import InputError, message, public
from evalreport.core.findings import INCOMPLETE_ROWS, UNLABELLED_ROWS
from evalreport.core.schema import Evidence, LabelCells
from evalreport.decoding.checks import about_rows
from evalreport.schema.layout import Layout, Values
from evalreport.schema.other_tasks import multi_label
from evalreport.sources.column import Coded, Column
from evalreport.sources.paths import folders
from evalreport.words import labels

Gaps = dict[Column, Bools]  # each column's rows that lack a usable value


def read_values(layout: Layout, cells: LabelCells, skip_incomplete: bool) -> Values:
    """The rows that can be evaluated. One without a truth is left out, and an incomplete one only if that is asked."""
    table = layout.table
    _refuse_uncalculated(layout)
    truth = _truth(layout, cells)
    gaps = {layout.columns("truth", "folder")[0]: truth.where(text in cells.missing_truths for text in truth.texts)}
    predicted = None
    if prediction := layout.column("prediction"):
        predicted = prediction.labels()
        gaps[prediction] = predicted.where(text in cells.missing_predictions for text in predicted.texts)
    scores = None
    if layout.columns("score"):
        scores, score_gaps = _scores(layout)
        gaps |= score_gaps
    group = layout.column("group")
    if group and layout.evidence("group") == Evidence.STATED:
        gaps.setdefault(group, group.blank())

    # A path in no class's folder is a fault, where a blank truth is a case that nobody has labelled yet.
    unlabelled = np.zeros(table.rows, bool)
    if layout.columns("truth"):
        unlabelled = truth.where(not text for text in truth.texts)
    incomplete = np.logical_or.reduce(list(gaps.values())) & ~unlabelled
    if incomplete.any() and not skip_incomplete:
        raise _incomplete(layout, gaps, incomplete, can_skip=not (incomplete | unlabelled).all())
    kept = ~(unlabelled | incomplete)
    if kept.all():
        return Values(layout, truth, predicted, scores, excluded_rows=0, findings=())
    if not kept.any():
        raise table.error(public("no rows are left with both a truth and a prediction."))

    findings = (
        *about_rows(UNLABELLED_ROWS, unlabelled, table),
        *about_rows(INCOMPLETE_ROWS, incomplete, table),
    )
    if predicted is not None:
        predicted = predicted.subset(kept)
    if scores is not None:
        scores = scores.compress(kept, axis=1)
    return Values(layout.subset(kept), truth.subset(kept), predicted, scores, int((~kept).sum()), findings)


def _refuse_uncalculated(layout: Layout) -> None:
    for column in layout.columns("truth", "prediction", "score"):
        if column.uncalculated:
            raise layout.table.error(
                public(
                    f"cell {column.uncalculated} holds a formula that has never been calculated.\n"
                    "Open the workbook in Excel or LibreOffice and save it, or write values in place of formulas."
                )
            )


def _truth(layout: Layout, cells: LabelCells) -> Coded:
    if column := layout.column("truth"):
        return column.labels()
    if paths := layout.column("folder"):
        by_folder = folders(paths)
        return by_folder.merged(cells.folder_labels[folder] for folder in by_folder.texts)
    return _one_hot_truth(layout)


def _one_hot_truth(layout: Layout) -> Coded:
    table = layout.table
    names = layout.class_names("truth")
    codes = np.full(table.rows, len(names), np.int32)  # the blank's code, for a row with no 1
    ones = np.zeros(table.rows, np.int32)
    for index, column in enumerate(layout.columns("truth")):
        flags = column.coded()
        keys = [labels.key(text) for text in flags.texts]
        is_stray = flags.where(key not in ("0", "1", "") for key in keys)
        if is_stray.any():
            cell = table.place(column, int(is_stray.argmax()))
            raise table.error(message("{cell} is neither 0 nor 1, as one-hot truth must be.", cell=cell))
        is_one = flags.where(key == "1" for key in keys)
        codes[is_one] = index
        ones += is_one
    if ones.max() > 1:
        raise multi_label(table, int((ones > 1).argmax()))
    return Coded(codes, [*names, ""]).subset(np.arange(table.rows))


def _scores(layout: Layout) -> tuple[Floats, Gaps]:
    table = layout.table
    columns = layout.columns("score")
    is_lone = len(columns) == 1
    spared = {table.columns[assignment.place] for assignment in layout.roles.assignments if assignment.use != "score"}
    if is_lone:
        spared.update(columns)  # it may prove to be no score
    scores, with_gaps = table.numbers_of(columns, spared)
    gaps = {}
    for index in with_gaps:
        numbers = scores[index]
        # Minus infinity is the logarithm of 0.
        is_logarithms = not is_lone and not (numbers > 0).any()
        gaps[columns[index]] = np.isnan(numbers) if is_logarithms else ~np.isfinite(numbers)
    return scores, gaps


def _incomplete(layout: Layout, gaps: Gaps, incomplete: Bools, can_skip: bool) -> InputError:
    row = int(incomplete.argmax())
    column = next(column for column, rows in gaps.items() if rows[row])
    cell = column.text_at(row).strip()
    is_score = column in layout.columns("score")
    needed = "a class"
    if is_score:
        needed = "a score"
    elif column in layout.columns("folder"):
        needed = "a class's folder"
    fault = public("is blank")
    if cell:
        fault = message("holds {cell} where {needed} belongs", cell=labels.listed([cell]), needed=public(needed))
    total = ""
    if incomplete.sum() > 1:
        total = f" In all, {incomplete.sum():,} rows are incomplete."
    advice = "Fill it in."
    if can_skip:
        advice = "Fill it in, or leave such rows out with --skip-incomplete, which may flatter the model."
    if column is layout.column("prediction"):
        advice += " If the model gave no valid answer, count that as a mistake with --invalid wrong."
    if is_score and layout.column("prediction"):
        advice += " To do without the scores, use --scores none."
    if cell and not is_score:
        advice += " If it is a class, name it in --classes."
    return layout.table.error(
        message(
            "{place} {fault}.{total}\n{advice}",
            place=layout.table.place(column, row),
            fault=fault,
            total=public(total),
            advice=public(advice),
        )
    )
