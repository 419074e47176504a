"""Which sets of columns hold a score for each class. `known` is always the labels, in their loose form."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalreport.core.schema import Evidence
from evalreport.schema.agreement import BORNE_OUT, Predictions
from evalreport.schema.sums import adds_up, runs_adding_up, strangers
from evalreport.schema.wording import Affix, ClassColumns, by_common_wording, is_about_truth, readings, sample_matrix
from evalreport.sources.column import Column
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, header, squeezed

Members = dict[Column, str]  # each column's class name

_OUTPUT_WORDS = (*SCORE_WORDS, "prediction")
_LEAST_AGREEMENT = 0.6  # with the predictions, under which even plainly numbered columns are features
_SHARE_NAMED = 2 / 3  # of the labels; the others may be typing errors, or the last of a count from 1
_TOGETHER = 0.2  # the mean correlation from which columns are several models' scores; those of classes compete


def stated_scores(columns: Sequence[Column], known: set[str]) -> ClassColumns:
    """The columns that --scores gives. They are the scores, whatever they are called."""
    for candidate in _by_labels(columns, known):
        if len(candidate.columns) == len(columns):
            return candidate
    return by_common_wording(columns)


class ScoreSets:
    """Every set of columns that could be one model's scores, by the evidence for it."""

    def __init__(self, columns: Sequence[Column], known: set[str], predictions: Predictions | None = None) -> None:
        self._columns = columns
        self._known = known
        self._predictions = predictions
        self.named: list[ClassColumns] = []  # `prob_cat, prob_dog`, or `cat, dog`
        self._suggestive: list[ClassColumns] = []  # `x0, x1`
        taken: set[Column] = set()
        for candidate in _by_labels(columns, known):
            if not taken.isdisjoint(candidate.columns):
                continue
            evidence = _evidence(candidate, known)
            if evidence == Evidence.CLASS_NAMES:
                self.named.append(candidate)
            elif evidence:
                self._suggestive.append(candidate)
            if evidence:
                taken.update(candidate.columns)
            if len(columns) - len(taken) < 2:
                break

    def patterns(self) -> list[ClassColumns]:
        """Those that only look like scores: where there are predictions, the ones that those bear out."""
        numbered = list(filter(self._is_credible, self._suggestive))
        return numbered or list(filter(self._is_credible, _unnamed(self._columns, len(self._known))))

    def _is_credible(self, candidate: ClassColumns) -> bool:
        wording = candidate.wording
        is_worded = wording.says(*_OUTPUT_WORDS)
        is_plain = wording.is_plain or not wording.words
        if _are_dummies(candidate) and not is_worded:
            return False
        is_whole = adds_up(candidate.sample())
        if self._predictions and self._predictions.column.distinct > 1:
            is_numbered = all(name.isdecimal() for name in candidate.names)
            least = _LEAST_AGREEMENT if is_plain and is_numbered else BORNE_OUT
            # `male_pct` and `female_pct` add up too.
            is_headed_so = is_plain and (wording.says_outright(*_OUTPUT_WORDS) or (is_worded and is_numbered))
            return (is_whole and is_headed_so) or self._predictions.agreement(candidate.columns) >= least
        if self._predictions:
            has_one_top = np.ptp(candidate.sample().argmax(axis=0)) == 0  # as it has one prediction
            return is_whole and bool(is_worded or has_one_top)
        if is_whole:
            return True
        if move_together(candidate.columns):
            return False
        if candidate in self._suggestive:
            return is_plain or is_worded
        # `score_svm` and `score_tree` are two models rather than two classes.
        return wording.says("logit") or (is_worded and len(self._known) > 2)


def _evidence(candidate: ClassColumns, known: set[str]) -> Evidence | None:
    """How far columns that are named for labels can be trusted to be scores, if at all."""
    wording = candidate.wording
    if is_about_truth(wording):
        return None
    if wording.says_outright(*_OUTPUT_WORDS):
        return Evidence.CLASS_NAMES
    is_worded = wording.says(*_OUTPUT_WORDS)
    is_plain = wording.is_plain or not wording.words
    if _are_dummies(candidate):
        return Evidence.PATTERN
    is_whole = adds_up(candidate.sample())
    is_numbered = all(name.isdecimal() for name in candidate.names)
    names_most = sum(_names_a_label(name, known) for name in candidate.names) >= _SHARE_NAMED * len(known)
    if is_whole and (is_plain or (names_most and not is_numbered)):
        return Evidence.CLASS_NAMES
    if is_plain and names_most and (is_worded or not is_numbered):
        return Evidence.CLASS_NAMES
    if is_whole or is_plain or is_worded or (names_most and not is_numbered):
        return Evidence.PATTERN
    return None


def _are_dummies(candidate: ClassColumns) -> bool:
    """Whether they hold only 0 and 1, as a feature's one-hot columns do."""
    is_filled = any(column.kind == "whole" for column in candidate.columns)
    return is_filled and all(column.kind != "fraction" and _holds_flags(column) for column in candidate.columns)


def _holds_flags(column: Column) -> bool:
    return column.sample_labels <= {"0", "1"}


