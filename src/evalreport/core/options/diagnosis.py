"""When a model fails, and on which cases."""

from dataclasses import dataclass
from pathlib import Path

from evalreport.core.errors import UsageError
from evalreport.core.options import values
from evalreport.core.options.declaration import OptionSet, Setting, option

EVERYTHING, NOTHING = "auto", "none"  # the two values of --by that name no column
PERIODS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True, kw_only=True)
class DiagnosisOptions(OptionSet):
    """The search for weak spots is steered by `--by`."""

    not_for = (Setting.SAVED_RESULT,)

    time: str | None = option(
        None, values.TEXT, "COL", "Show the metrics over the dates in this column.", is_incidental=True
    )
    every: str | None = option(
        None,
        values.one_of(*PERIODS),
        "PERIOD",
        f"{', '.join(PERIODS)}.  [default: one that fits the dates]",
        is_incidental=True,
    )
    date_order: str | None = option(
        None, values.one_of("dmy", "mdy", "ymd"), "dmy|mdy|ymd", "How to read 01/02/03.", is_incidental=True
    )
    mistakes: Path | None = option(
        None,
        values.OUTPUT_TABLE,
        "TABLE",
        "Write every mistake with all its columns to an .xlsx, .csv or .parquet file.",
        is_incidental=True,
    )

    def check_diagnosis(self) -> None:
        """Raises for options that have no meaning together."""
        if self.every and not self.time:
            raise UsageError("--every needs the column of dates that it divides: --time COL.")
