"""The user's own columns, which no metric needs. They stay in the input until something asks for them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Self

from evalreport.core.arrays import Floats, Ints

FeatureKind = Literal["name", "number", "date"]


@dataclass(frozen=True)
class Feature:
    """A column that describes each case. A blank cell is NaN."""

    kind: FeatureKind
    values: Floats  # indices into `names`, numbers, or days since 1970
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseDates:
    """The column of `--time`."""

    column: str
    days: Floats  # since 1970; NaN where the cell is blank
    every: str | None = None  # the length of a period, where the user chose one

    def subset(self, rows: Ints) -> CaseDates:
        """The dates of the cases in these places."""
        return replace(self, days=self.days[rows])


class OwnColumns(Protocol):
    """The rows of the input that some cases came from."""

    @property
    def is_searched(self) -> bool:
        """False under `--by none`, and where there are no features and nobody asked."""

    @property
    def shows_values(self) -> bool:
        """Whether the user allows a report to quote the values of features."""

    @property
    def giveaways(self) -> tuple[str, ...]:
        """The unused columns that are no features, since they plainly restate the truth or the model's output."""

    def subset(self, rows: Ints) -> Self:
        """Those of the cases in these places. Nothing is read yet."""

    def features(self, names: Collection[str] | None = None) -> dict[str, Feature]:
        """The columns that may be searched for weak spots, or only those of them that are named."""

    def table(self) -> Any:
        """Every column as it stands in the input, as an Arrow table."""
