"""Cases or groups that are both among those evaluated and among those that something was fitted on."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.arrays import Bools
from evalreport.core.cases import Cases, Texts
from evalreport.core.findings import GROUPS_LEAK, SHARED_CASES, Finding

BEYOND_LUCK = 1e-6  # the chance that unrelated groups agree in their truth as well as these do


def overlap(cases: Cases, other: Cases, other_name: str) -> Finding | None:
    """A serious finding, where `cases` share groups or cases with the `other` data."""
    is_shared = _shared_groups(cases, other)
    if is_shared is not None and is_shared.any():
        assert cases.groups is not None
        groups = len(np.unique(cases.groups[is_shared]))
        return GROUPS_LEAK.found_in(cases.metadata, is_shared, variant="other", other=other_name, groups=groups)
    is_shared = _shared_cases(cases, other)
    if is_shared is not None and is_shared.any():
        return SHARED_CASES.found_in(cases.metadata, is_shared, other=other_name)
    return None


def _shared_groups(cases: Cases, other: Cases) -> Bools | None:
    own, theirs = cases.metadata.group_ids, other.metadata.group_ids
    if own is None or theirs is None:
        return None
    places = _places(own, theirs)
    is_shared: Bools = places >= 0
    is_one_table = cases.input.sha256 == other.input.sha256
    if is_one_table or not (counts_rows(own) and counts_rows(theirs)):
        return is_shared
    # Two files may each number their patients from 1. Those are the same patients only if their truth says so.
    _, firsts = np.unique(places[is_shared], return_index=True)
    own_truth = cases.truth[is_shared][firsts]
    their_truth = other.truth[places[is_shared][firsts]]
    chance = float(((np.bincount(own_truth) / max(len(own_truth), 1)) ** 2).sum())
    if np.array_equal(own_truth, their_truth) and math.pow(chance, len(own_truth)) < BEYOND_LUCK:
        return is_shared
    return None


def _shared_cases(cases: Cases, other: Cases) -> Bools | None:
    if cases.scores is not None and other.scores is not None:
        is_a_copy = np.array_equal(cases.truth, other.truth) and np.array_equal(cases.scores, other.scores)
        if is_a_copy:
            return np.ones(cases.rows, bool)
    own, theirs = cases.metadata.ids, other.metadata.ids
    if own is None or theirs is None or (counts_rows(own) and counts_rows(theirs)):
        return None
    is_shared: Bools = _places(own, theirs) >= 0
    return is_shared


def _as_text(texts: Texts) -> Any:
    """A blank names nothing."""
    strings = texts.arrow().cast(pa.large_string())
    return pc.if_else(pc.equal(strings, ""), None, strings)


def _places(own: Texts, theirs: Texts) -> Any:
    """For each of one's own names, its first place among theirs, or -1."""
    places = pc.index_in(_as_text(own), value_set=_as_text(theirs), skip_nulls=True)
    return np.asarray(places.fill_null(-1))


def counts_rows(texts: Texts) -> bool:
    """Whether the names merely count from 0 or from 1, perhaps with gaps where rows were left out."""
    distinct = pc.unique(_as_text(texts)).drop_null()
    if not len(distinct) or not pc.all(pc.match_substring_regex(distinct, r"^\d{1,15}$")).as_py():
        return False
    numbers = np.asarray(distinct.cast(pa.int64()))
    return bool(numbers.max() <= 1.1 * len(numbers) + 1)