def move_together(columns: Sequence[Column]) -> bool:
    """Whether the columns rise and fall together, as several models' scores for one class do."""
    numbers = sample_matrix(columns)
    numbers = numbers[:, np.isfinite(numbers).all(axis=0)]
    if numbers.shape[1] < 2:
        return False
    ranks = numbers.argsort(axis=1).argsort(axis=1)[np.ptp(numbers, axis=1) > 0]
    count = len(ranks)
    if count < 2:
        return False
    # The variance of a sum holds every pair's covariance.
    mean_correlation = (ranks.sum(axis=0).var() / ranks[0].var() - count) / (count * (count - 1))
    return bool(mean_correlation > _TOGETHER)


def _names_a_label(name: str, known: set[str]) -> bool:
    if labels.loose(name) in known:
        return True
    parts = labels.number_and_name(name)
    return parts is not None and (str(parts[0]) in known or labels.loose(parts[1]) in known)


def _by_labels(columns: Sequence[Column], known: set[str]) -> Iterator[ClassColumns]:
    """Columns that name labels in the same wording, with the others so worded: classes that never occur."""
    worded: dict[Affix, Members] = {}
    anchored: dict[Affix, Members] = {}  # those among them that name a known label
    for column in columns:
        for affix, name in readings(column.name):
            worded.setdefault(affix, {})[column] = name
            if _names_a_label(name, known):
                anchored.setdefault(affix, {})[column] = name

    def rank(affix: Affix) -> tuple[int, int, int, int]:
        """The most labels; then `cat` rather than `1_cat` out of `m1_cat`; then the fewest letters left over."""
        exact = sum(labels.loose(name) in known for name in anchored[affix].values())
        wording = "".join(affix)
        return -len(anchored[affix]), -exact, len(squeezed(wording)), -len(wording)

    for affix in sorted(anchored, key=rank):
        if any(affix):
            members = _worded_members(anchored[affix], worded[affix])
            first, name = next(iter(members.items()))
            before, _, after = first.header.text.rpartition(name)
        else:
            members = _bare_members(anchored[affix], worded[affix])
            before = after = ""
        spoilers = strangers(list(members), members.keys() - anchored[affix].keys())
        members = {column: name for column, name in members.items() if column not in spoilers}
        if len(members) > 1:
            yield ClassColumns.of(members, f"{before} {after}")


def _worded_members(anchored: Members, worded: Members) -> Members:
    """`prob_max` is worded like a class, but its word is a role. Nor is `p_wave` a class among `p_0` and `p_1`."""
    is_numbered = len(anchored) > 1 and all(map(_is_number, anchored.values()))
    members = {}
    for column, name in worded.items():
        could_be_class = not header(name).is_plain and (_is_number(name) or not is_numbered)
        if column in anchored or could_be_class:
            members[column] = name
    return members


def _bare_members(anchored: Members, every: Members) -> Members:
    """With no wording to go by, a class that never occurs is known by its number, or by completing the sum."""
    for is_numbered in (_is_number, labels.number_and_name):
        if all(map(is_numbered, anchored.values())):
            return {column: name for column, name in every.items() if is_numbered(name)}
    places = {column: place for place, column in enumerate(every)}
    between = range(places[next(iter(anchored))], places[next(reversed(anchored))] + 1)
    possible = []
    for column in every:
        is_outer_flag = places[column] not in between and column.kind == "whole" and _holds_flags(column)
        if column in anchored or (_could_be_unnamed_score(column) and not is_outer_flag):
            possible.append(column)
    for run in runs_adding_up(possible):
        if anchored.keys() <= set(run):
            return {column: every[column] for column in run}
    if adds_up(sample_matrix(list(anchored))):
        return anchored
    inner = [column for column in possible if places[column] in between]
    return {column: every[column] for column in inner if column in anchored or column.kind == "fraction"}


def _is_number(name: str) -> bool:
    return labels.is_whole_number(labels.key(name))


def _could_be_unnamed_score(column: Column) -> bool:
    if column.header.is_plain:
        return False
    could_be_percent = column.kind == "whole" and np.nanmax(column.sample_numbers) <= 100
    return column.kind == "fraction" or bool(could_be_percent)


def _unnamed(columns: Sequence[Column], classes: int) -> list[ClassColumns]:
    """Sets whose headers name no label, as where labels are whole numbers and headers are words."""
    possible = list(filter(_could_be_unnamed_score, columns))
    worded = [column for column in possible if column.header.says(*_OUTPUT_WORDS)]
    fewest = max(_SHARE_NAMED * classes, 2)
    runs = [run for run in runs_adding_up(possible) if len(run) >= fewest]
    sets = [by_common_wording(run) for run in runs]
    sets = [candidate for candidate in sets if _has_fractions(candidate) or candidate.wording.says(*_OUTPUT_WORDS)]
    if sets:
        return sets
    outright = [column for column in worded if column.header.says_outright(*_OUTPUT_WORDS)]
    for headed in (outright, worded, possible):
        fractions = [column for column in headed if column.kind == "fraction"]
        if len(fractions) >= max(classes, 2):
            return [by_common_wording(fractions)]
    return []


def _has_fractions(candidate: ClassColumns) -> bool:
    return any(column.kind == "fraction" for column in candidate.columns)
