"""Several models' cases, brought to the same rows and classes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.arrays import Ints
from evalreport.core.cases import Cases
from evalreport.core.errors import InputError, message, public
from evalreport.core.multilabel import LabelCases
from evalreport.decoding.join import UNMATCHED, match_ids
from evalreport.decoding.label_alignment import refuse_other_labels
from evalreport.schema.classes import ClassList
from evalreport.sources.column import Column
from evalreport.words import labels

_ADVICE = public("Models and runs can be set against each other only on the same rows with the same truth.")


def with_shared_classes(named: Sequence[tuple[str, Cases]]) -> list[Cases]:
    """All the cases with one list of classes. Each comes with what a message calls it."""
    models = [cases for _, cases in named]
    if len(models) == 1:
        return models
    classes = _all_classes(models)
    positive = _shared_positive(models, classes)
    return [_with_classes(name, cases, classes, positive) for name, cases in named]


def _all_classes(models: Collection[Cases]) -> ClassList:
    """In the order of the model that has scores, or else the most classes."""
    widest = max(models, key=lambda model: (model.scores is not None, len(model.classes)))
    classes = ClassList(widest.classes)
    others = [name for model in models for name in model.classes if classes.find(name) is None]
    return ClassList([*classes.names, *dict.fromkeys(others)])


def _shared_positive(models: Collection[Cases], classes: ClassList) -> int | None:
    positives = {classes.find(model.classes[model.positive]) for model in models if model.positive is not None}
    if len(positives) > 1:
        raise InputError(public("The inputs have different positive classes. Choose one with --positive."))
    if positives and len(classes) == 2:
        return positives.pop()
    return None


def _with_classes(name: str, model: Cases, classes: ClassList, positive: int | None) -> Cases:
    places = np.array([classes.find(own) for own in model.classes])
    if len(places) < len(classes) and (model.scores is not None or model.ordinal):
        raise InputError(
            message(
                "{name} has the classes {own}, but the others have {all}.\nGive one list for all with --classes. "
                "If the others' are no valid answers, count them as mistakes with --invalid wrong.",
                name=name,
                own=labels.listed(model.classes),
                all=labels.listed(classes.names),
            )
        )
    model = replace(model, classes=tuple(classes.names), positive=positive)
    if np.array_equal(places, np.arange(len(classes))):
        return model
    model = replace(model, truth=places[model.truth])
    if model.predicted is not None:
        # No valid answer stays one past the last class.
        model = replace(model, predicted=np.append(places, len(classes))[model.predicted])
    if model.scores is not None:
        model = replace(model, scores=model.scores[places.argsort()])
    if model.ranks is not None:
        model = replace(model, ranks=model.ranks[places.argsort()])
    if model.grades is not None:
        model = replace(model, grades=model.grades[places.argsort()])
    return model


def with_first_rows(name: str, model: Cases, first_name: str, first: Cases) -> Cases:
    """The cases of a further model or run, in the first one's order and with its groups and weights."""
    rows = _matching_rows(name, model, first_name, first)
    if model.rows != first.rows or np.bincount(rows).max() > 1:
        raise InputError(
            message(
                "{first} has {first_rows:,} rows and {name} has {rows:,}, and they are not the same cases.\n{advice}",
                first=first_name,
                first_rows=first.rows,
                name=name,
                rows=model.rows,
                advice=_ADVICE,
            )
        )
    if not np.array_equal(rows, np.arange(model.rows)):
        model = model.subset(rows)
    if isinstance(model, LabelCases) and isinstance(first, LabelCases):
        refuse_other_labels(name, model, first_name, first)
    differs = model.truth != first.truth
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            message(
                "The truth differs on {count:,} rows: {first_row} of {first} has {first_label!r}, "
                "but {row} of {name} has {label!r}.\n{advice}",
                count=differs.sum(),
                first_row=first.metadata.row_name(row),
                first=first_name,
                first_label=first.classes[first.truth[row]],
                row=model.metadata.row_name(row),
                name=name,
                label=model.classes[model.truth[row]],
                advice=_ADVICE,
            )
        )
    return replace(model, groups=first.groups, weights=first.weights, known=first.known)


def _matching_rows(name: str, model: Cases, first_name: str, first: Cases) -> Ints:
    """For each row of the first model, this one's: by id or, where neither has ids, by position."""
    ids, first_ids = model.metadata.ids, first.metadata.ids
    if ids is None and first_ids is None:
        return np.arange(model.rows)
    if not (isinstance(ids, Column) and isinstance(first_ids, Column)):
        raise InputError(
            message(
                "Only one of {first} and {name} has ids, so their rows cannot be matched. Name the column with --id.",
                first=first_name,
                name=name,
            )
        )
    rows = match_ids(first_ids, ids, name)
    is_lacking = rows == UNMATCHED
    is_one_table = model.input.sha256 == first.input.sha256
    if is_one_table and is_lacking.all():
        return np.arange(model.rows)  # the ids count the table's rows, and do not name its cases
    if is_lacking.any():
        row = int(is_lacking.argmax())
        raise InputError(
            message(
                "{name} lacks {count:,} of the rows of {first}, from {row} (id {id!r}).\n{advice}",
                name=name,
                count=is_lacking.sum(),
                first=first_name,
                row=first.metadata.row_name(row),
                id=first_ids.text_at(row),
                advice=_ADVICE,
            )
        )
    return rows
