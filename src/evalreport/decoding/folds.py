"""Checks that folds are what they claim: parts of one cross-validation, with each case and group in one of them."""

import math
import shlex
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from evalreport.core.arrays import Bools, Ints
from evalreport.core.cases import Cases, Categories
from evalreport.core.errors import InputError, message, public
from evalreport.core.findings import CONFLICTING_LABELS, DUPLICATE_IDS, GROUPS_LEAK
from evalreport.core.provenance import title_of
from evalreport.decoding.overlap import BEYOND_LUCK, counts_rows


def checked_folds(cases: Cases) -> Cases:
    """Raises where the folds hold the same cases. A group that lies in several folds is a serious finding."""
    folds = cases.metadata.folds
    if folds is None:
        return cases
    cases = _without_row_counters(cases, folds)
    if _hold_the_same_cases(cases, folds):
        raise _refusal(cases)
    if cases.groups is None:
        return cases
    is_spread = _in_several_folds(cases.groups, folds)
    if not is_spread.any():
        return cases
    finding = GROUPS_LEAK.found_in(
        cases.metadata, is_spread[cases.groups], variant="folds", groups=int(is_spread.sum())
    )
    return replace(cases, findings=(*cases.findings, finding))


def _without_row_counters(cases: Cases, folds: Categories) -> Cases:
    """Ids that start again in each fold name no case, so their repeats are no finding."""
    ids = cases.metadata.ids
    if ids is None or not all(counts_rows(ids.subset(rows)) for rows in folds.rows_by_name().values()):
        return cases
    repeats = (DUPLICATE_IDS.code, CONFLICTING_LABELS.code)
    findings = tuple(finding for finding in cases.findings if finding.code not in repeats)
    return replace(cases, metadata=replace(cases.metadata, ids=None), findings=findings)


def _in_several_folds(codes: Ints, folds: Categories) -> Bools:
    """For each code, whether its cases lie in more than one fold."""
    one_fold = np.empty(codes.max() + 1, folds.codes.dtype)
    one_fold[codes] = folds.codes
    in_several: Bools = np.bincount(codes, one_fold[codes] != folds.codes) > 0
    return in_several


def _hold_the_same_cases(cases: Cases, folds: Categories) -> bool:
    ids = cases.metadata.ids
    # An id that is the group names several cases, and its being in several folds is a leak.
    if ids is not None and ids is not cases.metadata.group_ids:
        names = ids.arrow()
        codes = np.asarray(pc.index_in(names, value_set=pc.unique(names)))
        return bool(_in_several_folds(codes, folds).mean() > 0.5)
    first, *others = (cases.truth[rows] for rows in folds.rows_by_name().values())
    return all(np.array_equal(first, other) for other in others) and _is_irregular(first)


def _is_irregular(truth: Ints) -> bool:
    """Stratified folds of a sorted or alternating table have the same run of labels, and yet different cases."""
    classes = np.count_nonzero(np.bincount(truth))
    changes = np.count_nonzero(truth[1:] != truth[:-1])
    takes_turns = np.array_equal(truth[classes:], truth[:-classes])
    by_luck = math.pow(float(((np.bincount(truth) / len(truth)) ** 2).sum()), len(truth))
    return bool(changes >= classes and not takes_turns and by_luck < BEYOND_LUCK)


def _refusal(cases: Cases) -> InputError:
    column = next((column.name for column in cases.input.columns if column.role == "fold"), "files")
    return InputError(
        message(
            "{title}: its folds hold the same cases, so pooling them would count each case several times.\n"
            "For each fold's model on one test set, use --runs {column}. For a cross-validation that was repeated, "
            "name the column of the repeats with --runs.",
            title=public(title_of(cases.input.file, cases.input.sheet)),
            column=public(shlex.quote(column)),
        )
    )
