"""What a batch stores. The history and the summary are the user's data, and carry a format version."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct

from evalreport.core.errors import GATE_FAILED, EvalReportError
from evalreport.core.findings import Finding
from evalreport.core.provenance import Input
from evalreport.results.baseline import Basis
from evalreport.results.change import Causes
from evalreport.results.gates import Gate
from evalreport.results.metric import Metric
from evalreport.results.result import Result

HISTORY_FORMAT = 2
SUMMARY_FORMAT = 1
MISTAKES = "mistakes"  # the table of --mistakes is one more format of report: NAME.mistakes.xlsx
WHOLE = ""  # the set of an input that is not divided into sets

Activity = Literal["evaluated", "unchanged", "earlier"]  # "earlier" was not among this run's inputs
Concern = Literal["dropped", "decline", "unsure", "failed-before", "fewer-rows", "fewer-sets", "caution"]


class Record(Struct, frozen=True, kw_only=True):
    """One version of one input. Format 1 has only `format`, `name` and `result`."""

    format: int
    name: str
    set: str = WHOLE
    owner: str | None = None  # `[models.NAME]`, or the input's path from the output folder
    version: str | None = None  # a digest of the input, the files read with it and the reading options
    modified: str | None = None  # when the input was written
    accepted: str | None = None  # when --accept made it the baseline
    supersedes: int | None = None  # an earlier record of the same version, which was not to be rewritten
    result: msgspec.Raw  # with every metric, but no curves and no rows


class Glance(Struct, frozen=True):
    """The part of a result that the index shows, which is quick to read out of a record."""

    created: str
    input: Input
    level: float
    metrics: dict[str, Metric]
    findings: tuple[Finding, ...]
    gates: tuple[Gate, ...]
    basis: Basis | None = None

    @classmethod
    def of(cls, result: Result) -> Glance:
        return cls(**{name: getattr(result, name) for name in cls.__struct_fields__})

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)


class Current(Struct, frozen=True):
    """What the current reports on an input say of one set, and the record of that version."""

    record: int
    result: Glance
    has_caution: bool = False  # on page 1, in place of a plain verdict


class State(Struct, frozen=True):
    """What the folder holds for one name. Losing it costs only a rerun."""

    name: str
    input: str  # `[models.NAME]`, or the absolute path that owns the name
    format: int = 1  # as the history's
    outputs: dict[str, str] = {}  # each format's SHA-256; empty where there is no current report
    written: tuple[str, ...] = ()  # the SHA-256 of each report that was, or is about to be, written
    unmarked: tuple[str, ...] = ()  # the formats of outdated reports that do not yet say so
    fingerprint: str = ""  # of all that the current reports were made from
    history: str = ""  # a digest of the records by which they were judged
    current: dict[str, Current] = {}  # by set
    error: str | None = None


class InputStatus(Struct, frozen=True, kw_only=True):
    """How things stand with one input, or with one of its sets."""

    name: str
    set: str | None = None
    status: Literal["passed", "gate-failed", "error"]
    activity: Activity
    error: str | None = None
    outputs: tuple[str, ...] = ()  # from DIR; current ones only
    outdated: tuple[str, ...] = ()
    result: Glance | None = None
    dropped: bool = False  # from the version before, by more than chance explains
    change: Causes | None = None  # from the version before
    concerns: tuple[Concern, ...] = ()  # what needs a look, although it fails no requirement


class BatchSummary(Struct, frozen=True, kw_only=True):
    """What `run_batch` returns and summary.json holds."""

    format: int = SUMMARY_FORMAT
    created: str
    status: int  # the command's exit status
    finished: bool = True  # False during a run, and after one that was stopped; `runs` are then those of the last
    runs: tuple[InputStatus, ...]


def exit_status(runs: Iterable[InputStatus]) -> int:
    """The worst among the inputs of this run."""
    statuses = {run.status for run in runs if run.activity != "earlier"}
    if "error" in statuses:
        return EvalReportError.exit_status
    if "gate-failed" in statuses:
        return GATE_FAILED
    return 0
