"""What is worked out from the cases."""

from dataclasses import dataclass

from evalreport.core.files import Source
from evalreport.core.options import values
from evalreport.core.options.declaration import OptionSet, Setting, option


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(OptionSet):
    """How the intervals are made, and what is worked out beside the usual metrics."""

    not_for = (Setting.SAVED_RESULT,)

    level: float = option(0.95, values.SHARE, "LEVEL", "The level of every interval.  [default: 0.95]")
    intervals: str = option(
        "robust",
        values.one_of("robust", "textbook"),
        "robust|textbook",
        "textbook gives Wilson's, DeLong's and the percentile bootstrap, as other software does.  [default: robust]",
    )
    prevalence: float | None = option(
        None, values.SHARE, "P", "Also give precision and NPV where this share is positive."
    )
    training_log: Source | None = option(
        None, values.INPUT_FILE, "FILE", "A table by epoch, drawn as training curves.", not_for=(Setting.COMPARISON,)
    )
    verify: bool = option(False, values.SWITCH, "", "Recompute every point value with scikit-learn.")
