"""Which columns join a table of predictions to its --truth-file, and which one there is the truth."""

from dataclasses import dataclass, replace

from evalreport.core.errors import message
from evalreport.core.options import ReadingOptions
from evalreport.schema.context import named_columns
from evalreport.schema.id_column import find_id, require_id
from evalreport.schema.label_columns import same_labelling
from evalreport.schema.patients import patient_column
from evalreport.schema.truth_columns import truth_candidates
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words import labels


@dataclass(frozen=True)
class TruthJoin:
    """How a table of predictions takes columns from the table of answers."""

    ids: Column  # of the predictions
    answer_ids: Column
    truth: Column  # among the answers
    truth_name: str  # among the predictions
    carried: dict[str, Column]  # further columns of the answers, by the names that flags give them


def find_truth_join(table: Table, answers: Table, options: ReadingOptions) -> TruthJoin:
    """The answers' ids have the name that the predictions' have, or else are found as any ids are."""
    ids = require_id(table, find_id(table, options), "--truth-file")
    if namesakes := answers.find(ids.name):
        answer_ids = namesakes[0]
    else:
        answer_ids = require_id(answers, find_id(answers, replace(options, id=None)), "--truth-file")
    truth = _truth(answers, answer_ids, options.truth)
    truth_name = truth.name
    if table.find(truth_name):
        truth_name = f"{truth.name} ({answers.file})"
    carried = {}
    for _, _, name in named_columns(options, table, answers):
        if not table.find(name) and answers.find(name):
            carried[name] = answers.find(name)[0]
    patients = patient_column(answers.columns)
    if patients and options.group is None and not patient_column(table.columns):
        carried.setdefault(patients.name, patients)
    return TruthJoin(ids, answer_ids, truth, truth_name, carried)


def _truth(answers: Table, answer_ids: Column, stated: str | None) -> Column:
    if stated:
        return answers.column(stated, "--truth")
    others = [column for column in answers.columns if column is not answer_ids]
    candidates = truth_candidates(others) or others
    if not candidates or any(not same_labelling(candidates[0], other) for other in candidates[1:]):
        raise answers.error(
            message(
                "no column is clearly the truth among {columns}. Name it with --truth.",
                columns=labels.listed(column.name for column in others),
            )
        )
    return candidates[0]
