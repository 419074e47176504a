"""Every option, declared once. Flags, TOML keys, API keywords and the batch fingerprint all derive from here."""

from dataclasses import dataclass, replace
from typing import Any, Self

from evalreport.core.errors import UsageError
from evalreport.core.options.batch import BatchOptions
from evalreport.core.options.declaration import OptionSet, Setting, flag
from evalreport.core.options.evaluation import EvaluationOptions
from evalreport.core.options.gates import GateOptions
from evalreport.core.options.presentation import OutputOptions, PresentationOptions
from evalreport.core.options.reading import ReadingOptions
from evalreport.core.options.scoring import ScoringOptions
from evalreport.core.options.study import NONE

__all__ = [
    "BatchOptions",
    "EvaluationOptions",
    "GateOptions",
    "OptionSet",
    "Options",
    "OutputOptions",
    "PresentationOptions",
    "ReadingOptions",
    "ScoringOptions",
    "Setting",
    "flag",
]


@dataclass(frozen=True, kw_only=True)
class Options(PresentationOptions, GateOptions, EvaluationOptions, ReadingOptions):
    """All that decides a result and how it is shown."""

    def check(self) -> None:
        """Raises a UsageError for options that have no meaning together."""
        self.check_study()
        self.check_diagnosis()
        if self.intervals == "textbook" and self.runs not in (None, NONE):
            raise UsageError("--intervals textbook cannot be used with --runs: none includes the spread between runs.")

    def without_gates(self) -> Self:
        """For cases that are shown but not judged, such as a training set."""
        return replace(self, require=(), max_drop=(), baseline=None)

    def deciding(self) -> dict[str, Any]:
        """The options that were chosen, and bear on which cases are evaluated or on what is predicted for them."""
        declared = ReadingOptions.declared()
        chosen = self.chosen()
        return {name: chosen[name] for name, option in declared.items() if name in chosen and not option.is_incidental}
