"""What the search for weak spots and the timeline add to a result."""

from msgspec.structs import replace

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.findings import ranked
from evalreport.results.result import Result
lazy from evalreport.analysis.diagnosis.timeline import Timeline, timeline
lazy from evalreport.analysis.diagnosis.weak_spots import weak_spots


def timeline_of(evaluation: Evaluation) -> Timeline | None:
    """None without dates. Raises an InputError for too many periods, so it is asked for before other work."""
    dates = evaluation.cases.metadata.dates
    if dates is None:
        return None
    return timeline(evaluation, dates)


def diagnosed(result: Result, evaluation: Evaluation, when: Timeline | None) -> Result:
    """The result of that evaluation, with its weak spots, its timeline and their findings."""
    metadata = evaluation.cases.metadata
    findings = list(result.findings)
    if metadata.own_columns is not None and metadata.own_columns.is_searched:
        where = weak_spots(evaluation, metadata.own_columns)
        result = replace(result, weak_spots=where.spots, spot_search=where.search)
        findings += where.findings
    if when is not None:
        result = replace(result, timeline=when.periods, time_axis=when.axis)
        findings += when.findings
    return replace(result, findings=ranked(findings))
