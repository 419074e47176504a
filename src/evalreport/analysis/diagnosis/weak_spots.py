"""Weak spots: found in the unused columns of a sample, then confirmed and measured on all rows."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from evalreport.analysis import catalog
from evalreport.analysis.diagnosis.bins import BinnedColumn, Clause, binned
from evalreport.analysis.diagnosis.giveaways import Giveaways
from evalreport.analysis.diagnosis.sample import searched_rows
from evalreport.analysis.diagnosis.scopes import Target
from evalreport.analysis.diagnosis.search import LEAST_SURPRISE, SpotFinder, Suspect, meeting
from evalreport.analysis.diagnosis.targets import targets
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.arrays import Bools
from evalreport.core.features import Feature, OwnColumns
from evalreport.core.findings import WEAK_SPOT, Finding
from evalreport.metrics.excess import Excess
from evalreport.results.diagnosis import ColumnCondition, SpotSearch, WeakSpot
from evalreport.results.metric import Metric

_MOST_SPOTS = 5
# On a large file nearly any difference is beyond chance, so a spot must also matter. Its error rate must be
_RATIO_WORTH_NAMING = 1.5  # this many times the usual one,
_GAP_WORTH_NAMING = 0.1  # or this far above it,
_SHARE_WORTH_NAMING = 0.01  # and its extra mistakes must be this share of its class's.
_NEAR_DUPLICATE = 0.5  # two spots are one where this share of the rows that are in either are in both


class WeakSpots(Struct, frozen=True):
    """What the search adds to a result."""

    search: SpotSearch
    spots: tuple[WeakSpot, ...] = ()
    findings: tuple[Finding, ...] = ()


class _Confirmed(Struct, frozen=True):
    clauses: Sequence[Clause]
    target: Target
    is_inside: Bools
    excess: Excess


def weak_spots(evaluation: Evaluation, own_columns: OwnColumns) -> WeakSpots:
    """The weak spots, with the one that causes the most mistakes first."""
    shows_values = own_columns.shows_values
    if not evaluation.task.has_predictions:
        return WeakSpots(SpotSearch((), shows_values=shows_values))
    all_targets = targets(evaluation)
    sample = searched_rows(all_targets[0].outcomes)
    originals = {target.subset(sample): target for target in all_targets}
    features = own_columns.subset(sample).features()
    columns = {name: binned(name, feature) for name, feature in features.items()}
    columns = {name: column for name, column in columns.items() if column.bins.min() < column.bins.max()}
    suspects, giveaways = _searched(list(originals), Giveaways(evaluation, sample, list(originals)), features, columns)

    sampled_rows = None
    if columns and len(sample) < evaluation.cases.rows:
        sampled_rows = len(sample)
        if suspects:
            features = own_columns.features({clause.column for suspect in suspects for clause in suspect.clauses})
    confirmed = sorted(_confirmed(suspects, originals, features), key=lambda spot: -spot.excess.extra_mistakes)
    spots = tuple(_measured(spot, evaluation, features, shows_values) for spot in confirmed[:_MOST_SPOTS])
    searched = tuple(name for name in columns if name not in giveaways)
    search = SpotSearch(searched, (*own_columns.giveaways, *giveaways), sampled_rows, shows_values)
    return WeakSpots(search, spots, _findings(spots))


def _searched(
    sample: Sequence[Target], checks: Giveaways, features: Mapping[str, Feature], columns: Mapping[str, BinnedColumn]
) -> tuple[list[Suspect], list[str]]:
    """The suspects, and the columns that were left out for giving the answer away.

    Most tables have no such column, so all are checked only once a suspect turns out to rest on one.
    """

    def is_giveaway(name: str) -> bool:
        return checks.include(features[name], columns[name])

    def search(names: Collection[str]) -> Iterator[Suspect]:
        if names:
            yield from SpotFinder(sample, features, [columns[name] for name in names]).suspects()

    suspects = []
    for suspect in search(columns):
        if any(is_giveaway(clause.column) for clause in suspect.clauses):
            giveaways = list(filter(is_giveaway, columns))
            return list(search([name for name in columns if name not in giveaways])), giveaways
        suspects.append(suspect)
    return suspects, []


def _confirmed(
    suspects: Sequence[Suspect], originals: Mapping[Target, Target], features: Mapping[str, Feature]
) -> list[_Confirmed]:
    """`originals` gives, for each target in the sample, the same over all rows."""
    confirmed: list[_Confirmed] = []
    is_left = np.ones_like(next(iter(originals.values())).is_exposed)
    for suspect in suspects:
        is_inside = meeting(suspect.clauses, features)
        scope = originals[suspect.scope.target].scope(is_left)
        excess = scope.outcomes.excess(is_inside[scope.rows])
        is_beyond_chance = excess.surprise - suspect.penalty >= LEAST_SURPRISE
        is_marked = excess.is_at_least(_RATIO_WORTH_NAMING, _GAP_WORTH_NAMING)
        is_costly = excess.extra_mistakes >= _SHARE_WORTH_NAMING * scope.outcomes.total_mistakes
        if not (is_beyond_chance and is_marked and is_costly):
            continue
        spot = _Confirmed(suspect.clauses, scope.target, is_inside, excess)
        if not any(_are_one(spot, earlier) for earlier in confirmed):
            confirmed.append(spot)
        is_left &= ~is_inside
    return confirmed


def _are_one(spot: _Confirmed, earlier: _Confirmed) -> bool:
    """Where errors rise gradually along a column, what one range leaves of them is no new fault."""
    in_both = np.count_nonzero(spot.is_inside & earlier.is_inside)
    if in_both >= _NEAR_DUPLICATE * np.count_nonzero(spot.is_inside | earlier.is_inside):
        return True
    by_column = {clause.column: clause for clause in earlier.clauses}
    if by_column.keys() != {clause.column for clause in spot.clauses}:
        return False
    return all(_touch(clause, by_column[clause.column]) for clause in spot.clauses)


def _touch(first: Clause, second: Clause) -> bool:
    return first.name == second.name and first.low <= second.high and second.low <= first.high


def _measured(
    spot: _Confirmed, evaluation: Evaluation, features: Mapping[str, Feature], shows_values: bool
) -> WeakSpot:
    sampling, target = evaluation.sampling, spot.target
    is_wrong = target.outcomes.is_wrong
    inside, outside = target.is_exposed & spot.is_inside, target.is_exposed & ~spot.is_inside

    in_file_order = [clause for name in features for clause in spot.clauses if clause.column == name]
    conditions = None
    if shows_values:
        conditions = tuple(_condition(clause, features[clause.column]) for clause in in_file_order)
    is_counted = target.is_exposed | (target.headline == catalog.ACCURACY)

    def share(hits: Bools, among: Bools) -> Metric:
        return sampling.metric(sampling.proportion(hits, among, "class-absent"))

    return WeakSpot(
        columns=tuple(clause.column for clause in in_file_order),
        conditions=conditions,
        rows=int(np.count_nonzero(spot.is_inside)),
        kind=target.kind,
        of_class=target.class_name,
        cases=int(np.count_nonzero(inside)),
        mistakes=int(np.count_nonzero(inside & is_wrong)),
        error_rate=share(is_wrong, inside),
        other_error_rate=share(is_wrong, outside),
        share_of_mistakes=sampling.total_of(inside & is_wrong) / target.all_mistakes,
        headline=target.headline,
        headline_with=sampling.total_of(is_counted & ~is_wrong) / sampling.total_of(is_counted),
        headline_without=share(~is_wrong, is_counted & ~spot.is_inside),
    )


def _condition(clause: Clause, feature: Feature) -> ColumnCondition:
    if clause.name is not None:
        return ColumnCondition(clause.column, value=clause.name)
    values = feature.values[clause.holds(feature)]
    if values.min() == values.max():
        return ColumnCondition(clause.column, value=str(_shown(float(values[0]), feature)))
    return ColumnCondition(clause.column, low=_shown(clause.low, feature), high=_shown(clause.high, feature))


def _shown(number: float, feature: Feature) -> float | str | None:
    if math.isinf(number):
        return None
    if feature.kind == "date":
        return str(np.datetime64(math.ceil(number), "D"))
    if number.is_integer():
        return int(number)
    if number == np.float32(number).item():
        return float(str(np.float32(number)))  # 0.1, and not 0.10000000149
    return number


def _findings(spots: Sequence[WeakSpot]) -> tuple[Finding, ...]:
    """One, about the worst."""
    if not spots:
        return ()
    worst = spots[0]
    params: dict[str, Any] = {
        "columns": list(worst.columns),
        "cases": worst.cases,
        "error_rate": worst.error_rate.value,
        "rest": worst.other_error_rate.value,
        "share": worst.share_of_mistakes,
    }
    if worst.of_class is not None:
        params["name"] = worst.of_class
    if worst.conditions is not None:
        params["conditions"] = list(map(str, worst.conditions))
        params["variant"] = f"{worst.kind}_shown"
    elif worst.kind != "any":
        params["variant"] = worst.kind
    return (WEAK_SPOT.found(len(spots), **params),)
