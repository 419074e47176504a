"""Every kind of finding, declared once: its code, its usual severity and, by its place here, its rank.

The rule that raises one lives with what it looks at: in decoding for the data checks, and in analysis for the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

from msgspec import Struct

from evalreport.core.provenance import EXAMPLES

Severity = Literal["critical", "warning", "note"]
SEVERITIES: tuple[str, ...] = get_args(Severity)


class Finding(Struct, frozen=True):
    code: str
    severity: Severity
    count: int | None = None  # how many rows, classes or slices it concerns
    rows: tuple[int, ...] = ()  # the first few row numbers
    params: dict[str, Any] = {}
    files: tuple[str, ...] | None = None  # of those rows, where several were read as one table


class _Rows(Protocol):
    def located(self, places: Any) -> tuple[tuple[int, ...], tuple[str, ...] | None]: ...


@dataclass(frozen=True)
class FindingKind:
    code: str
    severity: Severity

    def found(self, count: int | None = None, /, *, severity: Severity | None = None, **params: Any) -> Finding:
        """A finding of this kind. `params` fill in its words."""
        return Finding(self.code, severity or self.severity, count, params=params)

    def found_in(self, rows: _Rows, is_chosen: Any, /, *, severity: Severity | None = None, **params: Any) -> Finding:
        """A finding about the rows that a mask chooses, which counts them and lists the first few."""
        (places,) = is_chosen.nonzero()
        numbers, files = rows.located(places[:EXAMPLES])
        return Finding(self.code, severity or self.severity, len(places), numbers, params, files)


KINDS: dict[str, FindingKind] = {}


def _declare(code: str, severity: Severity) -> FindingKind:
    KINDS[code] = FindingKind(code, severity)
    return KINDS[code]


TRAINING_PATHS = _declare("training-paths", "critical")
POOLED_ROWS = _declare("pooled-rows", "critical")
GROUPS_LEAK = _declare("groups-leak", "critical")
SHARED_CASES = _declare("shared-cases", "critical")
SUSPICIOUSLY_PERFECT = _declare("suspiciously-perfect", "critical")
WORSE_THAN_CHANCE = _declare("worse-than-chance", "warning")
NO_BETTER_THAN_MAJORITY = _declare("no-better-than-majority", "warning")
CLASS_NEVER_PREDICTED = _declare("class-never-predicted", "warning")
DECLINE = _declare("decline", "warning")
UNKNOWN_PREDICTIONS = _declare("unknown-predictions", "warning")
UNUSED_SCORES = _declare("unused-scores", "warning")
BASELINE_DIFFERS = _declare("baseline-differs", "warning")
FEWER_ROWS = _declare("fewer-rows", "warning")
CONFLICTING_LABELS = _declare("conflicting-labels", "warning")
FOLDER_DISAGREES = _declare("folder-disagrees", "warning")
INCOMPLETE_ROWS = _declare("incomplete-rows", "warning")
UNPREDICTED_ROWS = _declare("unpredicted-rows", "warning")
WEAK_SPOT = _declare("weak-spot", "warning")
WEAK_CLASS = _declare("weak-class", "warning")
WEAK_SLICE = _declare("weak-slice", "warning")
FEW_EXAMPLES = _declare("few-examples", "warning")
DUPLICATE_IDS = _declare("duplicate-ids", "warning")
CLASS_ABSENT = _declare("class-absent", "warning")
MISCALIBRATED = _declare("miscalibrated", "warning")
OVERCONFIDENT = _declare("overconfident", "warning")
CONFUSED_PAIR = _declare("confused-pair", "warning")
UNLABELLED_ROWS = _declare("unlabelled-rows", "warning")
SCORES_NOT_NORMALISED = _declare("scores-not-normalised", "warning")
PREDICTION_NOT_TOP_SCORE = _declare("prediction-not-top-score", "warning")
LABELS_MERGED = _declare("labels-merged", "note")


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The most severe first and, within one severity, in the order of their declaration."""
    codes = list(KINDS)

    def rank(finding: Finding) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), codes.index(finding.code)

    return tuple(sorted(findings, key=rank))
