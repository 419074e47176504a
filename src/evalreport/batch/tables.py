"""summary.xlsx and history.csv."""

import csv
import io
from collections.abc import Iterator, Sequence

from evalreport.analysis.catalog import METRICS
from evalreport.batch import wording
from evalreport.batch.history import Version
from evalreport.batch.standing import Standing
from evalreport.report.language import Language
from evalreport.writers.formulas import as_text
from evalreport.writers.sheets import Heading, Sheet, Value, interval_heads, with_interval, workbook_bytes

_COLUMN_WIDTHS = (30, 20, 20, 24)


def summary_workbook(say: Language, rows: Sequence[Standing]) -> bytes:
    """The index, without its trends."""
    return workbook_bytes([Sheet(say("sheet.summary"), _sheet_rows(say, rows), _COLUMN_WIDTHS)])


def _sheet_rows(say: Language, rows: Sequence[Standing]) -> Iterator[Sequence[Value]]:
    def heads(*keys: str) -> list[str]:
        return [say(f"batch.column.{key}") for key in keys]

    keys = wording.shown_metrics(rows)
    yield Heading(
        [
            *heads("name", "status", "activity", "file", "evaluated", "cases"),
            *interval_heads(say, keys),
            *heads("dropped", "gates", "findings", "error"),
        ]
    )
    for row in rows:
        run = row.status
        cells: list[Value] = [wording.label(run), wording.status_text(say, run), say(f"batch.activity.{run.activity}")]
        if run.result is None:
            cells.extend([None, None, None])
        else:
            cells.extend([run.result.input.file, run.result.created, run.result.input.rows])
        for key in keys:
            cells.extend(with_interval(key, wording.metric(run, key)))
        cells.extend([run.dropped, say.sentences(wording.gates(say, row))])
        cells.extend(["; ".join(wording.findings(say, run)), run.error])
        yield cells


def history_csv(versions: Sequence[Version]) -> bytes:
    """A row for each version, for a program to read. It has each metric that any version has, with its interval."""
    measured = {
        key for version in versions for key, metric in version.glance.metrics.items() if metric.value is not None
    }
    keys = [key for key in METRICS if key in measured]
    header = ["name", "set", "record", "file", "modified", "evaluated", "rows", "passed", "accepted", "reading"]
    header.append("findings")
    for key in keys:
        header.extend([key, f"{key}_low", f"{key}_high"])

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(_history_row(version, keys) for version in versions)
    return text.getvalue().encode()


def _history_row(version: Version, keys: Sequence[str]) -> list[object]:
    record, glance = version.record, version.glance
    reading = {}
    if glance.basis is not None:
        reading = glance.basis.reading
    row: list[object] = [
        as_text(record.name),
        as_text(record.set),
        version.number,
        as_text(glance.input.file or ""),
        record.modified,
        glance.created,
        glance.input.rows,
        str(glance.passed).lower(),
        record.accepted,
        " ".join(f"{name}:{digest}" for name, digest in reading.items()),
        " ".join(finding.code for finding in glance.findings),
    ]
    for key in keys:
        metric = glance.metrics.get(key)
        if metric is None:
            row.extend([None, None, None])
        else:
            row.extend([metric.value, metric.low, metric.high])
    return row
