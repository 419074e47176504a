"""--truth-file, where the answers have several labels for each case."""

from dataclasses import replace

import numpy as np

from evalreport.core.errors import message, public
from evalreport.core.findings import UNLABELLED_ROWS, Finding
from evalreport.core.options import ReadingOptions
from evalreport.core.options.labels import MULTI_LABEL
from evalreport.decoding.checks import about_rows
from evalreport.decoding.join import UNMATCHED, match_ids, unpredicted
from evalreport.schema.multilabel.columns import truth_among
from evalreport.schema.truth_file import find_truth_join
from evalreport.sources.column import Column
from evalreport.sources.filters import rows_meeting
from evalreport.sources.table import Table


def with_true_labels(
    table: Table, answers: Table, options: ReadingOptions
) -> tuple[Table, ReadingOptions, list[Finding]] | None:
    """The rows that have an answer, with it, and findings on the rest. None where each case has one class.

    A row without an answer is left out here, since a blank would later pass for a case with no label.
    """
    own_criteria = [criterion for criterion in options.where if answers.find(criterion.column)]
    answers = answers.subset(rows_meeting(answers, own_criteria, options.date_order))
    truths = truth_among(answers, options)
    if not truths:
        return None
    join = find_truth_join(table, answers, replace(options, truth=next(iter(truths.values())).name))
    places = match_ids(join.ids, join.answer_ids, answers.title)
    is_matched = places != UNMATCHED
    if not is_matched.any():
        template = "none of its ids is in {file}.\nName the column to join by with --id."
        raise table.error(message(template, file=public(answers.title)))

    findings: list[Finding] = []
    if not own_criteria:
        findings += about_rows(UNLABELLED_ROWS, ~is_matched, table)
    is_unpredicted = np.ones(answers.rows, bool)
    is_unpredicted[places[is_matched]] = False
    if is_unpredicted.any():
        findings.append(unpredicted(table, answers, is_unpredicted, options.skip_incomplete))

    table = table.subset(is_matched).noting("truth-file", file=answers.file, column=join.ids.name)
    taken = [Column(name, column.cells.take(places[is_matched])) for name, column in (truths | join.carried).items()]
    options = replace(options, truth=None, task=MULTI_LABEL)
    if len(truths) == 1:
        options = replace(options, truth=taken[0].name)
        if table.find(join.truth.name):  # a competition's submission has the header that its solution has
            options = replace(options, prediction=options.prediction or join.truth.name)
    return replace(table, columns=[*table.columns, *taken]), options, findings
