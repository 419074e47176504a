"""The mistakes among which a fault is looked for: those of all classes together, and of each main one alone."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from evalreport.core.arrays import Bools, Ints, renumbered
from evalreport.metrics.excess import Outcomes
from evalreport.results.diagnosis import MistakeKind

FEWEST_MISTAKES = 5  # fewer make no pattern
MOST_ALONE = 30  # classes, or sides of labels, that are looked at alone: those with the most mistakes

_RATE_LEVELS = 50  # so a rate of 25% is told from one of 27%, and 1% from 1.4%


class Target(Struct, frozen=True, eq=False):
    """One kind of mistake. Its arrays have an entry for every case."""

    kind: MistakeKind
    class_name: str | None
    is_exposed: Bools  # the cases on which it can be made
    outcomes: Outcomes
    headline: str  # the key of the metric that it lowers
    all_mistakes: float  # the weight of all the mistakes among which its own are counted
    penalty: float = 0.0  # minus the logarithm of its share of the false alarms

    def subset(self, rows: Ints) -> Target:
        """The same for the cases in these places."""
        return replace(self, is_exposed=self.is_exposed[rows], outcomes=self.outcomes.subset(rows))

    def scope(self, is_left: Bools | bool = True) -> Scope:
        """Its exposed cases, among those that are left."""
        rows = np.flatnonzero(self.is_exposed & is_left)
        return Scope(self, rows, self.outcomes.subset(rows))


class Scope(Struct, frozen=True, eq=False, dict=True):
    """The cases that one test looks at."""

    target: Target
    rows: Ints
    outcomes: Outcomes  # of those rows

    @cached_property
    def rough(self) -> Outcomes:
        """The outcomes as the screen takes them: independent, unweighted, and classes with like error rates as one."""
        # A rate's chance variation is about even on the scale of its square root.
        levels = np.rint(_RATE_LEVELS * np.sqrt(self.outcomes.unweighted_rates)).astype(np.intp)
        return Outcomes(renumbered(levels[self.outcomes.truth]), self.outcomes.is_wrong)


def most_mistaken(mistakes: Ints) -> list[int]:
    """The places of the counts that are worth a look of their own, the largest first."""
    largest = np.argsort(-mistakes, kind="stable")[:MOST_ALONE]
    return list(map(int, largest[mistakes[largest] >= FEWEST_MISTAKES]))
