"""A table's values and its `Schema` become checked `Cases`."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from evalreport.core.arrays import Ints, code_type, score_of
from evalreport.core.cases import Cases, Metadata
from evalreport.core.errors import message, public
from evalreport.core.findings import Finding
from evalreport.core.parallel import map_columns
from evalreport.core.provenance import EXAMPLES, ColumnRole, Input, Note, Role
from evalreport.core.schema import Evidence, Schema, Use
from evalreport.decoding import checks
from evalreport.decoding.descriptions import described
from evalreport.decoding.groups import group_codes
from evalreport.decoding.scores import DecodedScores, decode_scores, score_precision
from evalreport.decoding.study import with_study_columns
from evalreport.schema.classes import ClassList
from evalreport.schema.layout import Layout, Values
from evalreport.schema.matching import class_indices
from evalreport.schema.questions import choices

# What a report calls each use. Of a column's several uses, it gives the first.
_REPORTED: dict[Use, Role] = {
    "truth": "truth",
    "prediction": "prediction",
    "score": "score",
    "group": "group",
    "id": "id",
    "set": "set",
    "fold": "fold",
    "run": "run",
    "weight": "weight",
    "slice": "slice",
    "time": "time",
    "filter": "filter",
}


def decode(schema: Schema, values: Values) -> Cases:
    """The cases, without predictions where the input has none. The input's hash is left to the caller."""
    layout, table = values.layout, values.table
    labelling = schema.labelling
    kind = code_type(len(labelling.classes))
    truth = class_indices(values.truth, labelling.truths).astype(kind, copy=False)
    predicted = None
    if values.predicted is not None:
        predicted = class_indices(values.predicted, labelling.predictions).astype(kind, copy=False)
    scored = decode_scores(schema, values, predicted)
    _check_echo(layout, schema, scored)
    data_checks = _data_checks(layout, schema, truth, predicted, scored)
    suspicions = chain.from_iterable(map_columns(list, data_checks, table.rows))

    notes = [*table.notes, *scored.notes]
    if labelling.is_by_position:
        notes.append(Note("by-position", {"classes": list(labelling.classes[:EXAMPLES])}))
    groups, on_groups = groups_in(layout)
    notes += on_groups
    grades = None
    if schema.grades:
        grades = np.array(schema.grades)
    metadata = Metadata(row_numbers=table.row_numbers, files=table.files, ids=layout.column("id"))
    cases = Cases(
        input=Input(
            file=table.file,
            sha256="",
            rows=table.rows,
            excluded_rows=values.excluded_rows,
            sheet=table.sheet,
            subject=schema.subject,
            columns=_column_roles(layout, schema),
            notes=tuple(notes),
        ),
        classes=labelling.classes,
        positive=schema.positive,
        ordinal=schema.is_ordinal,
        grades=grades,
        truth=truth,
        groups=groups,
        predicted=predicted,
        counts_invalid=schema.cells.invalid_predictions is not None,
        scores=scored.scores,
        ranks=scored.ranks,
        score_precision=score_precision(schema, values),
        score_kind=scored.kind,
        confidence=scored.confidence,
        metadata=described(metadata, schema.context, table),
        findings=(*values.findings, *schema.findings, *suspicions, *scored.findings),
    )
    return with_study_columns(cases, layout)


def groups_in(layout: Layout) -> tuple[Ints | None, list[Note]]:
    """Each row's group if there are any, and a note where no flag named their column."""
    group = layout.column("group")
    if group is None:
        return None, []
    notes = []
    if layout.evidence("group") != Evidence.STATED:
        notes.append(Note("group-found", {"column": group.name}))
    return group_codes(layout.table, group), notes


def _data_checks(
    layout: Layout, schema: Schema, truth: Ints, predicted: Ints | None, scored: DecodedScores
) -> Iterator[Iterator[Finding]]:
    """Each check, not yet run."""
    table = layout.table
    ids = layout.column("id")
    if ids and not ids.counts_rows and ids is not layout.column("group"):
        yield checks.repeated_ids(ids, truth, table)
    if ids:
        yield checks.suspect_paths(ids, ClassList(schema.labelling.classes), truth, table)
    has_top_score = scored.kind == "probability" or layout.class_names("score")
    if predicted is not None and scored.scores is not None and has_top_score:
        yield checks.not_top_score(scored.scores, predicted, table)


def _check_echo(layout: Layout, schema: Schema, scored: DecodedScores) -> None:
    """A bare `label` beside a named truth is harmless only if, in every row, it repeats the top score."""
    column = layout.column("echo")
    if column is None:
        return
    coded = column.coded()
    places = ClassList(schema.labelling.classes).by_name(coded.texts)
    if places is not None and scored.scores is not None:
        is_top = score_of(scored.scores, class_indices(coded, places)) == scored.scores.max(axis=0)
        if is_top.all():
            return
    truth = layout.column("truth")
    raise layout.table.error(
        message(
            "the column {column} could hold the truth, in place of {truth}, or the predictions.\n"
            "Say which with --truth or --prediction, such as {choices}.",
            column=column.quoted,
            choices=choices("--prediction", [column.name]),
            truth=truth.quoted if truth else public("the other"),
        )
    )


def _column_roles(layout: Layout, schema: Schema) -> tuple[ColumnRole, ...]:
    reported = dict(_REPORTED)
    if schema.scores is None:
        del reported["score"]
    elif schema.scores.subject == "the prediction":
        reported["score"] = "confidence"
    scored = layout.assignments("score")
    classes = zip(schema.labelling.score_order, schema.labelling.classes, strict=False)
    class_at = {scored[index].place: name for index, name in classes}
    return column_roles(layout, class_at, reported)


def column_roles(
    layout: Layout, class_at: Mapping[int, str | None], reported: Mapping[Use, Role] = _REPORTED
) -> tuple[ColumnRole, ...]:
    """What a report says that each column was taken for. `class_at` has the class of those that are for one."""
    roles: dict[int, Role] = {}
    for use, role in reported.items():
        for assignment in layout.assignments(use):
            roles.setdefault(assignment.place, role)
    return tuple(
        ColumnRole(column.name, roles.get(place, "unused"), class_at.get(place))
        for place, column in enumerate(layout.table.columns)
    )
