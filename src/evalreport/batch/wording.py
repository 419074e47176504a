"""An input's status in words, as the index, the workbook and the log all give it."""

from collections.abc import Sequence

from evalreport.analysis import catalog
from evalreport.batch.records import BatchSummary, InputStatus
from evalreport.batch.standing import Standing
from evalreport.report.cells import Tone
from evalreport.report.language import Language
from evalreport.report.sections.gates import gate_failure, gate_text
from evalreport.results.metric import Metric

_OF_CLASSES = (catalog.ACCURACY, catalog.BALANCED_ACCURACY)
_OF_LABELS = (catalog.SUBSET_ACCURACY, catalog.F1_MICRO)
_OF_BOTH = (catalog.F1_MACRO, catalog.ROC_AUC)


def shown_metrics(rows: Sequence[Standing]) -> tuple[str, ...]:
    """The columns of the index, which depend on whether its inputs have one class or several labels for each case."""
    results = [row.status.result for row in rows if row.status.result is not None]
    multi_label = [result for result in results if catalog.SUBSET_ACCURACY in result.metrics]
    if not multi_label:
        return _OF_CLASSES + _OF_BOTH
    if len(multi_label) == len(results):
        return _OF_LABELS + _OF_BOTH
    return _OF_CLASSES + _OF_LABELS + _OF_BOTH


def label(status: InputStatus) -> str:
    """The name, with the set if there is one."""
    if status.set is None:
        return status.name
    return f"{status.name} ({status.set})"


def tone(status: InputStatus) -> Tone:
    """Green is only for a pass with nothing to look at."""
    if status.status != "passed":
        return "bad"
    if status.concerns:
        return "caution"
    return "good"


def status_text(say: Language, status: InputStatus) -> str:
    """A pass with concerns goes by the first of them."""
    if tone(status) == "caution":
        return say(f"batch.concern.{status.concerns[0]}.status")
    return say(f"batch.status.{status.status}")


def concerns(say: Language, status: InputStatus) -> list[str]:
    """A sentence on each thing that needs a look."""
    return [say(f"batch.concern.{concern}.text") for concern in status.concerns]


def gates(say: Language, row: Standing) -> list[str]:
    """Each rule that is not met or is unsure, or else how many are met."""
    if row.status.result is None:
        return []
    judged = row.status.result.gates
    lines = [gate_failure(say, gate) for gate in judged if not gate.passed]
    for gate in judged:
        if gate.passed and not gate.clear:
            lines.append(say("batch.gate_unsure", rule=gate.require, found=gate_text(say, gate)))
    if judged and not lines:
        lines.append(say("batch.gates_met", count=len(judged)))
    for gate in row.earlier_failures:
        lines.append(say("batch.gate_failed_before", rule=gate.require, found=gate_text(say, gate)))
    return lines


def findings(say: Language, status: InputStatus) -> list[str]:
    """The title of each finding."""
    if status.result is None:
        return []
    return [say.finding(finding, "title") for finding in status.result.findings]


def metric(status: InputStatus, key: str) -> Metric | None:
    """With more than two classes, the macro average stands in."""
    if status.result is None:
        return None
    metrics = status.result.metrics
    return metrics.get(key) or metrics.get(catalog.averaged(key, "macro"))


def tally(say: Language, summary: BatchSummary) -> str:
    """One sentence on this run's inputs."""
    if not summary.finished:
        return say("batch.unfinished")
    runs = [run for run in summary.runs if run.activity != "earlier"]
    text = say(
        "batch.tally",
        total=len(runs),
        errors=sum(run.status == "error" for run in runs),
        failed=sum(run.status == "gate-failed" for run in runs),
        unchanged=sum(run.activity == "unchanged" for run in runs),
    )
    doubtful = [run for run in runs if tone(run) == "caution"]
    if not doubtful:
        return text
    return say.sentences([text, say("batch.tally_concerns", count=len(doubtful))])
