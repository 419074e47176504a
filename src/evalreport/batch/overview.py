"""The files that cover all inputs: index.html, summary.xlsx, summary.json and history.csv."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from evalreport.batch.arrivals import timestamp
from evalreport.batch.history import Version
from evalreport.batch.index import index_html
from evalreport.batch.records import BatchSummary, InputStatus
from evalreport.batch.standing import Standing
from evalreport.batch.store import HISTORY_TABLE, INDEX, SUMMARY, WORKBOOK, Store
from evalreport.batch.tables import history_csv, summary_workbook
from evalreport.core.errors import OutputError
from evalreport.report.language import Language


def write(
    store: Store, say: Language, summary: BatchSummary, rows: Sequence[Standing], versions: Sequence[Version]
) -> None:
    """Writes them all. summary.json comes last, so that it says the run has finished only once it has."""
    store.write_overviews(
        {
            HISTORY_TABLE: history_csv(versions),
            INDEX: index_html(say, summary, rows),
            WORKBOOK: summary_workbook(say, rows),
            SUMMARY: _json(summary),
        }
    )


def mark_unfinished(store: Store, say: Language, status: int) -> None:
    """Says that a run has not finished. It is written first, since a run that is killed gets no last word."""
    if not store.is_ours(store.folder / SUMMARY):
        return
    summary = BatchSummary(created=timestamp(), status=status, finished=False, runs=_last_runs(store))
    try:
        store.write_overviews({SUMMARY: _json(summary)})
        store.write_overviews({INDEX: index_html(say, summary, [Standing(run) for run in summary.runs])})
    except OutputError:
        # On a full disk, no summary is better than one that tells of success.
        if SUMMARY not in store.overview_refusals() and _is_finished(store):
            with suppress(OSError):
                (store.folder / SUMMARY).unlink()


def _stored_summary(store: Store) -> BatchSummary | None:
    try:
        return msgspec.json.decode((store.folder / SUMMARY).read_bytes(), type=BatchSummary)
    except msgspec.DecodeError, OSError:
        return None


def _is_finished(store: Store) -> bool:
    summary = _stored_summary(store)
    return summary is None or summary.finished


def _last_runs(store: Store) -> tuple[InputStatus, ...]:
    """Without their messages, which may have been stored with their ids."""
    summary = _stored_summary(store)
    if summary is None:
        return ()
    return tuple(msgspec.structs.replace(run, activity="earlier", error=None) for run in summary.runs)


def _json(summary: BatchSummary) -> bytes:
    return msgspec.json.encode(summary) + b"\n"
