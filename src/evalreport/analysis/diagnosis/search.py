"""The search for weak spots: take the most surprising condition or pair, set its rows aside, and look again.

Bonferroni's correction is weighted. Single conditions and pairs each get half of the false alarms, and columns share
a half equally. A pair is preferred to one of its conditions only where the second adds more than chance would.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from evalreport.analysis.diagnosis.bins import BinnedColumn, Clause, finely_binned
from evalreport.analysis.diagnosis.scopes import FEWEST_MISTAKES, Scope, Target
from evalreport.analysis.diagnosis.screening import Lead, Screen
from evalreport.core.arrays import Bools
from evalreport.core.features import Feature
from evalreport.metrics.significance import ALPHA

LEAST_SURPRISE = -math.log(ALPHA)

_MOST_ROUNDS = 8
# Each condition of a weak pair is somewhat weak by itself, so pairs are sought from the best single conditions.
_ANCHORS = 16
_ANCHORS_BESIDE_A_CLEAR_FAULT = 3
_CLEAR_MARGIN = 20
_PAIRS_TURNED_ROUND = 3
# With groups or weights the screen ranks less truly, and this many times the leads are put to the real test.
_BREADTH_FOR_DESIGNS = 3
# A pair that outdid every single condition is an alarm either way. Its second condition need only be likelier than not.
_MARGIN_TO_KEEP = 0.0


class Suspect(Struct, frozen=True):
    """One condition or two, under which one class or all may be weak."""

    leads: tuple[Lead, ...]
    scope: Scope
    penalty: float  # for all that was tried
    surprise: float

    @property
    def clauses(self) -> list[Clause]:
        return [lead.clause for lead in self.leads]

    @property
    def margin(self) -> float:
        """Minus the logarithm of its corrected p value."""
        return self.surprise - self.penalty


def meeting(clauses: Sequence[Clause], features: Mapping[str, Feature]) -> Bools:
    """The cases that meet all the conditions."""
    is_inside = clauses[0].holds(features[clauses[0].column])
    for clause in clauses[1:]:
        is_inside &= clause.holds(features[clause.column])
    return is_inside


def column_penalty(columns: int, conditions: int) -> float:
    """Minus the logarithm of the share of the false alarms that one choice of columns gets."""
    return math.log(2 * math.comb(columns, conditions))


def _best_first(suspects: Iterable[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda suspect: -suspect.margin)


class SpotFinder:
    """The features and their bins are of the same cases as the targets."""

    def __init__(
        self, targets: Sequence[Target], features: Mapping[str, Feature], columns: Sequence[BinnedColumn]
    ) -> None:
        self._targets = targets
        self._is_plain = targets[0].outcomes.is_plain
        self._features = features
        self._screen = Screen(columns)
        self._column_count = len(columns)
        self._breadth = 1
        if not self._is_plain:
            self._breadth = _BREADTH_FOR_DESIGNS

    def suspects(self) -> Iterator[Suspect]:
        """Each is beyond chance among the cases that the earlier ones leave."""
        is_left = np.ones(len(self._targets[0].is_exposed), bool)
        for _ in range(_MOST_ROUNDS):
            all_scopes = [target.scope(is_left) for target in self._targets]
            all_scopes = [scope for scope in all_scopes if scope.outcomes.is_wrong.sum() >= FEWEST_MISTAKES]
            singles = self._singles(all_scopes)
            ranked = _best_first([*singles, *self._pairs(singles)])
            if not ranked:
                return
            best = self._in_best_scope(ranked[0], all_scopes)
            if best.margin < LEAST_SURPRISE:
                return
            best = self._with_conditions_that_tell(self._sharpened(best))
            best = self._in_best_scope(best, all_scopes)
            yield best
            is_left &= ~meeting(best.clauses, self._features)

    def _tested(self, leads: tuple[Lead, ...], scope: Scope) -> Suspect:
        is_inside = meeting([lead.clause for lead in leads], self._features)
        return self._suspect(leads, scope, scope.outcomes.excess(is_inside[scope.rows]).surprise)

    def _screened(self, leads: tuple[Lead, ...], scope: Scope) -> Suspect:
        """The same, where the screen has just found the last lead. Without groups or weights, its figure will do."""
        screened = self._suspect(leads, scope, leads[-1].promise + leads[-1].penalty)
        is_hopeless = screened.margin < 0 and scope.outcomes.weights is None  # groups can only lower it
        if self._is_plain or is_hopeless:
            return screened
        return self._tested(leads, scope)

    def _suspect(self, leads: tuple[Lead, ...], scope: Scope, surprise: float) -> Suspect:
        penalty = scope.target.penalty + column_penalty(self._column_count, len(leads))
        penalty += sum(lead.penalty for lead in leads)
        return Suspect(leads, scope, penalty, surprise)

    def _singles(self, all_scopes: Sequence[Scope]) -> list[Suspect]:
        most = _ANCHORS * self._breadth
        leads: list[tuple[Lead, Scope]] = []
        for scope in all_scopes:
            leads.extend((lead, scope) for lead in self._screen.leads(scope, most))
        leads.sort(key=lambda scoped: scoped[1].target.penalty - scoped[0].promise)
        return _best_first(self._screened((lead,), scope) for lead, scope in leads[:most])

    def _pairs(self, singles: Sequence[Suspect]) -> list[Suspect]:
        anchors = singles[:_ANCHORS]
        if singles and singles[0].margin >= _CLEAR_MARGIN:
            # A pair must outdo that. What the lesser anchors lead to can wait for the next round.
            anchors = singles[:_ANCHORS_BESIDE_A_CLEAR_FAULT]
        pairs = []
        for anchor in anchors:
            pairs += self._partnered(anchor.leads[0], anchor.scope)
        # An anchor's range was chosen without its partner, which may suit another range or column better.
        for pair in _best_first(pairs)[:_PAIRS_TURNED_ROUND]:
            pairs += self._partnered(pair.leads[1], pair.scope)
        return pairs

    def _partnered(self, anchor: Lead, scope: Scope) -> list[Suspect]:
        among = meeting([anchor.clause], self._features)
        leads = self._screen.leads(scope, self._breadth + 1, among)
        partners = [lead for lead in leads if lead.clause.column != anchor.clause.column]
        return [self._screened((anchor, partner), scope) for partner in partners[: self._breadth]]

    def _in_best_scope(self, suspect: Suspect, all_scopes: Sequence[Scope]) -> Suspect:
        """It keeps its own penalty for its conditions, which is less where the first had passed alone."""
        penalty = suspect.penalty - suspect.scope.target.penalty
        tested = [self._tested(suspect.leads, scope) for scope in all_scopes]
        return _best_first(replace(other, penalty=penalty + other.scope.target.penalty) for other in tested)[0]

    def _sharpened(self, suspect: Suspect) -> Suspect:
        """With the ends of each range moved to the round numbers that fit best."""
        leads = list(suspect.leads)
        for place, lead in enumerate(leads):
            if lead.clause.name is not None:
                continue
            others = [other.clause for other in leads if other is not lead]
            leads[place] = replace(lead, clause=self._best_range(lead.clause, others, suspect.scope))
        sharp = self._tested(tuple(leads), suspect.scope)
        # The fit takes no account of groups and weights, and can spoil what they allow.
        if sharp.margin < LEAST_SURPRISE <= suspect.margin:
            return suspect
        return sharp

    def _best_range(self, rough: Clause, others: Sequence[Clause], scope: Scope) -> Clause:
        among = None
        if others:
            among = meeting(others, self._features)
        column = finely_binned(rough.column, self._features[rough.column]).overlapping(rough)
        leads = Screen([column]).leads(scope, 1, among)
        if not leads:
            return rough
        return leads[0].clause

    def _with_conditions_that_tell(self, suspect: Suspect) -> Suspect:
        """With a second condition if, and only if, it parts the cases of the first.

        Few groups allow only so much surprise, so that of a pair says little of whether it is better than its halves.
        """
        if len(suspect.leads) == 2:
            first, second = suspect.leads
            turned = replace(suspect, leads=(second, first))
            weaker = min(suspect, turned, key=self._margin_of_second)
            half = self._sharpened(self._tested(weaker.leads[:1], suspect.scope))
            if self._margin_of_second(weaker) >= _MARGIN_TO_KEEP or half.margin < LEAST_SURPRISE:
                return suspect
            suspect = half
        pair = max(self._partnered(suspect.leads[0], suspect.scope), key=self._margin_of_second, default=None)
        if pair is None or self._margin_of_second(pair) < LEAST_SURPRISE:
            return suspect
        # The first condition has passed already, so the pair does not pay for all pairs.
        pair = replace(self._sharpened(pair), penalty=suspect.penalty)
        if pair.margin < LEAST_SURPRISE:
            return suspect
        return pair

    def _margin_of_second(self, pair: Suspect) -> float:
        """That of the second condition, among the cases that meet the first."""
        first, second = (meeting([clause], self._features)[pair.scope.rows] for clause in pair.clauses)
        excess = pair.scope.outcomes.subset(np.flatnonzero(first)).excess(second[first])
        return excess.surprise - math.log(self._column_count) - pair.leads[1].penalty
