"""Data checks: what is readable, but suspect."""

import re
from collections.abc import Iterator

import numpy as np

from evalreport.core import findings
from evalreport.core.arrays import Bools, Floats, Ints, chosen, code_type, filled, score_in_block
from evalreport.core.findings import Finding, FindingKind
from evalreport.schema.classes import ClassList
from evalreport.schema.label_cells import class_folder
from evalreport.sources.column import Coded, Column
from evalreport.sources.paths import folders
from evalreport.sources.table import Table
from evalreport.words.headers import VALUES, split_named

_TRAINING_WORD = re.compile("|".join(sorted(VALUES["training"])))
_FOLDERS_TRIED = 1000  # with a folder for each case there are as many as rows, and these say whether any name classes
_MOST_DISAGREEING = 1 / 3  # numbered folders that disagree more often are patients or batches, not classes
_NO_CLASS = -1


def about_rows(kind: FindingKind, is_chosen: Bools, table: Table) -> Iterator[Finding]:
    """A finding on the chosen rows, if there are any."""
    if is_chosen.any():
        yield kind.found_in(table, is_chosen)


def repeated_ids(ids: Column, truth: Ints, table: Table) -> Iterator[Finding]:
    """Ids that come more than once, and those among them that have two truths."""
    if ids.is_unique():
        return
    is_named = ~ids.blank()
    is_repeated = np.bincount(ids.codes) > 1
    yield from about_rows(findings.DUPLICATE_IDS, is_named & is_repeated[ids.codes], table)
    last_truth = np.empty(ids.distinct, truth.dtype)
    last_truth[ids.codes] = truth
    has_two_truths = np.bincount(ids.codes, last_truth[ids.codes] != truth) > 0
    yield from about_rows(findings.CONFLICTING_LABELS, is_named & has_two_truths[ids.codes], table)


def training_paths(paths: Coded, classes: ClassList, table: Table) -> Iterator[Finding]:
    """Files under a training folder. `paths` are their folders."""
    is_training = paths.where(_is_training(folder, classes) for folder in paths.texts)
    return about_rows(findings.TRAINING_PATHS, is_training, table)


def suspect_paths(ids: Column, classes: ClassList, truth: Ints, table: Table) -> Iterator[Finding]:
    """Files under a training folder, or in the folder of another class than their truth."""
    paths = folders(ids)
    yield from training_paths(paths, classes, table)
    step = len(paths.texts) // _FOLDERS_TRIED + 1
    if not any(class_folder(folder, classes) for folder in paths.texts[::step]):
        return
    by_folder = _classes_by_folder(paths, classes)
    is_in_class_folder = by_folder != _NO_CLASS
    disagrees = is_in_class_folder & (by_folder != truth)
    in_class_folders = np.count_nonzero(is_in_class_folder)
    is_numbered = all(name.isdecimal() for name in classes.names)
    is_coincidence = is_numbered and np.count_nonzero(disagrees) > _MOST_DISAGREEING * in_class_folders
    if in_class_folders >= len(truth) / 2 and not is_coincidence:
        yield from about_rows(findings.FOLDER_DISAGREES, disagrees, table)


def _classes_by_folder(paths: Coded, classes: ClassList) -> Ints:
    places = []
    for folder in paths.texts:
        _, place = class_folder(folder, classes) or (0, _NO_CLASS)
        places.append(place)
    return paths.mapped(places, code_type(len(classes.names)))


def _is_training(folder: str, classes: ClassList) -> bool:
    """The split nearest the file counts: `training/run3/test/cat` is test data. A class's own folder is no split."""
    if not _TRAINING_WORD.search(folder.casefold()):
        return False
    upwards = folder.split("/")[::-1]
    if own_folder := class_folder(folder, classes):
        del upwards[own_folder[0]]
    for name in upwards:
        if split := split_named(name):
            return split == "training"
    return False


def not_top_score(scores: Floats, predicted: Ints, table: Table) -> Iterator[Finding]:
    """Predictions of a class that another outscores."""
    is_valid = predicted < len(scores)
    any_class = predicted * is_valid

    def is_under_top(block: slice) -> Bools:
        is_under: Bools = score_in_block(scores, any_class, block) < scores[:, block].max(axis=0)
        return is_under

    is_outscored = is_valid & filled(is_under_top, len(predicted), bool)
    if not is_outscored.any():
        return
    if len(scores) == 2 and _is_by_threshold(scores[1], predicted):
        # A threshold other than 0.5 is a choice rather than a fault.
        yield findings.PREDICTION_NOT_TOP_SCORE.found_in(table, is_outscored, severity="note")
    else:
        yield findings.PREDICTION_NOT_TOP_SCORE.found_in(table, is_outscored)


def _is_by_threshold(scores: Floats, predicted: Ints) -> bool:
    lowest_called = chosen(scores, predicted == 1).min(initial=np.inf)
    highest_uncalled = chosen(scores, predicted == 0).max(initial=-np.inf)
    return bool(lowest_called >= highest_uncalled)
