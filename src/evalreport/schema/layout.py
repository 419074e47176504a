"""A table seen through its roles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.core.arrays import Bools, Floats
from evalreport.core.findings import Finding
from evalreport.core.options import ReadingOptions
from evalreport.core.schema import Assignment, Evidence, Roles, Use
from evalreport.schema.context import named_columns
from evalreport.sources.column import Coded, Column
from evalreport.sources.table import Table

# The uses that make a case. Any other column describes it.
_CORE_USES: tuple[Use, ...] = ("truth", "prediction", "score", "id")


@dataclass(frozen=True)
class Layout:
    """Looks up a table's columns by their use."""

    table: Table
    roles: Roles

    @cached_property
    def _by_use(self) -> dict[Use, list[Assignment]]:
        by_use: dict[Use, list[Assignment]] = {}
        for assignment in self.roles.assignments:
            by_use.setdefault(assignment.use, []).append(assignment)
        return by_use

    def assignments(self, use: Use) -> list[Assignment]:
        """Those of one use, in the order in which they were made."""
        return self._by_use.get(use, [])

    def columns(self, *uses: Use) -> list[Column]:
        """Every column with any of these uses."""
        return [self.table.columns[assignment.place] for use in uses for assignment in self.assignments(use)]

    def column(self, use: Use) -> Column | None:
        """The column with this use, unless there is none, or one for each class."""
        if not self.assignments(use) or self.class_names(use):
            return None
        return self.columns(use)[0]

    def class_names(self, use: Use) -> list[str]:
        """What the headers call the classes, where this use has a column for each."""
        return [assignment.class_name for assignment in self.assignments(use) if assignment.class_name is not None]

    def evidence(self, use: Use) -> Evidence:
        """Why the columns with this use were chosen."""
        return self.assignments(use)[0].evidence

    @property
    def is_stated(self) -> bool:
        """Whether the caller gave every column its use, as with arrays."""
        stated = {assignment.place for assignment in self.roles.assignments if assignment.evidence == Evidence.STATED}
        return len(stated) == len(self.table.columns)

    def unused_columns(self) -> list[Column]:
        """Those that have no use at all."""
        used = {assignment.place for assignment in self.roles.assignments}
        return [column for place, column in enumerate(self.table.columns) if place not in used]

    def context_columns(self) -> list[Column]:
        """Those that are no truth, prediction, score or id."""
        core = set(self.columns(*_CORE_USES))
        return [column for column in self.table.columns if column not in core]

    def subset(self, rows: Bools) -> Layout:
        """The same roles on some of the rows."""
        return replace(self, table=self.table.subset(rows))


@dataclass(frozen=True)
class Values:
    """The labels and scores of every row that can be evaluated.

    A sample can miss a rare class or the one score that is out of range, so the rules on classes and scores look at
    these instead.
    """

    layout: Layout  # of those rows
    truth: Coded
    predicted: Coded | None
    scores: Floats | None  # a row for each score column
    excluded_rows: int
    findings: tuple[Finding, ...]  # on the rows that were left out

    @property
    def table(self) -> Table:
        return self.layout.table

    @property
    def label_columns(self) -> list[Coded]:
        """The truth, then the predictions if there are any."""
        if self.predicted is None:
            return [self.truth]
        return [self.truth, self.predicted]


class RoleSheet:
    """Roles while they are being filled in."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.score_wording = ""
        self._assignments: list[Assignment] = []
        self._places = {column: place for place, column in enumerate(table.columns)}

    def assign(self, use: Use, column: Column | None, evidence: Evidence) -> None:
        """Gives the use to the column, if there is one."""
        if column is not None:
            self._assignments.append(Assignment(self._places[column], use, evidence))

    def assign_by_class(self, use: Use, columns: Sequence[Column], names: Iterable[str], evidence: Evidence) -> None:
        """Gives the use to a column for each class."""
        for column, name in zip(columns, names, strict=True):
            self._assignments.append(Assignment(self._places[column], use, evidence, name))

    def assign_context(self, options: ReadingOptions) -> None:
        """The flags that name a column which describes the cases."""
        for use, flag, name in named_columns(options, self.table):
            self.assign(use, self.table.column(name, flag), Evidence.STATED)

    def reword(self, column: Column, wording: str) -> Column:
        """A stand-in for the column, which later rules treat as if it had this header."""
        stand_in = column.read_as(wording)
        self._places[stand_in] = self._places[column]
        return stand_in

    def layout(self) -> Layout:
        """The roles as they stand, frozen."""
        return Layout(self.table, Roles(tuple(self._assignments), self.score_wording))
