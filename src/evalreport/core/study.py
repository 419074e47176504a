"""The cases of a whole study, by their coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from evalreport.core.cases import Cases

# Only a test set counts towards the verdict.
SetRole = Literal["test", "training", "tuning"]


@dataclass(frozen=True)
class Key:
    """The coordinates of some cases. One is empty where the study does not vary in it.

    Folds are no coordinate, since their cases are pooled: each case carries its own.
    """

    test_set: str = ""
    model: str = ""
    run: str = ""

    def within(self, outer: Key) -> Key:
        """These coordinates, and the outer ones where these are empty."""
        return Key(self.test_set or outer.test_set, self.model or outer.model, self.run or outer.run)


CasesByKey = dict[Key, Cases]


@dataclass(frozen=True)
class TuningData:
    """Cases to fit a threshold or a recalibration on, and what the report calls them."""

    name: str
    cases: Cases


@dataclass(frozen=True)
class StudyCases:
    """What reading gives. Within a set, every model and run has the same cases in the same order."""

    cases: Mapping[Key, Cases]
    roles: Mapping[str, SetRole] = field(default_factory=dict)  # empty without --sets
    tuning: Mapping[Key, TuningData] = field(default_factory=dict)  # by model and run

    def tuning_for(self, key: Key) -> TuningData | None:
        """That of the same model and run or, where the tuning data has no runs, of the same model."""
        return self.tuning.get(Key(model=key.model, run=key.run)) or self.tuning.get(Key(model=key.model))
